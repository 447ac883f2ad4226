"""A database on a PostgreSQL server, in a schema of its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from sqlalchemy import Connection, Table, create_engine, event, func, select
from sqlalchemy.exc import InvalidatePoolError

from memtend.model.access import Actor
from memtend.model.digest import digest
from memtend.model.errors import MissingExtraError, SourceError, UsageError
from memtend.store.backends import walls
from memtend.store.backends.protocol import Backend, BusyError, Mode
from memtend.store.schema.types import WireVector

try:
    import psycopg
    from psycopg import sql
    from psycopg.adapt import Dumper
    from psycopg.conninfo import conninfo_to_dict
except ImportError as error:
    raise MissingExtraError("postgres") from error

_CONNECT_SECONDS = 10
_COPY_FROM_ROWS = 200
_BEGIN = {
    "read": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "write": "BEGIN ISOLATION LEVEL READ COMMITTED",
    "note": "BEGIN ISOLATION LEVEL READ COMMITTED;"
    "SET LOCAL synchronous_commit = off; SET LOCAL lock_timeout = '100ms'",
}


class _VectorDumper(Dumper):
    format = psycopg.pq.Format.BINARY

    def dump(self, vector: WireVector) -> bytes:
        return vector


class Postgres(Backend):
    driver_error = psycopg.Error

    def __init__(self, url: str, read_only: bool) -> None:
        try:
            given = conninfo_to_dict("postgresql://" + url.partition("://")[2])
        except psycopg.ProgrammingError:
            # libpq's own message quotes the URL, password and all.
            raise UsageError("The URL should read postgresql://USER:PASSWORD@HOST:PORT/DATABASE.") from None
        self._parameters: dict[str, Any] = {"connect_timeout": _CONNECT_SECONDS, **given}
        self._read_only = read_only
        self._application_role = ""
        self.location = _without_password(given)
        self.engine = create_engine(
            "postgresql+psycopg://", creator=self._connect, max_overflow=30, use_native_hstore=False
        )
        event.listen(self.engine, "checkout", _discard_if_closed)

    def begin(self, connection: Connection, mode: Mode, actor: Actor | None) -> None:
        statement: sql.Composable = sql.SQL(_BEGIN[mode])
        if actor:
            statement += sql.SQL(
                ";SET LOCAL ROLE {}; SET LOCAL memtend.owner = {}; SET LOCAL memtend.admin = {}"
            ).format(sql.Identifier(self._application_role), actor.user, "on" if actor.is_admin else "off")
        try:
            _driver(connection).execute(statement, prepare=False)
        except psycopg.OperationalError:
            # The server went away without a word while this connection lay in the pool.
            connection.invalidate()
            _driver(connection).execute(statement, prepare=False)

    @contextmanager
    def migrating(self) -> Iterator[None]:
        with self.lock("migration", wait=True):
            with self.engine.connect() as connection:
                walls.make_home(connection)
            self.engine.dispose()  # its connections came before the schema
            yield

    def secure(self, connection: Connection) -> None:
        walls.build(connection)

    @contextmanager
    def lock(self, name: str, wait: bool) -> Iterator[None]:
        key = int(digest("memtend", name)[:15], 16)
        with self.engine.connect() as connection:
            connection.detach()  # closing it is what lets go of the lock
            if wait:
                connection.execute(select(func.pg_advisory_lock(key)))
            elif not connection.scalar(select(func.pg_try_advisory_lock(key))):
                raise BusyError(f"Another process is at work on {self.location} ({name}).")
            try:
                yield
            finally:
                connection.execute(select(func.pg_advisory_unlock(key)))

    def load(
        self, connection: Connection, table: Table, names: Sequence[str], rows: Sequence[Sequence[Any]]
    ) -> None:
        cursor, listed = _driver(connection).cursor(), ",".join(names)
        if len(rows) < _COPY_FROM_ROWS:
            insert = f"INSERT INTO {table.name} ({listed}) VALUES ({','.join(['%s'] * len(names))})"
            for row in rows:
                cursor.execute(insert, row)
            return
        # Row security refuses COPY into its tables, so the rows pass through a temporary one.
        cursor.execute(
            f"CREATE TEMPORARY TABLE incoming AS SELECT {listed} FROM {table.name} WITH NO DATA",
            prepare=False,
        )
        columns = cursor.execute("SELECT * FROM incoming", prepare=False).description
        known = cursor.adapters.types
        with cursor.copy("COPY incoming FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(
                [column.type_code if known.get(column.type_code) else "bytea" for column in columns]
            )
            for row in rows:
                copy.write_row(row)
        cursor.execute(
            f"INSERT INTO {table.name} ({listed}) SELECT * FROM incoming; DROP TABLE incoming", prepare=False
        )

    def scrub(self, connection: Connection) -> list[str]:
        connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(walls.text_tables())}")
        connection.exec_driver_sql("VACUUM vectors")
        return ["PostgreSQL's write-ahead log, replicas and base backups"]

    def explain(self, error: BaseException) -> SourceError:
        # The lines after the first may quote a row.
        cause = str(error).partition("\n")[0].rstrip(".")
        kind = BusyError if isinstance(error, psycopg.errors.LockNotAvailable) else SourceError
        return kind(f"Cannot use {self.location}: {cause}.")

    def _connect(self) -> psycopg.Connection[Any]:
        driver = psycopg.connect(**self._parameters, autocommit=True)
        driver.adapters.register_dumper(WireVector, _VectorDumper)
        if self._read_only:
            driver.execute("SET default_transaction_read_only = on")
        self._enter(driver)
        return driver

    def _enter(self, driver: psycopg.Connection[Any]) -> None:
        """Take on the maintenance role, which is whichever owns the schema."""
        entered = driver.execute(
            "SELECT set_config('role', pg_get_userbyid(home.nspowner), false),"
            " set_config('search_path', 'memtend, ' || extnamespace::regnamespace, false)"
            " FROM pg_namespace AS home, pg_extension WHERE home.nspname = 'memtend' AND extname = 'vector'"
        ).fetchone()
        if entered:
            self._application_role = walls.application_role(entered[0])


def _discard_if_closed(driver: Any, *_: object) -> None:
    """Notice a restart without a round trip: the server's farewell is waiting, and then the socket's end."""
    try:
        driver.pgconn.consume_input()
        driver.pgconn.consume_input()
    except psycopg.OperationalError as error:
        raise InvalidatePoolError from error


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _without_password(given: dict[str, Any]) -> str:
    user = f"{given['user']}@" if "user" in given else ""
    port = f":{given['port']}" if "port" in given else ""
    host = quote(given.get("host", ""), safe=":")
    return f"postgresql://{user}{f'[{host}]' if ':' in host else host}{port}/{given.get('dbname', '')}"
