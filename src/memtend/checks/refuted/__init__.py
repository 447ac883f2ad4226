"""Shows the memories that a reader found false, with the evidence that memtend checked.

A reader is your own agent, an LLM or you. Nothing is reported until one has answered
`memtend verify`. The warning lasts until the memory's text changes or the evidence goes.

The review fix writes the reader's correction. With no correction, a memory of one sentence that another
memory refutes is retired in its favour, and any other has no fix.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from memtend.checks.context import Context
from memtend.checks.refuted.standing import standing_of
from memtend.checks.registry import Check
from memtend.checks.shared.repository_access import absence
from memtend.model.finding import Finding, Unchecked
from memtend.model.fix import Fix, Retire, Rewrite, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.verification import Citation, Verification
from memtend.repository.git import GitError
from memtend.text import sentences
from memtend.text.display import one_line

_QUOTE_WIDTH = 160


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterator[Finding | Unchecked]:
    for snapshot in snapshots:
        standing = standing_of(snapshot, context)
        if standing.verifications:
            yield from absence(snapshot.repository)
        try:
            standing.coverage()  # so that its failure is reported, even with no false verdict
            false = [v for v in standing.verifications.values() if v.verdict == "false" and standing.holds(v)]
        except GitError as error:
            yield Unchecked(snapshot.repository.root if snapshot.repository else "", str(error))
            continue
        for kept in false:
            cited = {each.memory: standing.by_id[each.memory][0] for each in kept.evidence if each.memory}
            reasons = tuple(_reason(each, cited) for each in kept.evidence)
            correction = f' It should say: "{one_line(kept.text, 3 * _QUOTE_WIDTH)}"' if kept.text else ""
            message = f"A reader found this false: {'; '.join(reasons)}.{correction}"
            memories = standing.by_id[kept.id]
            fix = _fix(kept, memories, list(cited.values()))
            found = snapshot.finding("refuted", "warning", message, memories, fix, key=kept.text or "")
            yield replace(found, evidence=reasons)


def _reason(citation: Citation, cited: dict[str, Memory]) -> str:
    if citation.memory:
        other = cited[citation.memory]
        return f'{other.location} says "{one_line(other.text, _QUOTE_WIDTH)}"'
    if citation.absent:
        return f"`{citation.absent}` is not in the code"
    if citation.commit:
        return f"see commit {citation.commit[:7]}"
    return f'{citation.path} has "{one_line(citation.quote or "", _QUOTE_WIDTH)}"'


def _fix(kept: Verification, memories: Sequence[Memory], cited: Sequence[Memory]) -> Fix | None:
    targets, others = [Target.of(memory) for memory in memories], tuple(map(Target.of, cited))
    if kept.text:
        return Fix("review", "Write the correction", tuple(Rewrite(t, kept.text) for t in targets), others)
    if others and len(sentences.split(memories[0].text)) == 1:
        changes = tuple(Retire(target, "refuted", others[0]) for target in targets)
        return Fix("review", f"Keep only {cited[0].location}", changes)
    return None


# Before the checks that correct one name of a memory, since a reader saw all of it.
CHECK = Check(find=find, group="stale", severity="warning", order=25)
