"""Chroma through its client: every write, and reads from a server."""

from collections.abc import Collection as Many
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from memtend.model.chunking import chunks
from memtend.model.errors import MissingExtraError, SourceError
from memtend.sources.databases.collection import Collection, Host, Json, StoredRecord, Write, packed

DOCUMENT, URI = "chroma:document", "chroma:uri"  # as Chroma itself keys them beside the metadata
_SERVER_PAGE, _COLLECTIONS_PAGE = 300, 100  # the most that Chroma Cloud takes
_DROPPED_BITS = 3


def chromadb() -> Any:
    try:
        import chromadb
    except ImportError:
        raise MissingExtraError("chroma") from None
    return chromadb


def no_telemetry() -> Any:
    return chromadb().Settings(anonymized_telemetry=False)


@contextmanager
def as_source_error(location: str) -> Iterator[None]:
    import httpx

    try:
        yield
    except (chromadb().errors.ChromaError, httpx.HTTPError, ValueError) as error:
        raise SourceError(f"Cannot use {location}: {str(error).rstrip('.')}.") from None


def rounded(vector: Any) -> Any:
    """A cosine index gives a vector back with its last bit or two changed. This rounds them away."""
    bits = np.asarray(vector, "<f4").view("<u4")
    return ((bits + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS << _DROPPED_BITS).view("<f4")


class ChromaServer(Host):
    def __init__(self, location: str, url: str, headers: dict[str, str], place: dict[str, str]) -> None:
        self.location = location
        with as_source_error(location):
            self._client = chromadb().HttpClient(url, headers=headers, settings=no_telemetry(), **place)

    def collections(self) -> list[str]:
        with as_source_error(self.location):
            offsets = range(0, self._client.count_collections(), _COLLECTIONS_PAGE)
            return [c.name for at in offsets for c in self._client.list_collections(_COLLECTIONS_PAGE, at)]

    def open(self, name: str) -> "ChromaCollection":
        return ChromaCollection(self, self._client, name, _SERVER_PAGE)

    def scrub(self) -> list[str]:
        return [f"the write queue, full-text index and free pages of the server at {self.location}"]

    def close(self) -> None:
        self._client.close()


class ChromaCollection(Collection):
    vector = ""
    needs_vector = True

    def __init__(self, host: Host, client: Any, name: str, page: int) -> None:
        self.host, self.name, self._client, self._page = host, name, client, page
        with as_source_error(host.location):
            self._collection = client.get_collection(name, embedding_function=None)
        settings = self._collection.configuration_json
        self._index = {kind: settings[kind] for kind in ("hnsw", "spann") if settings.get(kind)}
        self._is_cosine = any(index.get("space") == "cosine" for index in self._index.values())
        self.width = self._collection.get_model().dimension

    def scan(self) -> Iterator[tuple[str, Json]]:
        for page in chunks(self._ids(), self._page):
            yield from ((id, record.fields) for id, record in self._get(ids=page, vectors=False).items())

    def get(self, ids: Many[str]) -> dict[str, StoredRecord]:
        return {id: record for page in chunks(ids, self._page) for id, record in self._get(ids=page).items()}

    def sample(self, count: int) -> list[StoredRecord]:
        return list(self._get(limit=count).values())

    def storable(self, vector: Any) -> Any:
        return rounded(vector) if self._is_cosine else vector

    def put(self, writes: Sequence[Write]) -> None:
        relabelled = [write for write in writes if _keeps_content(write)]
        whole = [write for write in writes if write.new and not _keeps_content(write)]
        with as_source_error(self.host.location):
            for page in chunks(relabelled, self._page):
                self._collection.update([write.id for write in page], metadatas=list(map(_metadata, page)))
            for page in chunks(whole, self._page):
                records = [write.new for write in page if write.new]
                self._collection.upsert(
                    [write.id for write in page],
                    embeddings=[np.asarray(record.vectors[""], np.float32) for record in records],
                    metadatas=list(map(_metadata, page)),
                    documents=[record.fields.get(DOCUMENT) for record in records],
                    uris=[record.fields.get(URI) for record in records],
                )
            for ids in chunks([write.id for write in writes if write.new is None], self._page):
                self._collection.delete(ids)

    def create_like(self, name: str, width: int) -> None:
        labels = {k: v for k, v in (self._collection.metadata or {}).items() if not k.startswith("hnsw:")}
        with as_source_error(self.host.location):
            self._client.create_collection(
                name, configuration=self._index, metadata=labels or None, embedding_function=None
            )

    def _ids(self) -> list[str]:
        """All at once if the server allows. Pages overlap, since a deletion meanwhile shifts offsets."""
        with as_source_error(self.host.location):
            page = self._collection.get(include=[])["ids"]
            ids, size, offset = dict.fromkeys(page), max(len(page), 2), 0
            while len(page) == size and (offset or size < self._collection.count()):
                offset += size - 1
                page = self._collection.get(include=[], limit=size, offset=offset)["ids"]
                while offset and not (page and page[0] in ids):
                    offset = max(offset - size + 1, 0)
                    page = self._collection.get(include=[], limit=size, offset=offset)["ids"]
                ids |= dict.fromkeys(page)
        return list(ids)

    def _get(self, *, vectors: bool = True, **which: Any) -> dict[str, StoredRecord]:
        include = ["metadatas", "documents", "uris", *(["embeddings"] if vectors else [])]
        with as_source_error(self.host.location):
            got = self._collection.get(include=include, **which)
        found = {}
        for row, id in enumerate(got["ids"]):
            fields = {DOCUMENT: got["documents"][row], URI: got["uris"][row], **(got["metadatas"][row] or {})}
            stored = {"": self.storable(np.asarray(got["embeddings"][row], "<f4"))} if vectors else {}
            found[id] = StoredRecord(
                {key: value for key, value in fields.items() if value is not None}, stored
            )
        return found


def _keeps_content(write: Write) -> bool:
    if write.old is None or write.new is None:
        return False
    old, new = (
        (r.fields.get(DOCUMENT), r.fields.get(URI), packed(r.vectors.get(""))) for r in (write.old, write.new)
    )
    return old == new


def _metadata(write: Write) -> Json | None:
    """Chroma merges metadata, and takes None to remove a key."""
    merged = dict.fromkeys(write.old.fields if write.old else ()) | (write.new.fields if write.new else {})
    return {key: value for key, value in merged.items() if key not in (DOCUMENT, URI)} or None
