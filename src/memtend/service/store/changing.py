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
from memtend.service.store.upkeep import Upkeep
from memtend.store import embedding, forgetting, lifecycle
from memtend.store.rows import Row, content_of, record_of
from memtend.store.writer import Writer, writing

_CLEARED: dict[str, Any] = {"tags": [], "metadata": {}}


class Changing(Upkeep):
    def confirm(self, id: str, confirmed: bool = True, *, content: str | None = None) -> Record:
        """Vouch for a memory, or take that back. Pass the `content` of the wording that was shown."""
        self.require_person("confirm", inputs.name(id, "id"))
        with self._changing("confirm", id) as (writer, row):
            return record_of(lifecycle.confirm(writer, row, confirmed, content))

    def edit(self, id: str, text: str | None = None, *, content: str | None = None, **fields: Any) -> Record:
        """Change the text, or type, memory_class, tags, context, metadata, observed_at, ttl or expires_at.

        A field given as None is cleared. With `content`, a memory reworded meanwhile is left alone.
        """
        changes = inputs.checked({"text": text, **fields}, inputs.EDITABLE)
        columns = ("expires_at" if name == "ttl" else name for name in fields)
        changes = {name: _CLEARED.get(name) for name in columns} | changes
        batch = self._embedded(self._find("edit", id) | {"text": text}) if text else None
        with self._changing("edit", id) as (writer, row):
            lifecycle.require_wording(row, content)
            if not agent_requests.is_protected(self.actor, row):
                edited = lifecycle.edit(writer, row, **changes)
                if batch and edited["text"] != row["text"]:
                    batch.replace(writer, edited)
                return record_of(edited)
            if not text or content_of(text) == row["content"]:
                raise AccessError(f"Memory {id} is confirmed, so only a person may change it.")
            change = Rewrite(agent_requests.target_of(row), text, changes.get("context"))
            finding = agent_requests.ask(writer, "edit", [row], change)
        raise HeldForReviewError(id, finding)

    def resolve(self, id: str, reason: str) -> Record:
        """Take a memory out of use because the matter is settled."""
        inputs.text(reason, "reason")
        with self._changing("resolve", id) as (writer, row):
            if not agent_requests.is_protected(self.actor, row):
                return record_of(lifecycle.resolve(writer, row, reason))
            finding = agent_requests.ask(
                writer, "resolve", [row], Retire(agent_requests.target_of(row), reason)
            )
        raise HeldForReviewError(id, finding)

    def archive(self, id: str) -> Record:
        """Drop a memory from the indexes and from recall, and keep its row."""
        with self._changing("archive", id) as (writer, row):
            if not agent_requests.is_protected(self.actor, row):
                return record_of(lifecycle.archive(writer, [row])[0])
            finding = agent_requests.ask(writer, "archive", [row], Archive(agent_requests.target_of(row)))
        raise HeldForReviewError(id, finding)

    def forget(self, id: str) -> list[Record]:
        """Hide a memory and all that was derived from it. Give what was hidden, the memory first."""
        with self._changing("forget", id) as (writer, row):
            affected = [row] if self.actor.is_person else [row, *_derived(writer, row)]
            held = [
                one
                for one in affected
                if agent_requests.is_protected(self.actor, one) and not one["deleted_at"]
            ]
            if not held:
                return self._readable(forgetting.forget(writer, [row]))
            retiring = [Retire(agent_requests.target_of(one), "an agent asked to forget it") for one in held]
            finding = agent_requests.ask(writer, "forget", held, *retiring)
        raise HeldForReviewError(held[0]["id"], finding)

    def restore(self, id: str) -> list[Record]:
        """Take back a forgetting, with all that it hid; or else an archiving; or else reopen the memory."""
        found = self._find("restore", id)
        batch = self._embedded(found) if found["archived_at"] and not found["deleted_at"] else None
        with self._changing("restore", id) as (writer, row):
            if row["confirmed_at"] and not self.actor.is_person:
                raise AccessError(f"Memory {id} was confirmed, so only a person may restore it.")
            if row["deleted_at"]:
                return self._readable(forgetting.restore(writer, row))
            if not row["archived_at"]:
                return [record_of(lifecycle.reopen(writer, row))]
            (restored,) = lifecycle.archive(writer, [row], archived=False)
            if batch and row["text"] == found["text"]:
                batch.replace(writer, restored)
            else:
                writer.queue_namespace(row["owner"], row["namespace"])
            return [record_of(restored)]

    @contextmanager
    def _changing(self, action: str, id: str) -> Iterator[tuple[Writer, Row]]:
        """Authorise a change to one memory, and give it as it is once other writers are kept out."""
        self._before_writing()
        row = self._find(action, id)
        self.require_writable(action, row["owner"], row["namespace"], row["id"])
        # What hangs on a shared memory may be anyone's.
        cascades = row["owner"] == SHARED and action in ("forget", "restore")
        try:
            with writing(self.database, self.actor, all_rows=cascades) as writer:
                writer.claim(row["owner"])
                current = writer.get([row["id"]]).get(row["id"])
                if not current:
                    raise NotFoundError(f"There is no memory {id}.")
                yield writer, current
        except AccessError:
            self._log_refusal(self.actor, action, row["namespace"], row["id"])
            raise

    def _embedded(self, row: Row) -> embedding.Batch:
        with self.database.reading(self.actor) as connection:
            serving = embedding.models_of(connection, [(row["owner"], row["namespace"])])
        return embedding.Batch(self.models, [row], serving)

    def _readable(self, rows: list[Row]) -> list[Record]:
        return [record_of(row) for row in rows if row["owner"] in self.actor.reads]


def _derived(writer: Writer, row: Row) -> list[Row]:
    return [derived for derived, _ in forgetting.descendants(writer, [row["id"]])]
