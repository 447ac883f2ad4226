"""Where two texts differ, word by word, and how to say so."""

import re
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from memtend.model.verdict import Label
from memtend.text.words import FUNCTION_WORDS, UNSPACED, content, words

_SPACE_IN_UNSPACED = re.compile(rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")
_READ_WORDS = 5000
_QUOTED_CHARACTERS = 70
_VALUE_WORDS = 3


class Hunk(NamedTuple):
    """Words of the first text, and those that stand in their place in the second."""

    old: tuple[str, ...]
    new: tuple[str, ...]
    before: str  # the shared word in front, if any
    at: int  # where `old` starts


def hunks(a: str, b: str) -> list[Hunk]:
    """The differences but for letter case. Past some thousand words, the rest is one hunk."""
    first, second = words(a), words(b)
    folded = ([word.lower() for word in side[:_READ_WORDS]] for side in (first, second))
    found, i, j = [], 0, 0
    for block in LCSseq.editops(*folded).as_matching_blocks():
        x, y = (block.a, block.b) if block.size else (len(first), len(second))
        if first[i:x] != second[j:y]:
            found.append(Hunk(first[i:x], second[j:y], first[i - 1] if i else "", i))
        i, j = x + block.size, y + block.size
    return found


def differ_in_one_value(a: str, b: str) -> bool:
    changes = hunks(a, b)
    if len(changes) != 1:
        return False
    [(old, new, *_)] = changes
    return max(len(old), len(new)) <= _VALUE_WORDS and len(old) < len(words(a))


def quoted(phrase: tuple[str, ...]) -> str:
    text = _SPACE_IN_UNSPACED.sub("", " ".join(phrase[:_QUOTED_CHARACTERS]))
    return text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS].rsplit(' ', 1)[0]}…"


def reason(label: Label, a: str, b: str, names: tuple[str, str] = ("A", "B")) -> str:
    """What a person should look at to check a verdict."""
    if label == "same":
        return "the same in other words"
    if label in ("covers", "covered"):
        side, extra = (names[0], own_words(a, b)) if label == "covers" else (names[1], own_words(b, a))
        return f"{side} adds: {extra}" if extra else f"{side} says it more fully"
    changes = hunks(a, b)
    changed = sum(len(hunk.old) + len(hunk.new) for hunk in changes)
    if len(changes) == 2 and changes[0][:2] == changes[1][1::-1] and not all(changes[0][:2]):
        return f'same but for the place of "{quoted(changes[0].old or changes[0].new)}"'
    if 0 < len(changes) <= 2 and changed <= 0.7 * (len(words(a)) + len(words(b))):
        return f"same but for {' and '.join(_change(hunk, names) for hunk in changes)}"
    own_a, own_b = own_words(a, b), own_words(b, a)
    if not own_a and not own_b:
        return "the same words, arranged or written differently"
    verb = "adds" if label == "overlap" else "says"
    return "; ".join(f"{side} {verb}: {own}" for side, own in zip(names, (own_a, own_b), strict=True) if own)


def _change(hunk: Hunk, names: tuple[str, str]) -> str:
    if hunk.old and hunk.new:
        return f"{quoted(hunk.old)} → {quoted(hunk.new)}"
    return f'"{quoted(hunk.old)}" in {names[0]}' if hunk.old else f'"{quoted(hunk.new)}" in {names[1]}'


def own_words(text: str, other: str) -> str:
    """The stretch of a text that is richest in words that the other lacks."""
    known, written = content(other), words(text)[:_READ_WORDS]
    best, run, start = (0.0, 0, 0), 0.0, 0
    for index, word in enumerate(written):
        gain = -0.1 if word.lower() in FUNCTION_WORDS else -0.7 if content(word) <= known else 1
        if run <= 0:
            run, start = 0, index
        run += gain
        best = max(best, (run, start, index + 1)) if run > 0 else best
    return quoted(written[best[1] : best[2]])
