"""Added words that make a rule hold less widely, so that the longer text says less and not more."""

import re

from memtend.text.judge.difference import Hunk, hunks, quoted
from memtend.text.word_lists import word_lists
from memtend.text.words import FUNCTION_WORDS

_WORDS = word_lists(__file__)
# What is said of all nuts is not said by what is said of pine nuts.
_SWEEPING = re.compile(
    r"(?i)\b(?:not|never|no|cannot|avoids?|skips?|dislikes|hates|allergic|intolerant|always"
    r"|allowed|forbidden|enabled|disabled|(?:ask|confirm) before)\b|n't"
)
_ORDER = re.compile(r"(?i)(?:use|prefer|keep|write|reply|respond|answer)\b")
_PLURAL_SUBJECT = re.compile(r"\w+s (?:need|require|are|must|should|run|use)\b")
# Each of these picks some of the things or cases, whatever the sentence.
_SELECTING = re.compile(
    r"(?:that (?:is|are) )?(?:\w+er|more|less) than |as (?:a |the )?(?:fallback|last resort)"
)
_ALL_THE_TIME = re.compile(
    r"(?i)\b(?:hourly|daily|nightly|(?:every|each) (?:\w+ )?(?:minute|hour|day|night|morning))"
)
_SOME_OF_THE_TIME = re.compile(
    r"\b(?:(?:week|work|mon|tues|wednes|thurs|fri|satur|sun) ?days?|weekends?"
    r"|(?:business|working|office) \w+s)\b"
)
_SETTINGS = _WORDS["settings"]
_BOUNDS = _SETTINGS | _WORDS["bounds"]
_WIDENING = _WORDS["widening"]
_PARTLY = _WORDS["partly"]
_JOINERS = _WORDS["joiners"]


def narrowing(kept: str, dropped: str) -> str:
    """The words with which `kept` narrows the rule that `dropped` states, or nothing."""
    added = (
        hunk for hunk in hunks(dropped, kept) if hunk.new and FUNCTION_WORDS.issuperset(_lowered(hunk.old))
    )
    narrow = next((hunk for hunk in added if _narrows(hunk, kept, dropped)), None)
    return f'"{quoted(narrow.new)}" narrows it' if narrow else ""


def _lowered(phrase: tuple[str, ...]) -> list[str]:
    return [word.lower() for word in phrase]


def _narrows(hunk: Hunk, kept: str, dropped: str) -> bool:
    new = _lowered(hunk.new)
    is_modifier = len(new) == 1 and new[0] not in FUNCTION_WORDS | _JOINERS and not new[0].endswith("ly")
    if len(new) <= 2 and _PARTLY.intersection(new):
        return True
    if hunk.at == 0:
        subject = _PLURAL_SUBJECT.match(dropped)
        return (
            is_modifier and new[0] not in _WIDENING and bool(subject and subject[0].lower() in kept.lower())
        )
    in_clause = re.search(rf"{re.escape(hunk.before)}[`*\"]* {re.escape(hunk.new[0])}", kept)
    if not in_clause or _WIDENING.intersection(new[:2]):
        return False
    phrase = " ".join(new)
    if (new[0] == "only" and len(new) > 1) or _SELECTING.match(phrase):
        return True
    if _ALL_THE_TIME.search(dropped) and _SOME_OF_THE_TIME.search(phrase):
        return True
    if is_modifier and hunk.before.lower() in _WIDENING:  # "all admin routes"
        return True
    if _SWEEPING.search(kept, 0, in_clause.end() - len(hunk.new[0])):
        return (new[0] in _BOUNDS and len(new) > 1) or is_modifier
    return bool(_ORDER.match(dropped)) and new[0] in _SETTINGS and len(new) > 1
