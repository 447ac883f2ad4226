"""Telling what a path or URL holds from file and table names, importing nothing heavier than sqlite3."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from memtend.model.errors import NotFoundError, SourceError
from memtend.model.locations import refuse_unclear_password
from memtend.model.source import SourceOptions
from memtend.sources.databases.sqlite_file import is_sqlite, table_names

Format = Literal["url", "files", "memtend", "qdrant", "chroma", "oak", "langgraph", "mem0 history", "sqlite"]

_DEPTH = 3
_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_SKIPPED = frozenset({".git", ".venv", "venv", "node_modules", "site-packages", "__pycache__", ".cache"})
_STORE_TABLE = "memtend_version"
_SCHEMA_BYTES = 4 << 20
_TABLES_OF: dict[Format, set[str]] = {
    "chroma": {"embeddings_queue", "segments"},
    "oak": {"memory_observations", "sessions"},
    "langgraph": {"store", "store_migrations"},
}


class SourceLocation(NamedTuple):
    """A path or URL that may hold sources."""

    text: str  # as the user wrote it, so a URL may hold a password
    options: SourceOptions
    format: Format = "url"
    path: Path = Path()  # unless it is a URL; for a database, its own file or folder
    histories: Sequence[Path] = ()  # mem0's history files that the same search found

    @property
    def scheme(self) -> str:
        return self.text.partition("://")[0].lower() if self.format == "url" else ""

    @property
    def may_be_store(self) -> bool:
        """Naming a table asks for another tool's part of a database."""
        is_postgres = self.scheme.partition("+")[0] in ("postgresql", "postgres")
        return not self.options.table and (is_postgres or self.format == "memtend")

    @property
    def is_vector_database(self) -> bool:
        return self.format in ("chroma", "qdrant") or self.scheme in ("http", "https")

    @property
    def is_sql_database(self) -> bool:
        return self.format != "files" and not self.is_vector_database


def identify(text: str, options: SourceOptions) -> SourceLocation:
    if text.lower().startswith("sqlite") and ":///" in text:
        text = text.partition(":///")[2].partition("?")[0]
    refuse_unclear_password(text)
    if "://" in text:
        return SourceLocation(text, options)
    path = Path(os.path.expanduser(text))  # noqa: PTH111  Path.expanduser raises for "~draft.md"
    if not path.exists():
        raise NotFoundError(f"There is no file or folder at {text}.")
    if not options.table and is_store(path):
        return SourceLocation(text, options, "memtend", path.resolve())
    return SourceLocation(text, options, *(_database_at(path.resolve()) or ("files", path)))


def is_store(path: Path) -> bool:
    """Only SQLite may open the file: closing it any other way drops the locks of this whole process."""
    if not path.is_file():
        return False
    path = path.resolve()
    uri = f"{path.as_uri()}?immutable=1"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(uri, uri=True)) as database:
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [_STORE_TABLE]).fetchone():
            return True
    with suppress(OSError), Path(f"{path}-wal").open("rb") as log:  # a new store's schema is still there
        return f"CREATE TABLE {_STORE_TABLE}".encode() in log.read(_SCHEMA_BYTES)
    return False


def databases_below(folder: SourceLocation) -> list[SourceLocation]:
    """The databases of known tools, a few levels down. Links are not followed."""
    found = list(_walk(folder.path.resolve()))
    histories = [path for format, path in found if format == "mem0 history"]
    stores = ((format, path) for format, path in found if format != "mem0 history")
    return [SourceLocation(str(path), folder.options, format, path, histories) for format, path in stores]


def _database_at(path: Path) -> tuple[Format, Path] | None:
    """The database that this path is, or is a file of."""
    if path.is_dir():
        return _database_folder(path)
    folder = {"meta.json": path.parent, "storage.sqlite": path.parent.parent.parent}.get(path.name)
    if folder and (database := _database_folder(folder)):
        return database
    try:
        format = _sqlite_format(path)
    except (sqlite3.Error, OSError) as error:
        raise SourceError(f"Cannot read {path}: {error}.") from None
    return (format, path.parent if format == "chroma" else path) if format else None


def _walk(folder: Path) -> Iterator[tuple[Format, Path]]:
    for top, folders, files in os.walk(folder):
        here = Path(top)
        if ("meta.json" in files or "chroma.sqlite3" in files) and (database := _database_folder(here)):
            # Oak's index is part of Oak.
            if not (here.name == "chroma" and here.with_name("activities.db").exists()):
                yield database
            folders.clear()
        if len(here.parts) - len(folder.parts) >= _DEPTH:
            folders.clear()
        folders[:] = sorted(set(folders) - _SKIPPED)
        for file in sorted(here / name for name in files if name.endswith(_SUFFIXES)):
            with suppress(sqlite3.Error, OSError):  # what cannot be opened is not known to be memory
                format = None if file.is_symlink() else _sqlite_format(file)
                if format and format not in ("sqlite", "chroma"):
                    yield format, file


def _database_folder(folder: Path) -> tuple[Format, Path] | None:
    if (folder / "chroma.sqlite3").is_file():
        return "chroma", folder
    if (folder / "meta.json").is_file() and ((folder / "collection").is_dir() or (folder / ".lock").exists()):
        return "qdrant", folder
    return None


def _sqlite_format(file: Path) -> Format | None:
    if not is_sqlite(file):
        return None
    tables = table_names(file)
    if tables - {"messages"} == {"history"}:
        return "mem0 history"
    return next((format for format, needed in _TABLES_OF.items() if needed <= tables), "sqlite")
