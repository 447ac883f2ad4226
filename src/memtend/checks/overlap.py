"""Notes that record one insight, each with a detail of its own.

This is the usual near-duplicate among long notes. Dropping either would lose something, so the fix is
a merge: the fullest note, followed by the sentences that only the others have. It needs no language
model and rewrites no sentence. It is always a review fix.

The check is off by default: in Markdown memory, few of its merges are worth making. It suits stores
of records that an agent adds to without reading them first.
"""

from collections.abc import Iterator, Sequence

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.pairing import Pool, pools
from memtend.checks.shared.pairing.budget import worth_merging
from memtend.checks.shared.pairing.clustering import clusters
from memtend.checks.shared.pairing.headings import same_subject
from memtend.checks.shared.pairing.pool import JudgedPair
from memtend.model.finding import Finding
from memtend.model.fix import Fix
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.copies import rank
from memtend.text.judge import Judge
from memtend.text.judge.merges import merge
from memtend.text.words import content

_MOST_MERGED = 8


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterator[Finding]:
    judge = Judge(context.cache)
    for pool in pools(snapshots, context):
        for fullest, members in clusters(_links(pool), _fullness):
            others = [memory for memory, _ in members[:_MOST_MERGED]]
            text = merge(fullest.text, [memory.text for memory in others], judge)
            count = len(others) + 1
            fix = Fix("review", f"Merge {count} notes", pool.snapshot.merge(fullest, others, text))
            message = f"{count} notes make one point, and each has a detail of its own."
            yield pool.snapshot.finding("overlap", "info", message, [fullest, *others], fix)


def _fullness(memory: Memory) -> tuple[int, object]:
    return len(content(memory.text)), rank(memory)


def _links(pool: Pool) -> Iterator[JudgedPair]:
    # A merge would bury a contradiction, so that is settled first.
    disputed = {memory.ref for link in pool.links("conflict") for memory in link[:2]}
    for one, other, verdict in pool.links("overlap"):
        free = one.role == other.role and disputed.isdisjoint((one.ref, other.ref))
        if free and same_subject(one, other) and worth_merging(one.text, other.text):
            fuller, lesser = sorted((one, other), key=_fullness, reverse=True)
            yield JudgedPair(fuller, lesser, verdict)


CHECK = Check(
    find=find,
    group="duplicates",
    severity="info",
    order=100,
    cacheable=True,
    default=False,
    task="consolidation",
    rivals=True,
    merges=True,
)
