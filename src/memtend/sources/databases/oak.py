"""Open Agent Kit: observations in activities.db, indexed in the Chroma folder beside it."""

import hashlib
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memtend.model.errors import ChangedError
from memtend.model.fix import Add, Archive, Change, ChangeKind, Redact, RepairIndex, Retire
from memtend.model.memory import Memory, Session
from memtend.model.snapshot import Repository, Snapshot
from memtend.model.source import DEFAULT_NAMESPACE, Address, Capabilities, Edit, Image
from memtend.sources.databases import oak_index
from memtend.sources.databases.chroma_api import DOCUMENT
from memtend.sources.databases.collection import MEMORY, Json, StoredRecord, id_in, part_of, unit
from memtend.sources.databases.oak_index import INDEX, status_of
from memtend.sources.databases.source import CollectionSource
from memtend.sources.databases.table import SqlHost
from memtend.sources.draft import Draft
from memtend.sources.fields import Place
from memtend.sources.signatures import SourceLocation
from memtend.text.dates import parse_time

_EVENTS = "resolution_events"
_SIDE_TABLES = (
    _EVENTS,
    "sessions",
    "prompt_batches",
    "activities",
    "agent_runs",
    "governance_audit_events",
    "team_outbox",
)
_LATEST_SESSION = (
    "SELECT id AS session_id, source_machine_id FROM sessions ORDER BY created_at_epoch DESC LIMIT 1"
)
_MEMORY_COLUMNS = (
    *("observation", "memory_type", "context", "tags", "file_path", "session_id", "created_at_epoch"),
    *("status", "resolved_at", "superseded_by"),
)


