"""One interface to SQLite and PostgreSQL: opening, transactions and locks."""

import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Connection, Table, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from memtend.model.access import Actor
from memtend.model.errors import SourceError, UsageError
from memtend.model.locations import refuse_unclear_password
from memtend.store import migrations
from memtend.store.backends.protocol import Backend, BusyError, Mode
from memtend.store.prepared import Prepared, Rows, Values

if TYPE_CHECKING:
    from sqlalchemy.dialects.sqlite import Insert

__all__ = ["BusyError", "Database"]

_ANALYSED_ROWS = text("SELECT reltuples FROM pg_class WHERE oid = 'memories'::regclass")
_ANALYSE_SHARE = 0.25  # of the rows; fewer new ones leave the plans as they are


class _ThreadTransaction(threading.local):
    """A thread's outermost transaction."""

    connection: Connection | None = None
    mode: Mode = "read"
    actor: Actor | None = None


class Database:
    """memtend's database at a path or a PostgreSQL URL, created or migrated on opening.

    With `read_only` nothing is created and no byte changes. Threads may share one.
    """

    def __init__(self, location: str, *, read_only: bool = False) -> None:
        self._backend = _backend_for(location, read_only)
        self._open = _ThreadTransaction()
        self._encoders = cache(self._encoders_of)  # saves 15% of a write
        self.read_only = read_only
        self.location = self._backend.location
        self.dialect = self._backend.engine.dialect.name
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def transaction(self, actor: Actor | None = None) -> AbstractContextManager[Connection]:
        """Write, durably and all or nothing, with an actor's rights or else those of maintenance.

        Inside another of this thread's write transactions, it joins that one and has its rights.
        """
        return self._begin("write", actor)

    def reading(self, actor: Actor | None = None) -> AbstractContextManager[Connection]:
        """Read one snapshot, or join the transaction that this thread is in."""
        return self._begin("read", actor)

    def query(self, query: Prepared, values: Values, actor: Actor | None = None) -> Rows:
        """Read by one statement. That is a snapshot in itself, so it spares a transaction's round trips."""
        if not self._open.connection:
            with self._translating_errors():
                if (rows := self._backend.query(query, values, actor)) is not None:
                    return rows
        with self.reading(actor) as connection:
            return query.run(connection, values)

    def best_effort(self, actor: Actor | None = None) -> AbstractContextManager[Connection]:
        """Write bookkeeping, of which a failure may lose any part. It raises BusyError rather than wait."""
        return self._begin("best_effort", actor)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Give a connection outside any transaction, as VACUUM and REINDEX need.

        On PostgreSQL it has the URL's role and search path, so tables are named with their schema.
        """
        with self._translating_errors(), self._backend.connect() as connection:
            yield connection

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """Hold a named lock, across threads and processes. A kill releases it. Locks nest."""
        with self._translating_errors(), self._backend.lock(name, wait):
            yield

    @contextmanager
    def locked_transaction(self, name: str) -> Iterator[Connection]:
        """Write with the rights of maintenance, after any other transaction of this name has ended."""
        with self.transaction() as connection:
            self._backend.lock_transaction(connection, name)
            yield connection

    def insert(self, table: Table) -> "Insert":
        """Start an INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        insert: Insert = import_module(f"sqlalchemy.dialects.{self.dialect}").insert(table)
        return insert

    def load(self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert rows that name every column.

        SQLAlchemy's executemany takes twice the CPU time for an import, and a third more for one write.
        """
        if not rows:
            return None
        encoders = self._encoders(table)
        # Binding a None is slow, and most of a memory's columns are empty throughout a batch.
        if len(rows) == 1:  # not transposing it saves 5% of a write
            names = [name for name in encoders if rows[0][name] is not None]
            row = [encode(rows[0][name]) if (encode := encoders[name]) else rows[0][name] for name in names]
            return self._backend.load(connection, table, names, [row])
        columns = {}
        for name, encode in encoders.items():
            values = list(map(itemgetter(name), rows))
            if values[0] is not None or values.count(None) < len(values):
                columns[name] = _encoded(values, encode) if encode else values
        return self._backend.load(connection, table, list(columns), list(zip(*columns.values(), strict=True)))

    def batched_inserts(self, connection: Connection) -> AbstractContextManager[object]:
        """Send the single rows that the block loads in one round trip, at its end. It must not read them.

        On PostgreSQL that saves a write three round trips, and a tenth of its time even on loopback.
        """
        return self._backend.batched_inserts(connection)

    def analyse(self, added: int | None = None) -> None:
        """Tell PostgreSQL's planner of a bulk write now, unless the `added` memories change little."""
        if self.dialect == "postgresql":
            with self.transaction() as connection:
                if added is None or added > connection.execute(_ANALYSED_ROWS).scalar_one() * _ANALYSE_SHARE:
                    connection.exec_driver_sql(
                        "ANALYZE (SKIP_LOCKED) memories, keywords, vectors, tags, namespaces"
                    )

    def scrub(self) -> list[str]:
        """Clear what deleted rows left in free pages and logs, and name the copies out of reach."""
        with self.connection() as connection:
            return self._backend.scrub(connection)

    def close(self) -> None:
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _begin(self, mode: Mode, actor: Actor | None) -> Iterator[Connection]:
        outer = self._open
        before = (outer.connection, outer.mode, outer.actor)
        if outer.connection and (outer.mode != "read" or (mode == "read" and actor == outer.actor)):
            yield outer.connection
            return
        try:
            with self._translating_errors(), self._backend.transaction(mode, actor) as connection:
                outer.connection, outer.mode, outer.actor = connection, mode, actor
                yield connection
        finally:
            outer.connection, outer.mode, outer.actor = before

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        # The cause is dropped, since a traceback would print the statement's values.
        try:
            yield
        except DBAPIError as error:
            raise self._backend.translate_error(error.orig or error) from None
        except self._backend.driver_error as error:
            raise self._backend.translate_error(error) from None
        except PoolTimeoutError:
            raise BusyError(f"All connections to {self.location} are in use.") from None

    def _migrate(self) -> None:
        with self.reading() as connection:
            version = migrations.stored_version(connection, self.location)
        if version == migrations.HEAD:
            return
        if self.read_only:
            if not version:
                raise SourceError(f"{self.location} is no memtend store.")
            migrations.read_as_present(self._backend.engine, version)
            return
        with self._translating_errors():
            self._backend.before_migration()
        with self.locked_transaction("migration") as connection:
            version = migrations.stored_version(connection, self.location)
            if version != migrations.HEAD:
                (migrations.upgrade if version else migrations.create)(connection)
                self._backend.after_migration(connection)

    def _encoders_of(self, table: Table) -> dict[str, Any]:
        dialect = self._backend.engine.dialect
        return {
            sys.intern(str(c.name)): c.type.dialect_impl(dialect).bind_processor(dialect) for c in table.c
        }


def _encoded(values: Sequence[Any], encode: Any) -> list[Any]:
    """Rows mostly share their times and empty lists. Encoding each run once saves 8% of an import."""
    encoded, last, result = [], None, None
    for value in values:
        if value is not last:
            last, result = value, encode(value)
        encoded.append(result)
    return encoded


def _backend_for(location: str, read_only: bool) -> Backend:
    refuse_unclear_password(location)
    scheme, is_url, _ = location.partition("://")
    if not is_url:
        from memtend.store.backends.sqlite import Sqlite

        return Sqlite(location, read_only)
    if scheme.lower().partition("+")[0] not in ("postgresql", "postgres"):
        raise UsageError(f"A memtend store is a file or a postgresql:// URL, not {scheme}://.")
    from memtend.store.backends.postgres import Postgres

    return Postgres(location, read_only)
