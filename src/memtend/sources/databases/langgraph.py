"""LangGraph's store, on SQLite or PostgreSQL."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from memtend.model.errors import ChangedError
from memtend.model.fix import RepairIndex
from memtend.model.index import Index, IndexEntry
from memtend.model.memory import Memory
from memtend.model.source import Address
from memtend.sources.databases import vectors
from memtend.sources.databases.collection import MEMORY, Json, StoredRecord, unit
from memtend.sources.databases.source import CollectionSource, UnembeddableError
from memtend.sources.databases.table import PayloadTable, SqlHost, Table
from memtend.sources.draft import Draft
from memtend.sources.fields import Place, nested_in
from memtend.text.dates import parse_time

_VECTOR = "vector"
_PATH_STEP = re.compile(r"[^.\[\]*]+")


class _Items(PayloadTable):
    """LangMem wraps a memory as {"kind": ..., "content": {...}}; Fields looks inside `payload`."""

    def decoded(self, fields: Json) -> Json:
        value = super().decoded(fields)
        return _renamed(value, "content", "payload") if _is_wrapped(value) else value

    def encoded(self, decoded: Json, stored: Json) -> Json:
        wrapped = _is_wrapped(super().decoded(stored))
        return super().encoded(_renamed(decoded, "payload", "content") if wrapped else decoded, stored)


class LangGraphSource(CollectionSource):
    """An item's id is its prefix and key as a JSON list, and a vector's adds the field that it embeds."""

    def __init__(self, address: Address, sql: SqlHost, table: str) -> None:
        indexed = f"{table}_vectors" in sql.collections()
        self._index = Table(sql, f"{table}_vectors", vector="embedding") if indexed else None
        self._items = _Items(sql, table, "value")
        super().__init__(address, self._items, {_VECTOR: self._index})
        self._embedded_fields: dict[str, list[str]] = {}

    @property
    def _has_vectors(self) -> bool:
        return self._index is not None

    def _place(self, id: str, fields: Json) -> Place:
        return nested_in(fields["prefix"], super()._place(id, fields))

    def _location(self, id: str) -> str:
        return "/".join(json.loads(id))

    def _read(self, id: str, fields: Json) -> tuple[Memory | None, Place]:
        memory, place = super()._read(id, fields)
        if memory:
            # A date in the value is the application's own, and says more than the row's.
            names = ("expires_at",) if memory.stated_at else ("created_at", "updated_at", "expires_at")
            times = {name: parse_time(fields.get(name)) for name in names if getattr(memory, name) is None}
            memory = replace(memory, id=fields["key"], **times)
        return memory, nested_in(fields["prefix"], place)

    def _key(self, id: str, fields: Json) -> str:
        return str(fields["key"])

    def _ids_by_place(self) -> dict[Place, list[str]]:
        indexed = {_item_of(id) for id in self._index.ids()} if self._index else set()
        members = super()._ids_by_place()
        gone = sorted(indexed.difference(*members.values()))
        return self._with_dangling(members, {id: (json.loads(id)[0], "") for id in gone})

    def _load(self, ids: Sequence[str]) -> dict[str, StoredRecord]:
        """Each item with the vectors of its fields."""
        held: defaultdict[str, Json] = defaultdict(dict)
        for id, row in self._vector_rows(ids).items():
            if "embedding" in row.vectors:
                held[_item_of(id)][row.fields["field_name"]] = row.vectors["embedding"]
        return {id: StoredRecord(item.fields, held.get(id, {})) for id, item in super()._load(ids).items()}

    def _vector(self, record: StoredRecord) -> Any:
        return next(iter(record.vectors.values()), None)

    def _indexes(
        self, place: Place, memories: Sequence[Memory], records: Mapping[str, StoredRecord], width: int | None
    ) -> list[Index]:
        if self._index is None:
            return []
        width = self._index.width or width
        in_use = {field for record in records.values() for field in record.vectors}
        entries = list(map(IndexEntry, self._dangling.get(place, ())))
        expected: dict[str, str | None] = {}
        for id, record in records.items():
            if own := [vectors.entry(id, vector) for vector in record.vectors.values()]:
                entries.append(max(own, key=lambda entry: entry.zero or entry.width != width))
            if own or any(self._embedded_text(record.fields, field) for field in in_use):
                expected[id] = None
        can_embed = "rewrite" in self.capabilities.changes
        return [
            Index(
                name="vectors",
                entries=entries,
                expected=expected,
                width=width,
                repairs=frozenset(["drop", "replace"] if can_embed else ["drop"]),
                remedy="LangGraph indexes an item when it is put again, unless that is with index=False.",
            )
        ]

    def _vector_rows(self, ids: Sequence[str]) -> dict[str, StoredRecord]:
        return self._index.under([json.loads(id) for id in ids]) if self._index else {}

    def _related_units(self, ids: Sequence[str]) -> Iterable[str]:
        self._embedded_fields = {id: [] for id in ids}
        for row in self._vector_rows(ids):
            self._embedded_fields[_item_of(row)].append(unit(_VECTOR, row))
        return [name for names in self._embedded_fields.values() for name in names]

    def _vector_units(self, id: str) -> list[str]:
        if id in self._embedded_fields:
            return self._embedded_fields[id]
        return [unit(_VECTOR, row) for row in self._vector_rows([id])]

    def _remove(self, draft: Draft, id: str) -> None:
        for name in self._vector_units(id):
            draft[name] = None
        super()._remove(draft, id)

    def _replace(self, draft: Draft, id: str, fields: Json) -> None:
        image = self._existing_image(draft, id)
        if fields == image["fields"]:
            return
        self._embed_again(draft, id, fields, unless_as_in=image["fields"])
        now = datetime.now(UTC).replace(microsecond=0)
        stamp = f"{now:%Y-%m-%d %H:%M:%S}" if self._items.host.path else now.isoformat()
        self._set(draft, id, **fields | {"updated_at": stamp})

    def _repair(self, draft: Draft, change: RepairIndex) -> None:
        if (item := draft[unit(MEMORY, change.entry)]) is None:
            self._remove(draft, change.entry)
        elif change.action == "drop":
            raise ChangedError(f"item {self._location(change.entry)} is back")
        else:
            self._embed_again(draft, change.entry, item["fields"])

    def _embed_again(self, draft: Draft, id: str, fields: Json, unless_as_in: Json | None = None) -> None:
        for name in self._vector_units(id):
            if (row := draft[name]) is None:
                continue
            field = row["fields"]["field_name"]
            if (text := self._embedded_text(fields, field)) is None:
                raise UnembeddableError(f"memtend cannot tell what text the vector of '{field}' is made from")
            if unless_as_in is None or text != self._embedded_text(unless_as_in, field):
                draft[name] = row | {"vectors": self._embedded(self.parts[_VECTOR], text)}

    def _embeddings(self) -> list[tuple[str, Any]]:
        rows = self.parts[_VECTOR].sample(vectors.SAMPLE)
        items = self._load([self._items.id_of(row.fields["prefix"], row.fields["key"]) for row in rows])
        return [
            (text, vector)
            for item in items.values()
            for field, vector in item.vectors.items()
            if (text := self._embedded_text(item.fields, field))
        ]

    def _embedded_text(self, fields: Json, field: str) -> str | None:
        """The text that LangGraph embeds for `$` or a path such as `a.b` or `notes[*].1`."""
        value = self._items.columns["value"].decoded(fields["value"])
        for step in _PATH_STEP.findall(field.removeprefix("$")):
            if isinstance(value, list):
                value = dict(enumerate(value)).get(int(step)) if step.isdecimal() else None
            else:
                value = value.get(step) if isinstance(value, dict) else None
        if isinstance(value, dict | list):
            return json.dumps(value, sort_keys=True, ensure_ascii=False)
        return None if value is None else str(value)


def _item_of(vector_id: str) -> str:
    return json.dumps(json.loads(vector_id)[:2])


def _is_wrapped(value: Json) -> bool:
    return isinstance(value.get("content"), dict) and "payload" not in value


def _renamed(value: Json, old: str, new: str) -> Json:
    return {new if key == old else key: item for key, item in value.items()}
