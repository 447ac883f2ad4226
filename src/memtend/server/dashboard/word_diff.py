"""Marking the words in which one text differs from another."""

import re

from rapidfuzz.distance import Indel

_WORD = re.compile(r"\w+(?:[-.,:'’]\w+)*|[^\w\s.,;:]")


def marked(text: str, other: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether the other lacks it at that place."""
    words = list(_WORD.finditer(text))
    steps = Indel.opcodes([word[0].casefold() for word in words], _WORD.findall(other.casefold()))
    pieces, done = [], 0
    for step in steps:
        if step.tag == "delete":
            start, end = words[step.src_start].start(), words[step.src_end - 1].end()
            pieces += [(text[done:start], False), (text[start:end], True)]
            done = end
    return [piece for piece in (*pieces, (text[done:], False)) if piece[0]]
