"""Snapshots of the store's namespaces, with their vectors and index inventories."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table, event, func, select, true

from memtend.model.chunking import chunks
from memtend.model.fix import IndexAction
from memtend.model.index import Index, IndexEntry
from memtend.model.memory import Session
from memtend.model.source import Namespace
from memtend.store.conditions import NAMESPACES_PER_QUERY, NamespaceKey, in_namespaces
from memtend.store.embedding import models_of
from memtend.store.rows import Row, content_of, read_where, record_of
from memtend.store.schema.memories import memories, sessions
from memtend.store.schema.search import keywords, models, namespaces, vectors
from memtend.store.upkeep.journal_units import KEYWORDS, VECTORS

_REPAIRS: frozenset[IndexAction] = frozenset({"drop", "add", "replace"})


def list_namespaces(connection: Connection, owner: str | None) -> list[Namespace]:
    """A namespace that holds only orphaned index entries is listed too."""
    sizes: dict[NamespaceKey, int] = {}
    for table in (vectors, keywords, memories):
        place = (table.c.owner, table.c.namespace)
        query = select(*place, func.count()).where(true() if owner is None else table.c.owner == owner)
        sizes.update(((who, name), size) for who, name, size in connection.execute(query.group_by(*place)))
    return [Namespace(name, who, size) for (who, name), size in sorted(sizes.items())]


def read_contents(connection: Connection, places: Sequence[NamespaceKey]) -> Iterator[dict[str, Any]]:
    """Give the fields of each place's snapshot."""
    widths = {name: width for name, width in connection.execute(select(models))}  # noqa: C416
    for part in chunks(places, NAMESPACES_PER_QUERY):
        serving = models_of(connection, part)
        rows = defaultdict(list)
        for row in read_where(connection, in_namespaces(memories, part)):
            row["content"] = content_of(row["text"])  # in case the text was changed behind memtend's back
            rows[row["owner"], row["namespace"]].append(row)
        embedded = _entries(connection, vectors, part, "model", "vector")
        indexed = _entries(connection, keywords, part)
        known = _sessions(connection, [row for group in rows.values() for row in group])
        unused_sessions = _sessions_without_memories(connection, part)
        for place in part:
            here = sorted(rows[place], key=lambda row: (row["created_at"], row["id"]))
            model = serving.get(place, (None,))[0]
            expected = {row["id"]: row["content"] for row in here if not row["archived_at"]}
            matrix, entries = _vectors(here, embedded[place], model, widths.get(model))
            words = [IndexEntry(id, content) for id, content in indexed[place]]
            named = dict.fromkeys((row["owner"], row["session"]) for row in here)
            index = partial(Index, expected=expected, repairs=_REPAIRS)
            yield {
                "owner": place[0],
                "namespace": place[1],
                "memories": [record_of(row) for row in here],
                "vectors": matrix,
                "sessions": [known[key] for key in named if key in known] + unused_sessions.get(place, []),
                "indexes": [
                    index(name=VECTORS, entries=entries, model=model, width=widths.get(model)),
                    index(name=KEYWORDS, entries=words),
                ],
            }


def _entries(
    connection: Connection, table: Table, places: Sequence[NamespaceKey], *more: str
) -> dict[NamespaceKey, Any]:
    columns = (table.c[name] for name in ("owner", "namespace", "memory", "content", *more))
    if connection.dialect.name == "postgresql":
        event.listen(connection, "before_cursor_execute", _in_binary, once=True)
    found = defaultdict(list)
    for row in connection.execute(select(*columns).where(in_namespaces(table, places))).all():
        found[row[:2]].append(row[2:])
    return found


def _in_binary(_: Connection, cursor: Any, *statement: object) -> None:
    """As text, a vector is twice as long, and both ends spend most of their time spelling it."""
    from psycopg.pq import Format

    cursor.format = Format.BINARY


def _sessions(connection: Connection, rows: Sequence[Row]) -> dict[tuple[str, str], Session]:
    owners = {row["owner"] for row in rows}
    return {
        (s.owner, s.id): _session(s)
        for ids in chunks(list({row["session"] for row in rows} - {None}))
        for s in connection.execute(
            select(sessions).where(sessions.c.owner.in_(owners), sessions.c.id.in_(ids))
        )
    }


def _sessions_without_memories(
    connection: Connection, places: Sequence[NamespaceKey]
) -> dict[NamespaceKey, list[Session]]:
    """A session that left no memory goes with one namespace of its owner: "default", or else the first."""
    owners = select(sessions.c.owner).where(sessions.c.owner.in_({owner for owner, _ in places})).distinct()
    found = {}
    for owner in connection.scalars(owners).all():
        names = select(namespaces.c.name).filter_by(owner=owner).order_by(namespaces.c.name).limit(1)
        home = connection.scalar(names.filter_by(name="default")) or connection.scalar(names)
        if home and (owner, home) in places:
            named = select(memories.c.session).where(
                memories.c.owner == owner, memories.c.session.is_not(None)
            )
            used = set(connection.scalars(named.distinct()))
            all_sessions = connection.execute(select(sessions).filter_by(owner=owner).order_by(sessions.c.id))
            found[owner, home] = [_session(row) for row in all_sessions if row.id not in used]
    return found


def _session(row: Any) -> Session:
    return Session(**{name: getattr(row, name) for name in Session.__struct_fields__})


def _vectors(
    rows: Sequence[Row], stored: Sequence[Any], model: str | None, width: int | None
) -> tuple[Any, list[IndexEntry]]:
    """A memory's entry is that of the serving model. Only if it has none does another model's stand in."""
    entries: dict[str, IndexEntry] = {}
    usable = {}
    for id, content, made_by, vector in stored:
        if made_by == model or id not in entries:
            entries[id] = IndexEntry(id, content, made_by, len(vector) // 4, not vector.strip(b"\0"))
        if made_by == model and width and len(vector) == width * 4:
            usable[id, content] = vector
    if not usable or not width:
        return None, list(entries.values())
    missing = bytes(width * 4)
    joined = bytearray().join(usable.get((row["id"], row["content"]), missing) for row in rows)
    return np.frombuffer(joined, np.float32).reshape(-1, width), list(entries.values())
