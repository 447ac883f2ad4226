"""The record of upkeep: what was done, and when."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, func, select

from memtend.model.access import Actor
from memtend.model.upkeep import UpkeepRecord
from memtend.store import auditing
from memtend.store.database import Database
from memtend.store.schema.access import maintenance

WRITING = "writing"  # a backup or an export was begun
SCRUB = "scrub"
BOOKKEEPING = (WRITING, SCRUB, "measure")

_ENTRIES = select(*(maintenance.c[name] for name in UpkeepRecord.__struct_fields__))


def record(
    database: Database, actor: Actor | None, action: str, started: datetime, **detail: Any
) -> UpkeepRecord:
    """With an actor, it goes to the audit log too. The detail holds no memory's text."""
    done = UpkeepRecord(action, started, datetime.now(UTC), detail)
    with database.transaction() as connection:
        times = {"started_at": started, "finished_at": done.finished_at}
        connection.execute(maintenance.insert().values(action=action, detail=detail, **times))
        if actor:
            auditing.log(connection, actor, action, **detail)
    return done


def entries(connection: Connection, *actions: str) -> list[UpkeepRecord]:
    """The newest first."""
    query = _ENTRIES.where(maintenance.c.action.in_(actions)).order_by(maintenance.c.id.desc())
    return [UpkeepRecord(*row) for row in connection.execute(query)]


def latest(connection: Connection) -> dict[str, UpkeepRecord]:
    newest = select(func.max(maintenance.c.id)).group_by(maintenance.c.action)
    return {
        row.action: UpkeepRecord(*row)
        for row in connection.execute(_ENTRIES.where(maintenance.c.id.in_(newest)))
    }


def awaits_scrub(last: Mapping[str, UpkeepRecord]) -> bool:
    """Whether free pages and caches have yet to be cleared of the last purge."""
    return "purge" in last and (SCRUB not in last or last[SCRUB].started_at < last["purge"].finished_at)
