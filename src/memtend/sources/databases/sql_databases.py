"""The sources in an SQL database: LangGraph's store, mem0 on pgvector, or a table of the user's own."""

from contextlib import ExitStack

from msgspec.structs import replace

from memtend.model.errors import SourceError, UsageError
from memtend.model.source import Address, SourceOptions
from memtend.sources.databases.collection import chosen_names
from memtend.sources.databases.columns import columns_of
from memtend.sources.databases.langgraph import LangGraphSource
from memtend.sources.databases.mem0 import ENTITIES, SAMPLE_SIZE, TELEMETRY, is_mem0, open_mem0
from memtend.sources.databases.source import CollectionSource
from memtend.sources.databases.sql import Sql
from memtend.sources.databases.table import PayloadTable, SqlHost, Table
from memtend.sources.databases.user_table import TableSource
from memtend.sources.fields import Fields
from memtend.sources.signatures import SourceLocation

_MEM0_COLUMNS = {"id", "vector", "payload"}


def open_sources(location: SourceLocation) -> list[CollectionSource]:
    if location.format == "mem0 history" and location.options.table is None:
        raise UsageError(
            f"{location.path} is mem0's history. Name its vector store, and this file with --history."
        )
    sql = SqlHost(location.text if location.scheme else location.path)
    with ExitStack() as on_failure:
        on_failure.callback(sql.close)
        sources = _tables_in(sql, location.options)
        on_failure.pop_all()
    return sources


def _tables_in(sql: SqlHost, options: SourceOptions) -> list[CollectionSource]:
    names = sql.collections()
    columns = _columns_in(sql, chosen_names(names, options.table, "table"))
    sources: list[CollectionSource] = []
    for name in columns:
        if name.rpartition(".")[2] == "store" and {"prefix", "key", "value"} <= set(columns[name]):
            address = Address("langgraph", sql.location, replace(options, table=name))
            sources.append(LangGraphSource(address, sql, name))
        elif set(columns[name]) == _MEM0_COLUMNS and sql.dialect == "postgresql" and name != TELEMETRY:
            table = PayloadTable(sql, name, "payload")
            payloads = [table.decoded(record.fields) for record in table.sample(SAMPLE_SIZE)]
            if any(map(is_mem0, payloads)) or not (payloads or name.endswith(ENTITIES)):
                entities = PayloadTable(sql, name + ENTITIES, "payload") if name + ENTITIES in names else None
                sources.append(open_mem0(table, entities, options))
    if sources:
        return sources
    fields = Fields(options.map)
    likely = [name for name in columns if len(columns) == 1 or fields.recognises(columns[name])]
    likely = [name for name in likely if "fts" not in name.lower().split("_")] or likely  # search indexes
    if not names:
        raise UsageError(f"{sql.location} has no table that can be read.")
    if len(likely) != 1:
        listed = ", ".join(likely or names)
        raise UsageError(
            f"Name the table in {sql.location} that holds the memories with --table. It has: {listed}."
        )
    user_table = Table(sql, likely[0], key=options.map.get("id"), vector=options.map.get("vector"))
    return [TableSource(Address("sql", sql.location, replace(options, table=likely[0])), user_table)]


def _columns_in(sql: Sql, tables: list[str]) -> dict[str, list[str]]:
    """Among several tables, a broken view or the table of an absent extension is skipped."""
    columns = {}
    for name in tables:
        try:
            columns[name] = [column.name for column in columns_of(sql, name)]
        except SourceError:
            if len(tables) == 1 or not sql.path:
                raise
    return columns
