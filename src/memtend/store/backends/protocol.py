"""What the database asks of a back end."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, Protocol

from sqlalchemy import Connection, Engine, Table, func, select

from memtend.model.access import Actor
from memtend.model.errors import SourceError
from memtend.store.prepared import Prepared, Rows, Values

# read         one snapshot
# write        durable on commit
# best_effort  bookkeeping: it waits for neither the disk nor, beyond a moment, another writer. Its
#              statements may be sent together at its end, so it reads nothing
Mode = Literal["read", "write", "best_effort"]


def driver_of(connection: Connection) -> Any:
    """The sqlite3 or psycopg connection underneath."""
    return connection.connection.driver_connection


def set_local(connection: Connection, settings: dict[str, str]) -> None:
    """Change PostgreSQL's settings until the transaction ends."""
    if settings:
        connection.execute(select(*(func.set_config(name, value, True) for name, value in settings.items())))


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

    def before_migration(self) -> None:
        """Get ready for a migration, or refuse a database that memtend cannot use."""

    def after_migration(self, connection: Connection) -> None:
        """Finish a migration, inside its transaction."""
        return

    def lock(self, name: str, wait: bool) -> AbstractContextManager[object]: ...

    def lock_transaction(self, connection: Connection, name: str) -> None:
        """Lock a name until the commit, unless a write transaction excludes all others already."""
        return

    def load(
        self, connection: Connection, table: Table, names: Sequence[str], rows: Sequence[Sequence[Any]]
    ) -> None:
        """Insert rows of the named columns, already in the driver's types."""

    def batched_inserts(self, connection: Connection) -> AbstractContextManager[object]:
        return nullcontext()

    def scrub(self, connection: Connection) -> list[str]: ...

    def translate_error(self, error: BaseException) -> SourceError: ...

    def close(self) -> None:
        self.engine.dispose()
