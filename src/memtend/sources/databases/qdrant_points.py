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


class _ClientModel(dict[str, Any]):
    """The fields of one of the client's models."""

    name = "SparseVector"


class _Point(_ClientModel):
    name = "PointStruct"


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


def dense_vector(settings: Any) -> tuple[str | None, int | None]:
    """The name and width of the first plain dense vector in a collection's `vectors` setting."""
    named = {"": settings} if "size" in (settings or {}) else settings or {}
    dense = ((name, vector["size"]) for name, vector in named.items() if not vector.get("multivector_config"))
    return next(dense, (None, None))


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
        vector = point["vector"]
        if isinstance(vector, dict):
            vector = {name: _fields(v) if isinstance(v, PickledState) else v for name, v in vector.items()}
        refuse_expansion(point["payload"], blob)
        # Old clients kept times, sets and the like as they were given; new ones make JSON of them.
        return record_from(msgspec.json.decode(msgspec.json.encode(point["payload"])), vector)
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise ValueError("it is not a point") from None


def pickled(id: str, record: StoredRecord) -> bytes:
    """What the client would write, made without it so that the base install can."""
    vector = vector_json(record)
    if isinstance(vector, dict):
        vector = {name: _ClientModel(v) if isinstance(v, dict) else v for name, v in vector.items()}
    point = _Point(id=point_id(id), vector=vector, payload=record.fields)
    return pickle.PROTO + b"\4" + _opcodes(point) + pickle.STOP


def _opcodes(value: Any) -> bytes:
    if isinstance(value, _ClientModel):
        state = {
            "__dict__": dict(value),
            "__pydantic_extra__": None,
            "__pydantic_fields_set__": set(value),
            "__pydantic_private__": None,
        }
        instance = pickle.GLOBAL + f"{_MODELS}\n{value.name}\n".encode() + pickle.EMPTY_TUPLE + pickle.NEWOBJ
        return instance + _opcodes(state) + pickle.BUILD
    if isinstance(value, dict):
        items = b"".join(_opcodes(part) for item in value.items() for part in item)
        return pickle.EMPTY_DICT + pickle.MARK + items + pickle.SETITEMS
    # Protocol 3 has no frames, so what lies between its header and its stop can be spliced in.
    return pickle.dumps(value, 3)[2:-1]


def _fields(model: PickledState) -> Json:
    return dict(model.state["__dict__"])


def _is_dense(vector: Any) -> bool:
    return isinstance(vector, list) and not (vector and isinstance(vector[0], list))
