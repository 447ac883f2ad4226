"""Verdicts that need no model."""

import re

from rapidfuzz import fuzz

from memtend.model.verdict import Verdict
from memtend.text import anchors, sentences
from memtend.text.judge.difference import Hunk, hunks, reason
from memtend.text.judge.veto import NEGATORS, objection
from memtend.text.normalise import canonical, is_same_text, outline
from memtend.text.word_lists import word_lists
from memtend.text.words import words

_WORDS = word_lists(__file__)
_NEGATORS = NEGATORS | _WORDS["negators"]
_WITH_NEGATOR = _WORDS["with_negator"]
_LABEL_OF_ITEM = re.compile(r"(?i)#|第|^(?:nr|no|n°|№|id|pr|issue|ticket|step|phase)$")
_PADDING = re.compile(
    r"""(?x) \A (?:[Tt]he\ )? [Uu]ser
      \ (?=(?:is|has|prefers|likes|loves|enjoys|dislikes|hates|wants|works|lives|uses)\ )
    | \A[Tt]he\ (?=[a-z]) | (?<=\ )the\ (?=[a-z])"""
)
_ONE_WAY = re.compile(
    r"(.+) (reports to|manages|owns|depends on|replaces|supersedes|overrides"
    r"|\w+ (?:before|after)|is \w+er than) (.+)"
)
_NEGATING_PREFIXES = _WORDS["negating_prefixes"]
_OPPOSITES = _WORDS["opposites"]
_LONGEST_TEXT = 50_000
_NEARLY_EQUAL, _FEWEST_WORDS = 80, 10
_READ_CHARACTERS = 5000


def settled(a: str, b: str) -> Verdict | None:
    """The verdict on texts that are equal, or equal but for a negation or a reversal."""
    if a == b:
        return Verdict("same", "identical", likely=True, safe=True)
    if outline(a) == outline(b) and canonical(a) == canonical(b):
        return Verdict(
            "same", "same but for case, spacing or punctuation", likely=True, safe=is_same_text(a, b)
        )
    if max(len(a), len(b)) > _LONGEST_TEXT:
        return Verdict("distinct", f"not equal, and over {_LONGEST_TEXT:,} characters long")
    changes = hunks(a, b)
    if len(changes) == 1 and _negates(changes[0]) and len(words(a)) + len(words(b)) > 4:
        return Verdict("conflict", reason("conflict", a, b))
    if _turned_round(a, b):
        return Verdict("conflict", reason("conflict", a, b))
    if changes and _without_padding(a) == _without_padding(b):
        return Verdict("same", "the same in other words", likely=True)
    return None


def _without_padding(text: str) -> str:
    return canonical(_PADDING.sub("", text)) if "`" not in text and '"' not in text else text


def _turned_round(a: str, b: str) -> bool:
    """Whether the two ends of a relation that runs one way have changed places."""
    if len(a) > 200 or abs(len(a) - len(b)) > 1:
        return False
    first, second = (_ONE_WAY.fullmatch(text.rstrip(". ").lower()) for text in (a, b))
    return bool(first and second and first.groups() == second.groups()[::-1] != first.groups()[::-1])


def _negates(hunk: Hunk) -> bool:
    fewer, more = sorted(([word.lower() for word in side] for side in (hunk.old, hunk.new)), key=len)
    rest = [word for word in more if word not in _NEGATORS and word not in _WITH_NEGATOR]
    # "does not use" for "uses"
    same_verb = len(rest) == len(fewer) == 1 and fewer[0] in (rest[0] + end for end in ("s", "es", "d", "ed"))
    # A text that opens with "No," answers something; it negates nothing.
    answers = hunk.at == 0 and more == ["no"]
    return not _NEGATORS.isdisjoint(more) and (not rest + fewer or same_verb) and not answers


def extended(a: str, b: str) -> Verdict | None:
    """The verdict where one text is the other and further sentences."""
    first, second = ([canonical(sentence) for sentence in sentences.split(text)] for text in (a, b))
    if first[: len(second)] == second != first:
        return Verdict("covers", reason("covers", a, b), likely=not objection(a, b))
    if second[: len(first)] == first != second:
        return Verdict("covered", reason("covered", a, b), likely=not objection(b, a))
    return None


def in_any_language(a: str, b: str) -> Verdict:
    """The verdict on texts that the model cannot read. Only their shape is known."""
    changes = hunks(a, b)
    only_a, only_b = anchors.lost(b, a), anchors.lost(a, b)
    if not changes and not only_a and not only_b:
        return Verdict("same", "same but for case or punctuation")
    if len(changes) == 1 and (_is_new_value(changes[0]) or _is_opposite(changes[0])) and len(words(a)) > 2:
        return Verdict("conflict", reason("conflict", a, b))
    # An added word may be a negation, so neither text is known to cover the other.
    alike = fuzz.ratio(a[:_READ_CHARACTERS], b[:_READ_CHARACTERS]) >= _NEARLY_EQUAL
    if alike and len(words(a)) >= _FEWEST_WORDS and not (only_a and only_b):
        return Verdict("overlap", reason("overlap", a, b))
    return Verdict("distinct", reason("distinct", a, b))


def _is_opposite(hunk: Hunk) -> bool:
    shorter, longer = sorted(("".join(side).lower() for side in (hunk.old, hunk.new)), key=len)
    prefixed = len(shorter) > 3 and longer.removesuffix(shorter) in _NEGATING_PREFIXES
    return prefixed or not _OPPOSITES.isdisjoint((f"{shorter}/{longer}", f"{longer}/{shorter}"))


def _is_new_value(hunk: Hunk) -> bool:
    numeric = all(len(side) == 1 and any(map(str.isdigit, side[0])) for side in (hunk.old, hunk.new))
    # A number at the start, or after "#", says which thing is meant.
    return numeric and hunk.at > 1 and not any(map(_LABEL_OF_ITEM.search, (hunk.before, *hunk.old)))
