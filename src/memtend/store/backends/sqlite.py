"""A database in one file."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, QueuePool, Table, create_engine, inspect

from memtend.model.access import Actor
from memtend.model.digest import digest
from memtend.model.errors import SourceError
from memtend.model.settings import JOURNAL_FILE
from memtend.store.backends.protocol import Backend, BusyError, Mode, driver_of
from memtend.store.migrations import version_table
from memtend.store.prepared import Prepared, Rows, Values

_WAIT_MILLISECONDS = 600_000  # outlasts the vacuum of a large store
_BEST_EFFORT_WAIT_MILLISECONDS = 100
_SWITCH_ATTEMPTS = 50
_MAPPED_BYTES = 1 << 30
_CACHE_KIBIBYTES = 64 << 10


class Sqlite(Backend):
    driver_error = sqlite3.Error

    def __init__(self, location: str, read_only: bool) -> None:
        self._path = Path(location).expanduser().resolve()
        self._read_only = read_only
        self.location = str(self._path)
        if self._path.is_dir():
            raise SourceError(f"{self.location} is a folder, not a database.")
        if not self._path.exists():
            self._create_file()
        # The connection that was used last still has its pages mapped.
        self.engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1, pool_use_lifo=True
        )

    def connect(self, best_effort: bool = False) -> Connection:
        connection = self.engine.connect()
        if connection.info.get("best_effort", False) != best_effort:
            connection.info["best_effort"] = best_effort
            _set_waiting(driver_of(connection), best_effort=best_effort)
        return connection

    @contextmanager
    def transaction(self, mode: Mode, actor: Actor | None) -> Iterator[Connection]:
        with self.connect(best_effort=mode == "best_effort") as connection:
            # A deferred transaction that starts to write fails at once if another has written since.
            driver_of(connection).execute("BEGIN" if mode == "read" else "BEGIN IMMEDIATE")
            with connection.begin():
                yield connection

    def query(self, query: Prepared, values: Values, actor: Actor | None) -> Rows | None:
        """Leaving out the transaction saves 8% of a recall."""
        with closing(self.engine.raw_connection()) as pooled:
            try:
                return query.send(pooled, self.engine.dialect, values)()
            except sqlite3.OperationalError:  # the connection may still have the short best-effort timeout
                return None

    def before_migration(self) -> None:
        with self.engine.connect() as connection:
            tables = inspect(connection).get_table_names()
            if tables and version_table.name not in tables:
                raise SourceError(f"{self.location} is another program's SQLite database, not memtend's.")
            _enable_wal(driver_of(connection))

    @contextmanager
    def lock(self, name: str, wait: bool) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(f"{self._path}-{digest(name)[:8]}.lock", mode=0o600)
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            raise BusyError(f"Another process is at work on {self.location} ({name}).") from None
        except OSError as error:
            raise SourceError(f"Cannot lock {self.location}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    def load(
        self, connection: Connection, table: Table, names: Sequence[str], rows: Sequence[Sequence[Any]]
    ) -> None:
        marks = ",".join("?" * len(names))
        driver_of(connection).executemany(
            f"INSERT INTO {table.name} ({','.join(names)}) VALUES ({marks})", rows
        )

    def scrub(self, connection: Connection) -> list[str]:
        driver = driver_of(connection)
        driver.execute("VACUUM")
        busy, _, _ = driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return [f"{self.location}-wal, which another process is still reading"] if busy else []

    def translate_error(self, error: BaseException) -> SourceError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            remedy = (
                "Move it aside to go on; the runs so far can then not be undone."
                if self._path.name == JOURNAL_FILE
                else "If it was a memtend store, `memtend db restore BACKUP --db NEW` makes another."
            )
            return SourceError(f"{self.location} is damaged or of another kind: {error}. {remedy}")
        if code == sqlite3.SQLITE_IOERR:
            return SourceError(f"Cannot use {self.location}: {error}. The disk may be full.")
        if code == sqlite3.SQLITE_BUSY:
            return BusyError(f"Another process has kept {self.location} locked for too long.")
        return SourceError(f"Cannot use {self.location}: {error}.")

    def _create_file(self) -> None:
        if self._read_only:
            raise SourceError(f"{self.location} does not exist.")
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
        except OSError as error:
            raise SourceError(f"Cannot create {self.location}: {error.strerror}.") from error

    def _connect(self) -> sqlite3.Connection:
        address = f"{self._path.as_uri()}?{self._open_mode()}"
        driver = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
        _set_waiting(driver, best_effort=False)
        driver.executescript(
            f"PRAGMA query_only = {self._read_only}; PRAGMA secure_delete = ON;"
            f"PRAGMA mmap_size = {_MAPPED_BYTES}; PRAGMA cache_size = -{_CACHE_KIBIBYTES};"
        )
        return driver

    def _open_mode(self) -> str:
        if not self._read_only:
            return "mode=rw"
        if Path(f"{self._path}-wal").exists():
            return "mode=ro"  # on closing, a writable connection would fold the log into the file
        # A read-only connection would leave an empty log behind; a writable one removes it.
        writable = os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)
        return "mode=rw" if writable else "immutable=1"


def _enable_wal(driver: Any) -> None:
    # When two processes switch at once, SQLite fails one of them without waiting.
    for _ in range(_SWITCH_ATTEMPTS):
        with suppress(sqlite3.OperationalError):
            driver.execute("PRAGMA journal_mode = WAL").close()
            return
        time.sleep(0.02)
    driver.execute("PRAGMA journal_mode = WAL").close()


def _set_waiting(driver: sqlite3.Connection, *, best_effort: bool) -> None:
    wait, sync = (_BEST_EFFORT_WAIT_MILLISECONDS, "NORMAL") if best_effort else (_WAIT_MILLISECONDS, "FULL")
    driver.executescript(f"PRAGMA busy_timeout = {wait}; PRAGMA synchronous = {sync}")
