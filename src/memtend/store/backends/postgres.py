"""A database on a PostgreSQL server, in a schema of its own."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from sqlalchemy import Connection, Engine, PoolProxiedConnection, Table, create_engine, event, func, select
from sqlalchemy.exc import InvalidatePoolError

from memtend.model.access import Actor
from memtend.model.digest import digest
from memtend.model.errors import MissingExtraError, SourceError, UsageError
from memtend.store.backends import walls
from memtend.store.backends.protocol import Backend, BusyError, Mode, driver_of
from memtend.store.prepared import Prepared, Rows, Values, execute
from memtend.store.schema.types import Wire

try:
    import psycopg
    from psycopg import sql
    from psycopg.adapt import Dumper
    from psycopg.conninfo import conninfo_to_dict
except ImportError as error:
    raise MissingExtraError("postgres") from error

_CONNECT_SECONDS = 10
_COPY_FROM_ROWS = 200
_KEPT_USERS = 1_000
_NOTING = "SET {0} synchronous_commit = off; SET {0} lock_timeout = '100ms'"
_BEGIN = {
    "read": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "write": "BEGIN ISOLATION LEVEL READ COMMITTED",
    "note": f"BEGIN ISOLATION LEVEL READ COMMITTED;{_NOTING.format('LOCAL')}",
}


class _WireDumper(Dumper):
    format = psycopg.pq.Format.BINARY

    def dump(self, value: Wire) -> bytes:
        return value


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
        self.engine = self._new_engine()
        # For users' lone statements. Its connections keep the last user's rights, and are set as for a note.
        self._lone = self._new_engine()

    def connect(self, mode: Mode, actor: Actor | None) -> Connection:
        return (self._lone if actor and mode == "note" else self.engine).connect()

    def begin(self, connection: Connection, mode: Mode, actor: Actor | None) -> None:
        try:
            self._begin(connection.connection, mode, actor)
        except psycopg.OperationalError:
            # The server went away without a word while this connection lay in the pool.
            connection.invalidate()
            self._begin(connection.connection, mode, actor)

    def ask(self, query: Prepared, values: Values, actor: Actor | None) -> Rows | None:
        with closing((self._lone if actor else self.engine).raw_connection()) as pooled:
            try:
                if actor:
                    self._act_as(pooled, actor)
                return query.run_on(pooled, self.engine.dialect, values)
            except psycopg.OperationalError:  # a lock, or a lost connection
                pooled.invalidate()
                return None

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
        listed = ",".join(names)
        insert = f"INSERT INTO {table.name} ({listed}) VALUES ({','.join(['%s'] * len(names))})"
        if len(rows) == 1:
            if "held" in connection.info:
                connection.info["held"].append((insert, rows[0]))
            else:
                execute(connection.connection, insert, rows[0])
            return
        cursor = driver_of(connection).cursor()
        if len(rows) < _COPY_FROM_ROWS:
            cursor.executemany(insert, rows)
            return
        # Row security refuses COPY into its tables, so the rows pass through a temporary one.
        create = f"CREATE TEMPORARY TABLE incoming AS SELECT {listed} FROM {table.name} WITH NO DATA"
        cursor.execute(f"{create}; SELECT * FROM incoming", prepare=False).nextset()
        kinds = [
            "bytea" if isinstance(value, Wire) else column.type_code
            for value, column in zip(rows[0], cursor.description, strict=True)
        ]
        with cursor.copy("COPY incoming FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(kinds)
            for row in rows:
                copy.write_row(row)
        cursor.execute(
            f"INSERT INTO {table.name} ({listed}) SELECT * FROM incoming; DROP TABLE incoming", prepare=False
        )

    @contextmanager
    def together(self, connection: Connection) -> Iterator[None]:
        notes, held = connection.info, list[tuple[str, Sequence[Any]]]()
        notes["held"] = held
        try:
            yield
        finally:
            notes.pop("held", None)
        if held:
            steps = ",".join(f"step{number} AS ({insert})" for number, (insert, _) in enumerate(held))
            execute(
                connection.connection, f"WITH {steps} SELECT", [value for _, row in held for value in row]
            )

    def scrub(self, connection: Connection) -> list[str]:
        connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(walls.text_tables())}")
        connection.exec_driver_sql("VACUUM vectors")
        return ["PostgreSQL's write-ahead log, replicas and base backups"]

    def explain(self, error: BaseException) -> SourceError:
        # The lines after the first may quote a row.
        cause = str(error).partition("\n")[0].rstrip(".")
        if isinstance(error, psycopg.errors.DataCorrupted | psycopg.errors.IndexCorrupted):
            return SourceError(
                f"{self.location} is damaged: {cause}. `memtend db reindex` mends an index. If it is a table,"
                " `memtend db restore BACKUP --db NEW` makes another store."
            )
        kind = BusyError if isinstance(error, psycopg.errors.LockNotAvailable) else SourceError
        return kind(f"Cannot use {self.location}: {cause}.")

    def close(self) -> None:
        self.engine.dispose()
        self._lone.dispose()

    def _new_engine(self) -> Engine:
        engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            max_overflow=30,
            pool_use_lifo=True,
            use_native_hstore=False,
        )
        event.listen(engine, "checkout", _discard_if_closed)
        return engine

    def _begin(self, pooled: PoolProxiedConnection, mode: Mode, actor: Actor | None) -> None:
        if not actor:
            execute(pooled, _BEGIN[mode], None, prepare=False)
        elif mode == "note":
            self._act_as(pooled, actor)
        else:
            rights = _taking_rights("LOCAL", self._application_role, actor.user, actor.is_admin)
            execute(pooled, f"{_BEGIN[mode]};{rights}", None, prepare=False)

    def _act_as(self, pooled: PoolProxiedConnection, actor: Actor) -> None:
        rights = _taking_rights("SESSION", self._application_role, actor.user, actor.is_admin)
        # Taken out first, since after an interruption nobody knows whose rights it has.
        if pooled.info.pop("rights", None) != rights:
            execute(pooled, f"{rights};{_NOTING.format('SESSION')}", None, prepare=False)
        pooled.info["rights"] = rights

    def _connect(self) -> psycopg.Connection[Any]:
        driver = psycopg.connect(**self._parameters, autocommit=True)
        driver.adapters.register_dumper(Wire, _WireDumper)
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


@lru_cache(_KEPT_USERS)
def _taking_rights(scope: str, role: str, user: str, is_admin: bool) -> str:
    template = sql.SQL("SET {0} ROLE {1}; SET {0} memtend.owner = {2}; SET {0} memtend.admin = {3}")
    return template.format(
        sql.SQL(scope), sql.Identifier(role), user, "on" if is_admin else "off"
    ).as_string()


def _discard_if_closed(driver: Any, *_: object) -> None:
    """Notice a restart without a round trip: the server's farewell is waiting, and then the socket's end."""
    try:
        driver.pgconn.consume_input()
        driver.pgconn.consume_input()
    except psycopg.OperationalError as error:
        raise InvalidatePoolError from error


def _without_password(given: dict[str, Any]) -> str:
    user = f"{given['user']}@" if "user" in given else ""
    port = f":{given['port']}" if "port" in given else ""
    host = quote(given.get("host", ""), safe=":")
    return f"postgresql://{user}{f'[{host}]' if ':' in host else host}{port}/{given.get('dbname', '')}"
