"""Hermes's conventions: the section sign between entries, and the lock on a file."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memtend.model.errors import SourceError
from memtend.sources.file_locks import take_lock

SEPARATOR = re.compile(r"(?:(?<=[\r\n])|\A)§(?=[\r\n]|\Z)")
LOCK_WAIT = 10.0  # seconds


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
        while not take_lock(file):
            if time.monotonic() > deadline:
                raise SourceError(f"Hermes has held its lock on {path} for {LOCK_WAIT:.0f} s. Try again.")
            time.sleep(0.02)
        yield
