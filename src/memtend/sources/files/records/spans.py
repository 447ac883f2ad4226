"""The offsets of the values in a JSON text, so that one can change and the other bytes stay."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from memtend.model.limits import NESTING_DEPTH
from memtend.sources.fields import FieldPath
from memtend.sources.files.item_sequences import ItemSequence, Span, spliced

_BETWEEN = re.compile(r"[\s,:]*")
_EMPTY_LINE = re.compile(r"\r?\n[ \t]*(?=\r?\n)")
_ESCAPED_NON_ASCII = re.compile(r"\\u(?!00[0-7])[0-9a-fA-F]{4}")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_LONGEST_INTEGER = 18
_TOO_DEEP = f"it is nested more than {NESTING_DEPTH} deep"

_decode = json.JSONDecoder(
    parse_int=lambda digits: int(digits) if len(digits) <= _LONGEST_INTEGER else digits,
    parse_constant=lambda _: None,
).raw_decode


class Member(NamedTuple):
    """An element of an array, or a member of an object, which starts at its key."""

    key: str | None
    value: Any
    start: int
    value_start: int
    end: int


def value_at(text: str, start: int = 0) -> tuple[Any, int]:
    """The value that starts here, and its end. Raises ValueError."""
    try:
        return _decode(text, start)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def require_usable(raw: str, value: Any) -> None:
    """Raise ValueError for valid JSON that nothing after the reader could handle."""
    if raw.count("{") + raw.count("[") > NESTING_DEPTH:
        level = [value]
        for _ in range(NESTING_DEPTH):
            inner = (item.values() if isinstance(item, dict) else item for item in level)
            level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if level:
            raise ValueError(_TOO_DEEP)
    if "\\u" in raw and _ESCAPED_SURROGATE.search(raw):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ValueError("it holds half of an escaped character") from None


def skip(text: str, position: int) -> int:
    """Past white space and punctuation, to the next value or closing bracket."""
    return _BETWEEN.match(text, position).end()  # type: ignore[union-attr]


def members(text: str, start: int) -> Iterator[Member]:
    """The contents of the valid array or object that starts here."""
    position = skip(text, start + 1)
    while text[position] not in "]}":
        key, value_start = None, position
        if text[start] == "{":
            key, key_end = value_at(text, position)
            value_start = skip(text, key_end)
        value, end = value_at(text, value_start)
        yield Member(key, value, position, value_start, end)
        position = skip(text, end)


def member(text: str, start: int, key: str) -> Member | None:
    """The last member of that name, which is the one that JSON readers keep."""
    return {found.key: found for found in members(text, start)}.get(key)


def sequence_of(text: str, start: int, items: list[Span]) -> ItemSequence:
    """The item sequence of the array or object that starts here."""
    if len(items) > 1:
        return ItemSequence(items, start + 1, text[items[0][1] : items[1][0]])
    indent = text[start + 1 : skip(text, start + 1)]
    if not items and (emptied := _EMPTY_LINE.match(indent)):  # where its items stood
        return ItemSequence(items, start + 1 + emptied.end(), "," + emptied[0])
    return ItemSequence(
        items, start + 1, "," + (indent or " " * ('": ' in text[max(start - 3, 0) : start + 200]))
    )


def dumps(value: Any, like: str) -> str:
    """JSON on one line, escaped and spaced like the given record."""
    spaced = '": ' in like or '":' not in like
    return json.dumps(
        value,
        ensure_ascii=_ESCAPED_NON_ASCII.search(like) is not None,
        separators=(", ", ": ") if spaced else (",", ":"),
    )


def with_values(raw: str, values: Mapping[FieldPath, Any]) -> str:
    """An object's text with some existing fields set."""
    splices = []
    for path, value in values.items():
        found = Member(None, None, 0, 0, len(raw))
        for key in path:
            found = member(raw, found.value_start, key) or found
        if found.value != value:
            splices.append((found.value_start, found.end, dumps(value, raw)))
    return spliced(raw, splices)


def canonical(item: str) -> bytes:
    """One spelling for an element or member, whatever program wrote the file."""
    data = item.strip().encode(errors="surrogateescape")
    for form in (data, b"{%b}" % data) if data else ():
        try:
            return msgspec.json.encode(msgspec.json.decode(form), order="sorted")
        except (ValueError, RecursionError, msgspec.DecodeError):
            continue
    return data
