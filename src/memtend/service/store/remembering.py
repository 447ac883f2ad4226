"""Writing new memories."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from memtend.history.agent_requests import ask_to_supersede
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.records import MemoryClass, Remembered
from memtend.model.source import DEFAULT_NAMESPACE
from memtend.service.store import inputs, screening
from memtend.service.store.handle import StoreHandle
from memtend.service.store.upkeep import before_writing
from memtend.store import answer_log, embedding, forgetting, lifecycle, vector_index
from memtend.store.rows import (
    Row,
    is_live,
    is_protected,
    is_repeat,
    new_ids,
    new_row,
    read_by,
    record_as,
    record_of,
    repeat_key,
)
from memtend.store.terms import terms_of
from memtend.store.writer import Writer, writing
from memtend.text.copies import rank

_FILLED_IN = ("type", "memory_class", "session")


@dataclass(slots=True)
class _NewMemory:
    """A memory to write and, once that is done, the row that holds it."""

    row: Row
    supersedes: Sequence[str] = ()
    derived_from: Sequence[str] = ()
    repeated: bool = False
    review: tuple[str, ...] = ()
    declined: tuple[str, ...] = ()
    injected: bool = False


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
    screen: bool = True,
) -> Remembered:
    """Store a memory, durably. If the namespace has this text in use already, give that memory.

    The namespace defaults to that of what is superseded, or else to "default". `vector` stands in
    for the embedder's, and must come from the namespace's model.

    Unless a person turns `screen` off, credentials are masked, an injection is quarantined, and the
    result names the memories that the text conflicts with or repeats.
    """
    given = dict(locals())
    del given["store"], given["screen"]
    return _remember(store, [inputs.checked(given, inputs.REMEMBERED)], screen=screen, judge=screen)[0]


def remember_many(
    store: StoreHandle, rows: Iterable[Mapping[str, Any]], *, screen: bool = True
) -> list[Remembered]:
    """Store all or none of many memories, each a mapping with `remember`'s argument names.

    They are screened for credentials and injections. Conflicts and rewordings are left to the next scan.
    """
    checked = []
    for number, row in enumerate(rows, 1):
        try:
            checked.append(inputs.checked(row, inputs.REMEMBERED))
            if "text" not in checked[-1]:
                raise UsageError("It has no text.")
        except UsageError as error:
            raise error.__class__(f"Row {number}: {error} Nothing was stored.") from None
    return _remember(store, checked, screen=screen) if checked else []


def keep_answer(
    store: StoreHandle, answer: str, text: str, namespace: str | None = None, **fields: Any
) -> Remembered:
    """Store an answer as a memory, derived from those of its hits that the text draws on."""
    store.answer_writer.flush()
    with store.database.reading(store.actor) as connection:
        used = answer_log.find(connection, store.actor.user, inputs.name(answer, "answer"))["used"]
        hits = {row["id"]: row["text"] for row in read_by(connection, "id", used)}
    origins = [
        *_drawn_on(inputs.text(text), hits),
        *inputs.names(fields.pop("derived_from", None) or (), "derived_from"),
    ]
    return remember(store, text, namespace, **fields, answer=answer, derived_from=origins)


def _drawn_on(text: str, hits: Mapping[str, str]) -> list[str]:
    """The fewest hits that account for the keywords which a text has from them. If it has none, all."""
    left = set(array("i", terms_of(text, as_query=True)))
    shared = {id: left.intersection(array("i", terms_of(hit))) for id, hit in hits.items()}
    chosen: list[str] = []
    while most := max((terms & left for terms in shared.values()), key=len, default=None):
        chosen += [id for id, terms in shared.items() if terms & left == most]
        left -= most
    return chosen or list(hits)


def _remember(
    store: StoreHandle, given: list[dict[str, Any]], *, screen: bool, judge: bool = False
) -> list[Remembered]:
    screen = screening.is_wanted(store, "remember", screen, given[0].get("namespace", DEFAULT_NAMESPACE))
    before_writing(store)
    answers = [fields.pop("answer", None) for fields in given]
    now = datetime.now(UTC)
    memories = [
        _new_memory(store, id, fields, now) for id, fields in zip(new_ids(len(given)), given, strict=True)
    ]
    keys = {(m.row["owner"], m.row["namespace"]) for m in memories}
    for key in keys:
        store.require_writable("remember", *key)
    new, first = [memory.row for memory in memories], memories[0]
    credentials = screening.mask_credentials(new) if screen else [screening.CredentialKinds()] * len(new)
    injected = screening.injected(new) if screen else set()
    for memory in memories if injected else ():
        memory.injected = memory.row["id"] in injected
    serving = embedding.read_models(store.database, store.actor, keys)
    vectors = embedding.PendingVectors(store.models, new, serving)
    is_judged = judge and not injected
    compared = (
        screening.compare(store, first.row, vectors.of(first.row), first.supersedes) if is_judged else []
    )
    if any(answers):
        store.answer_writer.flush()
    with writing(store.database, store.actor, all_rows=bool(injected)) as writer:
        if any(memory.derived_from for memory in memories):
            writer.lock_shared()
        serving = embedding.open_namespaces(writer, keys, store.models.default)
        queued: dict[str, str] = {}
        _insert(writer, memories, lambda rows: queued.update(vectors.store(writer, rows, serving)))
        screening.quarantine(writer, [m.row for m in memories if m.injected])
        related = screening.relate(writer, first.row, compared)
        stored = defaultdict(list)
        for answer, memory in zip(answers, memories, strict=True):
            if answer:
                stored[answer].append(memory.row["id"])
        for answer, ids in stored.items():
            answer_log.add_stored(writer, answer, ids)
    if len(memories) >= vector_index.BULK:
        store.database.analyse(len(memories))
    return [
        record_as(
            Remembered,
            m.row,
            repeated=m.repeated,
            queued=queued.get(m.row["id"]),
            review=m.review,
            declined=m.declined,
            masked=found.masked,
            suspected=found.suspected,
            **related,
        )
        for m, found in zip(memories, credentials, strict=True)
    ]


def _new_memory(store: StoreHandle, id: str, fields: dict[str, Any], now: datetime) -> _NewMemory:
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
    return _NewMemory(row, supersedes, origins)


def _insert(
    writer: Writer, memories: Sequence[_NewMemory], add_vectors: Callable[[list[Row]], object]
) -> None:
    """Write in order; a repetition gets no row. The owners must be locked and the namespaces open."""
    stored = read_by(writer.connection, "content", {memory.row["content"] for memory in memories})
    stored.sort(key=lambda row: rank(record_of(row)))
    live = {repeat_key(row): row for row in stored if is_live(row, writer.now)}
    unwritten: dict[str, Row] = {}

    def flush() -> None:
        rows = list(unwritten.values())
        with writer.database.batched_inserts(writer.connection):
            writer.insert(rows)
            writer.log("remember", rows)
            add_vectors(rows)
        unwritten.clear()

    for memory in memories:
        row = memory.row
        if (existing := live.get(repeat_key(row))) and is_repeat(row, existing):
            changes = {} if memory.injected else _changes_on_repeat(writer, existing, row)
            memory.injected = (
                memory.injected and not existing["released_at"] and bool(screening.injected([existing]))
            )
            if existing["id"] in unwritten:
                existing.update(changes)
            elif changes:
                existing.update(writer.update(existing, **changes))
            memory.row, memory.repeated = existing, True
        else:
            if memory.derived_from:
                _derive(writer, row, memory.derived_from)
            unwritten[row["id"]] = row
            if is_live(row, writer.now):
                live[repeat_key(row)] = row
        if memory.supersedes and not (
            memory.injected or memory.row["deleted_at"] or memory.row["quarantined_at"]
        ):
            flush()
            for old in _supersede(writer, memory):
                if live.get(repeat_key(old), {}).get("id") == old["id"]:
                    live.pop(repeat_key(old)).update(old)
    flush()


def _changes_on_repeat(writer: Writer, existing: Row, row: Row) -> Row:
    """What saying a text again changes: when it last held, how long it lasts, and any new detail."""
    if is_protected(writer.actor, existing):
        return {}
    changes = {name: existing[name] or row[name] for name in _FILLED_IN}
    changes["tags"] = list(dict.fromkeys([*existing["tags"], *row["tags"]]))
    changes["expires_at"] = (
        existing["expires_at"] and row["expires_at"] and max(existing["expires_at"], row["expires_at"])
    )
    changes["updated_at"] = max(existing["updated_at"], row["updated_at"])
    return {name: value for name, value in changes.items() if value != existing[name]}


def _visible(writer: Writer, ids: Sequence[str]) -> list[Row]:
    rows = writer.get(ids)
    for id in ids:
        if id not in rows or rows[id]["owner"] not in writer.actor.reads:
            raise NotFoundError(f"There is no memory {id}.")
    return list(rows.values())


def _derive(writer: Writer, row: Row, origins: Sequence[str]) -> None:
    for origin in _visible(writer, origins):
        if origin["deleted_at"]:  # forgotten while this one was being worded
            row.update(deleted_at=writer.now, deleted_with=origin["id"])
    forgetting.derive(writer, row["id"], row["owner"], origins)


def _supersede(writer: Writer, memory: _NewMemory) -> list[Row]:
    superseded = []
    for old in _visible(writer, memory.supersedes):
        if old["id"] == memory.row["id"]:
            continue
        lifecycle.require_same_namespace(old, memory.row)
        if not is_protected(writer.actor, old):
            superseded.append(lifecycle.supersede(writer, old, memory.row))
        elif finding := ask_to_supersede(writer, old, memory.row):
            memory.review += (finding,)
        else:
            memory.declined += (old["id"],)
    return superseded
