"""The recall indexes that a process keeps, each brought up to date before it is used.

Loading 100,000 entries takes most of a second, and searching them 5 ms.
"""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Select, bindparam, select

from memtend.model.access import Actor
from memtend.store.conditions import within
from memtend.store.database import Database
from memtend.store.prepared import Prepared, Rows
from memtend.store.recall.index import RecallIndex, entries
from memtend.store.rows import among
from memtend.store.schema.memories import memories, revisions

_KEPT_INDEXES = 1_000
_KEPT_ENTRIES = 2_000_000  # about 1.5 GB with the default model
_SMALL = 2_000
_FETCH_ROWS = 250  # few enough to stay in the processor's cache
_STATES = Prepared(select(revisions).where(among(revisions.c.owner)))


def fill(index: RecallIndex, connection: Connection, query: Select[Any], **values: Any) -> RecallIndex:
    for rows in connection.execute(query, values).partitions(_FETCH_ROWS):
        index.extend(rows)
    return index


def _by_owner(states: Rows) -> dict[str, tuple[int, int]]:
    return {owner: (epoch, revision) for owner, revision, epoch in states}


@lru_cache(_KEPT_INDEXES)  # building it takes longer than running it after one write
def _changed(dialect: str, namespaces: tuple[str, ...], *, by_revision: bool) -> Select[Any]:
    """An expression keeps the planner off a column's index."""
    name, revision = memories.c.namespace, memories.c.revision
    return entries(dialect).where(
        memories.c.owner == bindparam("who"),
        within(name + "" if by_revision else name, namespaces),
        (revision if by_revision else revision + 0) > bindparam("since"),
    )


class CachedIndex:
    """What one user can read in some namespaces. Hold `lock` to refresh it or to use `index`."""

    def __init__(self, namespaces: Sequence[str]) -> None:
        self.lock = threading.Lock()
        self.index = RecallIndex()
        self.recalls = 0
        self._namespaces = tuple(namespaces)
        self._states: dict[str, tuple[int, int]] = {}

    def refresh(self, database: Database, actor: Actor) -> None:
        owners = {"values": actor.reads}
        if self._states and self._states == _by_owner(database.query(_STATES, owners, actor)):
            return
        with database.reading(actor) as connection:
            states = _by_owner(_STATES.run(connection, owners))
            known, self._states = self._states, {}  # so that a failure halfway starts it afresh
            if not known or not self._can_catch_up(known, states):
                self.index, known = RecallIndex(), {}
            for owner, state in states.items():
                if state != known.get(owner):
                    # A small copy is best caught up by its namespaces, a large one by revision.
                    is_small = bool(self._namespaces) and len(self.index.ids) < _SMALL
                    query = _changed(
                        database.dialect, self._namespaces, by_revision=owner in known and not is_small
                    )
                    fill(self.index, connection, query, who=owner, since=known.get(owner, (0, -1))[1])
        self._states = states

    def _can_catch_up(self, known: dict[str, tuple[int, int]], states: dict[str, tuple[int, int]]) -> bool:
        mostly_outdated = len(self.index.ids) > 2 * len(self.index.positions) + _SMALL
        return not mostly_outdated and all(
            owner in states and states[owner][0] == epoch and states[owner][1] >= revision
            for owner, (epoch, revision) in known.items()
        )


class IndexCache:
    def __init__(self) -> None:
        self._cached: OrderedDict[tuple[str, ...], CachedIndex] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, user: str, namespaces: Sequence[str]) -> CachedIndex:
        key = (user, *sorted(namespaces))
        with self._lock:
            if key not in self._cached:
                self._evict()
                self._cached[key] = CachedIndex(namespaces)
            self._cached.move_to_end(key)
            return self._cached[key]

    def _evict(self) -> None:
        size = sum(len(cached.index.ids) for cached in self._cached.values())
        while len(self._cached) >= _KEPT_INDEXES or size > _KEPT_ENTRIES:
            size -= len(self._cached.popitem(last=False)[1].index.ids)
            if not self._cached:
                break
