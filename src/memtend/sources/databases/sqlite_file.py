"""Opening another tool's SQLite file. Reading changes no byte and leaves no file behind."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

_WAIT_SECONDS = 30
_HEADER_BYTES = 100
_WAL_FORMAT = b"\2"
_NEEDS_RECOVERY = ("SQLITE_READONLY", "SQLITE_CANTOPEN")


class _Connection(sqlite3.Connection):
    scratch: TemporaryDirectory[str] | None = None

    def close(self) -> None:
        super().close()
        if self.scratch:
            self.scratch.cleanup()


def is_sqlite(path: Path) -> bool:
    """SQLite does the looking: to close the file any other way would drop this process's locks on it."""
    if not path.is_file() or path.stat().st_size < _HEADER_BYTES:
        return False
    try:
        with closing(_connect(path, "immutable=1")) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CANTOPEN")
    return True


def table_names(path: Path) -> set[str]:
    with closing(connect_to_read(path)) as connection:
        return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def connect_to_write(path: Path) -> sqlite3.Connection:
    connection = _connect(path, "mode=rw")
    connection.execute("PRAGMA secure_delete = ON")
    return connection


def connect_to_read(path: Path) -> sqlite3.Connection:
    connection = _connect(path, _read_access(path))
    try:
        connection.execute("PRAGMA query_only = ON")
        connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()
    except sqlite3.Error as error:
        connection.close()
        if not error.sqlite_errorname.startswith(_NEEDS_RECOVERY):
            raise
        return _connect_to_copy(path)
    return connection


def scrub(path: Path) -> list[str]:
    """Clear old text from free pages, full-text indexes and the log."""
    with closing(connect_to_write(path)) as connection:
        # It goes first because it may renumber the rows that a full-text index points at.
        connection.execute("VACUUM")
        indexes = "SELECT name, sql FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%'"
        for name, definition in connection.execute(indexes).fetchall():
            command = "optimize" if "content=''" in definition.replace(" ", "") else "rebuild"
            quoted = '"' + name.replace('"', '""') + '"'
            connection.execute(f"INSERT INTO {quoted}({quoted}) VALUES (?)", [command])
        busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return [f"{path} and its log, until the process that is reading them closes them"] if busy else []


def _read_access(path: Path) -> str:
    if _side_file(path, "wal").exists():
        return "mode=ro&readonly_shm=1"
    if _side_file(path, "journal").exists():
        return "mode=ro"
    if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        return "mode=rw"  # a read-only connection would leave an empty log behind; this one tidies up
    with path.open("rb") as file:
        return "immutable=1" if file.read(_HEADER_BYTES)[18:19] == _WAL_FORMAT else "mode=ro"


def _connect_to_copy(path: Path) -> sqlite3.Connection:
    """A killed writer left a journal that only a write can play back."""
    scratch = TemporaryDirectory(prefix="memtend-")
    for file in (path, _side_file(path, "wal"), _side_file(path, "journal")):
        if file.exists():
            shutil.copyfile(file, Path(scratch.name, file.name))
    connection = _connect(Path(scratch.name, path.name), "mode=rw")
    connection.scratch = scratch
    return connection


def _connect(path: Path, access: str) -> _Connection:
    return sqlite3.connect(
        f"{path.as_uri()}?{access}", _WAIT_SECONDS, uri=True, isolation_level=None, factory=_Connection
    )


def _side_file(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}-{suffix}")
