"""A memory as the database holds it: a dict with every column of `memories`."""

import secrets
import sys
import time
from collections.abc import Collection, Iterable
from datetime import datetime
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

from msgspec import json
from sqlalchemy import ColumnElement, Connection, FunctionElement, Select, bindparam, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from memtend.model.access import Actor
from memtend.model.chunking import chunks
from memtend.model.digest import digest
from memtend.model.records import Record
from memtend.store.prepared import Prepared
from memtend.store.schema.memories import memories
from memtend.store.schema.types import Strings

Row: TypeAlias = dict[str, Any]
Kind = TypeVar("Kind", bound=Record)

COLUMNS = tuple(sys.intern(str(column.name)) for column in memories.c)  # interned keys are found by identity
# Being recalled, re-indexed or screened is no change to a memory, so no version or journal covers these.
UNVERSIONED: Row = dict.fromkeys(("used_at", "revision", "quarantined_at", "released_at", "verdicts"))
VERSIONED = tuple(name for name in COLUMNS if name not in UNVERSIONED)

_BLANK: Row = dict.fromkeys(COLUMNS) | {"tags": [], "metadata": {}, "status": "unconfirmed"}
_SHOWN = tuple(name for name in COLUMNS if name in Record.__struct_fields__ and name != "tags")
_versioned, _shown = itemgetter(*VERSIONED), itemgetter(*_SHOWN)
_ID_DIGITS = 20
_TIME_SHIFT = 28


def new_ids(count: int) -> list[str]:
    """Ids sort by time, which keeps inserts at the end of each index."""
    first = (time.time_ns() // 1000 << _TIME_SHIFT) + secrets.randbits(_TIME_SHIFT - 1)
    return [f"{number:0{_ID_DIGITS}x}" for number in range(first, first + count)]


def first_id_at(moment: datetime) -> str:
    return f"{int(moment.timestamp() * 1e6) << _TIME_SHIFT:0{_ID_DIGITS}x}"


def content_of(text: str) -> str:
    return digest(text.strip())


def new_row(id: str, owner: str, namespace: str, text: str, now: datetime, **columns: Any) -> Row:
    identity = {"id": id, "owner": owner, "namespace": namespace, "text": text, "content": content_of(text)}
    return {**_BLANK, **identity, "created_at": now, "updated_at": now, **columns}


def version_of(row: Row) -> str:
    return digest(_versioned(row))


def record_of(row: Row) -> Record:
    return record_as(Record, row)


def record_as(kind: type[Kind], row: Row, **extra: Any) -> Kind:
    return kind(
        **dict(zip(_SHOWN, _shown(row), strict=True)),
        ref=row["id"],
        version=version_of(row),
        location=f"{row['namespace']}:{row['id']}",
        tags=tuple(row["tags"]),
        deleted=row["deleted_at"] is not None,
        archived=row["archived_at"] is not None,
        quarantined=row["quarantined_at"] is not None,
        **extra,
    )


def duplicate_key(row: Row) -> tuple[str, str, str]:
    """What exact duplicates share."""
    return row["owner"], row["namespace"], row["content"]


def repeat_key(row: Row) -> tuple[object, ...]:
    """What a row shares with the memory that it repeats: its text, context, metadata and event date.

    A lasting fact is one memory in all sessions, but an episode or a working note belongs to its own.
    """
    session = row["session"] if row["memory_class"] in ("episodic", "working") else None
    metadata = row["metadata"] and json.encode(row["metadata"], order="sorted")
    return *duplicate_key(row), row["context"] or "", metadata or b"", row["observed_at"], session


def is_repeat(row: Row, stored: Row) -> bool:
    """Of two rows with one `repeat_key`, whether the first only says it again, and is no second event."""
    from memtend.text.copies import may_be_two_events

    return row["created_at"] == stored["created_at"] or not may_be_two_events(
        record_of(stored), record_of(row)
    )


def is_live(row: Row, now: datetime) -> bool:
    return (
        row["status"] in ("unconfirmed", "confirmed")
        and not (row["deleted_at"] or row["archived_at"])
        and (row["expires_at"] is None or row["expires_at"] > now)
    )


def hidden_states(row: Row, now: datetime) -> set[str]:
    ways = {
        "deleted": row["deleted_at"],
        "archived": row["archived_at"],
        "quarantined": row["quarantined_at"],
        "expired": row["expires_at"] and row["expires_at"] <= now,
        row["status"]: row["status"] in ("superseded", "resolved"),
    }
    return {way for way, applies in ways.items() if applies}


def as_rows(found: Iterable[Iterable[Any]]) -> list[Row]:
    return [dict(zip(COLUMNS, values, strict=True)) for values in found]


def read(connection: Connection, query: Select[Any], parameters: Row | None = None) -> list[Row]:
    """Run a query for whole memories."""
    return as_rows(connection.execute(query, parameters))


def read_where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Row]:
    return read(connection, select(memories).where(*conditions))


def read_by(connection: Connection, column: str, values: Collection[str]) -> list[Row]:
    """Read the memories that have any of these ids, contents or successors, whoever owns them."""
    query = BY[column]
    return [row for part in chunks(list(values)) for row in as_rows(query.run(connection, {"values": part}))]


def among(column: ColumnElement[Any], parameter: str = "values") -> ColumnElement[bool]:
    """IN, with the strings as one parameter: the statement is compiled once, however many they are."""
    return _Among(column, bindparam(parameter, type_=Strings())).as_comparison(1, 2)


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _compile_among(among: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in among.clauses)
    if compiler.dialect.name == "postgresql":
        return f"{column} = ANY ({values})"
    return f"{column} IN (SELECT value FROM json_each({values}))"


BY = {
    name: Prepared(select(memories).where(among(memories.c[name])))
    for name in ("id", "content", "successor", "former_successor")
}


def is_protected(actor: Actor, row: Row) -> bool:
    """Only a person may change a confirmed memory."""
    return row["status"] == "confirmed" and not actor.is_person
