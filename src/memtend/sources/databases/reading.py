"""Reading a collection into snapshots of memories."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.finding import Unchecked
from memtend.model.index import Index, IndexEntry
from memtend.model.limits import MEMORY_CHARACTERS, TOO_LONG
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import DEFAULT_NAMESPACE, Address, Namespace
from memtend.sources.databases import vectors
from memtend.sources.databases.collection import MEMORY, Collection, Json, StoredRecord, id_in, unit
from memtend.sources.fields import Fields, Place
from memtend.sources.protocol import Source
from memtend.sources.record_keys import row_numbers, with_key, without_row_number
from memtend.sources.vector_matrix import stacked, usual_width

# Ends the name of a namespace with only orphaned entries, which undo must not take for a live user.
ORPHANS_SUFFIX = "/(left behind)"


class CollectionReader(Source):
    def __init__(self, address: Address, memories: Collection, mapping: Mapping[str, str] | None) -> None:
        self.address, self.name, self.memories = address, address.key, memories
        mapping = dict(address.options.map if mapping is None else mapping)
        if mapping.get("vector") in memories.dense:
            memories.choose_vector(mapping.pop("vector"))
        self.fields = Fields(mapping)
        self._members: dict[Place, list[str]] | None = None
        self._row_numbers: set[str] = set()
        self._orphans: list[str] = []
        self._dangling: dict[Place, list[str]] = {}  # ids that only an index beside the memories holds

    def namespaces(self) -> Sequence[Namespace]:
        self._members = self._ids_by_place()
        return [Namespace(name, owner, len(ids)) for (name, owner), ids in sorted(self._members.items())]

    def read(self, namespaces: Sequence[Namespace]) -> Iterator[Snapshot]:
        if self._members is None:
            self._members = self._ids_by_place()
        members = {(n.name, n.owner): self._members.get((n.name, n.owner), []) for n in namespaces}
        records = self._load([id for ids in members.values() for id in ids])
        width = self.memories.width or usual_width(map(self._vector, records.values()))
        for place, ids in members.items():
            yield self._snapshot(place, {id: records[id] for id in ids if id in records}, width)

    def _ids_by_place(self) -> dict[Place, list[str]]:
        """One pass finds every namespace's ids, so that no later read needs an index on the owner."""
        members: defaultdict[Place, list[str]] = defaultdict(list)
        keys = []
        for id, fields in self.memories.scan():
            members[self._place(id, fields)].append(id)
            keys.append(self._key(id, fields))
        self._row_numbers = row_numbers(keys)
        if self.address.options.map:
            self.fields.require_overrides(self.name)
        self._orphans = self.memories.orphans()
        if self._orphans or self.memories.unreadable():
            members[DEFAULT_NAMESPACE + ORPHANS_SUFFIX, ""] = []
        return dict(members)

    def _with_dangling(
        self, members: dict[Place, list[str]], dangling: Mapping[str, Place]
    ) -> dict[Place, list[str]]:
        """Remember these ids, and add a namespace for those whose own has no memory left."""
        self._dangling = {}
        for id, place in dangling.items():
            shown_in = place if place in members else (place[0] + ORPHANS_SUFFIX, place[1])
            self._dangling.setdefault(shown_in, []).append(id)
        return {place: [] for place in self._dangling} | members

    def _load(self, ids: Sequence[str]) -> dict[str, StoredRecord]:
        return self.memories.get(ids)

    def _readable_fields(self, fields: Json) -> Json:
        """What Fields is to read of a record."""
        return self.memories.decoded(fields)

    def _place(self, id: str, fields: Json) -> Place:
        return self.fields.place(self._readable_fields(fields))

    def _read(self, id: str, fields: Json) -> tuple[Memory | None, Place]:
        memory, place = self.fields.read(
            self._readable_fields(fields),
            id=id,
            ref=unit(MEMORY, id),
            version=version_of(fields),
            location=self._location(id),
        )
        memory = memory and self._with_record_id(_with_64_bit_numbers(memory), id)
        return memory and with_key(memory, self._key(id, fields)), place

    def _key(self, id: str, fields: Json) -> str:
        """The name that the application gave the record."""
        return id

    def _text(self, id: str, fields: Json) -> str:
        memory, _ = self._read(id, fields)
        return memory.text if memory else ""

    def _with_record_id(self, memory: Memory, id: str) -> Memory:
        """A field called `id` is not the record's id, unless the user says so."""
        return memory if memory.id == id or "id" in self.address.options.map else replace(memory, id=id)

    def _location(self, id: str) -> str:
        return f"{self.memories.name}:{id}"

    def _vector(self, record: StoredRecord) -> Any:
        return record.vectors.get(self.memories.vector or "")

    def _as_markup(self, id: str, fields: Json) -> Memory:
        """So that a record is searched for secrets even if it has no text."""
        memory = Memory(
            id=id,
            ref=unit(MEMORY, id),
            version=version_of(fields),
            location=self._location(id),
            text="",
            role="markup",
            metadata=self._readable_fields(fields),
        )
        return _with_64_bit_numbers(memory)

    def _snapshot(self, place: Place, records: Mapping[str, StoredRecord], width: int | None) -> Snapshot:
        memories, stored, unreadable = [], [], []
        for id, record in records.items():
            memory, now_in = self._read(id, record.fields)
            if now_in != place:
                continue
            if memory is None:
                memory = self._as_markup(id, record.fields)
                names = ", ".join(memory.metadata) or "none"
                reason = f"it has no text. If one of its fields ({names}) holds it, add --map text=FIELD"
                unreadable.append(Unchecked(memory.location, reason))
            elif len(memory.text) > MEMORY_CHARACTERS:
                memory = replace(memory, role="markup")
                unreadable.append(Unchecked(memory.location, TOO_LONG))
            memories.append(without_row_number(memory, self._row_numbers))
            stored.append(self._vector(record))
        indexes = self._indexes(place, memories, records, width)
        if place[0] == DEFAULT_NAMESPACE + ORPHANS_SUFFIX:
            for id, why in self.memories.unreadable().items():
                unreadable.append(Unchecked(self._location(id), why))
            remedy = "`memtend reembed` makes a copy of the collection without them."
            orphans = list(map(IndexEntry, self._orphans))
            indexes.append(Index(name="index", entries=orphans, expected={}, remedy=remedy))
        return Snapshot(
            source=self.address.key,
            namespace=place[0],
            owner=place[1],
            capabilities=self.capabilities,
            memories=memories,
            vectors=stacked(stored, width),
            unreadable=unreadable,
            indexes=indexes,
            doubt=self.fields.doubt,
        )

    def _indexes(
        self, place: Place, memories: Sequence[Memory], records: Mapping[str, StoredRecord], width: int | None
    ) -> list[Index]:
        if self.memories.vector is None:
            return []
        expected = dict.fromkeys(id_in(m.ref) for m in memories if m.role == "note" and not m.retired)
        stored = ((id, self._vector(records[id])) for id in expected)
        entries = [vectors.entry(id, vector) for id, vector in stored if vector is not None]
        index = Index(name="vectors", entries=entries, expected=expected, width=width)
        if "rewrite" not in self.capabilities.changes:
            return [replace(index, remedy=self.capabilities.read_only_because)]
        repairs = frozenset(["replace"] if self.memories.needs_vector else ["replace", "add"])
        return [replace(index, repairs=repairs, remedy="`memtend reembed` makes a copy with new vectors.")]


def version_of(fields: Json) -> str:
    return digest(msgspec.json.encode(fields, order="sorted"))


def _with_64_bit_numbers(memory: Memory) -> Memory:
    """JSON has whole numbers of any length, and the caches take only 64 bits."""
    try:
        msgspec.msgpack.encode(memory.metadata)
    except OverflowError:
        return replace(memory, metadata=json.loads(json.dumps(memory.metadata), parse_int=str))
    return memory
