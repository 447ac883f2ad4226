"""Answers: which memories a recall gave, and which were stored because of it."""

import threading
from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import Connection, select

from memtend.model.access import Actor
from memtend.model.errors import NotFoundError
from memtend.model.records import Hit
from memtend.store.database import BusyError, Database
from memtend.store.prepared import Prepared
from memtend.store.rows import Row, among, first_id_at, new_ids
from memtend.store.schema.memories import answers, memories
from memtend.store.writer import Writer

_USE_PRECISION = timedelta(days=1)
_KEPT_FOR = timedelta(days=90)
_INSERT = Prepared(answers.insert())
_UNLOCKED = select(memories.c.id).where(among(memories.c.id)).with_for_update(skip_locked=True)
_MARK_USED = Prepared(memories.update().where(memories.c.id.in_(_UNLOCKED)))


class AnswerWriter:
    """Recall must not wait for a long write, so an answer that cannot be written now is kept for later."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[tuple[Actor, Row, list[Hit]]] = []
        self._lock = threading.Lock()
        self._pruned: dict[str, date] = {}  # by user

    def open(self, actor: Actor, hits: Sequence[Hit], session: str | None) -> str:
        now = datetime.now(UTC)
        (id,) = new_ids(1)
        row: Row = {"id": id, "owner": actor.user, "agent": actor.agent, "session": session}
        row |= {"used": [hit.id for hit in hits], "stored": [], "created_at": now}
        newly_used = [hit for hit in hits if not hit.used_at or now - hit.used_at > _USE_PRECISION]
        if not self._database.read_only:
            self._waiting.append((actor, row, newly_used))
            self.flush(wait=False)
        return id

    def flush(self, *, wait: bool = True) -> None:
        if not self._waiting or not self._lock.acquire(blocking=wait):
            return
        begin = self._database.transaction if wait else self._database.best_effort
        try:
            while self._waiting:
                actor, row, hits = self._waiting[0]
                # Only maintenance may record the use of a shared memory.
                with begin(actor if all(hit.owner == actor.user for hit in hits) else None) as connection:
                    self._prune(connection, actor.user, row["created_at"])
                    if hits:
                        used = {"values": [hit.id for hit in hits], "used_at": row["created_at"]}
                        _MARK_USED.run(connection, used)
                    _INSERT.run(connection, row)  # last, since only this cannot be repeated
                del self._waiting[0]
        except BusyError:
            if wait:
                raise
        finally:
            self._lock.release()

    def _prune(self, connection: Connection, user: str, now: datetime) -> None:
        if self._pruned.get(user) != now.date():
            self._pruned[user] = now.date()
            old = answers.c.id < first_id_at(now - _KEPT_FOR)
            connection.execute(answers.delete().where(answers.c.owner == user, old))


def find(connection: Connection, owner: str, id: str, *, lock: bool = False) -> Row:
    query = select(answers).filter_by(id=id, owner=owner)
    if row := connection.execute(query.with_for_update() if lock else query).mappings().first():
        return dict(row)
    raise NotFoundError(f"There is no answer {id}.")


def add_stored(writer: Writer, id: str, stored: Collection[str]) -> None:
    earlier = find(writer.connection, writer.actor.user, id, lock=True)["stored"]
    writer.connection.execute(
        answers.update().filter_by(id=id), {"stored": list(dict.fromkeys([*earlier, *stored]))}
    )
