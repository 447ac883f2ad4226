"""A database on a PostgreSQL server, in a schema of its own.

A pooler may lend the server's connection to another program after any transaction, so the role, the search
path and every other setting are made anew in each.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from threading import Thread
from typing import Any
from urllib.parse import quote

from sqlalchemy import Connection, PoolProxiedConnection, Table, create_engine, event
from sqlalchemy.exc import InvalidatePoolError

from memtend.model.access import Actor
from memtend.model.errors import AccessError, MissingExtraError, SourceError, UsageError
from memtend.store.backends import row_security
from memtend.store.backends.advisory_locks import AdvisoryLocks, key_of
from memtend.store.backends.protocol import Backend, BusyError, Mode, driver_of
from memtend.store.prepared import Prepared, Rows, Values, execute
from memtend.store.schema.types import PgBinary

try:
    import psycopg
    from psycopg import sql
    from psycopg.adapt import Dumper
    from psycopg.conninfo import conninfo_to_dict
except ImportError as error:
    raise MissingExtraError("postgres") from error

_Settings = tuple[tuple[str, str], ...]

_CONNECT_SECONDS = 10
_COPY_FROM_ROWS = 200  # COPY halves the CPU time of an import
_BEGIN = {
    "read": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "write": "BEGIN ISOLATION LEVEL READ COMMITTED",
    "best_effort": "BEGIN ISOLATION LEVEL READ COMMITTED",
}
_BEST_EFFORT = {"synchronous_commit": "off", "lock_timeout": "100ms"}
_CONNECTION_FACTS = """
SELECT pg_backend_pid(), quote_ident(session_user), pg_get_userbyid(nspowner),
  'memtend, ' || extnamespace::regnamespace, pg_has_role(nspowner, 'USAGE')
FROM (SELECT) AS always
  LEFT JOIN (pg_namespace JOIN pg_extension ON extname = 'vector') ON nspname = 'memtend'
