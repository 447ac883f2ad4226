"""Whether one memory may replace another, given the rest of their namespace."""

from functools import cached_property

from memtend.checks.shared.pairing.pointers import pointed_to
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text import copies


class Replacement:
    """The objections of text/copies.py, and those that come from other records' pointers."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def needs_review(self, kept: Memory, dropped: Memory) -> str:
        if why := copies.needs_review(kept, dropped):
            return why
        return (
            "another record points to the copy"
            if kept.id != dropped.id and self._pointers.get(dropped.id)
            else ""
        )

    def unproved(self, kept: Memory, dropped: Memory) -> str:
        if why := copies.unproved(kept, dropped):
            return why
        is_linked = kept.id != dropped.id and not self._pointers.keys().isdisjoint((kept.id, dropped.id))
        return "another record may point to one of them" if is_linked else ""

    @cached_property
    def _pointers(self) -> dict[str, bool]:
        """Where a retired memory keeps its record, a pointer to it still leads somewhere."""
        return {} if self._snapshot.capabilities.retires_softly else pointed_to(self._snapshot.memories)
