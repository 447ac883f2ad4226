"""Memories that say nothing beyond what another one says.

Copies waste the agent's context and crowd other memories out of recall. The check finds exact
copies, rewordings, notes that a fuller note covers, and topic files with the same body.

The survivor is the memory that says most. Among equals it is the confirmed one, then the one with a
class and an observation date, then the newest. Each copy is judged against the survivor itself.

The fix retires the copies. It is safe when the judge is sure, the survivor has every number, name and
identifier of the copy, both stand in one section, and the copy holds no type, tag, context, other
field or longer life that the survivor lacks. Any other copy gets a review fix that says why.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from memtend.checks.context import Context
from memtend.checks.pairing import Pool, budget, pools
from memtend.checks.pairing.files import copied_files
from memtend.checks.pairing.places import comparable, same_subject, together
from memtend.checks.pairing.pool import Link, in_order
from memtend.checks.pairing.safety import days_differ, obstacle
from memtend.checks.pairing.stars import stars
from memtend.model.finding import Finding, Unchecked
from memtend.model.fix import Fix, Retire, Safety, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.verdict import Verdict
from memtend.text.judge.difference import own_words
from memtend.text.normalise import outline

_TWIN = Verdict("same", "the same words", safe=True)


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterator[Finding | Unchecked]:
    for snapshot in snapshots:
        for kept, copies in copied_files(snapshot, context.now):
            why = f"Has the same body as {kept.location}."
            if doubt := next(filter(None, (obstacle(kept, copy) for copy in copies)), ""):
                why += f" Needs review: {doubt}."
            yield _finding(snapshot, kept, copies, "review" if doubt else "safe", why)
    for pool in pools(snapshots, context):
        yield from _safe(pool)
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


def _safe(pool: Pool) -> Iterator[Finding]:
    memories, rows = pool.snapshot.memories, pool.rows
    clusters = defaultdict(list)
    for ref, kept in pool.successors.items():
        clusters[kept.ref].append(memories[rows[ref]])
    for ref, twins in pool.twins.items():
        clusters[pool.successors[ref].ref if ref in pool.successors else ref] += twins
    for ref, copies in clusters.items():
        kept = memories[rows[ref]]
        verdict = pool.verdicts.get(in_order(kept.text, copies[0].text), _TWIN)
        yield _finding(pool.snapshot, kept, copies, "safe", _why(kept, copies[0], verdict))


def _for_review(pool: Pool) -> Iterator[Finding]:
    links = [*_equal_wordings(pool), *pool.links("same", "covers", "covered")]
    oriented = (Link(*pool.oriented(link), link.verdict) for link in links)
    # Where a note repeats an instruction file, the `echo` check speaks.
    wanted = (link for link in oriented if link[0].role == link[1].role and not days_differ(*link[:2]))
    for kept, members in stars(wanted, pool.rank):
        copy, verdict = members[0]
        doubt = obstacle(kept, copy) or verdict.doubt or "the judge is not sure enough for a safe fix"
        why = f"{_why(kept, copy, verdict)} Needs review: {doubt}."
        # Across sections, a shorter line is often a summary or a plan that is meant to be there.
        sure = verdict.safe and (
            together(kept, copy) or (verdict.label == "same" and same_subject(kept, copy))
        )
        copies = [memory for memory, _ in members]
        yield _finding(pool.snapshot, kept, copies, "review", why, sure=sure)


def _equal_wordings(pool: Pool) -> Iterator[Link]:
    for alike in pool.wordings:
        standing = [memory for memory in alike if memory.ref not in pool.successors]
        heads: dict[object, Memory] = {}
        for memory in standing:
            head = heads.setdefault((memory.file, memory.heading, memory.heading and memory.section), memory)
            head = standing[0] if comparable(standing[0], memory) else head
            if head is not memory:
                yield Link(head, memory, _TWIN)


def _why(kept: Memory, copy: Memory, verdict: Verdict) -> str:
    if verdict.label == "same":
        return (
            f"Repeats {kept.location}{'' if outline(kept.text) == outline(copy.text) else ' in other words'}."
        )
    extra = own_words(kept.text, copy.text)
    return f"{kept.location} says this and more{f': {extra}' if extra else ''}."


def _finding(
    snapshot: Snapshot, kept: Memory, copies: list[Memory], safety: Safety, why: str, *, sure: bool = True
) -> Finding:
    count = "the duplicate" if len(copies) == 1 else f"{len(copies):,} duplicates"
    summary = f"Remove {count}"
    if kept.role == "file":
        names = ", ".join(PurePath(copy.file or "").name for copy in copies)
        summary = f"Delete the file{'s' * (len(copies) > 1)} {names}"
    changes = tuple(Retire(Target.of(copy), "duplicate", Target.of(kept)) for copy in copies)
    return snapshot.finding(
        "duplicate",
        "warning" if sure else "info",
        why if len(copies) == 1 else f"{why} There are {count}.",
        [kept, *copies],
        Fix(safety, summary, changes),
        key=f"{safety} {kept.section}",
        location=copies[0].location,
    )
