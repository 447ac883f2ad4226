"""CSV, with any of the usual separators and whatever stands above its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace

from memtend.model.archive import Excerpt
from memtend.model.errors import ChangedError
from memtend.model.fix import Add
from memtend.model.limits import FILE_BYTES
from memtend.model.source import SourceOptions
from memtend.sources.fields import FieldPath, Fields
from memtend.sources.files.document import MemorySpan
from memtend.sources.files.item_sequences import ItemSequence, lines_of, spliced
from memtend.sources.files.records.document import ReadOptions, RecordDocument
from memtend.text.secrets import Redactor

_DELIMITERS = ",;\t|"
_HEADER_LINES = 30
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def find_header(lines: list[str], fields: Fields) -> tuple[int, str] | None:
    """The index of the line that names the most known columns, and its delimiter."""
    best, found = 0, None
    for index, line in enumerate(lines[:_HEADER_LINES]):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            # A title such as "Memory" is one cell, so a wider row wins over it.
            known = fields.recognises(cells)
            if (score := known and known * 2 + (sum(map(bool, cells)) > 1)) > best:
                best, found = score, (index, delimiter)
        if best > 3:
            break
    return found


class CsvFile(RecordDocument):
    kind = "csv"

    def _read(self) -> None:
        csv.field_size_limit(FILE_BYTES)
        sequence = lines_of(self.text)
        self._lines = sequence.items
        head = [self.text[start:end] for start, end in sequence.items[:_HEADER_LINES]]
        if (found := find_header(head, self.fields)) is None:
            self.textless = next((re.split(f"[{_DELIMITERS}]", line) for line in head if line.strip()), [])
            return
        header, self._delimiter = found
        for index, (start, end) in enumerate(sequence.items[:header]):
            if head[index].strip(_DELIMITERS + " "):
                self._markup(start, end, index + 1)
        items = list(sequence.items[:header])
        names: list[str] = []
        for cells, first, last in self._rows(header):
            start, end = sequence.items[first][0], sequence.items[last][1]
            items.append((start, end))
            if cells is None:
                self._markup(start, end, first + 1, fault="a quotation mark in this row is out of place")
            elif not names:
                names, self._columns = cells, _distinct(cells)
                self._header, self._top = self.exact[start:end], len(items)
            elif any(map(str.strip, cells[len(names) :])):
                fault = f"it has {len(cells)} cells, and the header has {len(names)}"
                self._markup(start, end, first + 1, fault=fault)
            elif cells != names and "".join(cells).strip():
                self._record(self._as_record(cells), start, end, first + 1, first + 1)
        self.sequences[()] = ItemSequence(items, sequence.empty_at, sequence.separator)

    def _rows(self, first: int) -> Iterator[tuple[list[str] | None, int, int]]:
        """Each row's cells, first line and last line. A broken row costs only its first line."""
        while first < len(self._lines):
            base, indexes = first, range(first, len(self._lines))
            lines = (self.text[slice(*self._lines[index])] + "\n" for index in indexes)
            reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    yield cells, first, base + reader.line_num - 1
                    first = base + reader.line_num
            except csv.Error:
                raw = self.text[slice(*self._lines[first])]
                yield None if raw.count('"') % 2 else self._cells(raw), first, first
                first += 1

    def _cells(self, raw: str) -> list[str]:
        rows = csv.reader(io.StringIO(raw, newline=None), delimiter=self._delimiter, skipinitialspace=True)
        return next(rows, [])

    def _as_record(self, cells: list[str]) -> dict[str, str]:
        values = (cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell.strip() for cell in cells)
        return dict.fromkeys(self._columns, "") | dict(zip(self._columns, values, strict=False))

    def restored(self, excerpts: Sequence[Excerpt]) -> str:
        if not self.sequences:
            raise ChangedError(f"{self.file.location} no longer has a header")
        rows = [
            excerpt if excerpt.under == self._under(()) else self._in_current_columns(excerpt)
            for excerpt in excerpts
        ]
        return super().restored([replace(row, position=max(row.position, self._top)) for row in rows])

    def _under(self, key: Any) -> tuple[str, ...]:
        return (self._header,)

    def _in_current_columns(self, row: Excerpt) -> Excerpt:
        """A row from a time when the table had other columns."""
        old = CsvFile(self.file, "".join(row.under), ReadOptions(SourceOptions(map=self._map)))
        record = old._as_record(old._cells(row.exact)) if old.sequences else None
        cells = {"": ""} if record is None else {name: cell for name, cell in record.items() if cell}
        if gone := cells.keys() - self._columns:
            raise ChangedError(f"{self.file.location} no longer has the column '{min(gone)}'")
        text = self._with_values("", {(name,): cell for name, cell in cells.items()})
        return replace(row, under=self._under(()), text=text, crlf=False)

    def rewritten(self, entry: MemorySpan, text: str, context: str | None) -> str:
        self.require_removable(entry)
        raw = self.exact[entry.start : entry.end]
        return self._with_values(raw, self.fields.rewritten(self._as_record(self._cells(raw)), text, context))

    def sibling(self, entry: MemorySpan, change: Add) -> str:
        record = self._as_record(self._cells(self.exact[entry.start : entry.end]))
        return self._with_values("", self._new_fields(record, change))

    def redacted(self, raw: str, redactor: Redactor) -> str:
        record = self._as_record(self._cells(raw))
        # A column's name can be what makes its cell a secret, and the row's text does not show it.
        clean: dict[FieldPath, Any] = {
            (name,): redactor({name: cell}).popitem()[1] for name, cell in record.items()
        }
        return redactor.text(self._with_values(raw, clean))

    def _with_values(self, raw: str, values: Mapping[FieldPath, Any]) -> str:
        record = self._as_record(self._cells(raw))
        changed = {path[0]: str(value) for path, value in values.items() if record[path[0]] != value}
        if not changed:
            return raw
        # A short row, such as a title, gains only the cells that it needs. A new row gets them all.
        width = max(map(self._columns.index, changed)) + 1 if raw else len(self._columns)
        raw += self._delimiter * (width - max(len(self._cells(raw)), 1))
        delimiter = re.escape(self._delimiter)
        cell = re.compile(rf' *((?:"(?:[^"]|"")*+"?)?[^{delimiter}]*)(?:{delimiter}|\Z)')
        spans = islice(cell.finditer(raw), len(self._columns))
        splices = [
            (*old.span(1), self._escaped(changed[name], quoted=old[1].startswith('"')))
            for name, old in zip(self._columns, spans, strict=False)
            if name in changed
        ]
        return spliced(raw, splices)

    def _escaped(self, value: str, *, quoted: bool) -> str:
        if _FORMULA.match(value):
            value = f"'{value}"
        # A spreadsheet may split on another separator than the file's, and find a formula after it.
        if quoted or any(mark in value for mark in f'{_DELIMITERS}"\r\n'):
            return '"' + value.replace('"', '""') + '"'
        return value


def _distinct(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    columns = []
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column {number}"
        seen[name] += 1
        columns.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return columns
