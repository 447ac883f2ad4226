"""How sure the model must be before two texts are called a conflict.

It is reliable where one value stands in place of another. Between loosely related paragraphs, and
between reports of work done, it sees conflicts that are not there.
"""

import re

from memtend.text.anchors import lost
from memtend.text.judge.difference import hunks
from memtend.text.words import words

_CLOSE_WORDING, _LOOSE_WORDING, _WORDY, _DOUBTFUL, _NEVER = 0.5, 0.55, 0.9, 0.97, 2.0
_SHORT_PAIR, _LONG_PAIR = 160, 260  # characters
_WORK_REPORT = re.compile(
    r"""(?ix) \W{0,4} (?:\w+ly\ )?
    (?: fixed|added|updated|implemented|identified|refactored|resolved|validated|verified|investigated
      | analy[sz]ed|created|introduced|completed|found|discovered|proposed|removed|root\ cause|issue\ was
      | (?:\w+\ ){1,4} (?:was|were)\ (?:refactored|implemented|investigated|analy[sz]ed) ) \b"""
)
_TEST_RUN = re.compile(r"\d (?:tests )?pass(?:ed|ing)\b")
_ENVIRONMENT = re.compile(
    r"(?i)(?:(?:in|on|for) )?(?:the |our )?(prod(?:uction)?|staging|dev(?:elopment)?|local|sandbox|qa)\b"
)
_EQUATION = re.compile(
    r"(?P<thing>.+ (?:is|(?:runs|listens) on port|(?:defaults|set|pinned|limited) to|capped at)) "
    r"(?:(?P<number>-?\d[\d.,:]*?)(?P<unit> ?[^\W\d]*)"
    r"|(?P<name>[A-Z][\w.-]*(?: [A-Z][\w.-]*)*))\.?"
)
_DEFINITE = re.compile(r"^(?:Our|My) |^The .+ of |'s ")
_ENTRY = re.compile(r"\w{1,30} [—–] ")  # of a menu or a glossary
_CHANGE = re.compile(
    r"""(?ix) \b(?: no\ longer|any\ ?more|now|correction|update:|turn(?:s|ed)\ out|actually|reverted|switched
    | still|again|dropped|removed|raised|lowered|never|not|\w+n't|wrong|ruled\ out )(?!\w)"""
)


def is_new_value(a: str, b: str) -> bool:
    """Whether both texts give one definite thing its number, or its name: it can have only one."""
    first, second = (_EQUATION.fullmatch(text) if len(text) < _LONG_PAIR else None for text in (a, b))
    if not first or not second or first["thing"] != second["thing"]:
        return False
    if first["number"] and second["number"]:
        return bool(lost(a, b) and lost(b, a)) and first["unit"] == second["unit"]
    named = first["name"] and second["name"] and _DEFINITE.search(first["thing"])
    return bool(named and lost(a, b) and lost(b, a))


def needed_for_conflict(a: str, b: str) -> float:
    if _TEST_RUN.search(a) and _TEST_RUN.search(b):
        return _NEVER
    first, second = (_ENVIRONMENT.match(text) for text in (a, b))
    if first and second and first[1][:3].lower() != second[1][:3].lower():
        return _NEVER
    first, second = (_ENTRY.match(text) for text in (a, b))
    if first and second and first[0] != second[0]:
        return _NEVER
    changes = hunks(a, b)
    changed = sum(len(hunk.old) + len(hunk.new) for hunk in changes)
    if len(changes) == 1 or changed <= 0.25 * (len(words(a)) + len(words(b))):
        return _CLOSE_WORDING
    long = len(a) + len(b) > _LONG_PAIR
    loose = _LOOSE_WORDING if len(a) + len(b) <= _SHORT_PAIR else _WORDY
    announced = bool(_CHANGE.search(a)) != bool(_CHANGE.search(b))
    if _WORK_REPORT.match(a) or _WORK_REPORT.match(b):
        return loose if announced and not long else _NEVER
    return _DOUBTFUL if long else loose
