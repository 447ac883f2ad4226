"""The usual names of a memory record's fields, from field_names.toml."""

import re
from typing import Any

from memtend.text.word_lists import toml_beside

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_LISTS = toml_beside(__file__)


def name_key(name: str) -> str:
    """Make createdAt, created_at and "Created At" one name."""
    return _NOT_ALPHANUMERIC.sub("", name).lower()


def _names(listed: str) -> tuple[str, ...]:
    return tuple(map(name_key, listed.split()))


FIELD_NAMES: dict[str, tuple[str, ...]] = {key: _names(listed) for key, listed in _LISTS["fields"].items()}
TIMES = tuple(key for key in FIELD_NAMES if key.endswith("_at"))
EVENT_TIMES = _names(_LISTS["event_times"])
TITLES = _names(_LISTS["titles"])
DETAILS = _names(_LISTS["details"])
DERIVED = _names(_LISTS["derived"])
IMPERSONAL = _names(_LISTS["impersonal"])
CONTAINERS = frozenset(_names(_LISTS["containers"]))
WRAPPERS = frozenset(_names(_LISTS["wrappers"]))
STATUSES: dict[str, dict[str, Any]] = {
    word: fields for words, fields in _LISTS["statuses"].items() for word in words.split()
}
FALSE_VALUES = frozenset(_LISTS["values"]["false"])
NO_TIME_VALUES = frozenset(_LISTS["values"]["no_time"])
LIKE_AN_OWNER = re.compile(
    r"(?<![a-z])(?:user|tenant|account|acct|customer|client|owner|org|organi[sz]ation|member|patient|person)"
    r"(?:id|name|key)?(?![a-z])"
)
