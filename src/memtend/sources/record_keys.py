"""Keeping records with meaningful keys apart. "Yes" under likes_tea and under owns_a_dog is two facts."""

import re

from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.memory import KEY_MARK, Memory
from memtend.sources.field_names import LIKE_AN_OWNER

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WORD = re.compile(r"[^\W_]+")
_NUMBERED_WORD = re.compile(r"(?<![^\W_])([^\W\d_]{3,})\d{1,4}(?![^\W_])")  # as in "alice42"
# Ids that are known to say nothing: a UUID, a row's number, a hash or a ULID, perhaps after "note" or so.
_GENERATED = re.compile(
    rf"""(?ix) [a-z] | (?: (?:mem(?:ory)?|note|fact|obs|rec(?:ord)?|row|doc|item|entry|key|id|mx|[dfkmnr])
    [-_:\ ]? )?
    (?: {_UUID.pattern} | \d{{1,6}} (?:[-_.:]\d{{1,6}})? | (?=\d*[a-f])[0-9a-f]{{6,}} | 0[0-9a-z]{{25}} )"""
)
_USERS_ID = re.compile(r"@|^\+\d|^(?i:u|usr|uid|cust|emp|visitor|guest)[-_:]?\d|^U[0-9A-Z]{8,}$|^\d{7,9}$")
_RANDOM = re.compile(r"(?=.*\d)(?=(?:.*?[a-z][A-Z\d]){2})[\w-]{16,}")  # a nanoid, say


def with_key(memory: Memory, key: str) -> Memory:
    """The memory, kept apart from those whose key has other words or may be another user's."""
    if _GENERATED.fullmatch(key):
        return memory
    words = _words_of(key)  # hashed, since a key may be a credential
    return replace(
        memory, section=memory.section + (words and KEY_MARK + digest(words)), depends_on=digest(key)
    )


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
