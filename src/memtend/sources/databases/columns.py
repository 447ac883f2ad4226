"""A table's columns, and how their values become JSON and come back unchanged."""

import json
from base64 import b64decode, b64encode
from math import isfinite
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct
from sqlalchemy import inspect

from memtend.model.errors import SourceError
from memtend.sources.databases.sql import Sql

_POSTGRES_COLUMNS = """
    SELECT attname, format_type(atttypid, atttypmod), typname,
           CASE WHEN has_schema_privilege(typnamespace, 'USAGE') THEN typnamespace::regnamespace::text END,
           atttypmod, attnum = ANY(indkey)
    FROM pg_attribute JOIN pg_type AS t ON t.oid = atttypid
    LEFT JOIN pg_index ON indrelid = attrelid AND indisprimary
    WHERE attrelid = CAST(:table AS regclass) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    ORDER BY attnum
"""
_POSTGRES_NATIVE = frozenset(
    {"text", "varchar", "bool", "int2", "int4", "int8", "float8", "_text", "_varchar"}
)
_TEXT_BLOB, _BLOB = "$utf8", "$base64"


class Column(Struct, frozen=True):
    """`selected` is the SQL that reads it."""

    name: str
    type: str  # as declared, in lower case
    selected: str
    kind: Literal["plain", "json", "pgvector", "float32"] = "plain"
    is_key: bool = False
    width: int | None = None

    @property
    def is_vector(self) -> bool:
        return self.kind in ("pgvector", "float32")

    def read(self, value: Any) -> Any:
        if value is None:
            return None
        if self.kind == "json":
            try:
                return msgspec.json.decode(value)
            except (msgspec.DecodeError, RecursionError) as error:
                raise SourceError(f"A value in the column {self.name} cannot be read: {error}.") from None
        if self.kind == "pgvector" and isinstance(value, str):
            return np.array(msgspec.json.decode(value), ">f4")
        if self.kind == "pgvector":
            return np.frombuffer(value, ">f4", offset=4)
        if self.kind == "float32":
            value = value if isinstance(value, bytes) else str(value).encode()
            return np.frombuffer(value, "u1" if len(value) % 4 else "<f4")
        if isinstance(value, str | int | list) or (isinstance(value, float) and isfinite(value)):
            return value
        if not isinstance(value, bytes):
            return str(value)
        try:
            return {_TEXT_BLOB: value.decode()}
        except UnicodeDecodeError:
            return {_BLOB: b64encode(value).decode()}

    def written(self, value: Any) -> Any:
        if value is None:
            return None
        if self.kind == "json":
            return json.dumps(value)
        if self.kind == "pgvector":
            return msgspec.json.encode(value.tolist()).decode()
        if self.kind == "float32":
            return value.tobytes()
        if isinstance(value, dict):
            return value[_TEXT_BLOB].encode() if _TEXT_BLOB in value else b64decode(value[_BLOB])
        return value

    def decoded(self, value: Any) -> Any:
        """Where JSON is kept as text, the object in it."""
        if self.kind == "json":
            return value
        text = value.get(_TEXT_BLOB, value) if isinstance(value, dict) else value
        if isinstance(text, str) and text.startswith(("{", "[")):
            try:
                return msgspec.json.decode(text)
            except (msgspec.DecodeError, RecursionError):
                return text
        return text

    def encoded(self, decoded: Any, stored: Any) -> Any:
        if decoded == self.decoded(stored):
            return stored
        if self.kind == "json":
            return decoded
        text = msgspec.json.encode(decoded).decode() if isinstance(decoded, dict | list) else decoded
        return {_TEXT_BLOB: text} if isinstance(stored, dict) else text


def columns_of(sql: Sql, table: str) -> list[Column]:
    if sql.dialect == "postgresql":
        found = sql.rows(_POSTGRES_COLUMNS, {"table": sql.quote_table(table).replace(r"\:", ":")})
        return [_postgres_column(sql.quote(row[0]), *row) for row in found]
    if sql.path:
        found = sql.rows("SELECT name, lower(type), pk FROM pragma_table_info(:table)", {"table": table})
        return [Column(name, kind, sql.quote(name), is_key=key > 0) for name, kind, key in found]
    with sql.connection() as connection:
        keys = inspect(connection).get_pk_constraint(table)["constrained_columns"]
        return [
            Column(c["name"], str(c["type"]).lower(), sql.quote(c["name"]), is_key=c["name"] in keys)
            for c in inspect(connection).get_columns(table)
        ]


def _postgres_column(
    quoted: str, name: str, declared: str, base: str, schema: str | None, modifier: int, is_key: bool | None
) -> Column:
    if base in ("vector", "halfvec"):
        # The quicker binary form needs the right to use the extension's schema.
        binary = f"{schema}.vector_send(CAST({quoted} AS {schema}.vector))"
        selected = binary if schema else f"CAST({quoted} AS text)"
        return Column(name, declared, selected, "pgvector", width=modifier if modifier > 0 else None)
    # The server reads back its own text exactly, whatever the type.
    selected = quoted if base in _POSTGRES_NATIVE else f"CAST({quoted} AS text)"
    if base.startswith("timestamp"):
        selected = f"to_json({quoted}) #>> '{{}}'"
    return Column(name, declared, selected, "json" if base in ("json", "jsonb") else "plain", bool(is_key))
