"""What the formats whose memories are records have in common."""

import uuid
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.fix import Add
from memtend.model.layout import StructuralFault
from memtend.model.limits import MEMORY_CHARACTERS, TOO_LONG
from memtend.model.memory import Memory
from memtend.model.source import SourceOptions
from memtend.sources.fields import FieldPath, Fields, Place, Record, nested_in
from memtend.sources.files.disk import File
from memtend.sources.files.document import NOT_UTF8, Document, MemorySpan
from memtend.sources.record_keys import row_numbers, without_row_number

_NO_TEXT = "no field holds its text; name one with --map text=FIELD"


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file of records."""

    options: SourceOptions
    in_folder: bool = False
    day_first: bool | None = None
    outline: bool = False  # find out only whose each record is


class RecordDocument(Document):
    def __init__(self, file: File, exact: str, reading: ReadOptions) -> None:
        super().__init__(file, exact)
        self.fields = Fields(reading.options.map, day_first=reading.day_first)
        self.faults: list[tuple[Place, StructuralFault]] = []
        self.textless: list[str] = []  # the fields of the first record that has no text
        self._id_prefix = f"{file.name}:" if reading.in_folder else ""
        self._map = reading.options.map
        self._outline = reading.outline
        self._read()
        self._ignore_row_numbers()
        self._report_unread_times()
        self._apply_supersedes()

    @abstractmethod
    def _read(self) -> None: ...

    def _record(self, record: Record, start: int, end: int, line: int, id: object, within: str = "") -> None:
        """Take in one record. `within` is the namespace that its place in the file gives it."""
        if self._outline:
            memory, place = None, self.fields.place(record)
        else:
            address = self._address(line, within, self.text[start:end], list(record))
            memory, place = self.fields.read(record, id=f"{self._id_prefix}{id}", **address)
        if within:
            place = nested_in(within, place)
        self.place_at[start] = place
        if self._outline:
            return
        if memory is None:
            has_field = self.fields.recognises(record)
            self.textless = self.textless or ([] if has_field else list(record))
            fault = "its text is empty, or not a string" if has_field else _NO_TEXT
            self._markup(start, end, line, fault=fault, place=place, metadata=record)
        elif self._is_invalid_utf8(start, end):
            self._markup(start, end, line, fault=NOT_UTF8, place=place)
        elif len(memory.text) > MEMORY_CHARACTERS:
            self._markup(start, end, line, fault=TOO_LONG, place=place)
        else:
            vector = self.fields.vector(record) if self.fields.has_vectors else None
            self.entries.append(MemorySpan(memory, start, end, place, vector))

    def _ignore_row_numbers(self) -> None:
        keyed = [entry for entry in self.entries if entry.memory.depends_on]
        # A number that two different records share is no row's.
        texts = {(entry.place, entry.memory.id): entry.memory.text for entry in keyed}
        if all(texts[entry.place, entry.memory.id] == entry.memory.text for entry in keyed):
            marks = row_numbers(id for _, id in texts)
            for entry in keyed:
                entry.memory = without_row_number(entry.memory, marks)

    def _new_fields(self, record: Record, change: Add) -> dict[FieldPath, Any]:
        values = {"type": change.type, "context": change.context, "tags": change.tags}
        made = {"id": str(uuid.uuid4()), "created_at": datetime.now(UTC).replace(microsecond=0)}
        return self.fields.sibling(record, change.text, values | made)

    def _report_unread_times(self) -> None:
        if self.fields.unread_times and self.entries:
            unread = self.fields.unread_date()
            places = (entry.place for entry in self.entries if entry.memory.location == unread.location)
            self.unreadable.append((next(places, self.entries[0].place), unread))

    def _apply_supersedes(self) -> None:
        """Let records supersede those that they name."""
        notes = [entry for entry in self.entries if entry.memory.role != "markup"]
        linking = [
            entry for entry in notes if entry.memory.successor or "supersedes" in entry.memory.metadata
        ]
        holders: defaultdict[tuple[Place, str], list[MemorySpan]] = defaultdict(list)
        for entry in notes if linking else ():
            holders[entry.place, entry.memory.id].append(entry)
        for entry, memory in [(entry, entry.memory) for entry in linking]:
            superseded = set(_superseded_by(memory))
            if memory.id == memory.successor or memory.id in superseded:
                self._add_fault(entry.place, f"Record {memory.id} supersedes itself.", memory)
            for id in superseded - {memory.id}:
                if len(named := holders.get((entry.place, id), [])) == 1:
                    old = named[0].memory
                    version = digest(old.version, memory.id)
                    named[0].memory = replace(old, status="superseded", successor=memory.id, version=version)

    def _add_fault(self, place: Place, message: str, memory: Memory) -> None:
        self.faults.append((place, StructuralFault(memory.location, message, (memory.ref,))))


def _superseded_by(memory: Memory) -> Iterator[str]:
    named = memory.metadata.get("supersedes", [])
    return map(str, named if isinstance(named, list) else [named])
