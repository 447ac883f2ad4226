"""Listing and counting memories and audit entries."""

from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime, time, timedelta
from itertools import accumulate
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Table, case, func, select, true

from memtend.model.errors import LimitError, NotFoundError
from memtend.model.records import AuditEntry, Counts, Growth, Lineage, NamespaceCount, Page, Record, Wording
from memtend.service.store import inputs
from memtend.service.store.handle import StoreHandle
from memtend.store import auditing, forgetting, wordings
from memtend.store.conditions import (
    Condition,
    filter_conditions,
    hidden,
    included,
    live,
    owned_within,
    scope_of,
    within,
)
from memtend.store.paging import page_of
from memtend.store.rows import Row, read_by, record_of
from memtend.store.schema.access import audit
from memtend.store.schema.memories import memories
from memtend.store.schema.search import namespaces, tags

_GROWTH_DAYS = 3_660
_LINEAGE_ROWS = 200


def list_memories(
    store: StoreHandle, namespace: inputs.Names = None, *, limit: int = 50, offset: int = 0, **filters: Any
) -> Page[Record]:
    """List memories, the newest first. The filters are those of `Filter`."""
    wanted = inputs.filter_of({"namespace": namespace, **filters})
    now = datetime.now(UTC)
    # Sorting ids is several times quicker than sorting whole rows.
    query = select(memories.c.id).order_by(memories.c.created_at.desc(), memories.c.id.desc())
    query = query.where(owned_within(store.actor.reads, scope_of(wanted)), live(now, included(wanted)))
    with store.database.reading(store.actor) as connection:
        ids = page_of(
            connection, query.where(*filter_conditions(wanted, now)), limit, offset, itemgetter("id")
        )
        rows = wordings.as_of(connection, read_by(connection, "id", ids.items), wanted.as_of)
    found = {row["id"]: record_of(row) for row in rows}
    return Page([found[id] for id in ids.items], ids.total, offset, limit)


def lineage(store: StoreHandle, id: str) -> Lineage:
    start = store.find_memory("get", id)

    def records(rows: Iterable[Row]) -> list[Record]:
        return [record_of(row) for row in rows if row["owner"] in store.actor.reads][:_LINEAGE_ROWS]

    def linked(column: str, to: str) -> list[Record]:
        """Follow successor links in one direction, the nearest first."""
        found: dict[str, Row] = {}
        level = [start]
        while (links := [row[to] for row in level if row[to]]) and len(found) < _LINEAGE_ROWS:
            level = [row for row in read_by(connection, column, links) if row["id"] not in found]
            found |= {row["id"]: row for row in level}
        return records(found.values())

    with store.database.reading(store.actor) as connection:
        origins = [origin for _, origin, _ in forgetting.links(connection, "memory", [start["id"]])]
        derived = [memory for memory, _, _ in forgetting.links(connection, "origin", [start["id"]])]
        return Lineage(
            replaced=linked("successor", to="id"),
            replaced_by=linked("id", to="successor"),
            derived_from=records(read_by(connection, "id", origins)),
            derived=records(read_by(connection, "id", derived)),
            reopened=records(r for r in read_by(connection, "former_successor", [id]) if not r["successor"]),
        )


def history(store: StoreHandle, id: str, *, limit: int = 50, offset: int = 0) -> Page[AuditEntry]:
    """What was done to a memory, by anyone, the newest first."""
    return _audit_page(store, limit, offset, memory=store.find_memory("get", id)["id"], refused=False)


def earlier_wordings(store: StoreHandle, id: str) -> list[Wording]:
    """What a memory said before each edit, the latest first."""
    id = store.find_memory("get", id)["id"]
    with store.database.reading(store.actor) as connection:
        return wordings.of(connection, [id])[id]


