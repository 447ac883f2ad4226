"""The foreign keys that tie a table's rows to other tables."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import inspect

from memtend.sources.databases.sql import Sql


class ForeignKey(NamedTuple):
    table: str  # the one that refers, quoted
    columns: list[str]
    referred: list[str]  # none stands for the primary key
    is_incoming: bool


_SQLITE = """
    SELECT m.name, k.id, k."table", k."from", k."to"
    FROM sqlite_master AS m, pragma_foreign_key_list(m.name) AS k
    WHERE m.type = 'table' AND m.sql LIKE '%references%' ORDER BY 1, 2, k.seq
"""
_POSTGRES = """
    SELECT CAST(CAST(conrelid AS regclass) AS text), {}, {}, confrelid = own
    FROM pg_constraint, CAST(:table AS regclass) AS own
    WHERE contype = 'f' AND conrelid <> confrelid AND own IN (conrelid, confrelid)
""".format(
    *(
        f"ARRAY(SELECT CAST(attname AS text) FROM unnest({numbers}) WITH ORDINALITY AS u(number, position)"
        f" JOIN pg_attribute ON attrelid = {table} AND attnum = number ORDER BY position)"
        for table, numbers in (("conrelid", "conkey"), ("confrelid", "confkey"))
    )
)


def foreign_keys(sql: Sql, table: str) -> Iterator[ForeignKey]:
    """Those from this table to another, and from another to it."""
    if sql.dialect == "postgresql":
        for name, *rest in sql.rows(_POSTGRES, {"table": sql.quote_table(table).replace(r"\:", ":")}):
            yield ForeignKey(name.replace(":", r"\:"), *rest)
        return
    for name, target, columns, referred in _declared(sql):
        if (is_incoming := target.lower() == table.lower()) != (name.lower() == table.lower()):
            yield ForeignKey(sql.quote(name), columns, referred, is_incoming)


def _declared(sql: Sql) -> list[tuple[str, str, list[str], list[str]]]:
    if sql.path:  # reflection fails on a virtual table whose extension is not loaded
        keys: dict[object, tuple[str, str, list[str], list[str]]] = {}
        for name, number, target, column, referred in sql.rows(_SQLITE):
            key = keys.setdefault((name, number), (name, target, [], []))
            key[2].append(column)
            key[3].extend(filter(None, [referred]))
        return list(keys.values())
    with sql.connection() as connection:
        return [
            (name, key["referred_table"], key["constrained_columns"], key["referred_columns"])
            for (_, name), found in inspect(connection).get_multi_foreign_keys().items()
            for key in found
        ]