class OakSource(CollectionSource):
    """An observation with `embedded` off is one that Oak's daemon will index when it next runs."""

    def __init__(self, address: Address, path: Path) -> None:
        self._path, self._sql = path, SqlHost(path)
        indexes = oak_index.indexes_in(path.with_name("chroma"))
        self._index = indexes.get(INDEX)
        sides = {name: self._sql.open(name) for name in self._sql.collections() if name in _SIDE_TABLES}
        self._tables = {MEMORY: self._sql.open("memory_observations"), **sides}
        super().__init__(address, self._tables[MEMORY], {**sides, **indexes})

    def _capabilities(self) -> Capabilities:
        changes: set[ChangeKind] = {"rewrite", "redact"}
        if "status" in self._tables[MEMORY].columns:
            changes |= {"retire", "add"}
        if self._index:
            changes |= {"archive", "repair-index"}
        because = "This version of Oak cannot retire an observation."
        return Capabilities(changes=frozenset(changes), retires_softly=True, read_only_because=because)

    def _readable_fields(self, fields: Json) -> Json:
        return {name: fields[name] for name in _MEMORY_COLUMNS if name in fields}

    def _ids_by_place(self) -> dict[Place, list[str]]:
        members = super()._ids_by_place()
        return {(DEFAULT_NAMESPACE, ""): [], **members} if self._index else members

    def _snapshot(self, place: Place, records: Mapping[str, StoredRecord], width: int | None) -> Snapshot:
        snapshot = super()._snapshot(place, records, width)
        in_project = self._path.parts[-3:-1] == (".oak", "ci")
        repository = Repository(str(self._path.parents[2])) if in_project else None
        snapshot = replace(snapshot, sessions=self._sessions(), repository=repository)
        if self._index is None:
            return snapshot
        return oak_index.with_index(snapshot, records, self._index, set(self._tables[MEMORY].ids()))

    def _sessions(self) -> list[Session]:
        rows = (row for _, row in self.parts["sessions"].scan()) if "sessions" in self.parts else ()
        return [
            Session(
                id=row["id"],
                title=row.get("title"),
                summary=row.get("summary"),
                agent=row["agent"],
                started_at=parse_time(row["created_at_epoch"]),
            )
            for row in rows
        ]

    def _as_checked(self, ref: str, fields: Json) -> Memory:
        is_entry = part_of(ref) != MEMORY
        return oak_index.as_markup(id_in(ref), fields) if is_entry else super()._as_checked(ref, fields)

    def _related_units(self, ids: Sequence[str]) -> Iterable[str]:
        return [unit(INDEX, id) for id in ids] if self._index else ()

    def _stage(self, draft: Draft, change: Change) -> None:
        match change:
            case Add():
                self._add(draft, change)
            case Archive():
                id = id_in(change.target.ref)
                if status_of(self._existing_image(draft, id)["fields"]) == "active":
                    self._set_index_fields(draft, id, archived=True)
                else:
                    draft[unit(INDEX, id)] = None
            case Redact() if part_of(change.target.ref) == INDEX:
                self._reindex(draft, change.target.id)
            case _:
                super()._stage(draft, change)

    def _retire(self, draft: Draft, id: str, change: Retire) -> None:
        self._resolve(draft, id, change.reason, change.successor.id if change.successor else None)

    def _resolve(self, draft: Draft, id: str, reason: str, successor: str | None) -> None:
        now, status = datetime.now(UTC), "superseded" if successor else "resolved"
        row = self._set(draft, id, status=status, superseded_by=successor, resolved_at=now.isoformat())
        self._set_index_fields(draft, id, status=status)
        machine = row.get("source_machine_id") or "memtend"
        if _EVENTS in self.parts:
            self._create(
                draft,
                _EVENTS,
                observation_id=id,
                action=status,
                superseded_by=successor,
                reason=reason,
                source_machine_id=machine,
                content_hash=_hash(id, status, machine, successor),
                applied=1,
            )

    def _add(self, draft: Draft, change: Add) -> None:
        originals = [self._existing_image(draft, target.id)["fields"] for target in change.supersedes]
        origins = originals or [row._asdict() for row in self._sql.rows(_LATEST_SESSION)]
        if not origins:
            raise ChangedError("Oak needs a session for a new observation, and has none")
        kind = change.type or origins[0].get("memory_type") or "discovery"
        id = self._create(
            draft,
            MEMORY,
            session_id=origins[0]["session_id"],
            observation=change.text,
            memory_type=kind,
            context=change.context,
            tags=",".join(change.tags) or None,
            importance=max(origin.get("importance") or 5 for origin in origins),
            embedded=0,
            content_hash=_hash(change.text, kind, change.context),
            source_machine_id=origins[0].get("source_machine_id"),
            status="active",
            origin_type="agent_created",
        )
        self._reindex(draft, id)
        for target in change.supersedes:
            self._resolve(draft, target.id, "merged", id)

    def _replace(self, draft: Draft, id: str, fields: Json) -> None:
        if fields != self._existing_image(draft, id)["fields"]:
            content_hash = _hash(fields["observation"], fields["memory_type"], fields["context"])
            self._set(draft, id, **fields | {"content_hash": content_hash})
            self._reindex(draft, id)

    def _repair(self, draft: Draft, change: RepairIndex) -> None:
        entry, row = draft[unit(INDEX, change.entry)], draft[unit(MEMORY, change.entry)]
        same_text = entry and row and entry["fields"].get(DOCUMENT) == row["fields"]["observation"]
        if change.action == "drop":
            if row and status_of(row["fields"]) == "active":
                raise ChangedError(f"observation {change.entry} is in use again")
            draft[unit(INDEX, change.entry)] = None
        elif same_text and status_of(entry["fields"]) != status_of(row["fields"]):
            self._set_index_fields(draft, change.entry, status=status_of(row["fields"]))
        else:
            self._reindex(draft, change.entry)

    def _reindex(self, draft: Draft, id: str) -> None:
        """Index an observation as it is now, or with no embedder leave that to Oak."""
        image, entry = draft[unit(MEMORY, id)], None
        if image and self._index and self.address.options.embedder is not None:
            vectors = self._embedded(self._index, oak_index.embedded_text(image["fields"]))
            entry = {"fields": oak_index.entry_fields(image["fields"]), "vectors": vectors}
        if image:
            self._set(draft, id, embedded=int(entry is not None))
        if self._index:
            draft[unit(INDEX, id)] = entry

    def _embeddings(self) -> list[tuple[str, Any]]:
        return oak_index.embeddings_in(self.parts[INDEX])

    def _set_index_fields(self, draft: Draft, id: str, **labels: Any) -> None:
        if self._index and (entry := draft[unit(INDEX, id)]):
            draft[unit(INDEX, id)] = entry | {"fields": entry["fields"] | labels}

    def _create(self, draft: Draft, part: str, **values: Any) -> str:
        now, id = datetime.now().astimezone(), str(uuid.uuid4())
        values |= {
            "id": id,
            "created_at": now.replace(tzinfo=None).isoformat(),
            "created_at_epoch": int(now.timestamp()),
        }
        columns = self._tables[part].columns
        draft.create(unit(part, id), {"fields": {name: values.get(name) for name in columns}, "vectors": {}})
        return id

    def revert(self, edit: Edit, current: Image) -> Image:
        """That Oak has indexed an observation since is no edit to keep."""
        if part_of(edit.unit) == INDEX and None in (edit.after, current):
            return edit.before
        if current and edit.after and "embedded" in edit.after["fields"]:
            unindexed = current["fields"] | {"embedded": edit.after["fields"]["embedded"]}
            if current | {"fields": unindexed} == edit.after:
                return edit.before
        return super().revert(edit, current)

    def apply(self, edits: Sequence[Edit]) -> None:
        """An observation that undo takes away must not stay in the index, where Oak may have put it."""
        gone = [id_in(e.unit) for e in edits if e.after is None and part_of(e.unit) == MEMORY]
        entries = self.images(set(self._related_units(gone)) - {edit.unit for edit in edits})
        super().apply([*edits, *(Edit(name, entry, None, ()) for name, entry in entries.items())])


def open_sources(location: SourceLocation) -> list[OakSource]:
    return [OakSource(Address("oak", str(location.path), location.options), location.path)]


def _hash(*parts: str | None) -> str:
    return hashlib.sha256("|".join(part or "" for part in parts).encode()).hexdigest()[:16]
