"""Hermes's memory files: entries between lines that hold only a section sign."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memtend.model.errors import ChangedError, SourceError
from memtend.model.fix import Add
from memtend.model.memory import Memory
from memtend.sources.files.document import NOT_UTF8, Document, Entry, File
from memtend.sources.files.markdown.notes import last_written
from memtend.sources.files.runs import LINE_END, Run, newline_of, start_of

SEPARATOR = re.compile(r"(?:(?<=[\r\n])|\A)§(?=[\r\n]|\Z)")
LOCK_WAIT = 10.0  # seconds


class Entries(Document):
    def __init__(self, file: File, exact: str) -> None:
        super().__init__(file, exact)
        text, written = self.text, last_written(file)
        self._newline = newline_of(text)
        items = []
        position, counted, line = start_of(text), 0, 1
        for stop, resume in [*(sign.span() for sign in SEPARATOR.finditer(text)), (len(text), 0)]:
            raw = text[position:stop]
            if said := raw.strip():
                start = position + len(raw) - len(raw.lstrip())
                end = start + len(said)
                line, counted = line + text.count("\n", counted, start), start
                items.append((start, end))
                if self._is_garbled(start, end):
                    self._markup(start, end, line, fault=NOT_UTF8)
                else:
                    known = {"id": f"{file.name}:{line}", "section": file.name, **self._address(line, said)}
                    memory = Memory(text=LINE_END.sub("\n", said), used_at=written, **known)
                    self.entries.append(Entry(memory, start, end))
            position = resume
        self.runs[()] = Run(items, start_of(text), f"{self._newline}§{self._newline}")

    def rewritten(self, entry: Entry, text: str, context: str | None) -> str:
        if SEPARATOR.search(text.strip()):
            raise ChangedError("the new text has a line that Hermes would take for a separator")
        return LINE_END.sub(self._newline, text.strip())

    def sibling(self, entry: Entry, change: Add) -> str:
        return self.rewritten(entry, change.text, None)


def lock_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold Hermes's own lock on a file. Hermes makes the lock file at its first write, and keeps it."""
    if not lock_path(path).is_file():
        yield
        return
    deadline = time.monotonic() + LOCK_WAIT
    with lock_path(path).open("rb") as file:
        while not _take(file.fileno()):
            if time.monotonic() > deadline:
                raise SourceError(f"Hermes has held its lock on {path} for {LOCK_WAIT:.0f} s. Try again.")
            time.sleep(0.02)
        yield


def _take(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
