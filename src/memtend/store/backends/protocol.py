"""What the database asks of a back end."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

from sqlalchemy import Connection, Engine, Table

from memtend.model.access import Actor
from memtend.model.errors import SourceError
from memtend.store.prepared import Prepared, Rows, Values

# read    one snapshot
# write   durable on commit
# note    bookkeeping: it waits for neither the disk nor, beyond a moment, another writer. Its
#         statements may be sent together at its end, so it reads nothing
Mode = Literal["read", "write", "best_effort"]


def driver_of(connection: Connection) -> Any:
    """The sqlite3 or psycopg connection underneath."""
    return connection.connection.driver_connection


class BusyError(SourceError):
    """Another process holds what was asked for."""


class Backend(Protocol):
    """Its connections begin no transaction by themselves."""

    location: str
    engine: Engine
    driver_error: type[Exception]

    def connect(self) -> Connection:
        """For statements that no transaction may hold."""

    def transaction(self, mode: Mode, actor: Actor | None) -> AbstractContextManager[Connection]: ...

    def query(self, query: Prepared, values: Values, actor: Actor | None) -> Rows | None:
        """Run one query in one round trip. None says that it needs a transaction after all."""

    def make_ready(self) -> None:
        """Get ready for a migration, or refuse a database that memtend cannot use."""

    def secure(self, connection: Connection) -> None:
        """Finish a migration, inside its transaction."""

    def lock(self, name: str, wait: bool) -> AbstractContextManager[object]: ...

    def lock_transaction(self, connection: Connection, name: str) -> None: ...

    def load(
        self, connection: Connection, table: Table, names: Sequence[str], rows: Sequence[Sequence[Any]]
    ) -> None:
        """Insert rows of the named columns, already in the driver's types."""

    def together(self, connection: Connection) -> AbstractContextManager[object]: ...

    def scrub(self, connection: Connection) -> list[str]: ...

    def explain(self, error: BaseException) -> SourceError: ...

    def close(self) -> None: ...
