"""Hermes's memory files: entries between lines that hold only a section sign."""

from memtend.model.errors import ChangedError
from memtend.model.fix import Add
from memtend.model.memory import Memory
from memtend.sources.files.disk import File
from memtend.sources.files.document import NOT_UTF8, Document, MemorySpan
from memtend.sources.files.item_sequences import LINE_END, ItemSequence, newline_of, start_of
from memtend.sources.files.markdown.hermes import SEPARATOR


class HermesFile(Document):
    kind = "hermes"

    def __init__(self, file: File, exact: str) -> None:
        super().__init__(file, exact)
        text, written = self.text, file.last_written()
        self._newline = newline_of(text)
        items = []
        position, counted, line = start_of(text), 0, 1
        for stop, resume in [*(sign.span() for sign in SEPARATOR.finditer(text)), (len(text), 0)]:
            raw = text[position:stop]
            if note := raw.strip():
                start = position + len(raw) - len(raw.lstrip())
                end = start + len(note)
                line, counted = line + text.count("\n", counted, start), start
                items.append((start, end))
                if self._is_invalid_utf8(start, end):
                    self._markup(start, end, line, fault=NOT_UTF8)
                else:
                    known = {"id": f"{file.name}:{line}", "section": file.name, **self._address(line, note)}
                    memory = Memory(text=LINE_END.sub("\n", note), used_at=written, **known)
                    self.entries.append(MemorySpan(memory, start, end))
            position = resume
        self.sequences[()] = ItemSequence(items, start_of(text), f"{self._newline}§{self._newline}")

    def rewritten(self, entry: MemorySpan, text: str, context: str | None) -> str:
        if SEPARATOR.search(text.strip()):
            raise ChangedError("the new text has a line that Hermes would take for a separator")
        return LINE_END.sub(self._newline, text.strip())

    def sibling(self, entry: MemorySpan, change: Add) -> str:
        return self.rewritten(entry, change.text, None)
