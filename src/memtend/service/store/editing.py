"""Changing one memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from memtend.history import agent_requests
from memtend.history.journal import Journal
from memtend.model.access import SHARED
from memtend.model.errors import AccessError, NotFoundError, UsageError
from memtend.model.fix import Archive, Retire
from memtend.model.records import Affected, HeldForReviewError, Record, Remembered
from memtend.service.store import inputs, screening
from memtend.service.store.browsing import earlier_wordings
from memtend.service.store.handle import StoreHandle
from memtend.service.store.upkeep import before_writing
from memtend.store import embedding, forgetting, lifecycle, wordings
from memtend.store.rows import (
    Row,
    content_of,
    hidden_states,
    is_live,
    is_protected,
    read_by,
    record_as,
    record_of,
)
from memtend.store.writer import Writer, writing

_CLEARED: dict[str, Any] = {"tags": [], "metadata": {}}


def confirm(store: StoreHandle, id: str, confirmed: bool = True, *, content: str | None = None) -> Record:
    """Vouch for a memory, or take that back. Pass the `content` of the wording that was shown."""
    store.require_person("confirm", inputs.name(id, "id"))
    with _locked_for_change(store, "confirm", id) as (writer, row):
        return record_of(lifecycle.confirm(writer, row, confirmed, content))


def edit(
    store: StoreHandle, id: str, text: str | None = None, *, content: str | None = None, **fields: Any
) -> Remembered:
    """Change the text, or type, memory_class, tags, context, metadata, observed_at, ttl or expires_at.

    A field given as None is cleared. With `content`, a memory reworded meanwhile is left alone.
    What is written is screened as by `remember`.
    """
    from memtend.text.secrets import Redactor

    changes = inputs.checked({"text": text, **fields}, inputs.EDITABLE)
    columns = ("expires_at" if name == "ttl" else name for name in fields)
    changes = {name: _CLEARED.get(name) for name in columns} | changes
    found = store.find_memory("edit", id)
    changes = {name: value for name, value in changes.items() if value != found[name]}
    (credentials,) = screening.mask_credentials([changes])
    injected = bool(screening.injected([changes | {"id": found["id"]}]))
    vectors = _embedded(store, new := found | changes) if "text" in changes else None
    compared = screening.compare(store, new, vectors.of(new)) if vectors and not injected else []
    # A credential that is edited out must not live on as an earlier wording.
    (earlier_secrets,) = screening.secrets_of([[found["text"], found["context"]]])
    with _locked_for_change(store, "edit", id, all_rows=injected) as (writer, row):
        lifecycle.require_wording(row, content)
        if not is_protected(store.actor, row):
            edited = lifecycle.edit(writer, row, **changes)
            if vectors and edited["text"] != row["text"]:
                vectors.replace(writer, edited)
            if earlier_secrets:
                wordings.redact(writer.connection, Redactor(earlier_secrets), memory=row["id"])
            screening.quarantine(writer, [edited] if injected else [])
            related = screening.relate(writer, edited, compared)
            return record_as(Remembered, edited, **credentials._asdict(), **related)
        if content_of((row | changes)["text"]) == row["content"]:
            raise AccessError(f"Memory {id} is confirmed, so only a person may change it.")
        finding = agent_requests.ask_to_edit(writer, row, changes)
    raise _held(id, finding)


def undo_edit(store: StoreHandle, id: str, *, content: str | None = None) -> Remembered:
    """Bring back the text and context from before the last edit. It is an edit, so it can be undone too."""
    if not (earlier := earlier_wordings(store, id)):
        raise UsageError(f"Memory {id} has no earlier wording.")
    last, is_dated = earlier[0], store.find_memory("edit", id)["observed_at"]
    return edit(
        store, id, last.text, content=content, context=last.context, observed_at=is_dated and last.stated_at
    )


def release(store: StoreHandle, id: str, *, content: str | None = None) -> Record:
    """Let a memory out of quarantine, and dismiss its finding. Pass the `content` of what was shown."""
    store.require_person("release", inputs.name(id, "id"))
    with _locked_for_change(store, "release", id, all_rows=True) as (writer, row):
        lifecycle.require_wording(row, content)
        if row["quarantined_at"]:
            owners = {finding.id: finding.owner for finding in screening.findings_about(writer, [row])}
            Journal(store.database).mark(store.database.location, owners, "dismissed")
        return record_of(lifecycle.release(writer, row))


def resolve(store: StoreHandle, id: str, reason: str) -> Record:
    """Take a memory out of use because the matter is settled."""
    screening.mask_credentials([given := {"reason": inputs.text(reason, "reason")}])
    with _locked_for_change(store, "resolve", id) as (writer, row):
        if not is_protected(store.actor, row):
            return record_of(lifecycle.resolve(writer, row, given["reason"]))
        change = Retire(agent_requests.target_of(row), given["reason"])
        what = f'a confirmed memory, because "{change.reason}"'
        finding = agent_requests.ask(writer, "resolve", [row], change, what=what)
    raise _held(id, finding)


def archive(store: StoreHandle, id: str) -> Record:
    """Drop a memory from the indexes and from recall, and keep its row."""
    with _locked_for_change(store, "archive", id) as (writer, row):
        if not is_protected(store.actor, row):
            return record_of(lifecycle.archive(writer, [row])[0])
        finding = agent_requests.ask(writer, "archive", [row], Archive(agent_requests.target_of(row)))
    raise _held(id, finding)


def forget(store: StoreHandle, id: str) -> Affected:
    """Hide a memory and all that was derived from it. Give what was hidden, the memory first."""
    with _locked_for_change(store, "forget", id) as (writer, row):
        derived = [one for one, _ in forgetting.descendants(writer, [row["id"]])]
        affected = {one["id"]: one for one in (row, *derived) if not one["deleted_at"]}
        # Forgetting a correction would bring back what it corrected, as confirmed.
        replaced = read_by(writer.connection, "successor", affected)
        corrected = [old for old in replaced if old["confirmed_at"]]
        confirmed = [one for one in affected.values() if is_protected(store.actor, one)]
        if store.actor.is_person or not (confirmed or corrected):
            hidden = forgetting.forget(writer, [row])
            now = writer.get([old["id"] for old in replaced]).values()
            return _affected(store, hidden, [old for old in now if is_live(old, writer.now)])
        going = list({one["id"]: one for one in (row, *confirmed)}.values())
        changes = [Retire(agent_requests.target_of(one), "an agent asked", forgets=True) for one in going]
        what = "a confirmed memory" if is_protected(store.actor, row) else "a memory"
        if count := len(affected.keys() - {row["id"]}):
            what += f", and with it {count:,} derived from it ({len(going) - 1:,} confirmed)"
        if corrected:
            what += ". That brings back the confirmed memory that it replaced"
        shown = [*going, *(old for old in corrected if old["id"] not in affected)]
        finding = agent_requests.ask(writer, "forget", shown, *changes, what=what)
    raise _held([*confirmed, *corrected][0]["id"], finding)


def restore(store: StoreHandle, id: str) -> Affected:
    """Take back a forgetting, with all that it hid; or else an archiving; or else reopen the memory.

    An expiry that has passed is cleared too.
    """
    found = store.find_memory("restore", id)
    vectors = _embedded(store, found) if found["archived_at"] and not found["deleted_at"] else None
    with _locked_for_change(store, "restore", id) as (writer, row):
        if row["confirmed_at"] and not store.actor.is_person:
            raise AccessError(f"Memory {id} was confirmed, so only a person may restore it.")
        if (states := hidden_states(row, writer.now)) == {"quarantined"}:
            raise UsageError(f"Memory {id} is in quarantine. It needs a person to release it.")
        if "expired" in states:
            row = writer.update(row, expires_at=None)
            writer.log("edit", [row], fields=["expires_at"])
        if row["deleted_at"]:
            back = forgetting.restore(writer, row)
            replaced = read_by(writer.connection, "successor", [one["id"] for one in back])
            return _affected(store, back, [old for old in replaced if not old["deleted_at"]])
        if not row["archived_at"]:
            return _affected(store, [lifecycle.reopen(writer, row)])
        (restored,) = lifecycle.archive(writer, [row], archived=False)
        if vectors and row["text"] == found["text"]:
            vectors.replace(writer, restored)
        else:
            writer.queue_namespace(row["owner"], row["namespace"])
        return _affected(store, [restored])


@contextmanager
def _locked_for_change(
    store: StoreHandle, action: str, id: str, *, all_rows: bool = False
) -> Iterator[tuple[Writer, Row]]:
    """Authorise a change to one memory, and give it as it is once other writers are kept out."""
    before_writing(store)
    row = store.find_memory(action, id)
    store.require_writable(action, row["owner"], row["namespace"], row["id"])
    # What was derived from a shared memory may be anyone's.
    cascades = row["owner"] == SHARED and action in ("forget", "restore")
    try:
        with writing(store.database, store.actor, all_rows=all_rows or cascades) as writer:
            writer.lock_owner(row["owner"])
            current = writer.get([row["id"]]).get(row["id"])
            if not current:
                raise NotFoundError(f"There is no memory {id}.")
            yield writer, current
    except AccessError:
        store.log_refusal(store.actor, action, row["namespace"], row["id"])
        raise


def _held(id: str, finding: str | None) -> AccessError:
    if finding:
        return HeldForReviewError(id, finding)
    return AccessError(f"Memory {id} is confirmed, and a person has declined this request already.")


def _embedded(store: StoreHandle, row: Row) -> embedding.PendingVectors:
    serving = embedding.read_models(store.database, store.actor, [(row["owner"], row["namespace"])])
    return embedding.PendingVectors(store.models, [row], serving)


def _affected(store: StoreHandle, rows: Sequence[Row], replaced: Sequence[Row] = ()) -> Affected:
    affected = Affected(record_of(row) for row in rows if row["owner"] in store.actor.reads)
    affected.others = len(rows) - len(affected)
    affected.replaced = [record_of(row) for row in replaced if row["owner"] in store.actor.reads]
    affected.others_replaced = len(replaced) - len(affected.replaced)
    return affected
