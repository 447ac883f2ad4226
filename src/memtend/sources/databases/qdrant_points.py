"""Qdrant's points as records, and as the pickles that its local mode keeps."""

import datetime
import decimal
import pickle
import uuid
from base64 import b64decode, b64encode
from typing import Any

import msgspec
import numpy as np

from memtend.sources.databases.collection import Json, StoredRecord
from memtend.sources.databases.safe_pickle import PickledState, load_pickle, refuse_expansion

_MODELS = "qdrant_client.http.models.models"
_LONGEST_NUMBER = 20
_ALLOWED: dict[tuple[str, str], Any] = {
    (_MODELS, "PointStruct"): PickledState,
    (_MODELS, "SparseVector"): PickledState,
    **{
        (kind.__module__, kind.__name__): kind
        for kind in (
            *(set, frozenset, decimal.Decimal, uuid.UUID),
            *(datetime.date, datetime.datetime, datetime.time, datetime.timedelta, datetime.timezone),
        )
    },
}


def point_id(id: str) -> int | str:
    return int(id) if id.isdecimal() and len(id) <= _LONGEST_NUMBER else id


def record_from(payload: Json | None, vector: Any) -> StoredRecord:
    """`vector` is as in Qdrant's JSON: a list, or lists and sparse vectors by name."""
    named = vector if isinstance(vector, dict) else {} if vector is None else {"": vector}
    return StoredRecord(
        payload or {}, {name: np.array(v, float) if _is_dense(v) else v for name, v in named.items()}
    )


def vector_json(record: StoredRecord) -> Any:
    named = {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in record.vectors.items()}
    return named[""] if list(named) == [""] else named


def dense_vectors(settings: Any) -> dict[str, int | None]:
    """The width of each plain dense vector in a collection's `vectors` setting."""
    named = {"": settings} if isinstance((settings or {}).get("size"), int) else settings or {}
    return {name: vector["size"] for name, vector in named.items() if not vector.get("multivector_config")}


def resized(settings: Json, name: str | None, width: int) -> Json:
    return settings | ({name: settings[name] | {"size": width}} if name else {"size": width})


def keys_of(id: str) -> list[str]:
    """The keys that a point may be under, today's first. They follow the writer's pickle protocol."""
    return [b64encode(pickle.dumps(point_id(id), protocol)).decode() for protocol in (4, 5, 3)]


def id_of(key: str) -> str:
    return str(load_pickle(b64decode(key), {}))


def unpickled(blob: bytes) -> StoredRecord:
    """Raises ValueError if it is not a point."""
    try:
        point = _fields(load_pickle(blob, _ALLOWED))
        if any(point[name] is not None for name in point.keys() - {"id", "vector", "payload"}):
            raise ValueError("it is a newer kind of point than memtend was tested with")
        vector = point["vector"]
        if isinstance(vector, dict):
            vector = {name: _fields(v) if isinstance(v, PickledState) else v for name, v in vector.items()}
        refuse_expansion(point["payload"], blob)
        # Old clients kept times, sets and the like as they were given; new ones make JSON of them.
        return record_from(msgspec.json.decode(msgspec.json.encode(point["payload"])), vector)
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise ValueError("it is not a point") from None


def point_of(id: str, record: StoredRecord) -> Any:
    from qdrant_client.models import PointStruct

    return PointStruct(id=point_id(id), vector=vector_json(record), payload=record.fields)


def _fields(model: PickledState) -> Json:
    return dict(model.state["__dict__"])


def _is_dense(vector: Any) -> bool:
    return isinstance(vector, list) and not (vector and isinstance(vector[0], list))
