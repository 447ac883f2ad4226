"""One JSON value that holds records: an array, a wrapper around one, or arrays or records by key."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from memtend.model.archive import Excerpt
from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.fix import Add
from memtend.model.limits import FILE_ITEMS
from memtend.model.source import DEFAULT_NAMESPACE
from memtend.sources.field_names import FIELD_NAMES, WRAPPERS, name_key
from memtend.sources.files.document import MemorySpan
from memtend.sources.files.item_sequences import start_of
from memtend.sources.files.records import spans
from memtend.sources.files.records.json_lines import JsonLines
from memtend.sources.pointers import as_referenced, is_link, possible_ids
from memtend.sources.record_keys import with_key
from memtend.text.secrets.labels import label_in_title

_MAX_DEPTH = 4
_STRING_VALUE = re.compile(r'[:\[]\s*"')


class JsonFile(JsonLines):
    kind = "json"

    def _read(self) -> None:
        self._keyed: set[int] = set()  # where the records start that stand under a key of their own
        self._lists: list[list[MemorySpan]] = []  # the records of each sequence
        self._unnamed: set[int] = set()  # where those start that have no id but their position
        value, start, end = self._whole()
        self._walk(value, start, (), "")
        if not self.sequences and isinstance(value, dict) and self._is_usable(value, start, end, 1):
            self._element(value, start, end, 1, 1)
        else:
            self._mark_referenced()
            self._add_remaining_markup()

    def _whole(self) -> tuple[Any, int, int]:
        self._counted = (0, 1)
        start = len(self.text) - len(self.text[start_of(self.text) :].lstrip())
        try:
            value, end = spans.value_at(self.text, start)
            if self.text[end:].strip():
                raise json.JSONDecodeError("Extra data", self.text, end)
        except ValueError as error:
            raise SourceError(f"{self.file.location} is not valid JSON: {error}.") from error
        return value, start, end

    def _line_at(self, offset: int) -> int:
        counted, line = self._counted if offset >= self._counted[0] else (0, 1)
        self._counted = offset, line + self.text.count("\n", counted, offset)
        return self._counted[1]

    def _walk(self, value: Any, start: int, key: tuple[Hashable, ...], within: str) -> None:
        if not isinstance(value, dict | list) or len(key) > _MAX_DEPTH:
            return
        if self._holds_records(value, key):
            if len(self.entries) + len(value) > FILE_ITEMS:
                raise LimitError(f"The file has more records than the limit of {FILE_ITEMS:,}. Split it.")
            self._read_sequence(start, key, within)
            return
        if isinstance(value, dict) and (namespace := self.fields.place(value)[0]) != DEFAULT_NAMESPACE:
            within = _inside(within, namespace)
        for index, member in enumerate(spans.members(self.text, start)):
            if member.key is not None:
                is_wrapper = name_key(member.key) in WRAPPERS
                name = "" if is_wrapper else member.key.encode(errors="replace").decode()
                self._walk(member.value, member.value_start, (*key, member.key), _inside(within, name))
            elif isinstance(member.value, dict):  # a user, say, with a list of memories
                namespace = self.fields.place(member.value)[0]
                name = f"{index + 1}" if namespace == DEFAULT_NAMESPACE else ""
                self._walk(member.value, member.value_start, (*key, name or namespace), _inside(within, name))

    def _holds_records(self, value: Any, key: tuple[Hashable, ...]) -> bool:
        items = list(value.values()) if isinstance(value, dict) else value
        if not items:  # undo must find the place again after a fix has emptied it
            return True
        if isinstance(value, list) and all(isinstance(item, str) for item in items):
            return not key or any(name_key(str(name)) in WRAPPERS for name in key[-2:])
        if isinstance(value, dict) and not all(isinstance(item, dict) for item in items):
            return False
        return any(isinstance(item, dict) and self._is_record(item) for item in items)

    def _is_record(self, item: dict[str, Any]) -> bool:
        return self.fields.has_text(item) and not isinstance(item.get("memories"), list)

    def _read_sequence(self, start: int, key: tuple[Hashable, ...], within: str) -> None:
        items, first = [], len(self.entries)
        for index, member in enumerate(spans.members(self.text, start), 1):
            items.append((member.start, member.end))
            line = self._line_at(member.start)
            if member.key is not None:
                self._keyed.add(member.start)
            if self._is_usable({member.key: member.value}, member.start, member.end, line):
                id = member.key or _inside(within, str(index))
                self._element(member.value, member.start, member.end, line, id, within)
                if member.key is None and not _has_id(member.value):
                    self._unnamed.add(member.start)
                if member.key and self.entries:
                    memory = with_key(self.entries[-1].memory, member.key)
                    if not memory.id.endswith(member.key) and label_in_title(member.key):
                        memory = replace(memory, heading=(member.key,))  # its own id hides the key
                    self.entries[-1].memory = memory
        self._lists.append(self.entries[first:])
        while key in self.sequences:
            key = (*key, "again")
        self.sequences[key] = spans.sequence_of(self.text, start, items)

    def _add_remaining_markup(self) -> None:
        """Strings outside the records can hold secrets too."""
        for start, end in self._gaps():
            if _STRING_VALUE.search(self.text, start, end):
                self._markup(start, end, self._line_at(start))

    def _gaps(self) -> Iterator[tuple[int, int]]:
        """The stretches outside the records."""
        position, covered = 0, sorted(sequence.span for sequence in self.sequences.values())
        for start, end in [*covered, (len(self.text),) * 2]:
            yield position, start
            position = end

    def _mark_referenced(self) -> None:
        """Mark the records that the rest of the file refers to. Checks see only a namespace's own links."""
        outside = [found for start, end in self._gaps() for found in possible_ids(self.text[start:end])]
        named = {id for _, id in outside}
        counts_positions = any(is_link(field) and id.isdecimal() for field, id in outside)
        linking: defaultdict[str, set[int]] = defaultdict(set)  # the lists whose records link to an id
        for number, entries in enumerate(self._lists if len(self._lists) > 1 else ()):
            for entry in entries:
                for field, value in entry.memory.metadata.items():
                    for id in (value if isinstance(value, list) else [value]) if is_link(field) else ():
                        linking[str(id)].add(number)
        for number, entries in enumerate(self._lists):
            for entry in entries:
                id = entry.memory.id.removeprefix(self._id_prefix)
                if entry.start in self._unnamed:
                    is_referenced = counts_positions
                else:
                    is_referenced = id in named or (id in linking and linking[id] != {number})
                if is_referenced:
                    entry.memory = as_referenced(entry.memory, id)

    def require_removable(self, entry: MemorySpan) -> None:
        super().require_removable(entry)
        if not self.sequences:
            raise ChangedError(f"{self.file.location} is a single record, which is left as it is")

    def restored(self, excerpts: Sequence[Excerpt]) -> str:
        for keys in {excerpt.under for excerpt in excerpts} - set(map(self._under, self.sequences)):
            self._read_textless_list(keys)
        text = super().restored(excerpts)
        try:
            # Of two records under one key, a reader would keep only the last.
            if _repeated_keys(text) > _repeated_keys(self.exact):
                raise ChangedError(f"{self.file.location} has a new record under the same key")
        except ValueError as error:
            raise ChangedError(f"{self.file.location} no longer holds its records in the same way") from error
        return text

    def _read_textless_list(self, keys: tuple[str, ...]) -> None:
        """A list in which archiving left only records with no text is not seen as a list of records."""
        value, start, _ = self._whole()
        for key in keys:
            if not (found := isinstance(value, dict) and spans.member(self.text, start, key)):
                return
            value, start = found.value, found.value_start
        if isinstance(value, list):
            self._read_sequence(start, keys, "")

    def sibling(self, entry: MemorySpan, change: Add) -> str:
        if entry.start in self._keyed and not change.supersedes:
            raise ChangedError(
                f"the records of {self.file.location} stand under keys, and a new one has none"
            )
        return super().sibling(entry, change)

    def _value_start(self, entry: MemorySpan) -> int:
        if entry.start not in self._keyed:
            return entry.start
        return spans.skip(self.text, spans.value_at(self.text, entry.start)[1])


def _has_id(record: Any) -> bool:
    return isinstance(record, dict) and _names_an_id(tuple(record))


@lru_cache(maxsize=256)
def _names_an_id(fields: tuple[str, ...]) -> bool:
    return any(name_key(field) in FIELD_NAMES["id"] for field in fields)


def _repeated_keys(text: str) -> int:
    repeats: list[int] = []
    json.loads(
        text[start_of(text) :], object_pairs_hook=lambda all: repeats.append(len(all) - len(dict(all)))
    )
    return sum(repeats)


def _inside(outer: str, name: str) -> str:
    return f"{outer}/{name}" if outer and name else outer or name
