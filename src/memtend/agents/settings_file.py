"""Adds to and removes from a JSON settings file, leaving every other byte, and any comment, as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any

from memtend.sources.files.item_sequences import newline_of
from memtend.sources.files.records.spans import Member, member, members, skip

KeyPath = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\r\n]*|/\*.*?\*/|\A\ufeff', re.DOTALL)


def parsed(text: str) -> Any:
    """Raises ValueError."""
    return json.loads(_without_comments(text))


def with_member(text: str, path: KeyPath, key: str | None, value: Any) -> str:
    """Add a last member to the object at `path`, or without a key a last element to the array."""
    plain = _without_comments(text)
    start = _start_of(plain, path)
    others = list(members(plain, start))
    indented = re.search(r"\n([ \t]+)\S", plain)
    step, newline = indented[1] if indented else "  ", newline_of(text)
    is_one_line = "\n" not in plain.strip() and '"' in plain
    label = "" if key is None else f"{json.dumps(key)}: "
    lead, end = newline + step * (len(path) + 1), newline + step * len(path)
    written = json.dumps(value, indent=None if is_one_line else step, ensure_ascii=False).replace("\n", lead)
    lead, end = ("", "") if is_one_line else (lead, end)
    if others:
        return f"{text[: others[-1].end]},{lead}{label}{written}{text[others[-1].end :]}"
    return f"{text[: start + 1]}{lead}{label}{written}{end}{text[start + 1 :]}"


def without_member(text: str, path: KeyPath) -> str:
    """The reverse of `with_member`."""
    plain = _without_comments(text)
    start = _start_of(plain, path[:-1])
    gone, siblings = _member_at(plain, start, path[-1]), list(members(plain, start))
    before, after = text[: gone.start].rstrip(), text[gone.end :]
    if len(before) > len(plain[: gone.start].rstrip()):  # it ends in a comment, which needs its line end
        before = text[: gone.start]
    if len(siblings) == 1:
        return before + re.sub(r"\A\r?\n[ \t]*", "", after)
    if gone == siblings[0]:
        comma = plain.index(",", gone.end) - gone.end
        return before + after[:comma] + after[comma + 1 :]
    comma = plain.rindex(",", 0, gone.start)
    return before[:comma] + before[comma + 1 :] + after


def _without_comments(text: str) -> str:
    """Of the same length."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _member_at(plain: str, start: int, key: str | int) -> Member:
    found = list(members(plain, start))[key] if isinstance(key, int) else member(plain, start, key)
    assert found
    return found


def _start_of(plain: str, path: KeyPath) -> int:
    start = skip(plain, 0)
    for key in path:
        start = _member_at(plain, start, key).value_start
    return start
