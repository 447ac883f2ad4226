"""Filters, as SQL conditions on memories."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Table, and_, false, func, or_, select, true

from memtend.model.records import Filter, HiddenState
from memtend.store.schema.memories import memories
from memtend.store.schema.search import tags

Condition = ColumnElement[bool]
NamespaceKey = tuple[str, str]  # owner and namespace

NAMESPACES_PER_QUERY = 200  # SQLite limits the depth of a condition

stated_at = func.coalesce(memories.c.observed_at, memories.c.updated_at)


def within(column: ColumnElement[str], namespaces: Sequence[str]) -> Condition:
    """Each namespace and all below it, as ranges that an index serves: "/" sorts just after "."."""
    branches = [
        and_(column >= name, column < f"{name}/", or_(column == name, column >= f"{name}."))
        for name in namespaces
    ]
    return or_(*branches) if branches else true()


def hidden(now: datetime) -> dict[HiddenState, Condition]:
    return {
        "deleted": memories.c.deleted_at.is_not(None),
        "expired": and_(memories.c.expires_at.is_not(None), memories.c.expires_at <= now),
        "superseded": memories.c.status == "superseded",
        "resolved": memories.c.status == "resolved",
        "archived": memories.c.archived_at.is_not(None),
    }


def live(now: datetime, include: Iterable[str] = ()) -> Condition:
    return and_(true(), *(~condition for state, condition in hidden(now).items() if state not in include))


def included(wanted: Filter) -> frozenset[str]:
    """Asking for a hidden state by name includes it."""
    return frozenset(filter(None, (*wanted.include, wanted.only, wanted.status)))


def filter_conditions(wanted: Filter, now: datetime) -> list[Condition]:
    """A filter's conditions, other than its namespaces and what it includes."""
    equal = ("type", "memory_class", "session", "agent", "status")
    conditions = [memories.c[name] == value for name in equal if (value := getattr(wanted, name))]
    conditions += [memories.c.id.in_(select(tags.c.memory).where(tags.c.tag == tag)) for tag in wanted.tags]
    if wanted.since:
        conditions.append(stated_at >= wanted.since)
    if wanted.until:
        conditions.append(stated_at <= wanted.until)
    if wanted.only:
        conditions.append(hidden(now)[wanted.only])
    return conditions


def owned_within(owners: Sequence[str], namespaces: Sequence[str]) -> Condition:
    return and_(memories.c.owner.in_(owners), within(memories.c.namespace, namespaces))


def in_namespaces(table: Table, keys: Sequence[NamespaceKey]) -> Condition:
    """Exactly these namespaces, which may have several owners."""
    column = table.c.namespace if "namespace" in table.c else table.c.name
    names = defaultdict(list)
    for owner, name in keys:
        names[owner].append(name)
    return or_(false(), *(and_(table.c.owner == owner, column.in_(names[owner])) for owner in names))
