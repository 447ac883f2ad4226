"""Adding a stream of rows to a store, in the caller's one transaction."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from sqlalchemy import Table, select

from memtend.model.upkeep import Imported
from memtend.store import forgetting, lifecycle, succession, vector_index
from memtend.store.conditions import NamespaceKey
from memtend.store.embedding import open_namespaces
from memtend.store.rows import Row, content_of, duplicate_key, is_repeat, new_ids, read_by, repeat_key
from memtend.store.schema.access import users
from memtend.store.schema.memories import memories, tombstones
from memtend.store.schema.search import models, namespaces
from memtend.store.upkeep import dump, jobs
from memtend.store.upkeep.deleted_texts import deleted_among
from memtend.store.upkeep.dump import TableBatch
from memtend.store.writer import Writer

_LINKS = ("successor", "former_successor", "deleted_with")
_ADDRESSES = ("source", "address", "body", "order")  # the columns in which history names its store


def is_unused(writer: Writer) -> bool:
    return not _has_rows(writer, memories, tombstones, users)


def _has_rows(writer: Writer, *tables: Table) -> bool:
    return any(writer.connection.execute(select(table).limit(1)).first() for table in tables)


class Loader:
    """Skips memories that the store has or has deleted. Duplicates within the stream are kept."""

    def __init__(self, writer: Writer, model: str, *, origin: str | None = None, whole: bool = False) -> None:
        """`origin` is the memtend store that the rows are from.

        `whole` takes its history and accounts.
        """
        self._writer, self._default, self._origin = writer, model, origin
        self._whole = whole
        self.findings: list[Row] = []  # without `whole`, the caller may queue them
        self._connection = writer.connection
        self._merging = _has_rows(writer, memories, tombstones)
        self._widths = {name: width for name, width in self._connection.execute(select(models))}  # noqa: C416
        self._usable: set[str] = set()  # models whose vectors can be taken over
        self._proposed: dict[NamespaceKey, Row] = {}
        self._serving: dict[NamespaceKey, tuple[str, ...]] = {}
        self._added: dict[str, tuple[str, str, str]] = {}  # id -> owner, namespace and content
        self._embedded: set[str] = set()  # known to lack no vector
        self._renamed: dict[str, str] = {}  # the stream's id -> the store's
        self._deleted: set[str] = set()
        self._linked: list[str] = []
        self._hidden: list[str] = []
        self._orphaned: set[str] = set()  # derived from what was deleted here
        self.result = Imported()

    def load(self, batches: Iterable[TableBatch]) -> Imported:
        for name, rows in batches:
            getattr(self, f"_load_{name}", lambda rows, name=name: self._load_other(name, rows))(rows)
        self._update_links()
        self._queue()
        self.result.added = len(self._added)
        return self.result

    def _load_models(self, rows: Sequence[Row]) -> None:
        for row in rows:
            if row["name"] not in self._widths:
                self._widths[row["name"]] = row["width"]
                self._insert("models", [row])
                vector_index.create(self._connection, row["name"], row["width"])
            if self._widths[row["name"]] == row["width"]:
                self._usable.add(row["name"])

    def _load_namespaces(self, rows: Sequence[Row]) -> None:
        self._proposed.update(((row["owner"], row["name"]), row) for row in rows)

    def _load_memories(self, rows: Sequence[Row]) -> None:
        for row in rows:
            row["content"] = content_of(row["text"])
        self._open({(row["owner"], row["namespace"]) for row in rows} - self._serving.keys())
        rows = self._without_known(rows) if self._merging else rows
        for row in rows:
            row.pop("is_dated", None)
            row.pop("marks", None)
        self._writer.insert(rows)
        self._added.update((row["id"], duplicate_key(row)) for row in rows)
        self._linked += [
            row["id"] for row in rows if row["successor"] or row["former_successor"] or row["deleted_with"]
        ]
        self._hidden += [row["id"] for row in rows if row["deleted_at"]]

    def _open(self, keys: set[NamespaceKey]) -> None:
        for owner in sorted({owner for owner, _ in keys}):
            self._writer.lock_owner(owner)
        self._insert("namespaces", [self._proposed[key] for key in keys if key in self._proposed])
        self._serving |= open_namespaces(self._writer, keys, self._default)

    def _without_known(self, rows: Sequence[Row]) -> list[Row]:
        stored = read_by(self._connection, "content", {row["content"] for row in rows})
        earlier = [row for row in stored if row["id"] not in self._added and not row["deleted_at"]]
        # None stands for any session, or any moment.
        known = {
            (repeat_key(row), session, moment): row
            for row in sorted(earlier, key=_is_current)
            for session in (None, row["session"])
            for moment in (None, row["created_at"])
        }

        def repeated(row: Row) -> Row | None:
            existing = known.get((repeat_key(row), row["session"], None))
            if existing and row.get("is_dated", True) and not is_repeat(row, existing):
                return known.get((repeat_key(row), row["session"], row["created_at"]))
            return existing

        def existing_id(row: Row) -> str | None:
            if not (existing := repeated(row)) and (marks := row.get("marks")):
                # It may have been stored without its marks. Then only its id tells one record from another.
                unmarked = row | {"metadata": {k: v for k, v in row["metadata"].items() if k not in marks}}
                same_id = by_id.get(row["id"])
                if "source_file" in marks or marks == {"source_session"}:
                    existing = repeated(unmarked)
                elif same_id and not same_id["deleted_at"] and repeat_key(same_id) == repeat_key(unmarked):
                    existing = same_id if repeated(unmarked) else None
            return existing["id"] if existing else None

        deleted = deleted_among(self._connection, {duplicate_key(row) for row in rows}, besides=self._added)
        by_id = self._writer.get([row["id"] for row in rows])
        new = []
        for row in rows:
            same_id = by_id.get(row["id"])
            if same_id and self._is_same(row, same_id):
                kept_id = None if same_id["deleted_at"] else row["id"]
            elif not (kept_id := existing_id(row)) and duplicate_key(row) not in deleted:
                if same_id:
                    self._renamed[row["id"]] = new_ids(1)[0]
                new.append(row | {"id": self._renamed.get(row["id"], row["id"])})
                continue
            if kept_id:
                self._renamed[row["id"]] = kept_id
                self.result.present += 1
            else:
                self._deleted.add(row["id"])
                self.result.deleted += 1
        return new

    def _is_same(self, row: Row, stored: Row) -> bool:
        """A memory that was edited or redacted here keeps its new wording."""
        return bool(self._origin) and all(row[k] == stored[k] for k in ("owner", "namespace", "created_at"))

    def _load_vectors(self, rows: Sequence[Row]) -> None:
        by_model = defaultdict(list)
        for row in rows:
            row["id"], model = self._renamed.get(row["memory"], row["memory"]), row["model"]
            fits = model in self._usable and len(row["vector"]) == self._widths[model] * 4
            used = self._serving.get((row["owner"], row["namespace"]), ())
            if fits and model in used and self._added.get(row["id"]) == duplicate_key(row):
                by_model[model].append(row)
                if len(used) == 1:
                    self._embedded.add(row["id"])
        for model, group in by_model.items():
            self._writer.add_vectors(model, group, [row["vector"] for row in group])
            self.result.vectors += len(group)

    def _load_derivations(self, rows: Sequence[Row]) -> None:
        links: list[Row] = [
            row | {end: self._renamed.get(row[end], row[end]) for end in ("memory", "origin")} for row in rows
        ]
        links = [link for link in links if link["memory"] in self._added and link["memory"] != link["origin"]]
        self._orphaned.update(link["memory"] for link in links if link["origin"] in self._deleted)
        self._insert("derivations", links)

    def _load_wordings(self, rows: Sequence[Row]) -> None:
        moved = (row | {"memory": self._renamed.get(row["memory"], row["memory"])} for row in rows)
        self._insert("wordings", [row for row in moved if row["memory"] in self._added])

    def _load_answers(self, rows: Sequence[Row]) -> None:
        lists = ("used", "stored")
        self._insert(
            "answers", [r | {k: [self._renamed.get(id, id) for id in r[k]] for k in lists} for r in rows]
        )

    def _load_embedding_jobs(self, rows: Sequence[Row]) -> None:
        """They are worked out anew, from the vectors that are missing."""

    def _load_other(self, name: str, rows: Sequence[Row]) -> None:
        if name in dump.CONTENT:
            self._insert(name, rows)
        elif self._whole or name == "findings":
            moved = [row | {k: self._relocated(row[k]) for k in _ADDRESSES if k in row} for row in rows]
            if self._whole:
                self._insert(name, moved)
            else:
                self.findings += moved

    def _relocated(self, value: Any) -> Any:
        """Undo and schedules must act on this store, and not on the one that it was copied from."""
        old, new = (
            msgspec.json.encode(key).decode() for key in (self._origin, self._writer.database.location)
        )
        if isinstance(value, str):
            return self._writer.database.location if value == self._origin else value.replace(old, new)
        return msgspec.json.decode(msgspec.json.encode(value).decode().replace(old, new))

    def _insert(self, name: str, rows: Sequence[Row]) -> None:
        if rows:
            self._connection.execute(
                self._writer.database.insert(dump.tables()[name]).on_conflict_do_nothing(), rows
            )

    def _update_links(self) -> None:
        writer = self._writer
        for row in writer.get(self._linked if self._merging else ()).values():
            if row["successor"] in self._deleted:
                lifecycle.reopen(writer, row)
            elif moved := {link: self._renamed[row[link]] for link in _LINKS if row[link] in self._renamed}:
                writer.update(row, **moved)
        shown = [row for row in writer.get(self._orphaned).values() if not row["deleted_at"]]
        forgetting.forget(writer, shown)
        if not self._origin:
            succession.update_successors(writer, self._hidden)

    def _queue(self) -> None:
        """A namespace that was on its way to another model gets a job even if it lacks nothing, to switch."""
        jobs.queue_lacking(self._writer, self._added.keys() - self._embedded)
        pending = select(namespaces.c.owner, namespaces.c.name, namespaces.c.pending_model)
        for owner, name, model in self._connection.execute(
            pending.where(namespaces.c.pending_model.is_not(None))
        ).all():
            if (owner, name) in self._serving:
                self._writer.queue(owner, name, model)


def _is_current(row: Row) -> bool:
    return row["status"] not in lifecycle.RETIRED
