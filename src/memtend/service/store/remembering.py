"""Writing memories and sessions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from memtend.history.agent_requests import ask_to_supersede
from memtend.model.errors import UsageError
from memtend.model.memory import Session
from memtend.model.records import MemoryClass, Remembered
from memtend.model.source import DEFAULT_NAMESPACE
from memtend.service.store import inputs
from memtend.service.store.handle import StoreHandle
from memtend.service.store.upkeep import before_writing
from memtend.store import answer_log, auditing, embedding, remembering, vector_index
from memtend.store.remembering import NewMemory
from memtend.store.rows import new_ids, new_row, record_as
from memtend.store.schema.memories import sessions
from memtend.store.writer import writing


def remember(
    store: StoreHandle,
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
    del given["store"]
    return _remember(store, [inputs.checked(given, inputs.REMEMBERED)])[0]


def remember_many(store: StoreHandle, rows: Iterable[Mapping[str, Any]]) -> list[Remembered]:
    """Store all or none of many memories, each a mapping with `remember`'s argument names."""
    checked = []
    for number, row in enumerate(rows, 1):
        try:
            checked.append(inputs.checked(row, inputs.REMEMBERED))
            if "text" not in checked[-1]:
                raise UsageError("It has no text.")
        except UsageError as error:
            raise error.__class__(f"Row {number}: {error} Nothing was stored.") from None
    return _remember(store, checked) if checked else []


def keep_answer(
    store: StoreHandle, answer: str, text: str, namespace: str | None = None, **fields: Any
) -> Remembered:
    """Store an answer as a memory, derived from those that it used."""
    store.answer_writer.flush()
    with store.database.reading(store.actor) as connection:
        used = answer_log.find(connection, store.actor.user, inputs.name(answer, "answer"))["used"]
    origins = [*used, *inputs.names(fields.pop("derived_from", None) or (), "derived_from")]
    return remember(store, text, namespace, **fields, answer=answer, derived_from=origins)


def record_session(
    store: StoreHandle, id: str, *, title: str | None = None, summary: str | None = None
) -> Session:
    """Start a session, or give one its title or summary."""
    id = inputs.name(id, "session")
    given = inputs.checked(
        {"title": title, "summary": summary}, {"title": inputs.name, "summary": inputs.text}
    )
    start = {
        "owner": store.actor.user,
        "id": id,
        "agent": store.actor.agent,
        "started_at": datetime.now(UTC),
    }
    insert = store.database.insert(sessions).values(start | given)
    upsert = insert.on_conflict_do_update(index_elements=sessions.primary_key, set_={"id": id, **given})
    with store.database.transaction(store.actor) as connection:
        row = connection.execute(upsert.returning(*(sessions.c[f] for f in Session.__struct_fields__)))
        session = Session(**row.mappings().one())
        auditing.log(connection, store.actor, "session")
    return session


def _remember(store: StoreHandle, given: list[dict[str, Any]]) -> list[Remembered]:
    before_writing(store)
    answers = [fields.pop("answer", None) for fields in given]
    now = datetime.now(UTC)
    statements = [
        _statement(store, id, fields, now) for id, fields in zip(new_ids(len(given)), given, strict=True)
    ]
    places = {(s.row["owner"], s.row["namespace"]) for s in statements}
    for place in places:
        store.require_writable("remember", *place)
    serving = embedding.read_models(store.database, store.actor, places)
    batch = embedding.PendingVectors(store.models, [statement.row for statement in statements], serving)
    if any(answers):
        store.answer_writer.flush()
    with writing(store.database, store.actor) as writer:
        if any(statement.derived_from for statement in statements):
            writer.lock_shared()
        serving = embedding.open_namespaces(writer, places, store.models.default)
        queued: dict[str, str] = {}
        remembering.remember(
            writer,
            statements,
            lambda rows: queued.update(batch.store(writer, rows, serving)),
            ask_to_supersede,
        )
        stored = defaultdict(list)
        for answer, statement in zip(answers, statements, strict=True):
            if answer:
                stored[answer].append(statement.row["id"])
        for answer, ids in stored.items():
            answer_log.add_stored(writer, answer, ids)
    if len(statements) >= vector_index.BULK:
        store.database.analyse(len(statements))
    return [
        record_as(Remembered, s.row, repeated=s.repeated, queued=queued.get(s.row["id"]), review=s.review)
        for s in statements
    ]


def _statement(store: StoreHandle, id: str, fields: dict[str, Any], now: datetime) -> NewMemory:
    if "text" not in fields:
        raise UsageError("The text is empty.")
    supersedes, origins = fields.pop("supersedes", ()), fields.pop("derived_from", ())
    for origin in origins:
        store.find_memory("derive", origin)
    replaced = [store.find_memory("supersede", old) for old in supersedes]
    for old in replaced:
        store.require_writable("supersede", old["owner"], old["namespace"], old["id"])
    namespace = fields.pop("namespace", replaced[0]["namespace"] if replaced else DEFAULT_NAMESPACE)
    row = new_row(id, store.actor.owner_in(namespace), namespace, now=now, agent=store.actor.agent, **fields)
    return NewMemory(row, supersedes, origins)
