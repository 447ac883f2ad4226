"""Names in the store are exact, but people type them in any case."""

from sqlalchemy import Table, select

from memtend.service.store import Store
from memtend.store.schema.access import audit
from memtend.store.schema.memories import memories
from memtend.store.schema.search import tags


def in_memories(store: Store, field: str, typed: str) -> str:
    """The namespace, type or tag as the caller's memories spell it."""
    return _spelling(store, tags if field == "tag" else memories, field, typed)


def in_audit_log(store: Store, field: str, typed: str) -> str:
    store.require_admin("audit")
    return _spelling(store, audit, field, typed)


def _spelling(store: Store, table: Table, column: str, typed: str) -> str:
    if not (typed := typed.strip()):
        return ""
    query = select(table.c[column]).where(table.c[column].is_not(None)).distinct()
    with store.database.reading(None if table is audit else store.actor) as connection:
        names = connection.scalars(
            query if table is audit else query.where(table.c.owner.in_(store.actor.reads))
        ).all()
    depth = typed.count(".") + 1 if column == "namespace" else None  # it stands for those below it too
    stored = {".".join(name.split(".")[:depth]) for name in names}
    alike = sorted(name for name in stored if name.casefold() == typed.casefold())
    return typed if typed in alike or not alike else str(alike[0])
