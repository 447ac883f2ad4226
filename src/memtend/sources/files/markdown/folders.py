"""Which files belong to a folder of Markdown memory."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from memtend.model.errors import SourceError
from memtend.sources.files.default_locations import is_project
from memtend.sources.files.disk import read_start
from memtend.sources.files.known_agents import OPENCLAW
from memtend.sources.files.listing import (
    MARKDOWN_SUFFIXES,
    REPORT_START,
    files_in,
    folders_in,
    linked_notes_in,
)
from memtend.sources.files.markdown.agents import INDEX, agent_of, is_workspace


def markdown_files(folder: Path) -> list[Path]:
    """A link to a folder outside is listed like a file, so that reading reports it."""
    own, inner = files_in(folder, MARKDOWN_SUFFIXES), folders_in(folder)
    outer = [link for link in linked_notes_in(folder) if not link.resolve().is_relative_to(folder.resolve())]
    if agent_of(folder) == "openclaw":  # the rest of a workspace is the agent's work
        own = [path for path in own if path.name in OPENCLAW.memory.beside]
        own += (path for pattern in OPENCLAW.memory.beside if "/" in pattern for path in folder.glob(pattern))
        inner, outer = ([path for path in paths if path.name == "memory"] for paths in (inner, outer))
    paths = [*own, *outer, *(path for subfolder in inner for path in _below(subfolder))]
    # Of a file and the symlinks to it, one is read.
    by_target = {os.path.realpath(path): path for path in sorted(paths, key=Path.is_symlink, reverse=True)}
    return sorted(path for path in by_target.values() if not is_saved_report(path))


def symlinked_files(files: Iterable[Path], *above: Path | None) -> list[str]:
    """Those of the files that a symlink leads to, from one of their folders or from those `above`."""
    targets = set(map(os.path.realpath, files))
    found: set[str] = set()
    for folder in {*map(os.path.dirname, targets), *map(str, filter(None, above))}:
        with suppress(OSError), os.scandir(folder) as entries:
            found.update(os.path.realpath(entry) for entry in entries if entry.is_symlink())
    return sorted(found & targets)


def is_separate_store(folder: Path) -> bool:
    """Whether a folder inside another is a store or a project of its own."""
    is_store = folder.name == "memory-bank" or (folder / INDEX).is_file()
    return is_store or is_workspace(folder) or is_project(folder)


def is_saved_report(path: Path) -> bool:
    try:
        return bool(REPORT_START.match(read_start(path, 200)))
    except SourceError:
        return False  # reading it will report why


def _below(top: Path) -> Iterator[Path]:
    folders = [top]
    while folders:
        folder = folders.pop()
        if not is_separate_store(folder):
            yield from files_in(folder, MARKDOWN_SUFFIXES)
            folders += folders_in(folder)