def counts(store: StoreHandle, namespace: inputs.Names = None) -> Counts:
    """Like `growth` and `namespaces`, it takes in every user's memories for an admin."""
    now, scope = datetime.now(UTC), _scope(store, namespace)
    hiding = hidden(now)
    # A memory that is hidden in several ways counts under the first.
    state = case(*((condition, name) for name, condition in hiding.items()), else_=memories.c.status)
    by_state = select(state.label("state"), memories.c.type, func.count()).group_by("state", memories.c.type)
    by_tag = select(tags.c.tag, func.count()).join(memories, memories.c.id == tags.c.memory)
    uncounted = tags.c.tag != "type:" + func.coalesce(memories.c.type, "")
    by_tag = by_tag.where(live(now), uncounted, tags.c.tag.contains(":")).group_by(tags.c.tag)
    states: Counter[str] = Counter()
    tagged: dict[str, Counter[str]] = {prefix: Counter() for prefix in ("type", "repo", "tool", "client")}
    with _counting(store) as connection:
        for name, type_, count in connection.execute(by_state.where(*scope)):
            states[name] += count
            if type_ and name not in hiding:
                tagged["type"][type_] += count
        for tag, count in connection.execute(by_tag.where(*scope)):
            prefix, _, value = tag.partition(":")
            if prefix in tagged:
                tagged[prefix][value] += count
    return Counts(
        total=states.total(),
        active=states["confirmed"] + states["unconfirmed"],
        confirmed=states["confirmed"],
        hidden={name: states[name] for name in hiding},
        **{f"{prefix}s": dict(found.most_common()) for prefix, found in tagged.items()},
    )


def growth(store: StoreHandle, namespace: inputs.Names = None, *, days: int = 30) -> list[Growth]:
    if not 1 <= days <= _GROWTH_DAYS:
        raise LimitError(f"Growth is given for 1 to {_GROWTH_DAYS:,} days.")
    created = memories.c.created_at
    day = func.date(created if store.database.dialect == "sqlite" else func.timezone("UTC", created))
    first = datetime.now(UTC).date() - timedelta(days - 1)
    start = datetime.combine(first, time(), UTC)
    counting = select(func.count()).where(*_scope(store, namespace))
    by_day = counting.add_columns(day.label("day")).where(created >= start).group_by("day")
    with _counting(store) as connection:
        earlier = connection.execute(counting.where(created < start)).scalar_one()
        counted = {str(when): count for count, when in connection.execute(by_day)}
    dates = [first + timedelta(n) for n in range(days)]
    added = [counted.get(str(when), 0) for when in dates]
    return list(map(Growth, dates, added, (earlier + total for total in accumulate(added))))


def list_namespaces(store: StoreHandle, namespace: inputs.Names = None) -> list[NamespaceCount]:
    key = (memories.c.owner, memories.c.namespace)
    query = select(*key, func.count().filter(live(datetime.now(UTC))), func.count()).group_by(*key)
    with _counting(store) as connection:
        rows = connection.execute(query.where(*_scope(store, namespace)).order_by(*key))
        return [NamespaceCount(*row) for row in rows]


def require_namespace(store: StoreHandle, namespace: inputs.Names) -> None:
    """Raise NotFoundError unless something was ever written in or below it."""
    for name in inputs.prefixes(namespace):
        query = select(namespaces).where(_counted(store, namespaces), within(namespaces.c.name, [name]))
        with _counting(store) as connection:
            if not connection.execute(query.limit(1)).first():
                raise NotFoundError(f"There is no namespace {name}.")


def list_audit_entries(
    store: StoreHandle, *, refused: bool | None = None, limit: int = 50, offset: int = 0, **filters: Any
) -> Page[AuditEntry]:
    """Filter by owner (the user), agent, task, namespace, action or memory. It needs an admin."""
    store.require_admin("audit")
    names = dict.fromkeys(("owner", "agent", "task", "namespace", "action", "memory"), inputs.name)
    return _audit_page(store, limit, offset, refused=refused, **inputs.checked(filters, names))


def refusals(store: StoreHandle, within: timedelta = timedelta(hours=24)) -> int:
    store.require_admin("audit")
    with store.database.reading() as connection:
        return auditing.refusals(connection, datetime.now(UTC) - within)


def _counting(store: StoreHandle) -> AbstractContextManager[Connection]:
    return store.database.reading(None if store.actor.is_admin else store.actor)


def _counted(store: StoreHandle, table: Table) -> Condition:
    return true() if store.actor.is_admin else table.c.owner.in_(store.actor.reads)


def _scope(store: StoreHandle, namespace: inputs.Names) -> list[Condition]:
    return [_counted(store, memories), within(memories.c.namespace, inputs.prefixes(namespace))]


def _audit_page(store: StoreHandle, limit: int, offset: int, **equal: Any) -> Page[AuditEntry]:
    query = select(audit).where(
        within(audit.c.namespace, inputs.names(equal.pop("namespace", ()), "namespace"))
    )
    query = query.filter_by(**{name: value for name, value in equal.items() if value is not None})
    with store.database.reading() as connection:
        return page_of(
            connection, query.order_by(audit.c.id.desc()), limit, offset, lambda row: AuditEntry(**row)
        )
