"""Reading a record of any shape as a memory, by the usual names of its fields."""

import re
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memtend.model.errors import ChangedError, UsageError
from memtend.model.finding import Unchecked
from memtend.model.memory import Memory
from memtend.model.source import DEFAULT_NAMESPACE
from memtend.model.suggestions import unknown
from memtend.sources import field_names as names
from memtend.sources.field_names import FIELD_NAMES, name_key
from memtend.sources.record_keys import with_key
from memtend.text.dates import is_day_first, parse_time

Record = Mapping[str, Any]
FieldPath = tuple[str, ...]  # a key, or the keys that lead into nested objects
Place = tuple[str, str]  # namespace, owner

_EMPTY: tuple[object, ...] = (None, "", [], {})
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MAX_SCHEMAS = 4096


@dataclass(frozen=True, slots=True)
class _Schema:
    """What each key means in records that have these keys. Nested keys are paths."""

    texts: list[Any]
    details: list[Any]
    scopes: list[tuple[Any, str]]  # key, and what its value is prefixed with in the namespace's name
    owners: list[Any]
    vectors: list[Any]
    times: list[tuple[Any, str]]
    known: list[tuple[Any, str]]
    rest: list[Any]
    recognised: int
    anonymous: bool


class Fields:
    """Reads the records of one source. `overrides` is --map: `text=a+b` joins, `a.b` goes inside."""

    def __init__(self, overrides: Mapping[str, str] | None = None, *, day_first: bool | None = None) -> None:
        self._map = {_known_key(key): field for key, field in (overrides or {}).items()}
        self._overrides = {key: list(map(name_key, field.split("+"))) for key, field in self._map.items()}
        mapped = [name for field in self._map.values() for name in field.split("+")]
        self._containers = names.CONTAINERS | {name_key(name.split(".")[0]) for name in mapped if "." in name}
        self._schemas: dict[tuple[Any, ...], _Schema] = {}
        self._container_keys: dict[tuple[str, ...], list[str]] = {}
        self._unmatched = set(self._overrides)
        self._possible_owner = ""
        self._day_first = day_first
        self.has_vectors = False
        self.orders_seen: set[bool] = set()  # what dates such as 25/03/2026 showed of `day_first`
        self.unread_times: list[tuple[str, str]] = []  # location, value

    def read(
        self, record: Record, *, id: str, ref: str, version: str, location: str, **given: Any
    ) -> tuple[Memory | None, Place]:
        """Give the memory (None if the record has no text) and its namespace and owner.

        `id` and the Memory fields in `given` are used where the record has none of its own.
        """
        flat, schema = self._flatten(record)
        place = self._place(flat, schema)
        if not (parts := self._text_keys(flat, schema)):
            return None, place
        text = flat[parts[0]]
        for key in parts[1:]:
            text += _label(key) + flat[key]
        other = [key for key in schema.rest if key not in parts]
        given["id"], has_id = id, False
        for key, meaning in schema.known:
            if (value := flat[key]) not in _EMPTY:
                has_id |= meaning == "id"
                if not _set_field(meaning, value, given):
                    other.append(key)
        for key, meaning in schema.times:
            if time := self._time(flat[key]):
                given[meaning] = time
            elif _should_be_time(written := str(flat[key]).strip()):
                self.unread_times.append((location, written))
                other.append(key)
        if other:
            given["metadata"] = {_name(key, flat): flat[key] for key in other if flat[key] not in _EMPTY}
        if schema.anonymous and "session" in given:
            given["anonymous"] = True
        memory = Memory(ref=ref, version=version, location=location, text=text, **given)
        return with_key(memory, memory.id) if has_id else memory, place

    def place(self, record: Record) -> Place:
        """The record's namespace and owner."""
        return self._place(*self._flatten(record))

    def vector(self, record: Record) -> Any:
        """The record's stored embedding, packed, or None."""
        flat, schema = self._flatten(record)
        if not schema.vectors:
            return None
        stored = flat[schema.vectors[0]]
        try:
            numbers = map(float, stored.strip("[] ").split(",")) if isinstance(stored, str) else stored
            return array("f", numbers)
        except (TypeError, ValueError):
            return None

    def has_text(self, record: Record) -> bool:
        return bool(self._text_keys(*self._flatten(record)))

    def recognises(self, columns: Iterable[str]) -> int:
        """How many of these names are understood, or 0 if none could hold the text."""
        schema = self._schema(tuple(columns), remember=False)
        return schema.recognised if schema.texts else 0

    def rewritten(self, record: Record, text: str, context: str | None = None) -> dict[FieldPath, str]:
        """The fields to set so that the record reads as this text and context."""
        flat, schema = self._flatten(record)
        first, *details = self._text_keys(flat, schema)
        values = {}
        for key in reversed(details):
            text, label, values[_path(key)] = text.rpartition(_label(key))
            if not label:
                raise ChangedError(f"the new text does not say what belongs in '{_path(key)[-1]}'")
        values[_path(first)] = text
        if context is not None:
            held = [key for key, meaning in schema.known if meaning == "context"]
            if held:
                values[_path(held[-1])] = context
            elif context:
                raise ChangedError("the record has no field for a context")
        return values

    def sibling(self, record: Record, text: str, values: Mapping[str, Any]) -> dict[FieldPath, Any]:
        """The fields of a new record in this one's namespace. `values` is keyed like --map."""
        flat, schema = self._flatten(record)
        new = {_path(key): flat[key] for key in (*(key for key, _ in schema.scopes), *schema.owners)}
        new[_path(self._text_keys(flat, schema)[0])] = text
        for key, meaning in (*schema.known, *schema.times):
            if value := values.get(meaning):
                if isinstance(value, datetime):
                    is_epoch = isinstance(flat[key], int | float)
                    value = int(value.timestamp()) if is_epoch else value.isoformat()
                elif isinstance(value, tuple):
                    value = ",".join(value) if isinstance(flat[key], str) else list(value)
                new[_path(key)] = value
        return new

    @property
    def doubt(self) -> str:
        """A warning if a field of the records read so far may name their owner."""
        if not self._possible_owner:
            return ""
        return (
            f"the field '{self._possible_owner}' may tell one user's memories from another's;"
            f" if it does, add --map namespace={self._possible_owner}"
        )

    def unread_date(self) -> Unchecked:
        """One report for all of `unread_times`."""
        (location, value), *more = self.unread_times
        others = f" (and {len(more)} more)" if more else ""
        reason = f"the date '{value[:40]}'{others} cannot be read in just one way; write it as YYYY-MM-DD"
        return Unchecked(location, reason)

    def require_overrides(self, source: str) -> None:
        """After reading, refuse a --map that named a field which no record has."""
        for key in sorted(self._unmatched if self._schemas else ()):
            raise UsageError(f"--map {key}={self._map[key]}: no record in {source} has that field.")

    def _flatten(self, record: Record) -> tuple[Mapping[Any, Any], _Schema]:
        keys: tuple[Any, ...] = tuple(record)
        if (containers := self._container_keys.get(keys)) is None:
            containers = self._container_keys[keys] = [k for k in keys if name_key(k) in self._containers]
        flat: Any = record
        if containers:
            flat = dict(record)
            for key in containers:
                self._flatten_into(flat, key)
            keys = tuple(flat)
        if (schema := self._schemas.get(keys)) is None:
            if len(self._schemas) > _MAX_SCHEMAS:
                self._schemas.clear()
                self._container_keys.clear()
            schema = self._schemas[keys] = self._schema(keys)
        return flat, schema

    def _flatten_into(self, flat: dict[Any, Any], key: Any) -> None:
        if isinstance(flat[key], dict):
            for inner, value in flat.pop(key).items():
                flat[path := (*_path(key), inner)] = value
                if isinstance(value, dict) and (self._overrides or name_key(inner) in self._containers):
                    self._flatten_into(flat, path)

    def _schema(self, keys: tuple[Any, ...], *, remember: bool = True) -> _Schema:
        by_name: dict[str, list[Any]] = {}
        for key in sorted(keys, key=lambda key: len(_path(key))):
            for name in dict.fromkeys((_last_name(key), name_key("".join(_path(key))))):
                by_name.setdefault(name, []).append(key)

        def named(wanted: Iterable[str]) -> list[Any]:
            return [key for name in wanted for key in by_name.get(name, ())]

        mapped = {meaning: named(wanted) for meaning, wanted in self._overrides.items()}
        taken = {key for found in mapped.values() for key in found}
        found = {
            meaning: mapped[meaning] if meaning in mapped else [k for k in named(usual) if k not in taken]
            for meaning, usual in FIELD_NAMES.items()
        }
        if "text" in mapped:
            texts, details = found.pop("text"), mapped["text"][1:]
        else:
            details = named(names.DETAILS)
            texts = found.pop("text") + (named(names.TITLES) if details else [])
        scopes, owners, vectors = found.pop("namespace"), found.pop("owner"), found.pop("vector")
        if "namespace" in mapped:  # mapping one field does not merge what the usual ones keep apart
            scopes = scopes + [key for key in named(FIELD_NAMES["namespace"]) if key not in taken]
        anonymous = not owners and all(_last_name(key) in names.IMPERSONAL for key in scopes)
        if anonymous and "id" not in mapped:  # it may be the user's
            found["id"] = [key for key in found["id"] if _last_name(key) != "uid"]
        if "created_at" not in mapped:
            specific = [key for key in found["created_at"] if _last_name(key) not in names.EVENT_TIMES]
            found["created_at"] = specific or found["created_at"][:1]
        times = [(key, meaning) for meaning in names.TIMES for key in reversed(found.pop(meaning))]
        known = [(held[0], meaning) for meaning, held in found.items() if held]
        used = {*scopes, *owners, *vectors, *named(names.DERIVED), *(key for key, _ in (*times, *known))}
        rest = [key for key in keys if key not in used]
        if remember:
            self.has_vectors |= bool(vectors)
            self._unmatched -= {meaning for meaning, held in mapped.items() if held}
            if anonymous:
                self._find_possible_owner(key for key in rest if key not in texts)
        prefixed = [(key, self._prefix(key, alone=index == 0)) for index, key in enumerate(scopes)]
        recognised = len(used) + len(texts) + len(details)
        return _Schema(texts, details, prefixed, owners, vectors, times, known, rest, recognised, anonymous)

    def _prefix(self, key: Any, *, alone: bool) -> str:
        name = _path(key)[-1]
        bare = alone and ("namespace" in self._overrides or name_key(name) in FIELD_NAMES["namespace"][:4])
        return "" if bare else f"{name}="

    def _find_possible_owner(self, keys: Iterable[Any]) -> None:
        for key in keys:
            if names.LIKE_AN_OWNER.search(_WORD_START.sub("_", _path(key)[-1]).lower()):
                self._possible_owner = self._possible_owner or ".".join(_path(key))

    @staticmethod
    def _place(flat: Mapping[Any, Any], schema: _Schema) -> Place:
        namespace = owner = ""
        for key, prefix in schema.scopes:
            if (value := flat[key]) not in _EMPTY:
                namespace += f"/{prefix}{'.'.join(map(str, value)) if isinstance(value, list) else value}"
        for key in schema.owners:
            if (value := flat[key]) not in _EMPTY:
                owner += f"/{value}"
        return namespace[1:] or DEFAULT_NAMESPACE, owner[1:]

    @staticmethod
    def _text_keys(flat: Mapping[Any, Any], schema: _Schema) -> list[Any]:
        for key in schema.texts:
            if _is_text(flat[key]):
                if not schema.details:
                    return [key]
                return [key, *(other for other in schema.details if other != key and _is_text(flat[other]))]
        return []

    def _time(self, value: object) -> datetime | None:
        time = parse_time(value, day_first=self._day_first)
        if isinstance(value, str) and value[4:5] != "-" and (order := is_day_first(value)) is not None:
            self.orders_seen.add(order)
        return time


