"""Memories that say nothing beyond what another one says.

Copies waste the agent's context and crowd other memories out of recall. The check finds exact
copies, rewordings, notes that a fuller note covers, and topic files with the same body.

The survivor is the memory that says most. Among equals it is the confirmed one, then the one with a
class and an observation date, then the newest. Each copy is judged against the survivor itself.

The fix retires the copies. It is safe only where that is proved: the texts are equal but for spacing,
typography, the first capital and the last stop, and nothing around them can make them two facts. It is
likely where the judge is sure, or where equal texts differ in something that is probably harmless. Any
other copy gets a review fix that says why. One event on two dates, and the turns of a conversation,
are no copies. Nor is a shorter line under another heading, which is usually a summary that is meant to
be there, or a lead-in, a step or a "Why:" line that recurs beside another note.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePath

from msgspec.structs import replace

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.pairing import Pool, budget, pools
from memtend.checks.shared.pairing.clustering import clusters
from memtend.checks.shared.pairing.files import copied_files, tier_of_copy
from memtend.checks.shared.pairing.headings import comparable, together
from memtend.checks.shared.pairing.pool import JudgedPair, in_order
from memtend.model.finding import Finding, Unchecked
from memtend.model.fix import Fix, Retire, Target, Tier
from memtend.model.memory import KEY_MARK, Memory
from memtend.model.snapshot import Snapshot
from memtend.model.verdict import Verdict
from memtend.text.copies import are_two_events
from memtend.text.display import one_line
from memtend.text.normalise import outline

_TWIN = Verdict("same", "the same words", likely=True)
_FEWEST_WORDS = 8
_CAME_BACK = "the copy shows that this held again after a memory that contradicts it"


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterator[Finding | Unchecked]:
    for snapshot in snapshots:
        for kept, copies in copied_files(snapshot, context.now):
            by_tier = defaultdict(list)
            for copy in copies:
                by_tier[tier_of_copy(snapshot, kept, copy)].append(copy)
            for (tier, doubt), files in by_tier.items():
                yield _finding(snapshot, kept, files, tier, f"Has the same body as {kept.location}.", doubt)
    for pool in pools(snapshots, context):
        yield from _proved(pool)
        yield from _likely(pool)
        yield from _for_review(pool)
        if pool.unjudged:
            yield _left_over(pool)


def _left_over(pool: Pool) -> Unchecked:
    effort = budget.effort_to_finish(pool.effort, len(pool.holders), pool.unjudged)
    return Unchecked(
        f"{pool.snapshot.source} ({pool.snapshot.namespace})",
        f"{len(pool.unjudged):,} pairs that look alike were not judged, for lack of time. Exact copies are"
        f" all found. To judge the rest, set `check.effort` to {effort}, or run with"
        f" MEMTEND_CHECK_EFFORT={effort}.",
    )


def _proved(pool: Pool) -> Iterator[Finding]:
    for ref, copies in pool.proved.items():
        yield from _cluster(pool, pool.memory(ref), copies, "safe")


def _likely(pool: Pool) -> Iterator[Finding]:
    clusters = defaultdict(list)
    for ref, kept in pool.successors.items():
        clusters[kept.ref].append(pool.memory(ref))
    for ref, twins in pool.twins.items():
        clusters[pool.successors[ref].ref if ref in pool.successors else ref] += twins
    for ref, copies in clusters.items():
        # With the copies' own proved copies, so that one run of `fix --likely` leaves none.
        copies += [twin for copy in copies for twin in pool.proved.get(copy.ref, ())]
        yield from _cluster(pool, pool.memory(ref), copies, "likely")


def _cluster(pool: Pool, kept: Memory, copies: list[Memory], tier: Tier) -> Iterator[Finding]:
    rivalled = {
        copy.ref for copy in copies if copy.ref not in pool.successors and pool.is_rivalled(kept, copy)
    }
    for members in ([c for c in copies if c.ref not in rivalled], [c for c in copies if c.ref in rivalled]):
        if members:
            first = members[0]
            why = _why(kept, first, pool.verdicts.get(in_order(kept.text, first.text), _TWIN))
            if first.ref in rivalled:
                yield _finding(pool.snapshot, kept, members, "review", why, _CAME_BACK)
            else:
                is_worded_alike = outline(kept.text) == outline(first.text)
                doubt = pool.replacement.unproved(kept, first) if is_worded_alike else ""
                yield _finding(pool.snapshot, kept, members, tier, why, doubt)


def _for_review(pool: Pool) -> Iterator[Finding]:
    links = [*_equal_wordings(pool), *pool.links("same", "covers", "covered")]
    oriented = (JudgedPair(*pool.oriented(link), link.verdict) for link in links)
    # Where a note repeats an instruction file, the `echo` check speaks.
    wanted = (link for link in oriented if link[0].role == link[1].role and not are_two_events(*link[:2]))
    for kept, members in clusters(filter(_is_worth_showing, wanted), pool.rank):
        copy, verdict = members[0]
        doubt = pool.replacement.needs_review(kept, copy) or verdict.doubt or "the judge is not sure"
        # In other files or under other headings, a line is mostly repeated on purpose.
        sure = verdict.likely and together(kept, copy)
        copies = [memory for memory, _ in members]
        yield _finding(pool.snapshot, kept, copies, "review", _why(kept, copy, verdict), doubt, sure=sure)


def _is_worth_showing(link: JudgedPair) -> bool:
    kept, copy, verdict = link
    is_markdown = (copy.file or "").endswith(".md")
    # In Markdown, a doubtful copy, or a short line repeated under another heading, is nearly always meant.
    if together(kept, copy):
        is_sure = verdict.likely and (verdict.label == "same" or kept.section == copy.section)
        return is_sure or not is_markdown
    if is_markdown and len(copy.text.split()) < _FEWEST_WORDS:
        return False
    return verdict.likely and (verdict.label == "same" or not (kept.heading or copy.heading))


def _equal_wordings(pool: Pool) -> Iterator[JudgedPair]:
    for alike in pool.wordings:
        standing = [memory for memory in alike if memory.ref not in pool.successors]
        heads: dict[object, Memory] = {}
        for memory in (memory for memory in standing if not memory.fragment):
            head = heads.setdefault((memory.file, memory.heading, memory.heading and memory.section), memory)
            head = standing[0] if comparable(standing[0], memory) else head
            if head is not memory:
                yield JudgedPair(head, memory, _TWIN)


def _why(kept: Memory, copy: Memory, verdict: Verdict) -> str:
    if verdict.label == "same":
        return (
            f"Repeats {kept.location}{'' if outline(kept.text) == outline(copy.text) else ' in other words'}."
        )
    return f'Adds nothing to {kept.location}, which says "{one_line(kept.text, 160)}"'


def _finding(
    snapshot: Snapshot,
    kept: Memory,
    copies: list[Memory],
    tier: Tier,
    why: str,
    doubt: str,
    *,
    sure: bool = True,
) -> Finding:
    if doubt:
        why += f" {'Needs review' if tier == 'review' else 'Not proved'}: {doubt}."
    count = "the duplicate" if len(copies) == 1 else f"{len(copies):,} duplicates"
    summary = f"Remove {count}"
    if kept.role == "file":
        names = ", ".join(PurePath(copy.file or "").name for copy in copies)
        summary = f"Delete the file{'s' * (len(copies) > 1)} {names}"
    changes = tuple(Retire(Target.of(copy), "duplicate", Target.of(kept)) for copy in copies)
    fix = Fix("safe" if tier == "safe" else "review", summary, changes, likely=tier == "likely")
    message = why if len(copies) == 1 else f"{why} There are {count}."
    made = partial(snapshot.finding, "duplicate", "warning" if sure else "info", message, [kept, *copies])
    # Dismissals are kept by id, and version 1 took far more copies for safe.
    finding = made(
        fix, key=f"{'review' if tier == 'review' else 'safe'} {kept.section}", location=copies[0].location
    )
    if tier != "review" and KEY_MARK not in kept.section:
        return finding
    return replace(finding, other_id=made(key=f"safe {kept.section.partition(KEY_MARK)[0]}").id)


CHECK = Check(
    find=find,
    group="duplicates",
    severity="warning",
    order=30,
    cacheable=True,
    task="consolidation",
    rivals=True,
)
