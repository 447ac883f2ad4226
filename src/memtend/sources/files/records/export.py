"""An export of memtend's own store: JSON Lines with a row of some table on each line."""

from memtend.sources.files.records.json_lines import JsonLines

_BOOKKEEPING = frozenset({"table", "content", "confirmed_at"})


class Export(JsonLines):
    kind = "export"

    def _read(self) -> None:
        for row, start, end, line in self._lines():
            if isinstance(row, dict) and row.get("table") == "memories":
                self._record({k: v for k, v in row.items() if k not in _BOOKKEEPING}, start, end, line, line)
