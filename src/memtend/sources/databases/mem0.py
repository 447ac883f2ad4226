"""mem0, on any of its back ends, with its entities and its history."""

import hashlib
import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from collections.abc import Collection as Many
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from memtend.model.errors import ChangedError, NotFoundError, UsageError
from memtend.model.fix import Fix, RepairIndex
from memtend.model.index import Index, IndexEntry
from memtend.model.memory import Memory
from memtend.model.source import Address, Capture, Edit, Image, SourceOptions
from memtend.sources.databases.collection import MEMORY, Collection, Json, StoredRecord, part_of, unit
from memtend.sources.databases.columns import columns_of
from memtend.sources.databases.source import CollectionSource
from memtend.sources.databases.sql import Sql
from memtend.sources.databases.sqlite_file import is_sqlite
from memtend.sources.databases.table import SqlHost
from memtend.sources.draft import Draft
from memtend.sources.fields import Fields, Place

ENTITIES = "_entities"  # ends the name of the collection beside the memories
TELEMETRY = "mem0migrations"  # a collection that holds no memories
SAMPLE_SIZE = 20  # records that are read to recognise a collection
_ENTITY, _HISTORY = "entity", "history"
_LINKS = "linked_memory_ids"
_SCOPES = ("user_id", "agent_id")


def is_mem0(payload: Json) -> bool:
    return "data" in payload and "hash" in payload and any(key in payload for key in (*_SCOPES, "run_id"))


class Mem0Source(CollectionSource):
    def __init__(
        self, address: Address, memories: Collection, entities: Collection | None, history: SqlHost | None
    ) -> None:
        logs = [name for name in history.collections() if name in (_HISTORY, "messages")] if history else []
        beside = {_ENTITY: entities, **{name: history.open(name) for name in logs if history}}
        super().__init__(address, memories, beside, {"text": "data", **address.options.map})
        self._entities = entities
        self._links: dict[str, list[str]] | None = None  # a memory's id -> its entities' ids

    def _readable_fields(self, fields: Json) -> Json:
        payload = self.memories.decoded(fields)
        if "role" in payload and "attributed_to" not in payload:  # one fact, by two ways of adding
            return {"attributed_to" if key == "role" else key: value for key, value in payload.items()}
        return payload

    def _read(self, id: str, fields: Json) -> tuple[Memory | None, Place]:
        memory, place = super()._read(id, fields)
        if memory and memory.expires_at and "expiration_date" in self.memories.decoded(fields):
            # mem0 serves it through the whole of that day.
            memory = replace(memory, expires_at=memory.expires_at + timedelta(days=1))
        return memory, place

    def _ids_by_place(self) -> dict[Place, list[str]]:
        # Entities first: a link to a memory that is added meanwhile must not look dangling.
        places = self._scan_entities()
        members = super()._ids_by_place()
        known = set(self.memories.unreadable()).union(*members.values()) if places else set()
        return self._with_dangling(members, {id: place for id, place in places.items() if id not in known})

    def _scan_entities(self) -> dict[str, Place]:
        links, places = defaultdict(list), {}
        scopes, known = Fields(), dict[Place, Place]()
        for entity, fields in self._entities.scan() if self._entities else ():
            payload = self.parts[_ENTITY].decoded(fields)
            place = scopes.place({key: payload.get(key) for key in _SCOPES})
            for id in payload.get(_LINKS) or ():
                links[id].append(entity)
                places[id] = known.setdefault(place, place)
        self._links = dict(links)
        return places

    def _indexes(
        self, place: Place, memories: Sequence[Memory], records: Mapping[str, StoredRecord], width: int | None
    ) -> list[Index]:
        indexes = super()._indexes(place, memories, records, width)
        if dangling := self._dangling.get(place):
            entries = list(map(IndexEntry, dangling))
            indexes.append(Index(name="entities", entries=entries, expected={}, repairs=frozenset(["drop"])))
        return indexes

    def embedded_collections(self) -> list[tuple[str, Collection, Callable[[str, Json], str]]]:
        entities = [(ENTITIES, self._entities, self._text)] if self._entities else []
        return [*super().embedded_collections(), *entities]

    def _related_units(self, ids: Sequence[str]) -> Iterable[str]:
        if self._links is None:
            self._scan_entities()
        return [unit(_ENTITY, entity) for id in ids for entity in (self._links or {}).get(id, ())]

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        capture = super().capture(fixes)
        # Journalled records hold them in lower case too, among the lemmas.
        return replace(capture, secrets=capture.secrets | {secret.lower() for secret in capture.secrets})

    def _remove(self, draft: Draft, id: str) -> None:
        self._log(draft, id, "DELETE", None)
        self._unlink(draft, id)
        super()._remove(draft, id)

    def _replace(self, draft: Draft, id: str, fields: Json) -> None:
        payload = self.memories.decoded(fields)
        text, old = payload.get("data"), self._payload(draft, id)
        if not isinstance(text, str) or text == old.get("data"):
            return super()._replace(draft, id, fields)
        md5, now = hashlib.md5(text.encode(), usedforsecurity=False), datetime.now(UTC)
        payload = payload | {"hash": md5.hexdigest(), "text_lemmatized": text, "updated_at": now.isoformat()}
        super()._replace(draft, id, self.memories.encoded(payload, fields))
        self._log(draft, id, "UPDATE", text, old)
        return self._unlink(draft, id, unless_in=text)

    def _vectors_for(self, text: str, old: Json) -> Json:
        if "bm25" not in old:
            return super()._vectors_for(text, old)
        from memtend.sources.databases.bm25 import keyword_vector

        return self._embedded(self.memories, text) | {"bm25": keyword_vector(text)}

    def _repair(self, draft: Draft, change: RepairIndex) -> None:
        if change.index != "entities":
            return super()._repair(draft, change)
        if draft[unit(MEMORY, change.entry)] is not None:
            raise ChangedError(f"memory {change.entry} is back")
        return self._unlink(draft, change.entry)

    def _unlink(self, draft: Draft, id: str, unless_in: str = "") -> None:
        for name in self._related_units([id]):
            if (image := draft[name]) is not None:
                payload = self.parts[_ENTITY].decoded(image["fields"])
                if not unless_in or str(payload.get("data")).casefold() not in unless_in.casefold():
                    others = [other for other in self._links_in(image) if other != id]
                    draft[name] = self._linked(image, others)

    def _log(self, draft: Draft, id: str, event: str, text: str | None, old: Json | None = None) -> None:
        if _HISTORY not in self.parts:
            return
        old = old or self._payload(draft, id)
        given = {"id": uuid.uuid4(), "memory_id": id, "old_memory": old.get("data"), "new_memory": text}
        given |= {name: old.get(name) for name in ("created_at", "actor_id", "role")}
        row: Json = {name: None if value is None else str(value) for name, value in given.items()}
        row |= {"event": event, "updated_at": datetime.now(UTC).isoformat(), "is_deleted": int(text is None)}
        draft.create(unit(_HISTORY, str(row["id"])), {"fields": row, "vectors": {}})

    def _payload(self, draft: Draft, id: str) -> Json:
        return self.memories.decoded(self._existing_image(draft, id)["fields"])

    def _links_in(self, image: Image) -> list[str]:
        return list(self.parts[_ENTITY].decoded(image["fields"]).get(_LINKS) or ()) if image else []

    def _linked(self, image: Json, links: list[str]) -> Image:
        """An entity with these links. One with none is removed."""
        entities = self.parts[_ENTITY]
        payload = entities.decoded(image["fields"]) | {_LINKS: links}
        return image | {"fields": entities.encoded(payload, image["fields"])} if links else None

    def revert(self, edit: Edit, current: Image) -> Image:
        """mem0 may have linked other memories to an entity since, or removed it."""
        if part_of(edit.unit) != _ENTITY:
            return super().revert(edit, current)
        before, after, now = map(self._links_in, (edit.before, edit.after, current))
        removed, added = set(before) - set(after), set(after) - set(before)
        links = [
            id for id in dict.fromkeys([*before, *now]) if id in removed or (id in now and id not in added)
        ]
        return self._linked(current or edit.before or edit.after, links)

    def scrub(self, secrets: Many[str]) -> Sequence[str]:
        unnamed = [] if _HISTORY in self.parts else ["mem0's history.db, which was not named with --history"]
        return [*super().scrub(secrets), *unnamed]


