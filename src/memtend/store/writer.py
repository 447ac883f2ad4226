"""Writing memories, with their indexes and the audit log kept in step."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Table, bindparam, func, select, text

from memtend.model.access import SHARED, Actor
from memtend.model.chunking import chunks
from memtend.store import auditing
from memtend.store.database import Database
from memtend.store.prepared import Prepared
from memtend.store.rows import Row, among, read_by
from memtend.store.schema.access import audit
from memtend.store.schema.memories import derivations, memories, revisions, wordings
from memtend.store.schema.search import embedding_jobs, keywords, namespaces, tags, vectors
from memtend.store.terms import terms_of

_ADVANCE_REVISION = Prepared(
    text(
        "INSERT INTO revisions VALUES (:owner, 1, 0)"
        " ON CONFLICT (owner) DO UPDATE SET revision = revisions.revision + 1 RETURNING revision"
    ).columns(revisions.c.revision)
)
_UPDATE = memories.update().where(memories.c.id == bindparam("memory"))
_LOAD_ROWS = 20_000
_SHARED_LOCK = int.from_bytes(b"memtend")  # since a member may not lock the shared rows themselves


@contextmanager
def writing(database: Database, actor: Actor, *, all_rows: bool = False) -> Iterator["Writer"]:
    """Begin or join a transaction. With `all_rows` it has maintenance rights, and still logs the actor."""
    with database.transaction(None if all_rows else actor) as connection:
        yield Writer(database, connection, actor)


class Writer:
    """Row operations only. Rules are in lifecycle.py and forgetting.py; the service checks rights."""

    def __init__(self, database: Database, connection: Connection, actor: Actor) -> None:
        self.database = database
        self.connection = connection
        self.actor = actor
        self.now = datetime.now(UTC)
        self._revisions: dict[str, int] = {}

    def lock_owner(self, owner: str) -> int:
        """Lock out the owner's other writers, before reading what a change depends on. Give the revision."""
        if owner not in self._revisions:
            if owner == SHARED and self.database.dialect == "postgresql":
                self.connection.execute(select(func.pg_advisory_xact_lock(_SHARED_LOCK)))
            self._revisions[owner] = _ADVANCE_REVISION.run(self.connection, {"owner": owner})[0][0]
        return self._revisions[owner]

    def lock_shared(self) -> None:
        """Lock the shared memories, for a write that derives from one. Do it before other locks."""
        if self.actor.is_admin:
            self.lock_owner(SHARED)
        elif self.database.dialect == "postgresql":
            self.connection.execute(select(func.pg_advisory_xact_lock_shared(_SHARED_LOCK)))

    def get(self, ids: Collection[str]) -> dict[str, Row]:
        return {row["id"]: row for row in read_by(self.connection, "id", ids)}

    def insert(self, rows: Sequence[Row]) -> None:
        """Add memories, with keywords but no vectors. Their namespaces must be open."""
        for part in chunks(rows, _LOAD_ROWS):
            for row in part:
                row["revision"] = self.lock_owner(row["owner"])
            self.database.load(self.connection, memories, part)
            self._add_tags(part)
            self._add_keywords(part)

    def update(self, row: Row, **changes: Any) -> Row:
        """Change a memory. After a new text or a return from the archive, it needs vectors or a job."""
        changes["revision"] = self.lock_owner(row["owner"])
        changed = row | changes
        if (changed["text"], changed["context"]) != (row["text"], row["context"]):
            self._keep_wording(row, changed)
        if changed["content"] != row["content"]:
            changes |= {"verdicts": None, "released_at": None}
            changed |= changes
        self.connection.execute(_UPDATE, {"memory": row["id"], **changes})
        if list(changed["tags"]) != list(row["tags"]):
            self._delete(tags, [row["id"]])
            self._add_tags([changed])
        if changed["text"] != row["text"] or bool(changed["archived_at"]) != bool(row["archived_at"]):
            self._delete(vectors, [row["id"]])
            self.index_keywords([changed])
        return changed

    def erase(self, rows: Sequence[Row]) -> None:
        """Delete memories outright. To update the links to them as well, use forgetting.purge."""
        self.invalidate_caches({row["owner"] for row in rows})
        for table in (memories, vectors, keywords, tags, derivations, wordings):
            self._delete(table, [row["id"] for row in rows])

    def touch(self, owner: str, ids: Sequence[str]) -> None:
        """Have every process read these memories' index entries again."""
        touch = memories.update().where(among(memories.c.id)).values(revision=self.lock_owner(owner))
        for part in chunks(ids):
            self.connection.execute(touch, {"values": part})

    def invalidate_caches(self, owners: Iterable[str]) -> None:
        """Have every process read all of these owners' entries again, as after a switch of model."""
        for owner in sorted(owners):
            self.lock_owner(owner)
            advance = revisions.update().where(revisions.c.owner == owner).values(epoch=revisions.c.epoch + 1)
            self.connection.execute(advance)

    def index_keywords(self, rows: Sequence[Row]) -> None:
        self._delete(keywords, [row["id"] for row in rows])
        self._add_keywords(rows)

    def add_vectors(self, model: str, rows: Sequence[Row], embedded: Sequence[bytes]) -> None:
        """Give memories their first vector of a model. Unless they were just written, `touch` them."""
        indexed = self.database.dialect == "sqlite"  # see vector_index.py
        entries = [
            {**_index_entry(row), "model": model, "vector": vector, "indexed": indexed}
            for row, vector in zip(rows, embedded, strict=True)
        ]
        for part in chunks(entries, _LOAD_ROWS):
            self.database.load(self.connection, vectors, part)

    def queue(self, owner: str, namespace: str, model: str, error: str | None = None) -> None:
        """Ask for a namespace's missing vectors to be made."""
        fresh = {"state": "pending", "attempts": 0, "error": error, "updated_at": self.now}
        insert = self.database.insert(embedding_jobs).values(
            owner=owner, namespace=namespace, model=model, **fresh
        )
        self.connection.execute(
            insert.on_conflict_do_update(index_elements=embedding_jobs.primary_key, set_=fresh)
        )

    def queue_namespace(self, owner: str, namespace: str) -> None:
        query = namespaces.select().where(namespaces.c.owner == owner, namespaces.c.name == namespace)
        for found in self.connection.execute(query).all():
            for model in filter(None, (found.model, found.pending_model)):
                self.queue(owner, namespace, model)

    def log(self, action: str, rows: Sequence[Row], **detail: Any) -> None:
        self.database.load(self.connection, audit, auditing.entries_for(self.actor, action, rows, detail))

    def _keep_wording(self, row: Row, changed: Row) -> None:
        from memtend.text.secrets import MARK

        before, after = (f"{one['text']} {one['context']}".count(MARK) for one in (row, changed))
        if after <= before:  # a redaction leaves no copy
            kept = {name: row[name] for name in ("owner", "text", "context")}
            times = {"stated_at": row["observed_at"] or row["updated_at"], "replaced_at": self.now}
            insert = self.database.insert(wordings).on_conflict_do_nothing()
            self.connection.execute(insert, {"memory": row["id"], **kept, **times})

    def _add_keywords(self, rows: Sequence[Row]) -> None:
        entries = [
            {**_index_entry(row), "terms": terms_of(row["text"])} for row in rows if not row["archived_at"]
        ]
        self.database.load(self.connection, keywords, entries)

    def _add_tags(self, rows: Sequence[Row]) -> None:
        entries = [
            {"memory": r["id"], "tag": tag, "owner": r["owner"]} for r in rows for tag in set(r["tags"])
        ]
        self.database.load(self.connection, tags, entries)

    def _delete(self, table: Table, ids: Sequence[str]) -> None:
        delete = table.delete().where(among(table.c.id if table is memories else table.c.memory))
        for part in chunks(ids):
            self.connection.execute(delete, {"values": part})


def _index_entry(row: Row) -> Row:
    return {
        "memory": row["id"],
        "owner": row["owner"],
        "namespace": row["namespace"],
        "content": row["content"],
    }
