"""Archiving memories that were retired long ago."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from memtend.model.finding import Finding
from memtend.model.fix import Archive, Fix, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot

CHECK = "archive"
_DAYS = {"resolved": 30, "superseded": 14}


def is_old(memory: Memory, days: float, now: datetime) -> bool:
    """Age counts from the status change. Where the source does not date that, nothing is old."""
    changed = memory.status_changed_at
    return changed is not None and now - changed > timedelta(days=days)


def long_retired(snapshot: Snapshot, now: datetime) -> Iterator[Finding]:
    if "archive" not in snapshot.capabilities.changes or not snapshot.capabilities.retires_softly:
        return
    for memory in snapshot.memories:
        days = _DAYS.get(memory.status)
        if days and not memory.archived and not memory.deleted and is_old(memory, days, now):
            why = f"{memory.status} on {memory.status_changed_at:%Y-%m-%d}, more than {days} days ago"
            fix = Fix("safe", "Archive this memory", (Archive(Target.of(memory), why),))
            yield snapshot.finding(CHECK, "info", f"It was {why}.", [memory], fix, key=memory.id)
