"""An SQL database that belongs to another tool."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, create_engine, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError

from memtend.model.errors import MissingExtraError, SourceError, UsageError
from memtend.sources.databases import sqlite_file

_CONNECT_SECONDS = 15
_LOCK_WAIT = "30s"
_REWRITABLE_BYTES = 32 << 20  # rewriting a larger table would keep the application waiting
_SECRET_PARAMETERS = ("pass", "pwd", "secret", "token", "odbc_connect")
_POSTGRES_TABLES = """
    SELECT CASE WHEN pg_table_is_visible(c.oid) THEN relname ELSE nspname || '.' || relname END
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm') AND NOT relispartition AND nspname !~ '^(pg_|information_schema$)'
      AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
    ORDER BY 1
"""


class Sql:
    """A SQLite file, or any database by its SQLAlchemy URL."""

    def __init__(self, where: Path | str) -> None:
        self.path = where if isinstance(where, Path) else None
        self.tables: set[str] = set()  # quoted names of the tables that `scrub` should vacuum
        self._held: Connection | None = None
        if self.path:
            self.location = str(self.path)
            self._reader = _file_engine(self.path, sqlite_file.connect_to_read)
            self._writer = _file_engine(self.path, sqlite_file.connect_to_write)
        else:
            self.location, self._reader = _server_engine(str(where))
            self._writer = self._reader
        self.dialect = self._reader.dialect.name

    @property
    def locked(self) -> bool:
        return self._held is not None

    def collections(self) -> list[str]:
        if self.dialect == "postgresql":
            return [name for (name,) in self.rows(_POSTGRES_TABLES)]
        with self.connection() as connection:
            return [*inspect(connection).get_table_names(), *inspect(connection).get_view_names()]

    def quote(self, name: str) -> str:
        """An identifier quoted for a statement for `rows` or `execute`."""
        marks = self._reader.dialect.identifier_preparer
        escaped = name.replace(marks.final_quote, marks.final_quote * 2).replace(":", r"\:")
        return f"{marks.initial_quote}{escaped}{marks.final_quote}"

    def quote_table(self, name: str) -> str:
        return ".".join(map(self.quote, name.split(".", 1) if self.dialect == "postgresql" else [name]))

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """The lock's transaction if there is one, else a transaction that only reads."""
        with self._as_source_error():
            if self._held:
                yield self._held
                return
            with self._reader.connect() as connection:
                if self.path:
                    connection.exec_driver_sql("BEGIN")
                elif self.dialect == "postgresql":
                    connection.exec_driver_sql("SET TRANSACTION READ ONLY; SET LOCAL TIME ZONE 'UTC'")
                yield connection

    def rows(self, statement: str, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        with self.connection() as connection:
            return connection.execute(text(statement), parameters).all()

    def execute(self, statement: str, parameters: Sequence[Mapping[str, Any]] | None = None) -> None:
        """Write, inside `lock`: once, or once for each of `parameters`."""
        with self.connection() as connection:
            connection.execute(text(statement), parameters)

    @contextmanager
    def lock(self) -> Iterator[None]:
        with self._as_source_error():
            connection = self._writer.connect()
        with connection:
            with self._as_source_error():
                if self.path:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                elif self.dialect == "postgresql":
                    connection.exec_driver_sql(
                        f"SET LOCAL TIME ZONE 'UTC'; SET LOCAL lock_timeout = '{_LOCK_WAIT}'"
                    )
            self._held = connection
            try:
                yield
            finally:
                self._held = None
            with self._as_source_error():
                connection.commit()

    def scrub(self) -> list[str]:
        with self._as_source_error():
            if self.path:
                return sqlite_file.scrub(self.path)
            left = [f"the write-ahead log, replicas and backups of {self.location}"]
            with self._writer.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                for table in sorted(self.tables):
                    if not _rewrite(connection, table):
                        left.append(f"the free pages of {table}, until its owner runs VACUUM FULL {table}")
            return left

    def close(self) -> None:
        self._reader.dispose()

    @contextmanager
    def _as_source_error(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, sqlite3.Error, OSError) as error:
            # The lines after the first may quote a row.
            cause = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
            raise SourceError(f"Cannot use {self.location}: {cause}.") from None


def _rewrite(connection: Connection, table: str) -> bool:
    owned_and_small = text(
        "SELECT pg_has_role(relowner, 'USAGE'), pg_total_relation_size(oid) < :most"
        " FROM pg_class WHERE oid = CAST(:table AS regclass)"
    )
    named = {"table": table.replace(r"\:", ":"), "most": _REWRITABLE_BYTES}
    owned, small = connection.execute(owned_and_small, named).one()
    if owned:
        connection.execute(text(f"VACUUM (FULL {small}, ANALYZE) {table}"))
    return bool(owned and small)


def _file_engine(path: Path, connect: Any) -> Engine:
    # No pool: how a file may be read depends on whether its owner has it open at that moment.
    return create_engine("sqlite://", creator=lambda: connect(path), poolclass=NullPool)


def _server_engine(location: str) -> tuple[str, Engine]:
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        raise UsageError("The URL should read KIND://USER:PASSWORD@HOST:PORT/DATABASE.") from None
    is_postgres = url.get_backend_name() in ("postgres", "postgresql")
    public = {k: v for k, v in url.query.items() if not any(word in k.lower() for word in _SECRET_PARAMETERS)}
    scheme = "postgresql" if is_postgres else url.drivername
    shown = url._replace(drivername=scheme, password=None).set(query=public).render_as_string()
    try:
        if not is_postgres:
            return shown, create_engine(url, pool_pre_ping=True)
        waiting = {} if "connect_timeout" in url.query else {"connect_timeout": _CONNECT_SECONDS}
        # Prepared statements would outlive their transaction, which poolers do not allow.
        arguments = {"prepare_threshold": None, **waiting}
        return shown, create_engine(
            url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, connect_args=arguments
        )
    except NoSuchModuleError:
        raise UsageError(f"memtend knows no kind of database called '{url.drivername}'.") from None
    except ImportError as error:
        if is_postgres:
            raise MissingExtraError("postgres") from None
        raise SourceError(f"{shown} needs the Python package '{error.name}'.") from None
