"""The folder of an embedded Chroma. Its client changes files even to read, so reads go around it."""

import json
import os
import time
from collections.abc import Collection as Many
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from memtend.model.chunking import chunks
from memtend.model.errors import MissingExtraError, SourceError
from memtend.sources.databases.chroma_api import (
    ChromaCollection,
    as_source_error,
    chromadb,
    no_telemetry,
    rounded,
)
from memtend.sources.databases.chroma_vectors import StoredVectors, index_headers, zero_unused_rows
from memtend.sources.databases.collection import Collection, Host, Json, StoredRecord, Write
from memtend.sources.databases.sql import Sql

_PAGE = 2000
_CLOSING_SECONDS = 2
_TESTED_MIGRATIONS = {"sysdb": 10, "metadb": 6, "embeddings_queue": 2}  # those of chromadb 1.5.9
_DEFAULT_DATABASE = "default_tenant/default_database/"
_COLLECTIONS = """
    SELECT d.tenant_id || '/' || d.name || '/' || c.name AS path, c.*,
        (SELECT id FROM segments WHERE collection = c.id AND scope = 'METADATA') AS metadata_segment,
        (SELECT id FROM segments WHERE collection = c.id AND scope = 'VECTOR') AS vector_segment,
        (SELECT str_value FROM collection_metadata WHERE collection_id = c.id AND key = 'hnsw:space') AS space
    FROM collections AS c JOIN databases AS d ON d.id = c.database_id ORDER BY path
"""
_FIELDS = """
    SELECT embedding_id, m.key, coalesce(string_value, int_value, float_value), bool_value
    FROM json_each(:ids) AS wanted
    CROSS JOIN embeddings AS e ON segment_id = :segment AND embedding_id = wanted.value
    {join} AS m ON m.id = e.id ORDER BY e.id, m.rowid
"""
# The metadata segment has taken these writes in, and the vector segment needs only their vectors.
_CLEAR_QUEUE = """
    UPDATE embeddings_queue SET metadata = NULL WHERE seq_id <= (
        SELECT seq_id FROM max_seq_id JOIN segments ON segments.id = segment_id
        WHERE scope = 'METADATA' AND topic LIKE '%/' || collection)
"""


