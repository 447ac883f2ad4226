"""An SQL table as a collection."""

import json
from collections import defaultdict
from collections.abc import Collection as Many
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import literal_column, select, text

from memtend.model.chunking import chunks
from memtend.model.errors import SourceError, UsageError
from memtend.sources.databases.collection import Collection, Host, Json, StoredRecord, Write, packed
from memtend.sources.databases.columns import Column, columns_of
from memtend.sources.databases.foreign_keys import ForeignKey
from memtend.sources.databases.sql import Sql
from memtend.sources.field_names import CONTAINERS, FIELD_NAMES, name_key

_PAGE = 5000
_KEYS_PER_STATEMENT = 500
ROWID = Column("rowid", "integer", "rowid", is_key=True)
_JSON_NAMES = CONTAINERS.union(FIELD_NAMES["tags"])  # text columns that may hold JSON


class SqlHost(Sql, Host):
    """A database whose tables are opened as collections."""

    def open(self, name: str) -> "Table":
        return Table(self, name)


class Table(Collection):
    """`key` replaces a missing primary key. `vector` names the column of the text's vector."""

    host: SqlHost

    def __init__(
        self, host: SqlHost, name: str, *, key: str | None = None, vector: str | None = None
    ) -> None:
        self.host, self.name = host, name
        self.quoted = self.host.quote_table(name)
        columns = columns_of(host, name)
        if host.path:
            columns = [replace(c, kind="float32") if c.name == vector else c for c in columns]
        self.columns = {column.name: column for column in columns}
        self._plain = [column for column in columns if not column.is_vector]
        self._vectors = [column for column in columns if column.is_vector]
        self._all = [*self._plain, *self._vectors]
        self.dense = {column.name: column.width for column in self._vectors}
        self.choose_vector(vector)
        self._json_columns = [
            c for c in self._plain if "json" in c.type or "blob" in c.type or name_key(c.name) in _JSON_NAMES
        ]
        self.keys = [column for column in columns if column.is_key] or self._fallback_key(key)
        self._declared_key = any(column.is_key for column in columns)
        # Every database compares a string with a column of a declared type as a value of that type.
        self._bare_ids = len(self.keys) == 1 and self.keys[0].type not in ("", "blob", "any")
        if host.dialect == "postgresql":
            host.tables.add(self.quoted)

    def id_of(self, *key: Any) -> str:
        return str(key[0]) if self._bare_ids and not isinstance(key[0], dict) else json.dumps(key)

    def key_of(self, id: str) -> list[Any]:
        return [id] if self._bare_ids and not id.startswith('[{"$') else list(json.loads(id))

    def scan(self) -> Iterator[tuple[str, Json]]:
        if self.host.path or not self._declared_key:
            # In short statements, because a reader keeps SQLite's writers waiting.
            for ids in chunks(self.ids(), _PAGE):
                yield from ((id, record.fields) for id, record in self._matching(ids, self._plain).items())
            return
        with self.host.connection() as connection:
            statement = text(self._select(self._plain)).execution_options(yield_per=_PAGE)
            for row in connection.execute(statement):
                id, record = self._record(row, self._plain)
                yield id, record.fields

    def ids(self) -> list[str]:
        rows = self.host.rows(self._select([]))
        ids = [self._record(row, [])[0] for row in rows]
        if len(set(ids)) < len(ids) or any(None in tuple(row) for row in rows):
            names = ", ".join(column.name for column in self.keys)
            raise SourceError(
                f"In {self.name}, {names} does not tell the rows apart: it repeats or is empty."
            )
        return ids

    def get(self, ids: Many[str]) -> dict[str, StoredRecord]:
        return self._matching(ids, self._all)

    def under(self, keys: Many[Sequence[Any]]) -> dict[str, StoredRecord]:
        """The records whose key starts with one of these."""
        return self._where(keys, self._all)

    def referred_to(self, key: ForeignKey) -> list[str]:
        """The ids of the rows that another table's key refers to."""
        ours = ", ".join(map(self.host.quote, key.referred or [column.name for column in self.keys]))
        theirs = ", ".join(map(self.host.quote, key.columns))
        try:
            rows = self.host.rows(f"{self._select([])} WHERE ({ours}) IN (SELECT {theirs} FROM {key.table})")
        except SourceError:  # that table may not be read, so it may refer to any
            return self.ids()
        return [self._record(row, [])[0] for row in rows]

    def sample(self, count: int) -> list[StoredRecord]:
        columns = self._all
        selected: list[Any] = [literal_column(c.selected.replace(r"\:", ":")) for c in (*self.keys, *columns)]
        with self.host.connection() as connection:
            rows = connection.execute(select(*selected).select_from(text(self.quoted)).limit(count)).all()
        return [self._record(row, columns)[1] for row in rows]

    def storable(self, vector: Any) -> Any:
        return vector.astype("<f2") if "halfvec" in self.columns[self.vector or ""].type else vector

    def decoded(self, fields: Json) -> Json:
        return fields | {column.name: column.decoded(fields[column.name]) for column in self._json_columns}

    def encoded(self, decoded: Json, stored: Json) -> Json:
        return decoded | {c.name: c.encoded(decoded[c.name], stored[c.name]) for c in self._json_columns}

    def put(self, writes: Sequence[Write]) -> None:
        statements: defaultdict[str, list[Json]] = defaultdict(list)
        match = " AND ".join(f"{self.host.quote(key.name)} = :k{n}" for n, key in enumerate(self.keys))
        for write in writes:
            key = self.key_of(write.id)
            parameters = {f"k{n}": column.written(key[n]) for n, column in enumerate(self.keys)}
            if write.new is None:
                statements[f"DELETE FROM {self.quoted} WHERE {match}"].append(parameters)
                continue
            values = self._changed(write.old, write.new)
            parameters |= {f"v{n}": value for n, value in enumerate(values.values())}
            names = [self.host.quote(name) for name in values]
            if write.old is None:
                overriding = "OVERRIDING SYSTEM VALUE" if self.host.dialect == "postgresql" else ""
                marks = ", ".join(f":v{n}" for n in range(len(names)))
                statement = f"INSERT INTO {self.quoted} ({', '.join(names)}) {overriding} VALUES ({marks})"
                statements[statement].append(parameters)
            elif values:
                settings = ", ".join(f"{name} = :v{n}" for n, name in enumerate(names))
                statements[f"UPDATE {self.quoted} SET {settings} WHERE {match}"].append(parameters)
        for statement, rows in statements.items():
            self.host.execute(statement, rows)

    def sibling(self, name: str) -> "Table":
        return Table(self.host, name, key=self.keys[0].name, vector=self.vector)

    def create_like(self, name: str, width: int) -> None:
        if self.vector is None or self.columns[self.vector].kind != "pgvector":
            return super().create_like(name, width)
        new, column = self.host.quote_table(name), self.columns[self.vector]
        retyped = f"{column.type.partition('(')[0]}({width})"
        self.host.execute(f"CREATE TABLE {new} (LIKE {self.quoted} INCLUDING ALL)")
        self.host.execute(f"ALTER TABLE {new} ALTER {self.host.quote(column.name)} TYPE {retyped}")
        named = {"old": self.quoted.replace(r"\:", ":")}
        # With no policy of its own yet, the copy then shows other roles nothing rather than everything.
        has_row_security = "SELECT 1 FROM pg_class WHERE oid = CAST(:old AS regclass) AND relrowsecurity"
        if self.host.rows(has_row_security, named):
            self.host.execute(f"ALTER TABLE {new} ENABLE ROW LEVEL SECURITY")
        identities = (
            "SELECT attname FROM pg_attribute WHERE attrelid = CAST(:old AS regclass) AND attidentity > ''"
        )
        for (identity,) in self.host.rows(identities, named):
            quoted = self.host.quote(identity)
            [(last,)] = self.host.rows(f"SELECT coalesce(max({quoted}), 0) FROM {self.quoted}")
            self.host.execute(f"ALTER TABLE {new} ALTER {quoted} RESTART WITH {int(last) + 1}")
        return None

    def _fallback_key(self, key: str | None) -> list[Column]:
        by_name = {name_key(column.name): column for column in self._plain}
        is_view = "SELECT 1 FROM sqlite_master WHERE type = 'view' AND name = :name"
        if self.host.path and not self.host.rows(is_view, {"name": self.name}):
            return [ROWID]
        for name in [name_key(key)] if key else FIELD_NAMES["id"]:
            if name in by_name:
                return [by_name[name]]
        raise UsageError(
            f"{self.name} has no primary key. Name a column that is unique with --map id=COLUMN."
        )

    def _changed(self, old: StoredRecord | None, new: StoredRecord) -> Json:
        values = {
            column.name: column.written(new.fields[column.name])
            for column in self._plain
            if column.name in new.fields
            and (old is None or old.fields[column.name] != new.fields[column.name])
        }
        for column in self._vectors:
            vector = new.vectors.get(column.name)
            if old is None or packed(old.vectors.get(column.name)) != packed(vector):
                values[column.name] = column.written(vector)
        return values

    def _select(self, columns: Sequence[Column]) -> str:
        return f"SELECT {', '.join(column.selected for column in (*self.keys, *columns))} FROM {self.quoted}"

    def _matching(self, ids: Many[str], columns: Sequence[Column]) -> dict[str, StoredRecord]:
        return self._where([self.key_of(id) for id in ids], columns)

    def _where(self, keys: Many[Sequence[Any]], columns: Sequence[Column]) -> dict[str, StoredRecord]:
        is_postgres = self.host.dialect == "postgresql"
        locking = " FOR UPDATE" if self.host.locked and not self.host.path else ""
        found: dict[str, StoredRecord] = {}
        for some in chunks(keys, _PAGE if is_postgres else _KEYS_PER_STATEMENT):
            condition, parameters = self._postgres_match(some) if is_postgres else self._generic_match(some)
            rows = self.host.rows(f"{self._select(columns)} WHERE {condition}{locking}", parameters)
            found.update(self._record(row, columns) for row in rows)
        return found

    def _postgres_match(self, keys: Sequence[Sequence[Any]]) -> tuple[str, Json]:
        used = self.keys[: len(keys[0])]
        names = ", ".join(self.host.quote(column.name) for column in used)
        arrays = ", ".join(f"CAST(:k{n} AS {column.type}[])" for n, column in enumerate(used))
        parameters = {f"k{n}": [str(key[n]) for key in keys] for n in range(len(used))}
        if len(used) == 1:
            return f"{names} = ANY({arrays})", parameters
        return f"({names}) IN (SELECT * FROM unnest({arrays}))", parameters

    def _generic_match(self, keys: Sequence[Sequence[Any]]) -> tuple[str, Json]:
        used = list(enumerate(self.keys[: len(keys[0])]))
        parameters = {f"k{row}_{n}": c.written(key[n]) for row, key in enumerate(keys) for n, c in used}
        if len(used) == 1:
            return f"{used[0][1].selected} IN ({', '.join(f':{name}' for name in parameters)})", parameters
        matches = (" AND ".join(f"{c.selected} = :k{row}_{n}" for n, c in used) for row in range(len(keys)))
        return " OR ".join(f"({match})" for match in matches), parameters

    def _record(self, row: Sequence[Any], columns: Sequence[Column]) -> tuple[str, StoredRecord]:
        values = iter(row)
        id = self.id_of(*[column.read(next(values)) for column in self.keys])
        fields, vectors = {}, {}
        for column, value in zip(columns, values, strict=True):
            if not column.is_vector:
                fields[column.name] = column.read(value)
            elif value is not None:
                vectors[column.name] = column.read(value)
        return id, StoredRecord(fields, vectors)


class PayloadTable(Table):
    """A table whose records are the JSON objects in one column."""

    def __init__(self, host: SqlHost, name: str, payload: str) -> None:
        super().__init__(host, name)
        self._payload = self.columns[payload]

    def decoded(self, fields: Json) -> Json:
        payload = self._payload.decoded(fields[self._payload.name])
        return payload if isinstance(payload, dict) else {}

    def encoded(self, decoded: Json, stored: Json) -> Json:
        return stored | {self._payload.name: self._payload.encoded(decoded, stored[self._payload.name])}
