"""Statements of the hot paths: built by SQLAlchemy once for each database, then run on the bare driver.

Through SQLAlchemy, a recall takes 20% to 30% more CPU time, and a write 20% to 45% more.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Dialect, PoolProxiedConnection

Values = Mapping[str, Any]
Rows = list[Sequence[Any]]

_KEPT_CURSORS = 64


class Prepared:
    """Give it the same names each time. Lists go through `among`, since nothing is expanded."""

    def __init__(self, statement: Any) -> None:
        self._statement = statement
        self._compiled: dict[str, _Compiled] = {}

    def run(self, connection: Connection, values: Values) -> Rows:
        return self.send(connection.connection, connection.dialect, values)()

    def send(self, pooled: PoolProxiedConnection, dialect: Dialect, values: Values) -> Callable[[], Rows]:
        """Give a function that fetches the rows, which in a pipeline arrive at its end."""
        if dialect.name not in self._compiled:
            self._compiled[dialect.name] = _Compiled(self._statement, dialect, list(values))
        compiled = self._compiled[dialect.name]
        cursor = execute(pooled, compiled.sql, compiled.parameters(values))
        return lambda: compiled.decoded(cursor.fetchall()) if compiled.gives_rows else []


def execute(pooled: PoolProxiedConnection, sql: str, parameters: Any, **options: Any) -> Any:
    """A statement keeps its cursor, where psycopg caches its converters: 6% to 9% of a recall or write."""
    if "cursors" not in pooled.info:
        driver: Any = pooled.driver_connection
        pooled.info["cursors"] = lru_cache(_KEPT_CURSORS)(lambda sql: (driver.cursor(), sql))
    cursor, same_sql = pooled.info["cursors"](sql)
    return cursor.execute(same_sql, parameters, **options)


class _Compiled:
    def __init__(self, statement: Any, dialect: Dialect, names: list[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=names)
        self.sql: str = compiled.string
        self._order: list[str] | None = compiled.positiontup
        self._constants = {name: value for name, value in compiled.params.items() if name not in names}
        self._encoders: dict[str, Callable[[Any], Any]] = {
            name: encode
            for name in compiled.params
            if (encode := compiled.binds[name].type.dialect_impl(dialect).bind_processor(dialect))
        }
        self.gives_rows = bool(statement.exported_columns)
        self._decoders = [
            (place, decode)
            for place, column in enumerate(statement.exported_columns)
            if (decode := column.type.dialect_impl(dialect).result_processor(dialect, None))
        ]

    def parameters(self, values: Values) -> Any:
        named = {**self._constants, **values}
        for name, encode in self._encoders.items():
            named[name] = encode(named[name])
        return named if self._order is None else [named[name] for name in self._order]

    def decoded(self, rows: Rows) -> Rows:
        return list(map(self._decode, rows)) if self._decoders else rows

    def _decode(self, given: Sequence[Any]) -> Sequence[Any]:
        row = list(given)
        for place, decode in self._decoders:
            if row[place] is not None:
                row[place] = decode(row[place])
        return row
