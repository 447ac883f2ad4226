"""Listings, counts and lineage. `owners` is whose memories to take; None is everyone's."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate
from operator import itemgetter

from sqlalchemy import Connection, case, func, select, true

from memtend.model.records import Counts, Filter, Growth, Lineage, NamespaceCount, Page, Record
from memtend.store import forgetting
from memtend.store.conditions import (
    Condition,
    filter_conditions,
    hidden,
    included,
    live,
    owned_within,
    within,
)
from memtend.store.paging import page_of
from memtend.store.rows import Row, read_by, record_of
from memtend.store.schema.memories import memories
from memtend.store.schema.search import namespaces, tags

Owners = Sequence[str] | None

_LINEAGE_ROWS = 200


def page(
    connection: Connection, owners: Sequence[str], wanted: Filter, limit: int, offset: int
) -> Page[Record]:
    now = datetime.now(UTC)
    conditions = [
        owned_within(owners, wanted.namespace),
        live(now, included(wanted)),
        *filter_conditions(wanted, now),
    ]
    # Sorting ids is several times quicker than sorting whole rows.
    query = (
        select(memories.c.id).where(*conditions).order_by(memories.c.created_at.desc(), memories.c.id.desc())
    )
    ids = page_of(connection, query, limit, offset, itemgetter("id"))
    found = {row["id"]: record_of(row) for row in read_by(connection, "id", ids.items)}
    return Page([found[id] for id in ids.items], ids.total, offset, limit)


def counts(connection: Connection, owners: Owners, namespace: Sequence[str]) -> Counts:
    now = datetime.now(UTC)
    ways = hidden(now)
    # A memory that is hidden in several ways counts under the first.
    state = case(*((condition, way) for way, condition in ways.items()), else_=memories.c.status).label(
        "state"
    )
    scope = _scope(owners, namespace)
    query = select(state, memories.c.type, func.count()).where(*scope).group_by("state", memories.c.type)
    states: Counter[str] = Counter()
    tagged: dict[str, Counter[str]] = {prefix: Counter() for prefix in ("type", "repo", "tool", "client")}
    for name, type_, count in connection.execute(query):
        states[name] += count
        if type_ and name not in ways:
            tagged["type"][type_] += count
    by_tag = (
        select(tags.c.tag, func.count()).join(memories, memories.c.id == tags.c.memory).group_by(tags.c.tag)
    )
    uncounted = tags.c.tag != "type:" + func.coalesce(memories.c.type, "")
    for tag, count in connection.execute(
        by_tag.where(*scope, live(now), uncounted, tags.c.tag.contains(":"))
    ):
        prefix, _, value = tag.partition(":")
        if prefix in tagged:
            tagged[prefix][value] += count
    return Counts(
        total=states.total(),
        active=states["confirmed"] + states["unconfirmed"],
        confirmed=states["confirmed"],
        hidden={way: states[way] for way in ways},
        **{f"{prefix}s": dict(found.most_common()) for prefix, found in tagged.items()},
    )


def growth(connection: Connection, owners: Owners, namespace: Sequence[str], days: int) -> list[Growth]:
    created = memories.c.created_at
    day = func.date(created if connection.dialect.name == "sqlite" else func.timezone("UTC", created)).label(
        "day"
    )
    first = datetime.now(UTC).date() - timedelta(days - 1)
    start = datetime.combine(first, time(), UTC)
    counting = select(func.count()).where(*_scope(owners, namespace))
    earlier = connection.execute(counting.where(created < start)).scalar_one()
    by_day = connection.execute(counting.add_columns(day).where(created >= start).group_by("day"))
    added = {date.fromisoformat(str(when)): count for count, when in by_day}
    dates = [first + timedelta(n) for n in range(days)]
    totals = accumulate(added.get(when, 0) for when in dates)
    return [
        Growth(when, added.get(when, 0), earlier + total) for when, total in zip(dates, totals, strict=True)
    ]


def namespace_counts(
    connection: Connection, owners: Owners, namespace: Sequence[str]
) -> list[NamespaceCount]:
    place = (memories.c.owner, memories.c.namespace)
    active = func.count().filter(live(datetime.now(UTC)))
    query = select(*place, active, func.count()).where(*_scope(owners, namespace)).group_by(*place)
    return [NamespaceCount(*row) for row in connection.execute(query.order_by(*place))]


def has_namespace(connection: Connection, owners: Owners, name: str) -> bool:
    query = select(namespaces).where(within(namespaces.c.name, [name]))
    query = query.where(namespaces.c.owner.in_(owners)) if owners else query
    return connection.execute(query.limit(1)).first() is not None


def lineage(connection: Connection, owners: Sequence[str], row: Row) -> Lineage:
    def records(rows: Sequence[Row]) -> list[Record]:
        return [record_of(row) for row in rows if row["owner"] in owners][:_LINEAGE_ROWS]

    later: dict[str, Row] = {}
    link = row["successor"]
    while link and link not in later and len(later) < _LINEAGE_ROWS:
        found = read_by(connection, "id", [link])
        later |= {row["id"]: row for row in found}
        link = found[0]["successor"] if found else None
    earlier: dict[str, Row] = {}
    level = [row["id"]]
    while level and len(earlier) < _LINEAGE_ROWS:
        found = [row for row in read_by(connection, "successor", level) if row["id"] not in earlier]
        earlier |= {row["id"]: row for row in found}
        level = [row["id"] for row in found]
    origins = [origin for _, origin, _ in forgetting.links(connection, "memory", [row["id"]])]
    derived = [memory for memory, _, _ in forgetting.links(connection, "origin", [row["id"]])]
    return Lineage(
        replaced=records(list(earlier.values())),
        replaced_by=records(list(later.values())),
        derived_from=records(read_by(connection, "id", origins)),
        derived=records(read_by(connection, "id", derived)),
    )


def _scope(owners: Owners, namespace: Sequence[str]) -> list[Condition]:
    return [memories.c.owner.in_(owners) if owners else true(), within(memories.c.namespace, namespace)]
