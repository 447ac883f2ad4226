"""Finds memories that nobody has changed or recalled for 90 days (`check.stale_days`).

Old is not wrong, so this is only info: it lists what to read again. Confirmed memories, dated logs,
instruction files and memories with no date are never stale. The notes of one Markdown file make one
finding. So do the records last touched in one month, in a namespace with more than ten stale ones.

The review fix archives the memories, and they can be brought back. Where the source has no archive,
there is no fix: age is no evidence against a memory.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from memtend.checks.context import Context
from memtend.checks.fixes import can_archive, shelving
from memtend.model.chunking import chunks
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot

_MOST_APART = 10
_MOST_TOGETHER = 1_000  # a fix is skipped whole if one of its memories has changed


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    limit = context.now - timedelta(days=min(context.settings.stale_days, 500_000))
    for snapshot in snapshots:
        for memories, touched in _untouched_since(limit, snapshot, context.now):
            which = "Not" if len(memories) == 1 else f"{len(memories):,} memories not"
            days = (context.now - touched).days
            message = f"{which} changed or used for {days:,} days, since {touched.date()}."
            fix = shelving(snapshot, memories, "stale") if can_archive(snapshot) else None
            yield snapshot.finding("stale", "info", message, memories, fix)


def _untouched_since(
    limit: datetime, snapshot: Snapshot, now: datetime
) -> Iterator[tuple[list[Memory], datetime]]:
    groups: dict[object, list[tuple[Memory, datetime]]] = {}
    records = []
    for memory in snapshot.memories:
        touched = memory.touched_at or now
        if touched < limit and memory.role == "note" and memory.status != "confirmed" and memory.is_live(now):
            if snapshot.layout and memory.file:
                groups.setdefault(memory.file, []).append((memory, touched))
            else:
                records.append((memory, touched))
    for memory, touched in records:
        group = (touched.year, touched.month) if len(records) > _MOST_APART else (memory.ref,)
        groups.setdefault(group, []).append((memory, touched))
    for notes in (part for group in groups.values() for part in chunks(group, _MOST_TOGETHER)):
        yield [memory for memory, _ in notes], max(touched for _, touched in notes)
