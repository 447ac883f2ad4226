"""Checking what callers give, before any of it is written."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from math import isfinite
from numbers import Real
from typing import Any, get_args

import msgspec

from memtend.model import limits
from memtend.model.digest import digest
from memtend.model.errors import LimitError, UsageError
from memtend.model.records import Filter, HiddenState, MemoryClass
from memtend.model.suggestions import unknown
from memtend.text.dates import parse_time

Names = str | Iterable[str] | None

_PREFIXES = 100

# PostgreSQL cannot hold the first, and UTF-8 cannot hold the others.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_DURATION = re.compile(r"(\d{1,12}(?:\.\d{1,6})?) ?([a-z]*)")
_UNIT_SECONDS = {
    "seconds": 1,
    "secs": 1,
    "minutes": 60,
    "mins": 60,
    "hours": 3600,
    "days": 86400,
    "weeks": 604800,
    "months": 30 * 86400,
    "years": 365 * 86400,
}


def text(value: Any, what: str = "text") -> str:
    if not isinstance(value, str):
        raise UsageError(f"The {what} must be a string, not {type(value).__name__}.")
    if len(value) > limits.MEMORY_CHARACTERS:
        raise LimitError(
            f"The {what} has {len(value):,} characters; the limit is {limits.MEMORY_CHARACTERS:,}."
        )
    if not value or value.isspace():
        raise UsageError(f"The {what} is empty.")
    if not value.isprintable() and (found := _UNSTORABLE.search(value)):
        raise UsageError(f"The {what} holds U+{ord(found[0]):04X}, which cannot be stored.")
    return value


def name(value: Any, what: str) -> str:
    stripped = text(value, what).strip()
    if len(stripped) > limits.NAME_CHARACTERS:
        raise LimitError(f"The {what} is longer than {limits.NAME_CHARACTERS} characters.")
    if not stripped.isprintable():
        raise UsageError(f"The {what} must be one line of visible characters.")
    return stripped


def namespace(value: Any, what: str = "namespace") -> str:
    return _dotted(text(value, what))


@lru_cache(maxsize=64)  # without it, `remember_many` takes a fifth longer
def _dotted(value: str) -> str:
    dotted = name(value, "namespace")
    if not all(part and "*" not in part for part in dotted.split(".")):
        raise UsageError(f"'{dotted}' is no namespace. Write names joined by dots, such as repo.api.")
    return dotted


def prefixes(value: Any, what: str = "namespace") -> tuple[str, ...]:
    """Namespaces to read. "repo", "repo." and "repo.*" all mean repo and what lies below it."""
    given = [prefix.rstrip(".*") for prefix in names(value or (), what)]
    if len(given) > _PREFIXES:
        raise LimitError(f"Name at most {_PREFIXES} namespaces, or one that they all lie below.")
    return tuple(map(namespace, given)) if all(given) else ()


def names(value: Any, what: str) -> list[str]:
    """One or several."""
    if not isinstance(value, Iterable) or isinstance(value, Mapping | bytes):
        raise UsageError(f"Give {what} as a string or a list of strings.")
    found = list(dict.fromkeys(name(item, what) for item in ([value] if isinstance(value, str) else value)))
    if len(found) > limits.PAGE_ITEMS:
        raise LimitError(f"Give at most {limits.PAGE_ITEMS:,} values for {what}.")
    return found


def tags(value: Any, what: str = "tags") -> list[str]:
    found = names(value, what)
    if len(found) > limits.TAGS:
        raise LimitError(f"A memory has at most {limits.TAGS} tags.")
    return found


def one_of(choices: Iterable[str]) -> Callable[[Any, str], str]:
    def check(value: Any, what: str) -> str:
        if (choice := name(value, what).lower()) not in choices:
            raise unknown(what, choice, choices)
        return choice

    return check


def moment(value: Any, what: str) -> datetime:
    try:
        if parsed := parse_time(value):
            return parsed.astimezone(UTC)
    except (OverflowError, ValueError):
        pass
    raise UsageError(f"Cannot read {what} as a date. Write it like 2026-03-09 or 2026-03-09T14:00Z.")


def expiry(ttl: Any, what: str = "ttl") -> datetime:
    """From a timedelta, seconds, or words such as "90m" and "30 days"."""
    seconds = ttl.total_seconds() if isinstance(ttl, timedelta) else ttl
    if isinstance(ttl, str) and (found := _DURATION.fullmatch(ttl.strip().lower())):
        unit = next((size for word, size in _UNIT_SECONDS.items() if word.startswith(found[2])), 0)
        seconds = float(found[1]) * unit or None
    try:
        if seconds > 0 and not isinstance(seconds, bool):
            return datetime.now(UTC) + timedelta(seconds=seconds)
    except (TypeError, OverflowError):
        pass
    raise UsageError(f"The {what} must be a length of time above zero, such as 3600, '12h' or '30 days'.")


def metadata(value: Any, what: str = "metadata") -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise UsageError(f"The {what} must be a mapping.")
    level: list[Any] = [value]
    for _ in range(limits.NESTING_DEPTH + 1):
        nested = {id(item): item for item in level if isinstance(item, Mapping | list | tuple)}.values()
        if not nested:
            break
        level = [inner for item in nested for inner in (item.values() if isinstance(item, Mapping) else item)]
    else:
        raise LimitError(f"The {what} is nested more than {limits.NESTING_DEPTH} deep.")
    try:
        encoded = msgspec.json.encode(dict(value))
        plain: dict[str, Any] = msgspec.json.decode(encoded)
        digest(plain)
    except (TypeError, ValueError, OverflowError, msgspec.MsgspecError) as error:
        raise UsageError(f"The {what} cannot be stored as JSON: {error}.") from None
    if len(encoded) > limits.MEMORY_CHARACTERS:
        raise LimitError(f"The {what} is larger than {limits.MEMORY_CHARACTERS:,} bytes as JSON.")
    return plain


def _metadata_filter(value: Any, what: str) -> dict[str, Any]:
    fields = metadata(value, what)
    if len(fields) > _PREFIXES or any(isinstance(one, dict | list) for one in fields.values()):
        raise UsageError(
            f"Filter by up to {_PREFIXES} fields of {what}: strings, numbers, booleans or nulls."
        )
    return {text(key, "field's name"): one for key, one in fields.items()}


def _flag(value: Any, what: str) -> bool:
    if not isinstance(value, bool):
        raise UsageError(f"Give {what} as true or false.")
    return value


def score(value: Any) -> float | None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value)):
        raise UsageError("Give min_score as a number, such as 0.5.")
    return None if value is None else float(value)


Checks = Mapping[str, Callable[[Any, str], Any]]

EDITABLE: Checks = {
    "text": text,
    "type": name,
    "memory_class": one_of(get_args(MemoryClass)),
    "tags": tags,
    "context": text,
    "metadata": metadata,
    "observed_at": moment,
    "expires_at": moment,
    "ttl": expiry,
}
REMEMBERED: Checks = {
    **EDITABLE,
    "namespace": namespace,
    "session": name,
    "answer": name,
    "supersedes": names,
    "derived_from": names,
    "vector": lambda vector, _: vector,
}
_FILTERS: Checks = {
    **{field: REMEMBERED[field] for field in ("type", "memory_class", "session")},
    "namespace": prefixes,
    "tags": lambda value, what: tuple(tags(value, what)),
    "agent": name,
    "status": one_of(("unconfirmed", "confirmed", "superseded", "resolved")),
    "since": moment,
    "until": moment,
    "as_of": moment,
    "exact": _flag,
    "metadata": _metadata_filter,
    "include": lambda states, what: frozenset(
        one_of(get_args(HiddenState))(state, "state") for state in names(states, what)
    ),
    "only": one_of(get_args(HiddenState)),
}


def checked(given: Any, checks: Checks) -> dict[str, Any]:
    """Leave out what is None or an empty string, and turn a `ttl` into `expires_at`."""
    if not isinstance(given, Mapping):
        raise UsageError(f"A memory is given as a mapping with 'text', not as {type(given).__name__}.")
    fields = {}
    for key, value in given.items():
        if key not in checks:
            raise unknown("field", str(key), checks)
        if value is not None and (value.__class__ is not str or value or key == "text"):
            fields[key] = checks[key](value, key)
    if "ttl" in fields:
        if "expires_at" in fields:
            raise UsageError("Give either ttl or expires_at.")
        fields["expires_at"] = fields.pop("ttl")
    return fields


def filter_of(given: Mapping[str, Any]) -> Filter:
    wanted = Filter(**checked(given, _FILTERS))
    if wanted.exact and not wanted.namespace:
        raise UsageError("With exact, name a namespace.")
    return wanted
