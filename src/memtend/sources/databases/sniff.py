"""Spotting databases on disk, cheaply: nothing heavier than sqlite3 is imported."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from memtend.model.errors import SourceError
from memtend.sources.databases.sqlite_file import is_sqlite, table_names

Kind = Literal["qdrant", "chroma", "oak", "langgraph", "history", "sqlite"]

_DEPTH = 3
_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_PASSED_OVER = frozenset({".git", ".venv", "venv", "node_modules", "site-packages", "__pycache__", ".cache"})
_TELLING_TABLES: dict[Kind, set[str]] = {
    "chroma": {"embeddings_queue", "segments"},
    "oak": {"memory_observations", "sessions"},
    "langgraph": {"store", "store_migrations"},
}


class DetectedDatabase(NamedTuple):
    kind: Kind
    path: Path


def database_at(path: Path) -> DetectedDatabase | None:
    """The database that this very path is, or is a file of."""
    if path.is_dir():
        return _folder_store(path)
    folder = {"meta.json": path.parent, "storage.sqlite": path.parent.parent.parent}.get(path.name)
    if folder and (store := _folder_store(folder)):
        return store
    try:
        if not is_sqlite(path):
            return None
        kind = _kind_of(path)
    except (sqlite3.Error, OSError) as error:
        raise SourceError(f"Cannot read {path}: {error}.") from None
    return DetectedDatabase(kind, path.parent if kind == "chroma" else path)


def databases_below(folder: Path) -> Iterator[DetectedDatabase]:
    """The stores of known tools, a few levels down. Links are not followed."""
    for top, folders, files in os.walk(folder):
        here = Path(top)
        if ("meta.json" in files or "chroma.sqlite3" in files) and (store := _folder_store(here)):
            # Oak's index is part of Oak.
            if not (here.name == "chroma" and here.with_name("activities.db").exists()):
                yield store
            folders.clear()
        if len(here.parts) - len(folder.parts) >= _DEPTH:
            folders.clear()
        folders[:] = sorted(set(folders) - _PASSED_OVER)
        for file in sorted(here / name for name in files if name.endswith(_SUFFIXES)):
            # What cannot be opened is not known to be anyone's memory.
            with suppress(sqlite3.Error, OSError):
                if (
                    not file.is_symlink()
                    and is_sqlite(file)
                    and (kind := _kind_of(file)) not in ("sqlite", "chroma")
                ):
                    yield DetectedDatabase(kind, file)


def _folder_store(folder: Path) -> DetectedDatabase | None:
    if (folder / "chroma.sqlite3").is_file():
        return DetectedDatabase("chroma", folder)
    if (folder / "meta.json").is_file() and ((folder / "collection").is_dir() or (folder / ".lock").exists()):
        return DetectedDatabase("qdrant", folder)
    return None


def _kind_of(file: Path) -> Kind:
    tables = table_names(file)
    if tables - {"messages"} == {"history"}:
        return "history"
    return next((kind for kind, telling in _TELLING_TABLES.items() if telling <= tables), "sqlite")
