"""What fixes would do to memories, by the store's own lifecycle rules."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from memtend.model.errors import ChangedError
from memtend.model.fix import Add, Archive, Change, Fix, Redact, Retire, Rewrite
from memtend.model.source import Capture, Image
from memtend.sources.draft import Draft
from memtend.sources.store import sessions
from memtend.sources.store.images import image_of, row_of
from memtend.store import forgetting, lifecycle
from memtend.store.rows import (
    UNVERSIONED,
    Row,
    content_of,
    duplicate_key,
    is_live,
    new_ids,
    new_row,
    read_by,
    record_of,
    version_of,
)
from memtend.store.upkeep.deleted_texts import deleted_among
from memtend.store.writer import Writer
from memtend.text.secrets import Redactor

_USER_TEXT_FIELDS = ("text", "type", "context", "tags", "metadata", "reason")


class StoreStaging(Writer):
    """A writer whose changes go to a draft."""

    def __init__(self, writer: Writer, draft: Draft) -> None:
        super().__init__(writer.database, writer.connection, writer.actor)
        self._draft = draft
        self._ids_by_text: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        self._deleted: set[tuple[str, str, str]] = set()
        self._redactors: dict[Redact, Redactor] = {}

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        new_texts = {
            (fix.owner, fix.namespace, content_of(change.text))
            for fix in fixes
            for change in fix.changes
            if isinstance(change, Add | Rewrite)
        }
        for row in read_by(self.connection, "content", {content for _, _, content in new_texts}):
            self._ids_by_text[duplicate_key(row)].append(row["id"])
        self._deleted = deleted_among(self.connection, new_texts)
        self._redactors = self._draft.redactors(fixes, self._as_checked)
        return self._draft.capture(fixes, _version, self._stage)

    def update(self, row: Row, **changes: Any) -> Row:
        changed = row | changes
        self._draft[row["id"]] = image_of(changed)
        if changed["content"] != row["content"]:
            self._ids_by_text[duplicate_key(changed)].append(row["id"])
        return changed

    def log(self, action: str, rows: Sequence[Row], **detail: Any) -> None:
        """The log is written when the edits are."""

    def _stage(self, fix: Fix, change: Change) -> None:
        match change:
            case Retire(target, forgets=True):
                self._forget(target.ref, fix)
            case Retire(target, reason, None):
                lifecycle.resolve(self, self._row(target.ref), reason)
            case Retire(target, reason, successor) if successor:
                self._supersede(self._row(target.ref), self._row(successor.ref), reason)
            case Archive(target):
                lifecycle.archive(self, [self._row(target.ref)])
            case Rewrite(target, text, fields=dict(fields)):
                edited = row_of(self._draft[target.ref] | fields)
                lifecycle.edit(
                    self, self._row(target.ref), text=text, **{name: edited[name] for name in fields}
                )
            case Rewrite():
                self._rewrite(change)
            case Add():
                self._add(fix, change)
            case Redact(target):
                self._redact(target.ref, self._redactors[change])

    def _row(self, unit: str) -> Row:
        return row_of(self._draft[unit]) | UNVERSIONED

    def _forget(self, unit: str, fix: Fix) -> None:
        if (row := self._row(unit))["deleted_at"]:
            return
        self.update(row, deleted_at=self.now)
        shown = {target.ref for target in fix.alters}
        for derived, _ in forgetting.descendants(self, [unit]):
            if not (row := self._row(derived["id"]))["deleted_at"]:
                if row["status"] == "confirmed" and row["id"] not in shown:
                    raise ChangedError(
                        f"it would also hide memory {row['id']}, which has been confirmed since"
                    )
                self.update(row, deleted_at=self.now, deleted_with=unit)

    def _supersede(self, row: Row, successor: Row, reason: str) -> None:
        if successor["deleted_at"] or successor["status"] in lifecycle.RETIRED:
            raise ChangedError(f"memory {successor['id']} is no longer current")
        lifecycle.supersede(self, row, successor, reason)

    def _live_duplicate(self, owner: str, namespace: str, text: str) -> Row | None:
        """The live memory with this text. A text that someone deleted is not written again."""
        key = (owner, namespace, content_of(text))
        rows = (self._row(id) for id in self._ids_by_text[key] if self._draft[id])
        existing = next((row for row in rows if duplicate_key(row) == key and is_live(row, self.now)), None)
        if not existing and key in self._deleted:
            raise ChangedError("its text was deleted from this namespace, and stays deleted")
        return existing

    def _rewrite(self, change: Rewrite) -> None:
        row = self._row(change.target.ref)
        existing = self._live_duplicate(row["owner"], row["namespace"], change.text)
        context = row["context"] if change.context is None else change.context
        is_same = existing and (existing["context"], existing["metadata"]) == (context, row["metadata"])
        if existing and is_same and existing["id"] != row["id"]:
            self._supersede(row, existing, "reworded")
            return
        # A rewording is not a newer fact: it must not win a conflict that the old one would lose.
        lifecycle.edit(self, row, text=change.text, context=context, observed_at=_stated_at(row))

    def _add(self, fix: Fix, change: Add) -> None:
        originals = [self._row(target.ref) for target in change.supersedes]
        added = self._live_duplicate(fix.owner, fix.namespace, change.text)
        if not added:
            given = {"type": change.type, "context": change.context, "tags": list(change.tags)}
            columns = given | _inherited(originals) | {"derived_from": [row["id"] for row in originals]}
            added = new_row(new_ids(1)[0], fix.owner, fix.namespace, change.text, self.now, **columns)
            self._ids_by_text[duplicate_key(self.update(added))].append(added["id"])
        for row in originals:
            self._supersede(row, added, "merged")

    def _as_checked(self, unit: str, image: Image) -> object:
        return sessions.as_memory(image) if sessions.is_session(unit) else record_of(self._row(unit))

    def _redact(self, unit: str, redact: Redactor) -> None:
        self._draft.secrets.update(redact.secrets)
        if sessions.is_session(unit):
            image = self._draft[unit]
            self._draft[unit] = image | {name: redact(image[name]) for name in sessions.TEXT_FIELDS}
        else:
            row = self._row(unit)
            self.update(row, **{name: redact(row[name]) for name in _USER_TEXT_FIELDS})


def _version(unit: str, image: Image) -> str:
    return sessions.as_memory(image).version if sessions.is_session(unit) else version_of(row_of(image))


def _stated_at(row: Row) -> Any:
    return row["observed_at"] or row["updated_at"]


def _inherited(originals: Sequence[Row]) -> Row:
    """A merge is as old as its newest part, and lasts as long as its most lasting."""
    if not originals:
        return {}
    ends = [row["expires_at"] for row in originals]
    return {
        **{name: originals[0][name] for name in ("memory_class", "session", "agent")},
        "metadata": {key: value for row in reversed(originals) for key, value in row["metadata"].items()},
        "observed_at": max(map(_stated_at, originals)),
        "expires_at": max(ends) if all(ends) else None,
    }
