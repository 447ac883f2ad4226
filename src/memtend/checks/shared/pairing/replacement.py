"""Whether one memory may replace another, given the rest of their namespace."""

from collections.abc import Callable
from functools import cached_property

from memtend.checks.shared.pairing.pointers import pointed_to
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import DEFAULT_NAMESPACE
from memtend.text import copies
from memtend.text import sentence_kinds as kinds


class Replacement:
    """The objections of text/copies.py, and those that come from other records' pointers."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def needs_review(self, kept: Memory, dropped: Memory) -> str:
        return copies.needs_review(kept, dropped) or self._from_other_records(kept, dropped)

    def unproved(self, kept: Memory, dropped: Memory) -> str:
        if why := copies.unproved(kept, dropped) or self._from_other_records(kept, dropped):
            return why
        if self._is_bare_list and self._may_change_subject(kept, dropped, kinds.lacks_subject):
            return "its subject may be named in the record before it"
        is_linked = kept.id != dropped.id and not self._pointers.keys().isdisjoint((kept.id, dropped.id))
        return "another record may point to one of them" if is_linked else ""

    def _from_other_records(self, kept: Memory, dropped: Memory) -> str:
        if self._may_change_subject(kept, dropped, kinds.opens_with_pronoun):
            return "it may speak of someone or something named before it"
        if kept.id != dropped.id and self._pointers.get(dropped.id):
            return "another record points to the copy"
        return ""

    def _may_change_subject(self, kept: Memory, dropped: Memory, has_none: Callable[[str], bool]) -> bool:
        """Whether the copy has no subject of its own, and a record between the two has one."""
        if not has_none(dropped.text):
            return False
        first, last = sorted(self._rows[memory.ref] for memory in (kept, dropped))
        return any(not has_none(self._snapshot.memories[row].text) for row in range(first + 1, last))

    @cached_property
    def _is_bare_list(self) -> bool:
        """Whether the records are a file's lines, with no user, entity or date to say what each is about."""
        first = self._snapshot.memories[0]
        is_anyones = self._snapshot.namespace == DEFAULT_NAMESPACE and not self._snapshot.owner
        return (
            is_anyones
            and first.file is not None
            and not any(m.scope or m.stated_at for m in self._snapshot.memories)
        )

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {memory.ref: row for row, memory in enumerate(self._snapshot.memories)}

    @cached_property
    def _pointers(self) -> dict[str, bool]:
        """Where a retired memory keeps its record, a pointer to it still leads somewhere."""
        return {} if self._snapshot.capabilities.retires_softly else pointed_to(self._snapshot.memories)