def nested_in(prefix: str, place: Place) -> Place:
    """A record's place below the namespace that its position in the source gives it."""
    return prefix if place[0] == DEFAULT_NAMESPACE else f"{prefix}/{place[0]}", place[1]


def _set_field(meaning: str, value: Any, given: dict[str, Any]) -> bool:
    """Set a Memory field from a value, or say that the value is not of the kind that it holds."""
    if meaning == "tags":
        tags = value.split(",") if isinstance(value, str) else value
        if not isinstance(tags, list | tuple) or not all(isinstance(tag, str) for tag in tags):
            return False
        given["tags"] = tuple(filter(None, map(str.strip, tags)))
    elif meaning == "id":
        given["id"] = str(value)
    elif isinstance(value, dict | list):
        return False
    elif meaning == "status":
        if (status := names.STATUSES.get(str(value).strip().lower())) is None:
            return False
        given.update(status)
    elif meaning in ("deleted", "archived"):
        if str(value).strip().lower() not in names.FALSE_VALUES:
            given[meaning] = True
    elif meaning == "successor":
        if str(value).strip().lower() not in names.FALSE_VALUES:
            given["successor"] = str(value)
            if given["successor"] != given["id"]:
                given["status"] = "superseded"
    else:
        given[meaning] = str(value)
    return True


def _known_key(key: str) -> str:
    keys = {name_key(name): name for name in FIELD_NAMES} | {"userid": "namespace", "embedding": "vector"}
    if name_key(key) in keys:
        return keys[name_key(key)]
    raise UsageError(f"{unknown('key', key, FIELD_NAMES, '--map')} The keys are: {', '.join(FIELD_NAMES)}.")


def _should_be_time(written: str) -> bool:
    return written.lower() not in names.NO_TIME_VALUES and not written.startswith(("0001-", "9999-"))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != "" and not value.isspace()


def _path(key: Any) -> FieldPath:
    return key if isinstance(key, tuple) else (key,)


def _last_name(key: Any) -> str:
    return name_key(_path(key)[-1])


def _name(key: Any, flat: Mapping[Any, Any]) -> str:
    if isinstance(key, str):
        return key
    return str(key[1]) if len(key) == 2 and key[0] == "metadata" and key[1] not in flat else ".".join(key)


def _label(key: Any) -> str:
    return f"\n\n{_path(key)[-1].strip().capitalize()}: "