def open_mem0(
    memories: Collection, entities: Collection | None, options: SourceOptions, histories: Sequence[Path] = ()
) -> Mem0Source:
    """Its history is the file that --history names, or else the one of `histories` that is about it."""
    path: Path | None
    if options.history:
        path = Path(options.history).expanduser().resolve()
        if not path.is_file():
            raise NotFoundError(f"There is no file at {options.history}.")
        if not _is_history(path):
            raise UsageError(f"--history: {options.history} is not mem0's history.db.")
    else:
        path = next((p for p in histories if not p.is_symlink() and _is_history_of(p, memories)), None)
    options = replace(options, table=memories.name, history=str(path) if path else None)
    history = SqlHost(path) if path else None
    return Mem0Source(Address("mem0", memories.host.location, options), memories, entities, history)


def _is_history(path: Path) -> bool:
    columns = columns_of(Sql(path), _HISTORY) if is_sqlite(path) else []
    return {"memory_id", "old_memory", "is_deleted"} <= {column.name for column in columns}


def _is_history_of(path: Path, memories: Collection) -> bool:
    """Several projects' files may lie side by side."""
    if not _is_history(path):
        return False
    ids = json.dumps([id for id, _ in islice(memories.scan(), SAMPLE_SIZE)])
    known = "SELECT 1 FROM history WHERE memory_id IN (SELECT value FROM json_each(:ids)) LIMIT 1"
    return ids == "[]" or bool(Sql(path).rows(known, {"ids": ids}))
