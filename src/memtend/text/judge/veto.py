"""Reasons why one text may not replace another, whatever the model says."""

import re
from itertools import combinations, pairwise

from memtend.text import anchors, sentences
from memtend.text.judge.difference import hunks, quoted
from memtend.text.judge.narrowing import narrowing
from memtend.text.word_lists import word_lists
from memtend.text.words import FUNCTION_WORDS, content, stem, words

_WORDS = word_lists(__file__)
NEGATORS = _WORDS["negators"]
_NEGATIVES = NEGATORS | _WORDS["negatives"]
_NEGATIVE_STEMS = frozenset(map(stem, _WORDS["implied_negatives"]))
_LIMITS = [_WORDS[kind] for kind in ("exceptions", "conditions", "hedges", "seldom", "former")]
# A text that tells of a change may name the old state only to say that it is over.
_ENDS = re.compile(
    r"""(?ix) \b(?: overt(?:ook|aken)|replaced|superseded|renamed|(?:took|taken)\ over|used\ to\ be|no\ longer
    | (?:switched|moved|relocated|migrated|changed)\ (?:away\ |to\ (?:\S{1,40}\ ){1,2})?from )\b"""
)
_NEGATING_AFFIX = re.compile(r"^(?:un|in|non|dis)|less$")
_PROPOSAL = re.compile(r"(?i)\b(?:propos|suggest)")
_OPPOSITES = [
    tuple(frozenset(side.split(",")) for side in pair.split("/")) for pair in sorted(_WORDS["opposites"])
]
_TENSES = {
    form: tense
    for tense, forms in enumerate(
        ("is,are,am,has,have", "was,were,had", "will be,will have", "should be,must be")
    )
    for form in forms.split(",")
}
_JOINERS = _WORDS["joiners"]
_EMPHASISED = _NEGATIVES | _WORDS["emphasised"]
_LAYOUT = re.compile(r"(?<=\n)[ \t]+| \.+$")
_ARTICLES = _WORDS["articles"]
_SIGN = re.compile(r"(?<= )[-=!]*[<>←→≤≥≠][-=>]*(?= )")
_FIELD = re.compile(r"([^:\n]{1,40}):\W* \S+(?: \S+){0,2}")


def objection(kept: str, dropped: str) -> str:
    """What would be lost if `kept` stood for both, or nothing."""
    if missing := anchors.lost(kept, dropped):
        return f"only one has {anchors.listed(missing)}"
    return (
        contrast(kept, dropped)
        or _unsupported(kept, dropped)
        or _tense(kept, dropped)
        or _limit(kept, dropped)
        or narrowing(kept, dropped)
        or _spelling(kept, dropped)
        or _signs(kept, dropped)
    )


def contrast(kept: str, dropped: str) -> str:
    """How the texts pull against each other: by negation, by opposites or by word order."""
    stays, goes = _lowered(kept), _lowered(dropped)
    if not _NEGATIVES.isdisjoint(goes) and not _has_negative(stays) and not _prefixed(stays, goes):
        return "only one is negated"
    if not _has_negative(goes) and not content(dropped).isdisjoint(_negated(stays) - _affirmed(stays)):
        return "only one is negated"
    for one, other in _OPPOSITES:
        for here, there in ((one, other), (other, one)):
            old, new = here.intersection(goes), there.intersection(stays)
            if old and new and here.isdisjoint(stays) and there.isdisjoint(goes):
                return f'one says "{min(old)}", the other "{min(new)}"'
    return _exchange(kept, dropped)


def _lowered(text: str) -> list[str]:
    return [word.lower() for word in words(text)]


def _has_negative(text: list[str]) -> bool:
    parts = (part for word in text for part in word.split("-"))
    return any(part in _NEGATIVES or part == "non" or stem(part) in _NEGATIVE_STEMS for part in parts)


def _prefixed(stays: list[str], goes: list[str]) -> bool:
    """Whether one text says "unpaid" or "stateless" for the other's "not paid" or "no state"."""
    roots = (
        _NEGATING_AFFIX.sub("", word) for word in stays if word not in goes and _NEGATING_AFFIX.search(word)
    )
    return not _negated(goes).isdisjoint(map(stem, roots))


def _meaningful(text: list[str]) -> list[str]:
    return [word for word in text if word not in FUNCTION_WORDS and word not in ("longer", "yet", "ever")]


def _negated(text: list[str]) -> set[str]:
    return {stem(word) for before, word in pairwise(_meaningful(text)) if before in _NEGATIVES}


def _affirmed(text: list[str]) -> set[str]:
    return {stem(word) for before, word in pairwise(["", *_meaningful(text)]) if before not in _NEGATIVES}


