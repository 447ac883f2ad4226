"""Keeping records with meaningful keys apart. "Yes" under likes_tea and under owns_a_dog is two facts."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.memory import KEY_MARK, Memory
from memtend.sources.field_names import LIKE_AN_OWNER

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WORD = re.compile(r"[^\W_]+")
_NUMBERED_WORD = re.compile(r"(?<![^\W_])([^\W\d_]{3,})\d{1,4}(?![^\W_])")  # as in "alice42"
_HASH = r"(?=\w*(?:\d[a-f]+\d|[a-f]\d+[a-f]))[0-9a-f]{6,}"  # unlike "E10423" and "facade"
_PREFIX = r"(?:(?:doc|item|key|id|[dfkmnr])[-_: ]?)?"
# Ids that are known to say nothing: a UUID, a hash, a ULID, or a number that calls itself the memory's own.
_GENERATED = re.compile(
    rf"""(?ix) (?: (?P<own>mem(?:ory)?|note|fact|obs|rec(?:ord)?|row|entry|mx) [-_:\ ]? | {_PREFIX} )
    (?: {_UUID.pattern} | {_HASH} | 0[0-9a-z]{{25}} | (?(own) [0-9a-f]+ (?:[-_.:]\d+)? | (?!)) )"""
)
# A row's number, or an order's, a room's or a ticket's: only the other keys can tell.
_NUMBER = re.compile(rf"(?ia)[a-z]|{_PREFIX}(\d{{1,6}})")
_NUMBER_MARK = "number:"
_USERS_ID = re.compile(r"@|^\+\d|^(?i:u|usr|uid|cust|emp|visitor|guest)[-_:]?\d|^U[0-9A-Z]{8,}$|^\d{7,9}$")
_RANDOM = re.compile(r"(?=.*\d)(?=(?:.*?[a-z][A-Z\d]){2})[\w-]{16,}")  # a nanoid, say


def with_key(memory: Memory, key: str) -> Memory:
    """The memory, kept apart from those whose key has other words or may be another user's."""
    if not key or _GENERATED.fullmatch(key) or (mark := key_mark(key)) == memory.depends_on:
        return memory
    words = "" if mark.startswith(_NUMBER_MARK) else _words_of(key)
    section = memory.section + (words and KEY_MARK + digest(words))
    return replace(memory, section=section, depends_on=memory.depends_on + mark)


def key_mark(key: str) -> str:
    """The key as `depends_on` holds it: hashed, since it may be a credential, unless it is a small number."""
    return _NUMBER_MARK + key if _NUMBER.fullmatch(key) else digest(key)


def row_numbers(keys: Iterable[str]) -> set[str]:
    """The marks of the numbers among all keys of a file or table, if they only count its records.

    They do if they start at the beginning and, though some records were deleted, most are still there.
    """
    matches = filter(None, map(_NUMBER.fullmatch, keys))
    numbers = {match[0]: int(match[1] or int(match[0], 36) - 9) for match in matches}  # "a" is 1
    is_count = 2 * len(set(numbers.values())) > max(numbers.values(), default=0)
    return {_NUMBER_MARK + key for key in numbers} if is_count else set()


def without_row_number(memory: Memory, marks: set[str]) -> Memory:
    return replace(memory, depends_on="") if memory.depends_on in marks else memory


def _words_of(key: str) -> str:
    """The key less the number, time or hash at its end. A user's key stays whole."""
    if _USERS_ID.search(key) or LIKE_AN_OWNER.search(key.lower()):
        return key
    if _RANDOM.fullmatch(key):
        return ""
    words = _WORD.findall(_NUMBERED_WORD.sub(r"\1 ", _UUID.sub("", key.lower())))
    while words and (any(map(str.isdigit, words[-1])) or (len(words[-1]) == 1 and words[-1].isascii())):
        words.pop()
    return " ".join(words)
