"""The vectors of an embedded Chroma collection: its index files, and the writes queued since."""

import struct
from collections.abc import Collection as Many
from pathlib import Path
from typing import Any

import numpy as np

from memtend.model.errors import SourceError
from memtend.sources.databases.safe_pickle import PickledState, load_pickle
from memtend.sources.databases.sql import Sql

_ADD, _UPDATE, _UPSERT, _DELETE = range(4)
_HEADER = struct.Struct("<I6Q")  # version, offset, capacity, count, row size, label's and vector's offsets
_TESTED_VERSION = 1
_LENGTH_BYTES = 4
_ALLOWED = {("chromadb.segment.impl.vector.local_persistent_hnsw", "PersistentData"): PickledState}
_QUEUED = """
    SELECT id, operation, vector FROM embeddings_queue WHERE topic LIKE '%/' || :collection
    AND seq_id > coalesce((SELECT seq_id FROM max_seq_id WHERE segment_id = :segment), -1) ORDER BY seq_id
"""


def index_headers(chroma: Path) -> dict[Path, tuple[int, ...]]:
    """Of each index that has been written."""
    return {
        path: _header(path) for path in chroma.glob("*/header.bin") if path.stat().st_size >= _HEADER.size
    }


def _header(path: Path) -> tuple[int, ...]:
    version, *_, count, size, end, start = _HEADER.unpack_from(path.read_bytes())
    if version != _TESTED_VERSION:
        raise SourceError(
            f"{path} is version {version} of Chroma's index, which memtend was not tested with."
        )
    return count, size, end, start


def zero_unused_rows(chroma: Path) -> None:
    """Chroma fills an index's unused rows with whatever was in its memory, which may be a secret."""
    for header, (count, size, _, _) in index_headers(chroma).items():
        for name, used in (("data_level0.bin", count * size), ("length.bin", count * _LENGTH_BYTES)):
            if (path := header.with_name(name)).is_file() and not path.is_symlink():
                with path.open("r+b") as file:
                    file.seek(used)
                    if (unused := file.read()).strip(b"\0"):
                        file.seek(used)
                        file.write(bytes(len(unused)))


class StoredVectors:
    def __init__(self, sql: Sql, collection: str, segment: str, *, is_cosine: bool) -> None:
        self._sql, self._is_cosine = sql, is_cosine
        self._named = {"collection": collection, "segment": segment}
        self._folder = Path(sql.location).parent / Path(segment).name
        self._stamp: tuple[int, int] | None = None
        self._rows: dict[str, int] = {}

    def ids(self) -> set[str]:
        queued = self._queued()
        return {id for id in (*self._rows, *queued) if queued.get(id, b"") is not None}

    def get(self, ids: Many[str]) -> dict[str, Any]:
        queued = self._queued()
        found = {id: np.frombuffer(vector, "<f4") for id in ids if (vector := queued.get(id))}
        if indexed := [id for id in ids if id not in queued and id in self._rows]:
            rows = np.array([self._rows[id] for id in indexed])
            table, _, start, end = self._table()
            vectors = np.ascontiguousarray(table[rows, start:end]).view("<f4")
            if self._is_cosine:
                vectors = vectors * np.fromfile(self._folder / "length.bin", "<f4")[rows, None]
            found.update(zip(indexed, vectors, strict=True))
        return found

    def _queued(self) -> dict[str, bytes | None]:
        """What the queue holds that the index files do not yet. None is a deletion."""
        writes = self._sql.rows(_QUEUED, self._named)
        self._load_rows()
        queued: dict[str, bytes | None] = {}
        for id, operation, vector in writes:
            exists = queued[id] is not None if id in queued else id in self._rows
            if operation == _DELETE:
                queued[id] = None
            elif vector and (operation == _UPSERT or exists == (operation == _UPDATE)):
                queued[id] = vector
        return queued

    def _load_rows(self) -> None:
        file = self._folder / "index_metadata.pickle"
        if not file.exists():
            self._rows, self._stamp = {}, None
            return
        if (stamp := (file.stat().st_mtime_ns, file.stat().st_size)) == self._stamp:
            return
        try:
            saved = load_pickle(file.read_bytes(), _ALLOWED)
            labels = (saved.state if isinstance(saved, PickledState) else saved)["id_to_label"]
            table, count, _, end = self._table()
        except (OSError, ValueError, KeyError, TypeError, struct.error) as error:
            raise SourceError(f"Cannot read Chroma's index in {self._folder}: {error}.") from None
        stored = np.ascontiguousarray(table[:count, end : end + 8]).view("<u8").ravel().tolist()
        rows = {label: row for row, label in enumerate(stored)}
        self._rows, self._stamp = {id: rows[label] for id, label in labels.items() if label in rows}, stamp

    def _table(self) -> tuple[Any, int, int, int]:
        """The index's rows as bytes, how many are in use, and where in each the vector starts and ends."""
        count, size, end, start = _header(self._folder / "header.bin")
        return (
            np.memmap(self._folder / "data_level0.bin", np.uint8, "r", shape=(count, size)),
            count,
            start,
            end,
        )
