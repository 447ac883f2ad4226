"""Finds memories that nobody has changed or recalled for 90 days (`check.stale_days`).

Old is not wrong, so the check is off by default, and only lists what to read again. Confirmed memories,
dated logs, instruction files and memories with no date are never stale. The notes of one Markdown file
make one finding. So do the records last touched in one month, in a namespace with more than ten stale ones.

The review fix archives the memories, and they can be brought back. A topic file whose notes are all
stale goes whole, with its index line. Where the source has no archive, there is no fix: age is no
evidence against a memory.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.fixes import archiving, can_archive
from memtend.model.chunking import chunks
from memtend.model.finding import Finding
from memtend.model.memory import STATEMENT_ROLES, Memory
from memtend.model.snapshot import Snapshot

_MOST_APART = 10
_MOST_TOGETHER = 1_000  # a fix is skipped whole if one of its memories has changed


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    limit = context.now - timedelta(days=min(context.settings.stale_days, 500_000))
    for snapshot in snapshots:
        topics = _topic_files(snapshot)
        for memories, touched in _untouched_since(limit, snapshot, context.now):
            which = "Not" if len(memories) == 1 else f"{len(memories):,} memories not"
            days = (context.now - touched).days
            message = f"{which} changed or used for {days:,} days, since {touched.date()}."
            file, notes = topics.get(memories[0].file, (None, 0))
            going, summary = (
                ([*memories, file], "Archive this file")
                if file and notes == len(memories)
                else (memories, "")
            )
            fix = archiving(snapshot, going, "stale", summary=summary) if can_archive(snapshot) else None
            yield snapshot.finding("stale", "info", message, memories, fix)


def _topic_files(snapshot: Snapshot) -> dict[str | None, tuple[Memory, int]]:
    """The files that can be archived whole, each with its number of statements."""
    if snapshot.layout is None or snapshot.layout.index is None:
        return {}
    counts = Counter(memory.file for memory in snapshot.memories if memory.role in STATEMENT_ROLES)
    return {m.file: (m, counts[m.file]) for m in snapshot.memories if m.role == "file"}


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


CHECK = Check(find=find, group="stale", severity="info", order=120, default=False)
