"""Column types whose Python values are the same on both databases."""

import struct
from array import array
from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Dialect,
    Integer,
    LargeBinary,
    Text,
    TypeDecorator,
    func,
    type_coerce,
)
from sqlalchemy.types import TypeEngine, UserDefinedType

# Compared by bytes, so that a range is a prefix and ids sort alike everywhere.
Key = Text().with_variant(Text(collation="C"), "postgresql")
Serial = BigInteger().with_variant(Integer(), "sqlite")


class Json(TypeDecorator[Any]):
    """JSON kept as text, since jsonb reorders keys and refuses some strings."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else msgspec.json.encode(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else msgspec.json.decode(value)


class Strings(TypeDecorator[Sequence[str]]):
    """Any number of strings as one parameter."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return ARRAY(Text) if dialect.name == "postgresql" else Text()

    def process_bind_param(self, value: Sequence[str] | None, dialect: Dialect) -> Any:
        return list(value or ()) if dialect.name == "postgresql" else msgspec.json.encode(value).decode()


class PgBinary(bytes):
    """A value in PostgreSQL's binary format. A vector takes 1 µs to encode so, and 24 µs as text."""


class _Packed(TypeDecorator[bytes]):
    """Bytes that SQLite holds as they are, so reading a whole namespace there converts nothing."""

    impl = LargeBinary
    cache_ok = True

    def result_processor(self, dialect: Dialect, coltype: object) -> Any:
        return None if dialect.name == "sqlite" else super().result_processor(dialect, coltype)


class Terms(_Packed):
    """A text's terms, as the bytes of 32-bit integers. PostgreSQL gets an array, which GIN indexes."""

    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return ARRAY(Integer) if dialect.name == "postgresql" else LargeBinary()

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> Any:
        return value if value is None or dialect.name == "sqlite" else array("i", value).tolist()

    def process_result_value(self, value: Any, dialect: Dialect) -> bytes | None:
        return None if value is None else array("i", value).tobytes()


class _PgVector(UserDefinedType[bytes]):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "vector"

    def column_expression(self, column: ColumnElement[bytes]) -> ColumnElement[bytes]:
        return type_coerce(func.vector_send(column), Vector())


class Vector(_Packed):
    """A vector of any width, as the bytes of 32-bit floats."""

    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return _PgVector() if dialect.name == "postgresql" else LargeBinary()

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        if value is None or dialect.name == "sqlite":
            return value
        return PgBinary(
            struct.pack(">HH", len(value) // 4, 0) + _byte_swapped(value)
        )  # width, padding, numbers

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        return value and _byte_swapped(value[4:])


def _byte_swapped(floats: bytes) -> bytes:
    numbers = array("f", floats)
    numbers.byteswap()
    return numbers.tobytes()
