"""Looks at the disk that a finding may rest on. They are noted, to learn later whether it still stands."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from memtend.model.digest import digest

Answers = dict[tuple[str, bytes], str]  # by question and path

_noted: ContextVar[Answers | None] = ContextVar("noted", default=None)


def exists(path: str | Path) -> bool:
    """A symlink exists even if it leads nowhere."""
    return bool(_ask("kind", path))


def is_folder(path: str | Path) -> bool:
    return _ask("kind", path) == "folder"


def note_listing(folder: str | Path) -> None:
    """Call it before listing a folder."""
    if _noted.get() is not None:
        _ask("listing", folder)


def note_change(path: str | Path) -> None:
    """Call it before reading a file."""
    if _noted.get() is not None:
        _ask("change", path)


def note(question: str, path: str | Path, answer: str) -> None:
    """An answer that changed during the scan can never be given again."""
    if (noted := _noted.get()) is not None:
        key = question, str(path).encode(errors="surrogatepass")
        noted[key] = answer if noted.get(key, answer) == answer else "changed"


@contextmanager
def noting() -> Iterator[Answers]:
    answers: Answers = {}
    token = _noted.set(answers)
    try:
        yield answers
    finally:
        _noted.reset(token)


def asked(answers: Answers) -> Iterator[tuple[str, str, str]]:
    """Each question, with its path and the answer that it had."""
    return ((question, path.decode(errors="surrogatepass"), was) for (question, path), was in answers.items())


def answer(question: str, path: str | Path) -> str:
    if question == "kind":
        return "" if not os.path.lexists(path) else "folder" if os.path.isdir(path) else "file"  # noqa: PTH112
    try:
        if question == "change":
            about = os.lstat(path)
            return f"{about.st_size} {about.st_mtime_ns} {about.st_ctime_ns}"
        with os.scandir(path) as entries:
            return digest(sorted((os.fsencode(e.name), e.is_dir(), e.is_symlink()) for e in entries))
    except (OSError, ValueError):
        return ""


def _ask(question: str, path: str | Path) -> str:
    note(question, path, found := answer(question, path))
    return found
