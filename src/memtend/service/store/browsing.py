"""Listing and counting memories, sessions and audit entries."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, select

from memtend.model.errors import LimitError, NotFoundError
from memtend.model.memory import Session
from memtend.model.records import (
    AuditEntry,
    Counts,
    Growth,
    Lineage,
    NamespaceCount,
    Page,
    Record,
)
from memtend.service.store import inputs
from memtend.service.store.handle import StoreHandle
from memtend.store import auditing
from memtend.store import browsing as queries
from memtend.store.paging import page_of
from memtend.store.schema.memories import sessions

Namespaces = str | Iterable[str] | None

_GROWTH_DAYS = 3_660


def memories(
    store: StoreHandle, namespace: Namespaces = None, *, limit: int = 50, offset: int = 0, **filters: Any
) -> Page[Record]:
    """List memories, the newest first. The filters are those of `Filter`."""
    wanted = inputs.filter_of({"namespace": namespace, **filters})
    with store.database.reading(store.actor) as connection:
        return queries.page(connection, store.actor.reads, wanted, limit, offset)


def lineage(store: StoreHandle, id: str) -> Lineage:
    row = store.find_memory("get", id)
    with store.database.reading(store.actor) as connection:
        return queries.lineage(connection, store.actor.reads, row)


def history(store: StoreHandle, id: str, *, limit: int = 50, offset: int = 0) -> Page[AuditEntry]:
    """What was done to a memory, by anyone, the newest first."""
    row = store.find_memory("get", id)
    with store.database.reading() as connection:
        return auditing.entries(connection, limit, offset, memory=row["id"], refused=False)


def list_sessions(store: StoreHandle, *, limit: int = 50, offset: int = 0) -> Page[Session]:
    query = select(*(sessions.c[name] for name in Session.__struct_fields__))
    query = query.where(sessions.c.owner == store.actor.user).order_by(sessions.c.started_at.desc())
    with store.database.reading(store.actor) as connection:
        return page_of(connection, query, limit, offset, lambda row: Session(**row))


def session(store: StoreHandle, id: str) -> Session | None:
    """None if it was never recorded, since a memory may name any session."""
    query = select(*(sessions.c[name] for name in Session.__struct_fields__))
    with store.database.reading(store.actor) as connection:
        row = connection.execute(query.filter_by(owner=store.actor.user, id=inputs.name(id, "session")))
        return next((Session(**fields) for fields in row.mappings().all()), None)


def counts(store: StoreHandle, namespace: Namespaces = None) -> Counts:
    """Like `growth` and `namespaces`, it takes in every user's memories for an admin."""
    with _counting(store) as connection:
        return queries.counts(connection, _counted(store), inputs.prefixes(namespace))


def growth(store: StoreHandle, namespace: Namespaces = None, *, days: int = 30) -> list[Growth]:
    if not 1 <= days <= _GROWTH_DAYS:
        raise LimitError(f"Growth is given for 1 to {_GROWTH_DAYS:,} days.")
    with _counting(store) as connection:
        return queries.growth(connection, _counted(store), inputs.prefixes(namespace), days)


def namespaces(store: StoreHandle, namespace: Namespaces = None) -> list[NamespaceCount]:
    with _counting(store) as connection:
        return queries.namespace_counts(connection, _counted(store), inputs.prefixes(namespace))


def require_namespace(store: StoreHandle, namespace: Namespaces) -> None:
    """Raise NotFoundError unless something was ever written in or below it."""
    for name in inputs.prefixes(namespace):
        with _counting(store) as connection:
            if not queries.has_namespace(connection, _counted(store), name):
                raise NotFoundError(f"There is no namespace {name}.")


def audit(
    store: StoreHandle, *, refused: bool | None = None, limit: int = 50, offset: int = 0, **filters: Any
) -> Page[AuditEntry]:
    """Filter by owner (the user), agent, task, namespace, action or memory. It needs an admin."""
    store.require_admin("audit")
    names = dict.fromkeys(("owner", "agent", "task", "namespace", "action", "memory"), inputs.name)
    with store.database.reading() as connection:
        return auditing.entries(connection, limit, offset, refused=refused, **inputs.checked(filters, names))


def refusals(store: StoreHandle, within: timedelta = timedelta(hours=24)) -> int:
    store.require_admin("audit")
    with store.database.reading() as connection:
        return auditing.refusals(connection, datetime.now(UTC) - within)


def _counting(store: StoreHandle) -> AbstractContextManager[Connection]:
    return store.database.reading(None if store.actor.is_admin else store.actor)


def _counted(store: StoreHandle) -> Sequence[str] | None:
    return None if store.actor.is_admin else store.actor.reads
