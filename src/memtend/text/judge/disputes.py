"""How sure the model must be before two texts are called a conflict.

In a whole store very few nominated pairs conflict. The model is reliable where one value stands in
place of another, less so on free wordings, and least on paragraphs and reports of work done.
"""

import re
from math import inf

from memtend.text.anchors import lost
from memtend.text.judge.difference import differ_in_one_value, hunks
from memtend.text.words import words

_CLOSE_WORDING, _FREE_WORDING, _LONG_WORDING = 0.7, 0.9, 0.99
_LONG_PAIR = 220  # characters
_WORK_REPORT = re.compile(
    r"(?i)\b(?:fixed|refactored|implemented|resolved|investigated|identified|verified|root cause)\b"
)
_EQUATION = re.compile(
    r"(?P<thing>.+ (?:is|(?:runs|listens) on port|(?:defaults|set|pinned|limited) to|capped at)) "
    r"(?:(?P<number>-?\d[\d.,:]*?)(?P<unit> ?[^\W\d]*)"
    r"|(?P<name>[A-Z][\w.-]*(?: [A-Z][\w.-]*)*))\.?"
)
_DEFINITE = re.compile(r"^(?:Our|My) |^The .+ of |'s ")


def is_new_value(a: str, b: str) -> bool:
    """Whether both texts give one definite thing its number, or its name: it can have only one."""
    first, second = (_EQUATION.fullmatch(text) if len(text) < _LONG_PAIR else None for text in (a, b))
    if not first or not second or first["thing"] != second["thing"]:
        return False
    if first["number"] and second["number"]:
        return bool(lost(a, b) and lost(b, a)) and first["unit"] == second["unit"]
    named = first["name"] and second["name"] and _DEFINITE.search(first["thing"])
    return bool(named and lost(a, b) and lost(b, a))


def is_worded_alike(a: str, b: str) -> bool:
    changed = sum(len(hunk.old) + len(hunk.new) for hunk in hunks(a, b))
    return differ_in_one_value(a, b) or changed <= 0.25 * (len(words(a)) + len(words(b)))


def needed_for_conflict(a: str, b: str) -> float:
    if is_worded_alike(a, b):
        return _CLOSE_WORDING
    if _WORK_REPORT.search(f"{a} {b}"):
        return inf
    return _LONG_WORDING if len(a + b) > _LONG_PAIR else _FREE_WORDING
