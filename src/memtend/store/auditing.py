"""The audit log. It holds ids, names and counts, never a memory's text."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from memtend.model.access import Actor
from memtend.store.database import Database
from memtend.store.rows import Row
from memtend.store.schema.access import audit

_LISTED_MEMORIES = 1_000
_INSERT = audit.insert().inline()


def log(
    connection: Connection,
    actor: Actor | None,
    action: str,
    *,
    namespace: str | None = None,
    memory: str | None = None,
    refused: bool = False,
    **detail: Any,
) -> None:
    connection.execute(_INSERT, _entry(actor, action, namespace, memory, detail) | {"refused": refused})


def entries_for(actor: Actor, action: str, rows: Sequence[Row], detail: Row) -> list[Row]:
    """An entry for each memory or, for very many, for each namespace with a count."""
    if len(rows) <= _LISTED_MEMORIES:
        blank = _entry(actor, action, None, None, detail) | {"id": None}
        return [blank | {"namespace": row["namespace"], "memory": row["id"]} for row in rows]
    counts = Counter(row["namespace"] for row in rows)
    return [
        _entry(actor, action, name, None, detail | {"count": n}) | {"id": None} for name, n in counts.items()
    ]


def trim(database: Database, days: int) -> int:
    """Delete the entries older than this, and log how many they were. With 0 days, all are kept.

    It lets a further day's entries gather, or each call would log one of its own.
    """
    if not days:
        return 0

    def older_than(days: int) -> ColumnElement[bool]:
        # Naming both values lets the index on them serve.
        return audit.c.refused.in_([False, True]) & (audit.c.at < datetime.now(UTC) - timedelta(days=days))

    with database.reading() as connection:
        if not connection.execute(select(audit.c.id).where(older_than(days + 1)).limit(1)).first():
            return 0
    with database.transaction() as connection:
        count = connection.execute(audit.delete().where(older_than(days))).rowcount
        log(connection, None, "trim-audit", count=count, days=days)
    return count


def refusals(connection: Connection, since: datetime) -> int:
    query = select(func.count()).where(audit.c.refused.is_(True), audit.c.at >= since)
    return connection.execute(query).scalar_one()


def _entry(actor: Actor | None, action: str, namespace: str | None, memory: str | None, detail: Row) -> Row:
    return {
        "at": datetime.now(UTC),
        "owner": actor.user if actor else "",
        "agent": actor and actor.agent,
        "task": actor and actor.task,
        "action": action,
        "refused": False,
        "namespace": namespace,
        "memory": memory,
        "detail": detail,
    }