class ChromaFolder(Host):
    def __init__(self, path: Path) -> None:
        self.path, self.location = path, str(path)
        self.sql = Sql(path / "chroma.sqlite3")
        self.has_lists = "embedding_metadata_array" in self.sql.collections()
        self._clients: dict[tuple[str, str], Any] = {}
        self._opened = ExitStack()

    def collections(self) -> list[str]:
        return list(self._collection_rows())

    def open(self, name: str) -> "LocalChroma":
        return LocalChroma(self, name, self._collection_rows()[name])

    def writable(self, name: str) -> ChromaCollection:
        """A collection through the client, which stays open until the lock ends."""
        tenant, database, name = (name if "/" in name else _DEFAULT_DATABASE + name).split("/")
        if (tenant, database) not in self._clients:
            with as_source_error(self.location):
                client = chromadb().PersistentClient(self.location, no_telemetry(), tenant, database)
            self._clients[tenant, database] = client
            self._opened.callback(client.close)
            self._require_tested_format()  # a newer client migrates it
        return ChromaCollection(self, self._clients[tenant, database], name, _PAGE)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Chroma has no lock, and a second writer damages its index. So nobody may have it open."""
        chromadb()
        # A client's `close` returns before its threads have closed the files. It may have been our own.
        deadline = time.monotonic() + _CLOSING_SECONDS
        while (user := self._process_using()) and time.monotonic() < deadline:
            time.sleep(0.02)
        if user:
            raise SourceError(
                f"{user} has {self.path} open, and Chroma cannot share a folder between writers."
                " Stop it or close its client, or name its server's URL."
            )
        if not os.access(self.sql.location, os.W_OK) or not os.access(self.path, os.W_OK):
            raise SourceError(f"Cannot write to {self.path}: it is read-only.")
        self._require_tested_format()
        try:
            with self._opened:
                yield
        finally:
            self._clients.clear()
            zero_unused_rows(self.path)

    def scrub(self) -> list[str]:
        """Chroma has no call that clears its queue or its indexes of deleted text."""
        self._require_tested_format()
        with self.sql.lock():
            self.sql.execute(_CLEAR_QUEUE)
            self.sql.execute(
                "DELETE FROM embedding_fulltext_search WHERE rowid NOT IN (SELECT id FROM embeddings)"
            )
            if self.has_lists:
                self.sql.execute(
                    "DELETE FROM embedding_metadata_array WHERE id NOT IN (SELECT id FROM embeddings)"
                )
        return self.sql.scrub()

    def _require_tested_format(self) -> None:
        index_headers(self.path)
        for part, version in self.sql.rows("SELECT dir, max(version) FROM migrations GROUP BY dir"):
            if version > _TESTED_MIGRATIONS.get(part, 0):
                raise SourceError(
                    f"{self.path} has version {version} of Chroma's {part}, which memtend was not tested to"
                    " write. Serve it with `chroma run`, and name the server's URL."
                )

    def _collection_rows(self) -> dict[str, Json]:
        rows = self.sql.rows(_COLLECTIONS)
        return {row.path.removeprefix(_DEFAULT_DATABASE): row._asdict() for row in rows}

    def _process_using(self) -> str | None:
        try:
            import psutil
        except ImportError:
            raise MissingExtraError("chroma") from None
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if any(Path(file.path).is_relative_to(self.path) for file in process.open_files()):
                    return f"Process {process.pid} ({process.name()})"
        return None


class LocalChroma(Collection):
    host: ChromaFolder
    vector = ""
    needs_vector = True

    def __init__(self, host: ChromaFolder, name: str, described: Json) -> None:
        self.host, self.name, self.width = host, name, described["dimension"]
        self._segment = described["metadata_segment"]
        settings = f"{described['config_json_str']}{described.get('schema_str')}".replace(" ", "")
        self._is_cosine = described["space"] == "cosine" or '"space":"cosine"' in settings
        self._vectors = StoredVectors(
            host.sql, described["id"], described["vector_segment"], is_cosine=self._is_cosine
        )

    def scan(self) -> Iterator[tuple[str, Json]]:
        for page in chunks(self._ids(), _PAGE):
            yield from self._fields(page).items()

    def get(self, ids: Many[str]) -> dict[str, StoredRecord]:
        fields = {id: found for page in chunks(ids, _PAGE) for id, found in self._fields(page).items()}
        vectors = self._vectors.get(fields)
        return {
            id: StoredRecord(fields[id], {"": self.storable(vectors[id])} if id in vectors else {})
            for id in fields
        }

    def sample(self, count: int) -> list[StoredRecord]:
        return list(self.get(self._ids(count)).values())

    def storable(self, vector: Any) -> Any:
        return rounded(vector) if self._is_cosine else vector

    def orphans(self) -> list[str]:
        suspects = self._vectors.ids().difference(self._ids())
        # The agent may have deleted a record between the two reads.
        return sorted(suspects & self._vectors.ids()) if suspects else []

    def put(self, writes: Sequence[Write]) -> None:
        self.host.writable(self.name).put(writes)

    def create_like(self, name: str, width: int) -> None:
        self.host.writable(self.name).create_like(name.rpartition("/")[2], width)

    def _ids(self, limit: int = -1) -> list[str]:
        statement = "SELECT embedding_id FROM embeddings WHERE segment_id = :segment LIMIT :limit"
        return [id for (id,) in self.host.sql.rows(statement, {"segment": self._segment, "limit": limit})]

    def _fields(self, ids: Sequence[str]) -> dict[str, Json]:
        wanted = {"segment": self._segment, "ids": json.dumps(ids)}
        found: dict[str, Json] = {}
        for id, key, value, truth in self.host.sql.rows(
            _FIELDS.format(join="LEFT JOIN embedding_metadata"), wanted
        ):
            fields = found.setdefault(id, {})
            if value is not None or truth is not None:
                fields[key] = value if truth is None else bool(truth)
        if self.host.has_lists:
            for id, key, value, truth in self.host.sql.rows(
                _FIELDS.format(join="JOIN embedding_metadata_array"), wanted
            ):
                if id in found and isinstance(items := found[id].setdefault(key, []), list):
                    items.append(value if truth is None else bool(truth))
        return found
