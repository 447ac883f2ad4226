"""Writing memories and sessions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from memtend.model.errors import UsageError
from memtend.model.memory import Session
from memtend.model.records import MemoryClass, Remembered
from memtend.model.source import DEFAULT_NAMESPACE
from memtend.service.store import inputs
from memtend.service.store.upkeep import Upkeep
from memtend.store import answering, auditing, embedding, remembering, vector_index
from memtend.store.remembering import Statement
from memtend.store.rows import new_ids, new_row, shown_as
from memtend.store.schema.memories import sessions
from memtend.store.writer import writing


class Remembering(Upkeep):
    def remember(
        self,
        text: str,
        namespace: str | None = None,
        *,
        type: str | None = None,
        memory_class: MemoryClass | None = None,
        tags: Iterable[str] | None = None,
        context: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        observed_at: datetime | date | str | None = None,
        ttl: timedelta | float | str | None = None,
        expires_at: datetime | date | str | None = None,
        session: str | None = None,
        supersedes: str | Iterable[str] | None = None,
        derived_from: str | Iterable[str] | None = None,
        answer: str | None = None,
        vector: Sequence[float] | Any = None,
    ) -> Remembered:
        """Store a memory, durably. If the namespace has this text in use already, give that memory.

        The namespace defaults to that of what is superseded, or else to "default". `vector` stands in
        for the embedder's, and must come from the namespace's model.
        """
        given = dict(locals())
        del given["self"]
        return self._remember([inputs.checked(given, inputs.REMEMBERED)])[0]

    def remember_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Remembered]:
        """Store all or none of many memories, each a mapping with `remember`'s argument names."""
        checked = []
        for number, row in enumerate(rows, 1):
            try:
                checked.append(inputs.checked(row, inputs.REMEMBERED))
                if "text" not in checked[-1]:
                    raise UsageError("It has no text.")
            except UsageError as error:
                raise error.__class__(f"Row {number}: {error} Nothing was stored.") from None
        return self._remember(checked) if checked else []

    def keep_answer(self, answer: str, text: str, namespace: str | None = None, **fields: Any) -> Remembered:
        """Store an answer as a memory, derived from those that it used."""
        self._answers.flush()
        with self.database.reading(self.actor) as connection:
            used = answering.find(connection, self.actor.user, inputs.name(answer, "answer"))["used"]
        origins = [*used, *inputs.names(fields.pop("derived_from", None) or (), "derived_from")]
        return self.remember(text, namespace, **fields, answer=answer, derived_from=origins)

    def record_session(self, id: str, *, title: str | None = None, summary: str | None = None) -> Session:
        """Start a session, or give one its title or summary."""
        id = inputs.name(id, "session")
        given = inputs.checked(
            {"title": title, "summary": summary}, {"title": inputs.name, "summary": inputs.text}
        )
        start = {
            "owner": self.actor.user,
            "id": id,
            "agent": self.actor.agent,
            "started_at": datetime.now(UTC),
        }
        insert = self.database.insert(sessions).values(start | given)
        upsert = insert.on_conflict_do_update(index_elements=sessions.primary_key, set_={"id": id, **given})
        with self.database.transaction(self.actor) as connection:
            row = connection.execute(upsert.returning(*(sessions.c[f] for f in Session.__struct_fields__)))
            session = Session(**row.mappings().one())
            auditing.log(connection, self.actor, "session")
        return session

    def _remember(self, given: list[dict[str, Any]]) -> list[Remembered]:
        self._before_writing()
        answers = [fields.pop("answer", None) for fields in given]
        now = datetime.now(UTC)
        statements = [
            self._statement(id, fields, now) for id, fields in zip(new_ids(len(given)), given, strict=True)
        ]
        places = {(s.row["owner"], s.row["namespace"]) for s in statements}
        for place in places:
            self.require_writable("remember", *place)
        serving = embedding.foresee_models(self.database, self.actor, places)
        batch = embedding.Batch(self.models, [statement.row for statement in statements], serving)
        if any(answers):
            self._answers.flush()
        with writing(self.database, self.actor) as writer:
            if any(statement.derived_from for statement in statements):
                writer.steady_shared()
            serving = embedding.open_namespaces(writer, places, self.models.default)
            queued: dict[str, str] = {}
            remembering.remember(
                writer, statements, lambda rows: queued.update(batch.store(writer, rows, serving))
            )
            stored = defaultdict(list)
            for answer, statement in zip(answers, statements, strict=True):
                if answer:
                    stored[answer].append(statement.row["id"])
            for answer, ids in stored.items():
                answering.note_stored(writer, answer, ids)
        if len(statements) >= vector_index.BULK:
            self.database.analyse(len(statements))
        return [
            shown_as(Remembered, s.row, repeated=s.repeated, queued=queued.get(s.row["id"]), review=s.review)
            for s in statements
        ]

    def _statement(self, id: str, fields: dict[str, Any], now: datetime) -> Statement:
        if "text" not in fields:
            raise UsageError("The text is empty.")
        supersedes, origins = fields.pop("supersedes", ()), fields.pop("derived_from", ())
        for origin in origins:
            self._find("derive", origin)
        replaced = [self._find("supersede", old) for old in supersedes]
        for old in replaced:
            self.require_writable("supersede", old["owner"], old["namespace"], old["id"])
        namespace = fields.pop("namespace", replaced[0]["namespace"] if replaced else DEFAULT_NAMESPACE)
        row = new_row(
            id, self.actor.owner_in(namespace), namespace, now=now, agent=self.actor.agent, **fields
        )
        return Statement(row, supersedes, origins)
