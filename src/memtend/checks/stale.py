"""Finds memories that nobody has changed or recalled for 90 days (`check.stale_days`).

Old is not wrong, so this is only info: it lists what to read again. Confirmed memories, dated logs,
instruction files and memories with no date are never stale. The notes of one Markdown file make one
finding.

The review fix archives the memory where the source can, and otherwise retires it.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from memtend.checks.context import Context
from memtend.checks.fixes import shelving
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    limit = context.now - timedelta(days=min(context.settings.stale_days, 500_000))
    for snapshot in snapshots:
        for memories, touched in _untouched_since(limit, snapshot, context.now):
            message = (
                f"Not changed or used for {(context.now - touched).days:,} days, since {touched.date()}."
            )
            yield snapshot.finding("stale", "info", message, memories, shelving(snapshot, memories, "stale"))


def _untouched_since(
    limit: datetime, snapshot: Snapshot, now: datetime
) -> Iterator[tuple[list[Memory], datetime]]:
    by_file: dict[str, list[tuple[Memory, datetime]]] = {}
    for memory in snapshot.memories:
        touched = memory.touched_at or now
        if touched < limit and memory.role == "note" and memory.status != "confirmed" and memory.is_live(now):
            if snapshot.layout and memory.file:
                by_file.setdefault(memory.file, []).append((memory, touched))
            else:
                yield [memory], touched
    for notes in by_file.values():
        yield [memory for memory, _ in notes], max(touched for _, touched in notes)
