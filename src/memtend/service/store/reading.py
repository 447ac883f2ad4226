"""Recalling, listing and counting."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, select

from memtend.model.errors import LimitError, NotFoundError
from memtend.model.memory import Session
from memtend.model.records import (
    Answer,
    AuditEntry,
    Counts,
    Growth,
    Hits,
    Lineage,
    NamespaceCount,
    Page,
    Record,
)
from memtend.service.store import inputs, prompting
from memtend.service.store.authorise import Gate
from memtend.store import answering, auditing, browsing
from memtend.store.paging import check_limit, page_of
from memtend.store.recall.searching import Search
from memtend.store.rows import record_of
from memtend.store.schema.memories import sessions

Namespaces = str | Iterable[str] | None

_GROWTH_DAYS = 3_660


class Reading(Gate):
    def get(self, id: str) -> Record:
        """Give a memory, whatever its state."""
        return record_of(self._find("get", id))

    def recall(
        self,
        query: str,
        namespace: Namespaces = None,
        limit: int = 10,
        *,
        vector: Sequence[float] | Any = None,
        in_session: str | None = None,
        must_exist: bool = False,
        **filters: Any,
    ) -> Hits:
        """Search by meaning and by keyword, and open an answer. The filters are those of `Filter`."""
        hits = self.search(query, namespace, limit, vector=vector, must_exist=must_exist, **filters)
        hits.answer = self._answers.open(self.actor, hits, in_session and inputs.name(in_session, "session"))
        return hits

    def search(
        self,
        query: str,
        namespace: Namespaces = None,
        limit: int = 10,
        *,
        vector: Any = None,
        must_exist: bool = False,
        **filters: Any,
    ) -> Hits:
        """Recall for someone who is only looking: it opens no answer and marks nothing as used.

        With `must_exist`, a namespace that was never written to is an error.
        """
        check_limit(limit)
        wanted = inputs.filter_of({"namespace": namespace, **filters})
        search = Search(
            self.database, self.models, self.actor, inputs.text(query, "query"), vector, wanted, limit
        )
        hits = search.run(self._shelves)
        if must_exist:
            proven = [f"{hit.namespace}." for hit in hits]
            self.require_namespace(
                [n for n in wanted.namespace if not any(p.startswith(f"{n}.") for p in proven)]
            )
        return hits

    def context(self, hits: str | Sequence[Record], *arguments: Any, **options: Any) -> str:
        """Render hits for a prompt. Given a query instead, recall first."""
        return prompting.render(self.recall(hits, *arguments, **options) if isinstance(hits, str) else hits)

    def before_acting(
        self,
        ids: Iterable[str],
        *,
        irreversible: bool = True,
        given_by_user: Iterable[str] = (),
        can_ask: bool = True,
    ) -> prompting.Caution:
        """Say whether an act that rests on these memories must wait for the user.

        With nobody to ask, it goes ahead, and the audit log records each memory and its date.
        """
        given = inputs.names(given_by_user, "given_by_user")
        relied = [self.get(id) for id in inputs.names(ids, "ids") if id not in given]
        caution = prompting.caution(relied if irreversible else [], can_ask=can_ask)
        if caution.decision == "act-and-record":
            with self.database.transaction(self.actor) as connection:
                for memory in caution.memories:
                    where = {"namespace": memory.namespace, "memory": memory.id}
                    auditing.log(
                        connection, self.actor, "rely", **where, refused=False, dated=memory.stated_at
                    )
        return caution

    def memories(
        self, namespace: Namespaces = None, *, limit: int = 50, offset: int = 0, **filters: Any
    ) -> Page[Record]:
        """List memories, the newest first. The filters are those of `Filter`."""
        wanted = inputs.filter_of({"namespace": namespace, **filters})
        with self._reading() as connection:
            return browsing.page(connection, self.actor.reads, wanted, limit, offset)

    def lineage(self, id: str) -> Lineage:
        row = self._find("get", id)
        with self._reading() as connection:
            return browsing.lineage(connection, self.actor.reads, row)

    def history(self, id: str, *, limit: int = 50, offset: int = 0) -> Page[AuditEntry]:
        """What was done to a memory, by anyone, the newest first."""
        row = self._find("get", id)
        with self.database.reading() as connection:
            return auditing.entries(connection, limit, offset, memory=row["id"], refused=False)

    def answer(self, id: str) -> Answer:
        self._answers.flush()
        with self._reading() as connection:
            row = answering.find(connection, self.actor.user, inputs.name(id, "answer"))
            return answering.answers_of(connection, [row])[0]

    def answers(self, *, limit: int = 50, offset: int = 0) -> Page[Answer]:
        self._answers.flush(wait=False)
        with self._reading() as connection:
            return answering.page(connection, self.actor.user, limit, offset)

    def sessions(self, *, limit: int = 50, offset: int = 0) -> Page[Session]:
        query = select(*(sessions.c[name] for name in Session.__struct_fields__))
        query = query.where(sessions.c.owner == self.actor.user).order_by(sessions.c.started_at.desc())
        with self._reading() as connection:
            return page_of(connection, query, limit, offset, lambda row: Session(**row))

    def session(self, id: str) -> Session | None:
        """None if it was never recorded, since a memory may name any session."""
        query = select(*(sessions.c[name] for name in Session.__struct_fields__))
        with self._reading() as connection:
            row = connection.execute(query.filter_by(owner=self.actor.user, id=inputs.name(id, "session")))
            return next((Session(**fields) for fields in row.mappings().all()), None)

    def counts(self, namespace: Namespaces = None) -> Counts:
        """Like `growth` and `namespaces`, it takes in every user's memories for an admin."""
        with self._counting() as connection:
            return browsing.counts(connection, self._counted, inputs.prefixes(namespace))

    def growth(self, namespace: Namespaces = None, *, days: int = 30) -> list[Growth]:
        if not 1 <= days <= _GROWTH_DAYS:
            raise LimitError(f"Growth is given for 1 to {_GROWTH_DAYS:,} days.")
        with self._counting() as connection:
            return browsing.growth(connection, self._counted, inputs.prefixes(namespace), days)

    def namespaces(self, namespace: Namespaces = None) -> list[NamespaceCount]:
        with self._counting() as connection:
            return browsing.namespace_counts(connection, self._counted, inputs.prefixes(namespace))

    def require_namespace(self, namespace: Namespaces) -> None:
        """Raise NotFoundError unless something was ever written in or below it."""
        for name in inputs.prefixes(namespace):
            with self._counting() as connection:
                if not browsing.has_namespace(connection, self._counted, name):
                    raise NotFoundError(f"There is no namespace {name}.")

    def audit(
        self, *, refused: bool | None = None, limit: int = 50, offset: int = 0, **filters: Any
    ) -> Page[AuditEntry]:
        """Filter by owner (the user), agent, task, namespace, action or memory. It needs an admin."""
        self.require_admin("audit")
        names = dict.fromkeys(("owner", "agent", "task", "namespace", "action", "memory"), inputs.name)
        with self.database.reading() as connection:
            return auditing.entries(
                connection, limit, offset, refused=refused, **inputs.checked(filters, names)
            )

    def refusals(self, within: timedelta = timedelta(hours=24)) -> int:
        self.require_admin("audit")
        with self.database.reading() as connection:
            return auditing.refusals(connection, datetime.now(UTC) - within)

    def _reading(self) -> AbstractContextManager[Connection]:
        return self.database.reading(self.actor)

    def _counting(self) -> AbstractContextManager[Connection]:
        return self.database.reading(None if self.actor.is_admin else self.actor)

    @property
    def _counted(self) -> Sequence[str] | None:
        return None if self.actor.is_admin else self.actor.reads