def _limit(kept: str, dropped: str) -> str:
    stays, goes = (_lowered(text.replace(" May", "")) for text in (kept, dropped))  # the month limits nothing
    if (ending := _ENDS.search(kept)) and not _ENDS.search(dropped):
        return f'only one says "{ending[0]}"'
    if bool(_PROPOSAL.search(kept)) != bool(_PROPOSAL.search(dropped)):
        return "only one is a proposal"
    if "only" in stays and "only" not in goes and len(content(dropped) - content(kept)) > 1:
        return 'only one says "only"'
    # In a free rewording these words come and go. They count where one text only adds to the other.
    if content(kept) - content(dropped) and content(dropped) - content(kept):
        return ""
    for limits in _LIMITS:
        for one, other in ((stays, goes), (goes, stays)):
            if (found := limits.intersection(one)) and limits.isdisjoint(other):
                return f'only one says "{min(found)}"'
    return ""


def _unsupported(kept: str, dropped: str) -> str:
    """The model can overlook a whole sentence, or take the parts of a path for words."""
    parts, known = sentences.split(dropped), content(kept)
    if "/" in kept and known.isdisjoint(content(dropped)):
        return "they share nothing but parts of a path"
    for sentence in parts if len(parts) > 1 else ():
        if 4 * len(content(sentence) & known) < len(content(sentence)):
            return f'only one says "{quoted(words(sentence))}"'
    return ""


def _tense(kept: str, dropped: str) -> str:
    changes = hunks(dropped, kept)
    for old, new, *_ in changes if len(changes) == 1 else ():
        tenses = _TENSES.get(" ".join(old).lower()), _TENSES.get(" ".join(new).lower())
        if None not in tenses and tenses[0] != tenses[1]:
            return f'one says "{quoted(old)}", the other "{quoted(new)}"'
    return ""


def _spelling(kept: str, dropped: str) -> str:
    """Differences of case and punctuation that the model hardly sees."""
    spelt: dict[str, set[str]] = {}
    for word in words(kept):
        spelt.setdefault(word.lower(), set()).add(word)
    for word in words(dropped):
        if "-" in word[1:] and word.lower() not in spelt and word.lower() in kept.lower():
            return f"{word} is only part of a longer name in the other"
        others = spelt.get(word.lower(), {word})
        if word[1:] not in {other[1:] for other in others} and word.lower() not in _EMPHASISED:
            return f"one writes {word}, the other {min(others)}"
    if ("?" in dropped and "?" not in kept) or (kept.endswith("?") and "?" not in dropped):
        return "only one is a question"
    if not hunks(kept, dropped) and _LAYOUT.findall(kept) != _LAYOUT.findall(dropped):
        return "their indentation or dots differ"
    return ""


def _signs(kept: str, dropped: str) -> str:
    """Arrows, comparisons and the labels of fields, which the model takes for punctuation."""
    ours, theirs = _SIGN.findall(kept), _SIGN.findall(dropped)
    if ours and theirs and not set(theirs) <= set(ours):
        return f"one writes {ours[0]}, the other {min(set(theirs) - set(ours))}"
    one, other = _FIELD.fullmatch(kept), _FIELD.fullmatch(dropped)
    if one and other and content(one[1]).isdisjoint(content(other[1])):
        return "they fill in different fields"
    return ""


def _exchange(kept: str, dropped: str) -> str:
    """Finds two phrases that have changed places, other than in a list."""
    replaced = [hunk for hunk in hunks(dropped, kept)[:20] if hunk.old and hunk.new]
    for one, other in combinations(replaced, 2):
        if _bare(one.old) == _bare(other.new) != [] and _bare(other.old) == _bare(one.new) != []:
            between = _lowered(dropped)[one.at + len(one.old) : other.at]
            if between and not _is_list(between):
                return f"{quoted(one.old)} and {quoted(other.old)} change places"
    return _mirror(_bare(words(kept)), _bare(words(dropped)))


def _is_list(between: list[str]) -> bool:
    return not _JOINERS.isdisjoint(between) and FUNCTION_WORDS.issuperset(set(between) - _JOINERS)


def _bare(phrase: tuple[str, ...]) -> list[str]:
    return [word.lower() for word in phrase if word.lower() not in _ARTICLES]


def _mirror(stays: list[str], goes: list[str]) -> str:
    """Finds two words that have changed places in texts that are otherwise equal."""
    if len(stays) != len(goes):
        return ""
    moved = [i for i, (x, y) in enumerate(zip(stays, goes, strict=True)) if x != y]
    if len(moved) != 2 or (stays[moved[0]], stays[moved[1]]) != (goes[moved[1]], goes[moved[0]]):
        return ""
    between = goes[moved[0] + 1 : moved[1]]
    if not between or _is_list(between):
        return ""
    return f"{goes[moved[0]]} and {goes[moved[1]]} change places"
