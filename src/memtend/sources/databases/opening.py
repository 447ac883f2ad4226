"""From a database to the sources in it."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from memtend.model.errors import NotFoundError, SourceError, UsageError
from memtend.model.source import Address, SourceOptions
from memtend.model.suggestions import unknown
from memtend.sources.databases.any_table import TableSource
from memtend.sources.databases.chroma_api import DOCUMENT
from memtend.sources.databases.chroma_folder import ChromaFolder
from memtend.sources.databases.collection import Collection, Host
from memtend.sources.databases.columns import columns_of
from memtend.sources.databases.langgraph import LangGraphSource
from memtend.sources.databases.mem0 import ENTITIES, Mem0Source, is_mem0
from memtend.sources.databases.oak import OakSource
from memtend.sources.databases.qdrant_folder import QdrantFolder
from memtend.sources.databases.sniff import DetectedDatabase, database_at
from memtend.sources.databases.source import CollectionSource
from memtend.sources.databases.sql import Sql
from memtend.sources.databases.table import PayloadTable, Table
from memtend.sources.fields import Fields

_SAMPLE = 20
_MEM0_COLUMNS = {"id", "vector", "payload"}
_MEM0_TELEMETRY = "mem0migrations"


def open_url(url: str, options: SourceOptions) -> list[CollectionSource]:
    with ExitStack() as failing:
        if url.lower().startswith(("http://", "https://")):
            from memtend.sources.databases.servers import connect

            kind, host = connect(url)
            failing.callback(host.close)
            if not (sources := collections_in(kind, host, options)):
                raise SourceError(f"{host.location} holds no collection.")
        else:
            sql = Sql(url)
            failing.callback(sql.close)
            sources = _tables_in(sql, options)
        failing.pop_all()
    return sources


def host_of(sighting: DetectedDatabase) -> Host:
    kind, path = sighting
    return QdrantFolder(path) if kind == "qdrant" else ChromaFolder(path) if kind == "chroma" else Sql(path)


def open_sighting(
    sighting: DetectedDatabase, options: SourceOptions, histories: Sequence[Path] = ()
) -> list[CollectionSource]:
    kind, path = sighting
    if kind == "oak" and options.table is None:
        return [OakSource(Address("oak", str(path), options), path)]
    if kind == "history" and options.table is None:
        raise UsageError(f"{path} is mem0's history. Name its vector store, and this file with --history.")
    if kind in ("qdrant", "chroma"):
        nearby = [
            path / "history.db",
            path.parent / "history.db",
            *histories,
            *path.parent.glob("*mem0*/history.db"),
        ]
        return collections_in(kind, host_of(sighting), options, nearby)
    return _tables_in(Sql(path), options)


def collections_in(
    kind: str, host: Host, options: SourceOptions, histories: Sequence[Path] = ()
) -> list[CollectionSource]:
    names = host.collections()
    sources: list[CollectionSource] = []
    for name in _chosen(names, options, "collection"):
        collection = host.open(name)
        payloads = [record.fields for record in collection.sample(_SAMPLE)]
        is_side = name == _MEM0_TELEMETRY or (
            name.endswith(ENTITIES) and name.removesuffix(ENTITIES) in names
        )
        if is_side and options.table is None and not any(map(is_mem0, payloads)):
            continue
        has_entities = name + ENTITIES in names
        if any(map(is_mem0, payloads)) or (not payloads and (has_entities or name == "mem0")):
            entities = host.open(name + ENTITIES) if has_entities else None
            sources.append(_mem0(collection, entities, options, histories))
            continue
        mapping = dict(options.map)
        # A Chroma record's document is its text, whatever its metadata is called.
        if any(DOCUMENT in payload for payload in payloads) and mapping.get("text", "document") == "document":
            mapping["text"] = DOCUMENT
        sources.append(
            CollectionSource(
                Address(kind, host.location, replace(options, table=name)), collection, mapping=mapping
            )
        )
    return sources


def _tables_in(sql: Sql, options: SourceOptions) -> list[CollectionSource]:
    names = sql.collections()
    columns = _columns_in(sql, _chosen(names, options, "table"))
    chosen = list(columns)
    sources: list[CollectionSource] = []
    for name in chosen:
        if name.rpartition(".")[2] == "store" and {"prefix", "key", "value"} <= set(columns[name]):
            sources.append(
                LangGraphSource(Address("langgraph", sql.location, replace(options, table=name)), sql, name)
            )
        elif set(columns[name]) == _MEM0_COLUMNS and sql.dialect == "postgresql" and name != _MEM0_TELEMETRY:
            table = PayloadTable(sql, name, "payload")
            payloads = [table.opened(record.fields) for record in table.sample(_SAMPLE)]
            if any(map(is_mem0, payloads)) or not (payloads or name.endswith(ENTITIES)):
                entities = PayloadTable(sql, name + ENTITIES, "payload") if name + ENTITIES in names else None
                sources.append(_mem0(table, entities, options, ()))
    if sources:
        return sources
    fields = Fields(options.map)
    likely = chosen if len(chosen) == 1 else [name for name in chosen if fields.recognises(columns[name])]
    likely = [name for name in likely if "fts" not in name.lower().split("_")] or likely  # search indexes
    if len(likely) != 1:
        listed = ", ".join(likely or names)
        raise UsageError(
            f"Name the table in {sql.location} that holds the memories with --table. It has: {listed}."
            if names
            else f"{sql.location} has no table that can be read."
        )
    table_of_own = Table(sql, likely[0], key=options.map.get("id"), vector=options.map.get("vector"))
    return [TableSource(Address("sql", sql.location, replace(options, table=likely[0])), table_of_own)]


def _columns_in(sql: Sql, tables: list[str]) -> dict[str, list[str]]:
    """Among several, a broken view or the table of an absent extension is passed over."""
    columns = {}
    for name in tables:
        try:
            columns[name] = [column.name for column in columns_of(sql, name)]
        except SourceError:
            if len(tables) == 1 or not sql.path:
                raise
    return columns


def _chosen(names: list[str], options: SourceOptions, what: str) -> list[str]:
    if options.table is None:
        return names
    for spelling in (options.table, options.table.removeprefix("public.")):
        if matches := [name for name in names if name == spelling] or [
            name for name in names if name.lower() == spelling.lower()
        ]:
            return matches[:1]
    raise unknown(what, options.table, names)


def _mem0(
    memories: Collection, entities: Collection | None, options: SourceOptions, nearby: Sequence[Path]
) -> Mem0Source:
    path: Path | None
    if options.history:
        path = Path(options.history).expanduser().resolve()
        if not path.is_file():
            raise NotFoundError(f"There is no file at {options.history}.")
        if not _is_history(path):
            raise UsageError(f"--history: {options.history} is not mem0's history.db.")
    else:
        path = next((path for path in nearby if not path.is_symlink() and _logs(path, memories)), None)
    options = replace(options, table=memories.name, history=str(path) if path else None)
    return Mem0Source(
        Address("mem0", memories.host.location, options), memories, entities, Sql(path) if path else None
    )


def _is_history(path: Path) -> bool:
    if not path.is_file() or database_at(path) is None:
        return False
    return {"memory_id", "old_memory", "is_deleted"} <= {
        column.name for column in columns_of(Sql(path), "history")
    }


def _logs(path: Path, memories: Collection) -> bool:
    """Whether a history is this collection's. Several projects' files may lie side by side."""
    if not _is_history(path):
        return False
    ids = json.dumps([id for id, _ in islice(memories.scan(), _SAMPLE)])
    known = "SELECT 1 FROM history WHERE memory_id IN (SELECT value FROM json_each(:ids)) LIMIT 1"
    return ids == "[]" or bool(Sql(path).rows(known, {"ids": ids}))