"""


class _BinaryDumper(Dumper):
    format = psycopg.pq.Format.BINARY

    def dump(self, value: PgBinary) -> bytes:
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
        self._login = self._role = self._search_path = ""  # until the schema is made
        self._inherits_role = self._is_pooled = False
        self.location = _without_password(given)
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_size=10,
            max_overflow=60,
            pool_use_lifo=True,
            use_native_hstore=False,
        )
        event.listen(self.engine, "checkout", _discard_if_closed)
        self._locks = AdvisoryLocks(self.engine)

    def connect(self) -> Connection:
        if self._role and not self._inherits_role:  # VACUUM would only warn, and do nothing
            raise AccessError(
                f"VACUUM and REINDEX need the rights of {self._role}, which the URL's role does not inherit."
                f" Have a superuser run: GRANT {self._role} TO {self._login} WITH INHERIT TRUE"
            )
        return self.engine.connect()

    @contextmanager
    def transaction(self, mode: Mode, actor: Actor | None) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            if mode == "best_effort" and not self._is_pooled:
                with connection.begin(), self._pipeline(connection.connection, mode, actor):
                    yield connection
                return
            begin = _begin_statement(mode, self._settings(mode, actor))
            try:
                execute(connection.connection, begin, None, prepare=False)
            except psycopg.OperationalError:
                # The server went away without a word while this connection lay in the pool.
                connection.invalidate()
                execute(connection.connection, begin, None, prepare=False)
            with connection.begin():
                yield connection

    def query(self, query: Prepared, values: Values, actor: Actor | None) -> Rows | None:
        if self._is_pooled:
            return None
        with closing(self.engine.raw_connection()) as pooled:
            try:
                with self._pipeline(pooled, "read", actor):
                    fetch = query.send(pooled, self.engine.dialect, values)
                return fetch()
            except psycopg.OperationalError:  # a lost connection
                pooled.invalidate()
                return None

    def before_migration(self) -> None:
        with self.transaction("write", None) as connection:
            self.lock_transaction(connection, "migration")
            row_security.create_roles_and_schema(connection)
            self._inspect_connection(driver_of(connection))

    def after_migration(self, connection: Connection) -> None:
        row_security.apply_policies(connection)

    @contextmanager
    def lock(self, name: str, wait: bool) -> Iterator[None]:
        with self._locks.taking(name, wait) as taken:
            if not taken:
                raise BusyError(f"Another process is at work on {self.location} ({name}).")
            if self._is_pooled and len(self._locks.held) == 1:
                self._require_spare_connection()
            yield

    def lock_transaction(self, connection: Connection, name: str) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({key_of(name)})")

    def load(
        self, connection: Connection, table: Table, names: Sequence[str], rows: Sequence[Sequence[Any]]
    ) -> None:
        listed = ",".join(names)
        insert = f"INSERT INTO {table.name} ({listed}) VALUES ({','.join(['%s'] * len(names))})"
        if len(rows) == 1:
            if "batch" in connection.info:
                connection.info["batch"].append((insert, rows[0]))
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
            "bytea" if isinstance(value, PgBinary) else column.type_code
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
    def batched_inserts(self, connection: Connection) -> Iterator[None]:
        info, batch = connection.info, list[tuple[str, Sequence[Any]]]()
        info["batch"] = batch
        try:
            yield
        finally:
            info.pop("batch", None)
        if batch:
            steps = ",".join(f"step{number} AS ({insert})" for number, (insert, _) in enumerate(batch))
            values = [value for _, row in batch for value in row]
            execute(connection.connection, f"WITH {steps} SELECT", values)

    def scrub(self, connection: Connection) -> list[str]:
        connection.exec_driver_sql(
            f"VACUUM (FULL, ANALYZE) memtend.{', memtend.'.join(row_security.text_tables())}"
        )
        connection.exec_driver_sql("VACUUM memtend.vectors")
        return ["PostgreSQL's write-ahead log, replicas and base backups"]

    def translate_error(self, error: BaseException) -> SourceError:
        # The lines after the first may quote a row.
        cause = str(error).partition("\n")[0].rstrip(".")
        if isinstance(error, psycopg.errors.DataCorrupted | psycopg.errors.IndexCorrupted):
            return SourceError(
                f"{self.location} is damaged: {cause}. `memtend db reindex` mends an index. If it is a table,"
                " `memtend db restore BACKUP --db NEW` makes another store."
            )
        kind = BusyError if isinstance(error, psycopg.errors.LockNotAvailable) else SourceError
        return kind(f"Cannot use {self.location}: {cause}.")

    @contextmanager
    def _pipeline(self, pooled: PoolProxiedConnection, mode: Mode, actor: Actor | None) -> Iterator[None]:
        """The block's statements follow the settings in one implicit transaction, and one round trip.

        That makes a recall three round trips in place of nine, and about an eighth quicker even on loopback.
        It is not for a pooler, which takes the Flush that psycopg sends last for the start of a transaction.
        """
        driver: Any = pooled.driver_connection
        with driver.pipeline():
            settings = self._settings(mode, actor)
            calls = ",".join(f"set_config('{name}', %s, true)" for name, _ in settings)
            execute(pooled, f"SELECT {calls}", [value for _, value in settings])
            yield

    def _settings(self, mode: Mode, actor: Actor | None) -> _Settings:
        settings = {"role": self._role, "search_path": self._search_path} if self._role else {}
        if actor:
            settings["role"] = row_security.application_role(self._role)
            settings |= {"memtend.owner": actor.user, "memtend.admin": "on" if actor.is_admin else "off"}
        if mode == "best_effort":
            settings |= _BEST_EFFORT
        if self._read_only:
            settings["transaction_read_only"] = "on"
        return tuple(settings.items())

    def _connect(self) -> psycopg.Connection[Any]:
        driver = psycopg.connect(**self._parameters, autocommit=True)
        driver.adapters.register_dumper(PgBinary, _BinaryDumper)
        self._inspect_connection(driver)
        if self._is_pooled:  # a prepared statement would stay on the pooler's connection
            driver.prepare_threshold = None
        return driver

    def _inspect_connection(self, driver: Any) -> None:
        """Learn whether it is pooled, and the maintenance role, which is whichever owns the schema."""
        process, self._login, role, search_path, inherits = driver.execute(
            _CONNECTION_FACTS, prepare=False
        ).fetchone()
        self._is_pooled = process != driver.info.backend_pid  # a pooler makes up the number that it gives
        if role:
            self._search_path, self._inherits_role, self._role = search_path, inherits, role

    def _require_spare_connection(self) -> None:
        """A lock that holds a pooler's last connection would stall its own work, and every other client."""

        def query() -> None:
            with suppress(psycopg.Error):
                self._connect().close()

        (trial := Thread(target=query, daemon=True)).start()
        trial.join(float(self._parameters["connect_timeout"]) or None)
        if trial.is_alive():
            raise SourceError(
                f"The pooler at {self.location} has no connection to spare, and this work needs one for its"
                " lock and one more. Raise the size of its pool."
            )


@lru_cache(1_000)  # quoting anew takes 4% of a write
def _begin_statement(mode: Mode, settings: _Settings) -> str:
    """Unlike `set_config`, SET leaves the snapshot to the first query. The server quoted the search path."""
    quoted = {name: value if name == "search_path" else sql.quote(value) for name, value in settings}
    return ";".join([_BEGIN[mode], *(f"SET LOCAL {name} = {value}" for name, value in quoted.items())])


def _discard_if_closed(driver: Any, *_: object) -> None:
    """Notice a restart without a round trip: read the server's last message, then the socket's end."""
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
