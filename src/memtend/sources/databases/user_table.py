"""A table of the user's own. memtend writes nothing to it but the columns that mark a row as retired."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from memtend.model.errors import ChangedError, UsageError
from memtend.model.fix import Retire
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import Address, Capabilities, Edit, Image
from memtend.sources.databases.collection import Json, StoredRecord, id_in
from memtend.sources.databases.columns import Column
from memtend.sources.databases.foreign_keys import foreign_keys
from memtend.sources.databases.source import CollectionSource
from memtend.sources.databases.table import ROWID, Table
from memtend.sources.draft import Draft
from memtend.sources.field_names import FIELD_NAMES, name_key
from memtend.sources.fields import Place
from memtend.sources.pointers import as_referenced

_FLAGS = ("status", "deleted", "archived")
_BATCH = 1000


class TableSource(CollectionSource):
    def __init__(self, address: Address, table: Table) -> None:
        columns = {name_key(name): column for name, column in table.columns.items()}
        mapped = {name_key(key): columns.get(name_key(field)) for key, field in address.options.map.items()}
        self._flags = {key: column for key in _FLAGS if (column := mapped.get(key))}
        self._successor, self._changed_at = mapped.get("successor"), mapped.get("statuschangedat")
        status = self._flags.get("status")
        if status and any(kind in status.type for kind in ("bool", "int", "time")):
            raise UsageError(
                f"--map status={status.name}: a status is a word, and this column is {status.type}."
                f" If it marks rows that are out of use, write --map deleted={status.name}."
            )
        self._table = table
        self._referenced: set[str] = set()  # the ids of the rows that other tables refer to
        self._borrowed_keys: list[str] = []  # columns that identify a row by another table's key
        super().__init__(address, table)

    def _capabilities(self) -> Capabilities:
        return Capabilities(
            changes=frozenset(["retire"] if self._flags else ()),
            retires_softly=True,
            batch_size=_BATCH,
            read_only_because="memtend only retires rows of this table, and changes nothing else in it."
            if self._flags
            else "This table is read-only until --map status=COLUMN says where to mark a retired row.",
        )

    def _ids_by_place(self) -> dict[Place, list[str]]:
        table, keys = self._table, list(foreign_keys(self._table.host, self._table.name))
        self._referenced = {id for key in keys if key.is_incoming for id in table.referred_to(key)}
        outgoing = {name_key(name) for key in keys if not key.is_incoming for name in key.columns}
        ids = {*FIELD_NAMES["id"], name_key(self.address.options.map.get("id", "id"))}
        ids.update(name_key(column.name) for column in table.keys)
        self._borrowed_keys = [name for name in table.columns if name_key(name) in outgoing & ids]
        return super()._ids_by_place()

    def _read(self, id: str, fields: Json) -> tuple[Memory | None, Place]:
        memory, place = super()._read(id, fields)
        identity = [id] if id in self._referenced else [fields.get(name) for name in self._borrowed_keys]
        return as_referenced(memory, identity) if memory and identity else memory, place

    def _key(self, id: str, fields: Json) -> str:
        """The columns of a longer key are fields like any other."""
        return id if len(self._table.keys) == 1 else ""

    def _with_record_id(self, memory: Memory, id: str) -> Memory:
        """A serial key is not content. One column of a longer key may be, as it can name a namespace."""
        key, *others = self._table.keys
        if others or key.name not in memory.metadata:
            return memory
        metadata = {name: value for name, value in memory.metadata.items() if name != key.name}
        return replace(memory, metadata=metadata)

    def _snapshot(self, place: Place, records: Mapping[str, StoredRecord], width: int | None) -> Snapshot:
        self.fields.unread_times.clear()
        snapshot = super()._snapshot(place, records, width)
        dates = [self.fields.unread_date()] if self.fields.unread_times else []
        return replace(snapshot, unreadable=[*snapshot.unreadable, *dates])

    def revert(self, edit: Edit, current: Image) -> Image:
        if current and self._table.keys == [ROWID]:
            id = id_in(edit.unit)
            if self._text(id, current["fields"]) != self._text(id, edit.before["fields"]):
                raise ChangedError(
                    f"row {id} holds another text now, and SQLite may have renumbered the rows"
                )
        return super().revert(edit, current)

    def _retire(self, draft: Draft, id: str, change: Retire) -> None:
        if not self._flags:
            raise ChangedError("the table has no status column")
        meaning, column = next(iter(self._flags.items()))
        status = "superseded" if change.successor else "resolved"
        values = {column.name: status if meaning == "status" else self._flag_value(column)}
        if self._successor and change.successor:
            is_number = "int" in self._successor.type and change.successor.id.isdecimal()
            values[self._successor.name] = int(change.successor.id) if is_number else change.successor.id
        if self._changed_at:
            values[self._changed_at.name] = self._now(self._changed_at)
        self._set(draft, id, **values)

    def _flag_value(self, column: Column) -> Any:
        if name_key(column.name).endswith("at") or "time" in column.type or "date" in column.type:
            return self._now(column)
        if "char" in column.type or "text" in column.type:
            return "true"
        return True if self._table.host.dialect == "postgresql" and "bool" in column.type else 1

    def _now(self, column: Column) -> Any:
        now = datetime.now(UTC).replace(microsecond=0)
        if any(kind in column.type for kind in ("int", "real", "float", "double")):
            return int(now.timestamp())
        if self._table.host.dialect != "postgresql":
            return f"{now:%Y-%m-%d %H:%M:%S}"
        if column.type == "date":
            return now.date().isoformat()
        return (now.replace(tzinfo=None) if "without" in column.type else now).isoformat()
