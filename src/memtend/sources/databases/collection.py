"""The protocols of a database back end: a host, its collections and their records."""

from base64 import b64decode, b64encode
from collections.abc import Collection as Many
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol, TypeAlias

import numpy as np
from msgspec import Struct

from memtend.model.errors import UsageError
from memtend.model.source import Image
from memtend.model.suggestions import unknown

Json: TypeAlias = dict[str, Any]
MEMORY = "memory"  # the part of a source that holds its memories


class StoredRecord(Struct, frozen=True, gc=False):
    """A row or point. A dense vector is an array; any other kind is a JSON value."""

    fields: Json
    vectors: dict[str, Any] = {}


class Write(Struct, frozen=True, gc=False):
    """A record as it is and as it should be. None stands for no record."""

    id: str
    old: StoredRecord | None
    new: StoredRecord | None


class Host(Protocol):
    """A database file, a folder or a server."""

    location: str  # without a password

    def collections(self) -> list[str]: ...

    def open(self, name: str) -> "Collection": ...

    def lock(self) -> AbstractContextManager[object]:
        """Keep other writers out, or raise SourceError. What is written inside is durable at its end."""
        return nullcontext()

    def scrub(self) -> list[str]:
        """Clear overwritten and deleted text, and name the copies out of reach."""

    def close(self) -> None:
        return None


class Collection(Protocol):
    """Records by id."""

    host: Host
    name: str
    vector: str | None = None  # the name of the text's dense vector, if the collection has one
    width: int | None = None  # if it is declared
    dense: Mapping[str, int | None] = {}  # each named dense vector's width
    needs_vector: bool = False  # a record cannot be written without one

    def choose_vector(self, name: str | None = None) -> None:
        """Say which dense vector is the text's. Without a name, it is the likeliest."""
        if name is None or name not in self.dense:
            name = min(self.dense, key=lambda name: (bool(name), "text" not in name.lower()), default=None)
        self.vector, self.width = name, self.dense.get(name or "")

    def scan(self) -> Iterator[tuple[str, Json]]:
        """Every record's id and fields, without keeping the owner from writing meanwhile."""

    def get(self, ids: Many[str]) -> dict[str, StoredRecord]:
        """Those of the records that exist."""

    def put(self, writes: Sequence[Write]) -> None:
        """Write inside the host's lock."""

    def sample(self, count: int) -> list[StoredRecord]:
        """A few records, cheaply."""

    def storable(self, vector: Any) -> Any:
        """A new vector as `get` will give it back."""
        return vector

    def unreadable(self) -> dict[str, str]:
        """The ids that the last scan had to skip, each with the reason."""
        return {}

    def orphans(self) -> list[str]:
        """The ids of vectors that belong to no record."""
        return []

    def decoded(self, fields: Json) -> Json:
        """The fields as the application sees them."""
        return fields

    def encoded(self, decoded: Json, stored: Json) -> Json:
        """The reverse of `decoded`. What it left out or did not change is taken from `stored`."""
        return decoded

    def sibling(self, name: str) -> "Collection":
        """Another collection of the host, read in the same way."""
        other = self.host.open(name)
        if other.dense:
            other.choose_vector(self.vector)
        return other

    def create_like(self, name: str, width: int) -> None:
        """Make an empty collection with these settings but another width, inside the host's lock."""
        raise UsageError("Only Chroma, Qdrant and pgvector collections can be copied under another model.")


def image_of(record: StoredRecord | None) -> Image:
    if record is None:
        return None
    return {"fields": record.fields, "vectors": {name: packed(v) for name, v in record.vectors.items()}}


def record_of(image: Image) -> StoredRecord | None:
    if image is None:
        return None
    return StoredRecord(image["fields"], {name: _unpacked(v) for name, v in image["vectors"].items()})


def packed(vector: Any) -> Any:
    """A vector as a JSON value."""
    if not isinstance(vector, np.ndarray):
        return vector
    if vector.dtype.kind == "f" and np.array_equal(narrow := vector.astype("<f4"), vector, equal_nan=True):
        vector = narrow
    return f"{vector.dtype.str} {b64encode(vector.tobytes()).decode()}"


def _unpacked(vector: Any) -> Any:
    if not isinstance(vector, str):
        return vector
    dtype, _, data = vector.partition(" ")
    return np.frombuffer(b64decode(data), dtype)


def chosen_names(names: list[str], wanted: str | None, noun: str) -> list[str]:
    """All of a host's collections, or the one that --table names. An exact match wins over another case."""
    if wanted is None:
        return names
    for spelling in (wanted, wanted.removeprefix("public.")):
        if matches := [name for name in names if name.lower() == spelling.lower()]:
            return [spelling if spelling in matches else matches[0]]
    raise unknown(noun, wanted, names)


def unit(part: str, id: str) -> str:
    """A unit is named by the part of the source that holds it, and its id there."""
    return f"{part}/{id}"


def part_of(unit: str) -> str:
    return unit.partition("/")[0]


def id_in(unit: str) -> str:
    return unit.partition("/")[2]
