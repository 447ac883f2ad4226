"""Listing the files and subfolders that could hold memory."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from memtend.model.errors import SourceError

MARKDOWN_SUFFIXES = frozenset({".md", ".markdown", ".mdc"})
RECORD_SUFFIXES = frozenset({".jsonl", ".ndjson", ".json", ".csv", ".tsv"})
# How a saved brief or text report begins.
REPORT_START = re.compile(
    r"\s*(?:<!-- memtend report -->"
    r"|(?:Needs repair|Needs tidying|Partly checked|Healthy): .* in [\d,]+ memor(?:y|ies)\r?\n  source)"
)

SKIPPED_FOLDERS = frozenset({"node_modules", "__pycache__", "venv", "site-packages", "dreaming"})
_SKIPPED_FILES = frozenset({"DREAMS.md", "dreams.md"})


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """A folder's own files. A symlink to one of the others is left out, so none is read twice."""
    files = [
        path
        for path in _visible(folder)
        if path.suffix.lower() in suffixes and path.name not in _SKIPPED_FILES and os.path.isfile(path)  # noqa: PTH113
    ]
    links = [path for path in files if path.is_symlink()]
    targets = {folder.resolve() / path.name for path in files} if links else set()
    twice = {path for path in links if path.resolve() in targets}
    return [path for path in files if path not in twice]


def folders_in(folder: Path) -> list[Path]:
    return [
        path
        for path in _visible(folder)
        if path.name not in SKIPPED_FOLDERS and _is_inner_folder(path) and not is_own_folder(path)
    ]


def linked_notes_in(folder: Path) -> list[Path]:
    """The symlinks that lead to other folders of Markdown."""
    links = (path for path in _visible(folder) if path.is_symlink() and path.name not in SKIPPED_FOLDERS)
    return [path for path in links if any(path.glob("*.md"))]


def _is_inner_folder(path: Path) -> bool:
    return os.path.isdir(path) and not path.is_symlink()  # noqa: PTH112


def is_own_folder(folder: Path) -> bool:
    """Whether memtend keeps its state here."""
    if folder.name == ".memtend":
        return True
    if home := os.environ.get("MEMTEND_HOME"):
        return folder.resolve() == Path(home).expanduser().resolve()
    if folder.name != "memtend":
        return False
    from platformdirs import user_data_path

    return folder.resolve().is_relative_to(user_data_path("memtend", appauthor=False).resolve())


def _visible(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise SourceError(f"Cannot list {folder}: {error.strerror}.") from error
