"""A whole store as a stream of rows, which exports, backups and moves share."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from sqlalchemy import Column, Connection, Table, inspect, select

from memtend.model.chunking import chunks
from memtend.model.progress import Progress
from memtend.store.migrations import whole_schema
from memtend.store.rows import Row

TableBatch: TypeAlias = tuple[str, list[Row]]  # a table's name, and some of its rows

BATCH_ROWS = 5_000
# In the order that a loader needs. What follows them is history and accounts.
CONTENT = (
    "models",
    "namespaces",
    "memories",
    "vectors",
    "derivations",
    "wordings",
    "tombstones",
    "sessions",
    "answers",
    "embedding_jobs",
)
DERIVED = ("keywords", "tags", "revisions")


def tables() -> dict[str, Table]:
    known = whole_schema().tables
    return {name: known[name] for name in (*CONTENT, *sorted(known.keys() - {*CONTENT, *DERIVED}))}


def columns(table: Table) -> list[Column[object]]:
    """Counters and the state of an index mean nothing in another database."""
    return [
        c
        for c in table.columns
        if c is not table.autoincrement_column and c.name not in ("revision", "indexed")
    ]


def dump(connection: Connection) -> Iterator[TableBatch]:
    """Keep the connection's one transaction open until the last batch."""
    present = inspect(connection).get_table_names()  # an older store is read as it is
    for name, table in tables().items():
        if name not in present:
            continue
        wanted = columns(table)
        names = [str(column.name) for column in wanted]
        # A page of keys at a time, since the PostgreSQL driver would hold a whole table in memory.
        key = next(iter(table.primary_key))
        query = select(*wanted).order_by(*table.primary_key)
        for part in chunks(connection.scalars(select(key).distinct().order_by(key)).all(), BATCH_ROWS):
            rows = connection.execute(query.where(key >= part[0], key <= part[-1]))
            yield name, [dict(zip(names, row, strict=True)) for row in rows]


def with_progress(
    batches: Iterable[TableBatch], progress: Progress, doing: str, total: int
) -> Iterator[TableBatch]:
    done = {"memories": 0, "vectors": 0}
    for name, rows in batches:
        if name in done:
            progress(f"{doing} {name}", done[name], total and max(total, done[name]))
            done[name] += len(rows)
        yield name, rows
