"""Changing one memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memtend.history import agent_requests
from memtend.model.access import SHARED
from memtend.model.errors import AccessError, NotFoundError
from memtend.model.fix import Archive, Retire, Rewrite
from memtend.model.records import HeldForReviewError, Record
from memtend.service.store import inputs
from memtend.service.store.handle import StoreHandle
from memtend.service.store.upkeep import before_writing
from memtend.store import embedding, forgetting, lifecycle
from memtend.store.rows import Row, content_of, is_protected, record_of
from memtend.store.writer import Writer, writing

_CLEARED: dict[str, Any] = {"tags": [], "metadata": {}}


def confirm(store: StoreHandle, id: str, confirmed: bool = True, *, content: str | None = None) -> Record:
    """Vouch for a memory, or take that back. Pass the `content` of the wording that was shown."""
    store.require_person("confirm", inputs.name(id, "id"))
    with _locked_for_change(store, "confirm", id) as (writer, row):
        return record_of(lifecycle.confirm(writer, row, confirmed, content))


def edit(
    store: StoreHandle, id: str, text: str | None = None, *, content: str | None = None, **fields: Any
) -> Record:
    """Change the text, or type, memory_class, tags, context, metadata, observed_at, ttl or expires_at.

    A field given as None is cleared. With `content`, a memory reworded meanwhile is left alone.
    """
    changes = inputs.checked({"text": text, **fields}, inputs.EDITABLE)
    columns = ("expires_at" if name == "ttl" else name for name in fields)
    changes = {name: _CLEARED.get(name) for name in columns} | changes
    vectors = _embedded(store, store.find_memory("edit", id) | {"text": text}) if text else None
    with _locked_for_change(store, "edit", id) as (writer, row):
        lifecycle.require_wording(row, content)
        if not is_protected(store.actor, row):
            edited = lifecycle.edit(writer, row, **changes)
            if vectors and edited["text"] != row["text"]:
                vectors.replace(writer, edited)
            return record_of(edited)
        if not text or content_of(text) == row["content"]:
            raise AccessError(f"Memory {id} is confirmed, so only a person may change it.")
        change = Rewrite(agent_requests.target_of(row), text, changes.get("context"))
        finding = agent_requests.ask(writer, "edit", [row], change)
    raise HeldForReviewError(id, finding)


def resolve(store: StoreHandle, id: str, reason: str) -> Record:
    """Take a memory out of use because the matter is settled."""
    inputs.text(reason, "reason")
    with _locked_for_change(store, "resolve", id) as (writer, row):
        if not is_protected(store.actor, row):
            return record_of(lifecycle.resolve(writer, row, reason))
        finding = agent_requests.ask(writer, "resolve", [row], Retire(agent_requests.target_of(row), reason))
    raise HeldForReviewError(id, finding)


def archive(store: StoreHandle, id: str) -> Record:
    """Drop a memory from the indexes and from recall, and keep its row."""
    with _locked_for_change(store, "archive", id) as (writer, row):
        if not is_protected(store.actor, row):
            return record_of(lifecycle.archive(writer, [row])[0])
        finding = agent_requests.ask(writer, "archive", [row], Archive(agent_requests.target_of(row)))
    raise HeldForReviewError(id, finding)


def forget(store: StoreHandle, id: str) -> list[Record]:
    """Hide a memory and all that was derived from it. Give what was hidden, the memory first."""
    with _locked_for_change(store, "forget", id) as (writer, row):
        derived = [] if store.actor.is_person else forgetting.descendants(writer, [row["id"]])
        affected = [row, *(one for one, _ in derived)]
        held = [one for one in affected if is_protected(store.actor, one) and not one["deleted_at"]]
        if not held:
            return _readable(store, forgetting.forget(writer, [row]))
        retiring = [Retire(agent_requests.target_of(one), "an agent asked to forget it") for one in held]
        finding = agent_requests.ask(writer, "forget", held, *retiring)
    raise HeldForReviewError(held[0]["id"], finding)


def restore(store: StoreHandle, id: str) -> list[Record]:
    """Take back a forgetting, with all that it hid; or else an archiving; or else reopen the memory."""
    found = store.find_memory("restore", id)
    vectors = _embedded(store, found) if found["archived_at"] and not found["deleted_at"] else None
    with _locked_for_change(store, "restore", id) as (writer, row):
        if row["confirmed_at"] and not store.actor.is_person:
            raise AccessError(f"Memory {id} was confirmed, so only a person may restore it.")
        if row["deleted_at"]:
            return _readable(store, forgetting.restore(writer, row))
        if not row["archived_at"]:
            return [record_of(lifecycle.reopen(writer, row))]
        (restored,) = lifecycle.archive(writer, [row], archived=False)
        if vectors and row["text"] == found["text"]:
            vectors.replace(writer, restored)
        else:
            writer.queue_namespace(row["owner"], row["namespace"])
        return [record_of(restored)]


@contextmanager
def _locked_for_change(store: StoreHandle, action: str, id: str) -> Iterator[tuple[Writer, Row]]:
    """Authorise a change to one memory, and give it as it is once other writers are kept out."""
    before_writing(store)
    row = store.find_memory(action, id)
    store.require_writable(action, row["owner"], row["namespace"], row["id"])
    # What was derived from a shared memory may be anyone's.
    cascades = row["owner"] == SHARED and action in ("forget", "restore")
    try:
        with writing(store.database, store.actor, all_rows=cascades) as writer:
            writer.lock_owner(row["owner"])
            current = writer.get([row["id"]]).get(row["id"])
            if not current:
                raise NotFoundError(f"There is no memory {id}.")
            yield writer, current
    except AccessError:
        store.log_refusal(store.actor, action, row["namespace"], row["id"])
        raise


def _embedded(store: StoreHandle, row: Row) -> embedding.PendingVectors:
    serving = embedding.read_models(store.database, store.actor, [(row["owner"], row["namespace"])])
    return embedding.PendingVectors(store.models, [row], serving)


def _readable(store: StoreHandle, rows: list[Row]) -> list[Record]:
    return [record_of(row) for row in rows if row["owner"] in store.actor.reads]
