"""A Qdrant server, through its client."""

from collections.abc import Collection as Many
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from memtend.model.chunking import chunks
from memtend.model.errors import SourceError
from memtend.sources.databases import qdrant_points as points
from memtend.sources.databases.collection import Collection, Host, Json, StoredRecord, Write

_PAGE = 1000
_WRITE_PAGE = 200  # within the server's limit on a request's size


class QdrantServer(Host):
    def __init__(self, location: str, client: QdrantClient) -> None:
        self.location, self._client = location, client

    @contextmanager
    def client(self) -> Iterator[QdrantClient]:
        try:
            yield self._client
        except UnexpectedResponse as error:
            hint = " Set QDRANT_API_KEY." if error.status_code in (401, 403) else ""
            raise SourceError(
                f"{self.location} answered {error.status_code} {error.reason_phrase}.{hint}"
            ) from None
        except ApiException as error:
            raise SourceError(f"Cannot use {self.location}: {error}.") from None

    def collections(self) -> list[str]:
        with self.client() as client:
            return [collection.name for collection in client.get_collections().collections]

    def open(self, name: str) -> "ServedPoints":
        return ServedPoints(self, name)

    def scrub(self) -> list[str]:
        return [f"the write-ahead log, unmerged segments and snapshots of {self.location}"]

    def close(self) -> None:
        self._client.close()


class ServedPoints(Collection):
    host: QdrantServer

    def __init__(self, host: QdrantServer, name: str) -> None:
        self.host, self.name = host, name
        with host.client() as client:
            self._info = client.get_collection(name)
        self._parameters = self._info.config.params.model_dump(mode="json", exclude_none=True)
        self.dense = points.dense_vectors(self._parameters.get("vectors"))
        self.choose_vector()

    def scan(self) -> Iterator[tuple[str, Json]]:
        offset = None
        while True:
            with self.host.client() as client:
                page, offset = client.scroll(self.name, limit=_PAGE, offset=offset)
            yield from ((str(point.id), point.payload or {}) for point in page)
            if offset is None:
                return

    def get(self, ids: Many[str]) -> dict[str, StoredRecord]:
        with self.host.client() as client:
            return {
                str(point.id): _record(point)
                for page in chunks(ids, _PAGE)
                for point in client.retrieve(
                    self.name, [points.point_id(id) for id in page], with_vectors=True
                )
            }

    def sample(self, count: int) -> list[StoredRecord]:
        with self.host.client() as client:
            return [_record(point) for point in client.scroll(self.name, limit=count, with_vectors=True)[0]]

    def put(self, writes: Sequence[Write]) -> None:
        kept = [points.point_of(write.id, write.new) for write in writes if write.new]
        with self.host.client() as client:
            for page in chunks(kept, _WRITE_PAGE):
                client.upsert(self.name, page, wait=True)
            if gone := [points.point_id(write.id) for write in writes if write.new is None]:
                client.delete(self.name, models.PointIdsList(points=list(gone)), wait=True)

    def create_like(self, name: str, width: int) -> None:
        vectors = points.resized(self._parameters["vectors"], self.vector, width)
        settings = models.CreateCollection.model_validate(self._parameters | {"vectors": vectors})
        with self.host.client() as client:
            client.create_collection(
                name,
                settings.vectors,
                sparse_vectors_config=settings.sparse_vectors,
                shard_number=settings.shard_number,
                replication_factor=settings.replication_factor,
                on_disk_payload=settings.on_disk_payload,
            )
            for field, index in self._info.payload_schema.items():
                client.create_payload_index(name, field, index.params or index.data_type)


def _record(point: Any) -> StoredRecord:
    vector = point.vector
    if isinstance(vector, dict):
        vector = {name: v if isinstance(v, list) else v.model_dump() for name, v in vector.items()}
    return points.record_from(point.payload, vector)
