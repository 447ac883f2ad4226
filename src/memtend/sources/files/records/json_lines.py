"""JSON Lines, and what it shares with whole JSON files."""

import json
from collections.abc import Hashable, Iterator
from typing import Any

from memtend.model.fix import Add
from memtend.sources.files.document import MemorySpan
from memtend.sources.files.item_sequences import lines_of
from memtend.sources.files.records import spans
from memtend.sources.files.records.document import RecordDocument
from memtend.text.secrets import Redactor

_EXPORT_COLUMNS = frozenset({"table", "content", "confirmed_at"})


class JsonLines(RecordDocument):
    kind = "jsonl"

    def _read(self) -> None:
        for value, start, end, line in self._lines():
            self._element(value, start, end, line, line)

    def _lines(self) -> Iterator[tuple[Any, int, int, int]]:
        """Each line's value, span and number. Broken lines are set aside."""
        self.sequences[()] = sequence = lines_of(self.text)
        for line, (start, end) in enumerate(sequence.items, 1):
            if not (raw := self.text[start:end].strip(" \t\ufeff")):
                continue
            try:
                value, length = spans.value_at(raw)
                if length < len(raw):
                    raise json.JSONDecodeError("Extra data", raw, length)
            except json.JSONDecodeError as error:
                self._markup(
                    start, end, line, fault=f"it is not valid JSON ({error.msg}: column {error.colno})"
                )
            except ValueError as error:
                self._markup(start, end, line, fault=str(error))
            else:
                if self._is_usable(value, start, end, line):
                    yield value, start, end, line

    def _is_usable(self, value: Any, start: int, end: int, line: int) -> bool:
        try:
            spans.require_usable(self.text[start:end], value)
        except ValueError as error:
            self._markup(start, end, line, fault=str(error))
            return False
        return True

    def _element(self, value: Any, start: int, end: int, line: int, id: object, within: str = "") -> None:
        if isinstance(value, dict | str):
            self._record({"text": value} if isinstance(value, str) else value, start, end, line, id, within)
        else:
            self._markup(start, end, line, fault="it is not a JSON object")

    def rewritten(self, entry: MemorySpan, text: str, context: str | None) -> str:
        self.require_removable(entry)
        lead, raw, value, trail = self._parts(entry)
        if isinstance(value, str):
            return lead + spans.dumps(text, raw) + trail
        return lead + spans.with_values(raw, self.fields.rewritten(value, text, context)) + trail

    def sibling(self, entry: MemorySpan, change: Add) -> str:
        lead, raw, value, _ = self._parts(entry)
        record: Any = change.text
        if isinstance(value, dict):
            record = {}
            for (*parents, key), field in self._new_fields(value, change).items():
                holder = record
                for parent in parents:
                    holder = holder.setdefault(parent, {})
                holder[key] = field
        return lead + spans.dumps(record, raw)

    def redacted(self, raw: str, redactor: Redactor) -> str:
        redacted = redactor.text(raw)
        try:
            value, _ = spans.value_at(raw)
        except ValueError:
            return redacted
        if not isinstance(value, dict) or not raw.rstrip().endswith("}"):
            return redacted
        # The record is written anew only if replacing in its text missed an escaped copy, or broke it.
        wanted = spans.dumps(redactor(value), raw)
        return redacted if spans.canonical(redacted) == spans.canonical(wanted) else wanted

    def _key(self, item: str) -> Hashable:
        return spans.canonical(item)

    def _value_start(self, entry: MemorySpan) -> int:
        raw = self.text[entry.start : entry.end]
        return entry.end - len(raw.lstrip(" \t\ufeff"))

    def _parts(self, entry: MemorySpan) -> tuple[str, str, Any, str]:
        """What stands before the entry's value, its text, the value, and what follows."""
        start = self._value_start(entry)
        value, end = spans.value_at(self.text, start)
        return self.exact[entry.start : start], self.exact[start:end], value, self.exact[end : entry.end]


class Export(JsonLines):
    """An export of memtend's own store, with a row of some table on each line."""

    kind = "export"

    def _read(self) -> None:
        for row, start, end, line in self._lines():
            if isinstance(row, dict) and row.get("table") == "memories":
                self._record(
                    {k: v for k, v in row.items() if k not in _EXPORT_COLUMNS}, start, end, line, line
                )
