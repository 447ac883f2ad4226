"""What the key of a record says. "Yes" under likes_tea and under owns_a_dog is two facts."""

import re

from memtend.sources.field_names import LIKE_AN_OWNER

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WORD = re.compile(r"[^\W_]+")


def section_of(key: str) -> str:
    """The key's words, less the number, time or hash at its end. A user's key stays whole."""
    if "@" in key or LIKE_AN_OWNER.search(key.lower()):
        return key
    words = _WORD.findall(_UUID.sub("", key.lower()))
    while words and any(map(str.isdigit, words[-1])):
        words.pop()
    said = " ".join(words)
    return "" if len(said) == 1 and said.isascii() else said
