"""Filters, as SQL conditions on memories."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from msgspec import json
from sqlalchemy import ColumnElement, FunctionElement, Table, and_, false, func, literal, or_, select, true
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from memtend.model.records import Filter, HiddenState
from memtend.store.schema.memories import memories, wordings
from memtend.store.schema.search import tags

Condition = ColumnElement[bool]
NamespaceKey = tuple[str, str]  # owner and namespace

NAMESPACES_PER_QUERY = 200  # SQLite limits the depth of a condition

_ALONE = "\n"  # after a namespace, which cannot hold it: leave out those below

stated_at = func.coalesce(memories.c.observed_at, memories.c.updated_at)


def within(column: ColumnElement[str], namespaces: Sequence[str]) -> Condition:
    """Each namespace and all below it, as ranges that an index serves: "/" sorts just after "."."""
    branches = [
        column == name[:-1]
        if name.endswith(_ALONE)
        else and_(column >= name, column < f"{name}/", or_(column == name, column >= f"{name}."))
        for name in namespaces
    ]
    return or_(*branches) if branches else true()


def scope_of(wanted: Filter) -> tuple[str, ...]:
    """A filter's namespaces, as `within` takes them."""
    return tuple(name + _ALONE for name in wanted.namespace) if wanted.exact else wanted.namespace


def hidden(now: datetime) -> dict[HiddenState, Condition]:
    return {
        "deleted": memories.c.deleted_at.is_not(None),
        "expired": and_(memories.c.expires_at.is_not(None), memories.c.expires_at <= now),
        "superseded": memories.c.status == "superseded",
        "resolved": memories.c.status == "resolved",
        "archived": memories.c.archived_at.is_not(None),
        "quarantined": memories.c.quarantined_at.is_not(None),
    }


def live(now: datetime, include: Iterable[str] = ()) -> Condition:
    return and_(true(), *(~condition for state, condition in hidden(now).items() if state not in include))


def included(wanted: Filter) -> frozenset[str]:
    """Asking for a hidden state by name includes it. What is forgotten or quarantined is so for any time."""
    since_then = ("expired", "superseded", "resolved", "archived") if wanted.as_of else ()
    return frozenset(filter(None, (*wanted.include, wanted.only, wanted.status, *since_then)))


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
    for key, value in wanted.metadata.items():
        field = _HasField(memories.c.metadata, literal(key), literal(json.encode(value).decode()))
        conditions.append(field.as_comparison(1, 3))
    return conditions + (_in_use_at(wanted.as_of) if wanted.as_of else [])


def _in_use_at(moment: datetime) -> list[Condition]:
    """A memory counts from when it was observed, if that was before it was written. So does its successor."""
    later, row = memories.alias("later"), memories.c

    def observed(memory: Any) -> Condition:
        dated = (wordings.c.stated_at <= moment, wordings.c.stated_at < memory.created_at)
        edited = select(wordings.c.memory).where(wordings.c.memory == memory.id, *dated).exists()
        return or_(memory.observed_at <= moment, edited)

    return [
        or_(row.created_at <= moment, observed(row)),
        or_(row.status.in_(("unconfirmed", "confirmed")), row.status_changed_at > moment),
        ~select(later.c.id).where(later.c.id == row.successor, observed(later.c)).exists(),
        *(or_(end.is_(None), end > moment) for end in (row.expires_at, row.archived_at)),
    ]


class _HasField(FunctionElement[bool]):
    """Whether a JSON object has a key with a value, which is given as JSON."""

    inherit_cache = True


@compiles(_HasField)
def _compile_has_field(element: _HasField, compiler: SQLCompiler, **options: Any) -> str:
    column, key, value = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "postgresql":  # jsonb refuses the escape of U+0000
        stored, sought = (rf"replace({text}, '\u0000', '\u0001')::jsonb" for text in (column, value))
        return f"({stored} -> {key}) = {sought}"
    return (
        f"EXISTS (SELECT 1 FROM json_each({column}) a, json_each({value}) b WHERE a.key = {key}"
        " AND a.value IS b.value AND replace(a.type, 'real', 'integer') = replace(b.type, 'real', 'integer'))"
    )


def owned_within(owners: Sequence[str], namespaces: Sequence[str]) -> Condition:
    return and_(memories.c.owner.in_(owners), within(memories.c.namespace, namespaces))


def in_namespaces(table: Table, keys: Sequence[NamespaceKey]) -> Condition:
    """Exactly these namespaces, which may have several owners."""
    column = table.c.namespace if "namespace" in table.c else table.c.name
    names = defaultdict(list)
    for owner, name in keys:
        names[owner].append(name)
    return or_(false(), *(and_(table.c.owner == owner, column.in_(names[owner])) for owner in names))
