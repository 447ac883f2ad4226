"""The folder of Qdrant's local mode.

Its client loads every point, changes files to open them and commits point by point. So the rows are read
and written here, and the client's models make the points.
"""

import json
import pickle
from collections.abc import Collection as Many
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from memtend.model.chunking import chunks
from memtend.model.errors import MissingExtraError, SourceError
from memtend.sources.databases import qdrant_points as points
from memtend.sources.databases.collection import Collection, Host, Json, StoredRecord, Write
from memtend.sources.databases.sql import Sql
from memtend.sources.file_locks import take_lock
from memtend.sources.files import disk

_PAGE = 1000
_TESTED_SETTINGS = {"collections", "aliases", "text_indexes"}
_TESTED_COLUMNS = [("points", "id"), ("points", "point")]
_COLUMNS = "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c"


class QdrantFolder(Host):
    def __init__(self, path: Path) -> None:
        self.path, self.location = path, str(path)
        self._storages: dict[str, Sql] = {}

    def collections(self) -> list[str]:
        return list(self.settings()["collections"])

    def open(self, name: str) -> "LocalPoints":
        return LocalPoints(self, name)

    def settings(self) -> Json:
        try:
            settings: Json = json.loads((self.path / "meta.json").read_bytes())
            settings["collections"].keys()
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise SourceError(f"Cannot read Qdrant's {self.path / 'meta.json'}: {error}.") from None
        return settings

    def storage(self, name: str) -> Sql:
        folder = self.path / "collection" / name
        if not folder.resolve().is_relative_to(self.path):
            raise SourceError(f"The collection '{name}' lies outside {self.path}.")
        return self._storages.setdefault(name, Sql(folder / "storage.sqlite"))

    @contextmanager
    def lock(self) -> Iterator[None]:
        if not find_spec("qdrant_client"):
            raise MissingExtraError("qdrant")
        layouts = (list(map(tuple, storage.rows(_COLUMNS))) for storage in self._storages.values())
        if self.settings().keys() - _TESTED_SETTINGS or any(found != _TESTED_COLUMNS for found in layouts):
            raise SourceError(f"{self.path} is in a format of Qdrant's that memtend was not tested to write.")
        with (self.path / ".lock").open("a") as file:
            if not take_lock(file):
                raise SourceError(
                    f"A running program has {self.path} open, and would not see the changes."
                    " Stop it and try again."
                )
            yield

    def scrub(self) -> list[str]:
        return [left for storage in self._storages.values() for left in storage.scrub()]


class LocalPoints(Collection):
    host: QdrantFolder

    def __init__(self, host: QdrantFolder, name: str) -> None:
        self.host, self.name = host, name
        self._settings = host.settings()["collections"][name]
        self.dense = points.dense_vectors(self._settings.get("vectors"))
        self.choose_vector()
        self._storage = host.storage(name)
        self._unreadable: dict[str, str] = {}

    def scan(self) -> Iterator[tuple[str, Json]]:
        self._unreadable = {}
        ids: dict[str, None] = {}
        for (key,) in self._storage.rows("SELECT id FROM points ORDER BY rowid"):
            try:
                ids[points.id_of(key)] = None
            except ValueError as error:
                self._unreadable[key] = str(error)
        for page in chunks(ids, _PAGE):
            found = self.get(page)
            yield from ((id, found[id].fields) for id in page if id in found)

    def get(self, ids: Many[str]) -> dict[str, StoredRecord]:
        # Of several copies of a point, the client takes the last.
        statement = (
            "SELECT id, point FROM points WHERE id IN (SELECT value FROM json_each(:keys)) ORDER BY rowid"
        )
        found: dict[str, StoredRecord] = {}
        for page in chunks(ids, _PAGE):
            by_key = {key: id for id in page for key in points.keys_of(id)}
            for key, blob in self._storage.rows(statement, {"keys": json.dumps(list(by_key))}):
                try:
                    found[by_key[key]] = points.unpickled(blob)
                except ValueError as error:
                    self._unreadable[by_key[key]] = str(error)
        return found

    def sample(self, count: int) -> list[StoredRecord]:
        found = []
        for (blob,) in self._storage.rows("SELECT point FROM points LIMIT :count", {"count": count}):
            with suppress(ValueError):  # `scan` reports it
                found.append(points.unpickled(blob))
        return found

    def unreadable(self) -> dict[str, str]:
        return self._unreadable

    def put(self, writes: Sequence[Write]) -> None:
        gone = [{"key": key} for write in writes for key in points.keys_of(write.id)]
        kept = [
            {"key": points.keys_of(w.id)[0], "point": pickle.dumps(points.point_of(w.id, w.new), 4)}
            for w in writes
            if w.new
        ]
        with self._storage.lock():
            self._storage.execute("DELETE FROM points WHERE id = :key", gone)
            if kept:
                self._storage.execute("INSERT INTO points VALUES (:key, :point)", kept)

    def create_like(self, name: str, width: int) -> None:
        storage = self.host.storage(name)
        Path(storage.location).parent.mkdir(exist_ok=True)
        Path(storage.location).touch()
        with storage.lock():
            storage.execute("CREATE TABLE IF NOT EXISTS points (id TEXT PRIMARY KEY, point BLOB)")
        settings = self.host.settings()
        vectors = points.resized(self._settings["vectors"], self.vector, width)
        settings["collections"][name] = self._settings | {"vectors": vectors}
        if self.name in settings.get("text_indexes", ()):
            settings["text_indexes"][name] = settings["text_indexes"][self.name]
        before = disk.read_image(path := self.host.path / "meta.json")
        disk.replace(path, before, disk.image_of(json.dumps(settings), before["mode"]))
