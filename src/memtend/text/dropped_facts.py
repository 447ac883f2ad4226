"""Finds the statements of a text that its rewrite no longer makes, in any words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memtend.text import sentences
from memtend.text.anchors import Anchor, anchors
from memtend.text.normalise import plain
from memtend.text.words import FUNCTION_WORDS, UNSPACED, stem

# Shares of the weight of a statement's terms.
_REWORDED = 0.4  # held by a statement that the rewrite added
_SAID_ELSEWHERE = 0.8  # held by any other, of which there are many to match by chance
_UPDATED = 0.5  # held, values aside, by the statement that took its place
_MOVED = 0.9  # held by one in a document that is not memory
_LOOSELY = 0.8  # of the shares above
_NEARBY = 0.6
_CANDIDATES = 8
_FEWEST_TERMS = 3

_HEADING = re.compile(r"(#{1,6})\s")
_MARKER = re.compile(r"\s*(?:>\s*)*(?:(?:[-*+•]|\d{1,3}[.)])\s+)?")
_FRONTMATTER = re.compile(r"\A\ufeff?---\n.*?\n---[ \t]*(?=\n|\Z)", re.DOTALL)
_TERM = re.compile(rf"[{UNSPACED}]|\d+(?:\.\d+)*|[A-Z]+(?![a-z])|[^\W\d_{UNSPACED}][^\W\d_A-Z{UNSPACED}]*")
_RULE = re.compile(r"(?i)\b(?:never|always|must|do not|don't|only)\b[^,;:()—]+")
_CAMEL_CASE = re.compile(r"\b[a-z]+[A-Z]\w+")
_LABEL = re.compile(r"[^:=|—]{2,60}(?=: | = | \| | — | - )")


class Statement(NamedTuple):
    """A sentence, a row of a table or a line of code."""

    text: str
    line: int
    under: tuple[str, ...]  # its headings, as written
    passage: str  # the paragraph or list item that holds it


@lru_cache(maxsize=1 << 10)
def statements(text: str) -> list[Statement]:
    """Headings and frontmatter are none."""
    text = _FRONTMATTER.sub(lambda found: "\n" * found[0].count("\n"), text.replace("\r\n", "\n"))
    found = []
    for first, under, passage, is_prose in _passages(text.split("\n")):
        for sentence in sentences.split(passage) if is_prose else [passage]:
            found.append(
                Statement(sentence, first + passage.count("\n", 0, passage.find(sentence)), under, passage)
            )
    return found


def _passages(lines: Sequence[str]) -> list[tuple[int, tuple[str, ...], str, bool]]:
    passages: list[tuple[int, tuple[str, ...], str, bool]] = []
    under: tuple[str, ...] = ()
    in_code = is_open = False
    for number, line in enumerate(lines, 1):
        body = _MARKER.sub("", line, count=1).strip()
        continues, is_open = is_open, False
        if body.startswith(("```", "~~~")):
            in_code = not in_code
        elif heading := _HEADING.match(line):  # in code, it is a comment
            under = under if in_code else (*(h for h in under if not h.startswith(heading[1])), line.strip())
        elif not any(map(str.isalnum, body)):
            continue
        elif in_code or body.startswith("|"):
            passages.append((number, under, body, False))
        else:
            is_open = True
            if continues and body == line.strip() and not body.startswith("**"):  # a wrapped line
                passages[-1] = (passages[-1][0], under, f"{passages[-1][2]}\n{body}", True)
            else:
                passages.append((number, under, body, True))
    return passages


@lru_cache(maxsize=1 << 14)
def _terms(text: str) -> frozenset[str]:
    """Stems, with names such as `retry_limit` and `RetryLimit` taken apart."""
    return frozenset(stem(part) for part in _TERM.findall(plain(text)) if part.lower() not in FUNCTION_WORDS)


class Statements:
    """Statements among which to look for what another says."""

    def __init__(self, found: Iterable[Statement]) -> None:
        self._found = list(found)
        self.texts = {_spaced(each.text) for each in self._found}

    @cached_property
    def _holders(self) -> dict[str, tuple[NDArray[np.intp], NDArray[np.float64]]]:
        """A term counts for less in a statement's heading or neighbour, where a rewrite may have put it."""
        holders: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for index, each in enumerate(self._found):
            around = self._found[max(index - 1, 0) : index + 2]
            nearby = [_terms(other.text) for other in around if other.under == each.under]
            for term in _terms(" ".join(each.under[-1:])).union(*nearby):
                holders[term][index] = 1 if term in _terms(each.text) else _NEARBY
        return {term: (np.array([*held]), np.array([*held.values()])) for term, held in holders.items()}

    @cached_property
    def _whole(self) -> str:
        return plain("\n".join({text: 0 for s in self._found for text in (*s.under, s.text)})).casefold()

    def weight(self, term: str) -> float:
        """Rare terms say more."""
        return log(2 + len(self._found) / (3 + len(self._holders.get(term, [()])[0])))

    def closest(self, weights: dict[str, float]) -> list[tuple[float, Statement]]:
        """Best first, each with the share of these terms' weight that it holds."""
        shares, total = np.zeros(len(self._found)), sum(weights.values())
        for term in sorted(weights.keys() & self._holders.keys()):
            indexes, held = self._holders[term]
            shares[indexes] += held * weights[term] / total
        some = np.flatnonzero(shares)
        best = some[np.argsort(-shares[some], kind="stable")[:_CANDIDATES]]
        return [(float(shares[at]), self._found[at]) for at in best]

    def mentions(self, name: str) -> bool:
        """A path is known by its last part, and a call by its function."""
        return (re.split(r"[/\\]", name.partition("(")[0].rstrip("/"))[-1] or name).casefold() in self._whole


def _spaced(text: str) -> str:
    return " ".join(text.lstrip("│├└─ ").split())


def dropped(
    old: str, new: str, memory: Statements, moved: Statements
) -> Iterator[tuple[Statement, list[str]]]:
    """The statements of `old` that `new` does not keep, reword or update, and that `memory` lacks.

    `moved` is what was added to other documents at the same time. A statement that is kept in part comes
    with the names, numbers and rules that are missing.
    """
    before, after = statements(old), statements(new)
    earlier = Statements(before)
    written = Statements(each for each in after if _spaced(each.text) not in earlier.texts)
    others = [Statements(after), memory]

    def weights_of(text: str) -> dict[str, float]:
        return {term: earlier.weight(term) + memory.weight(term) for term in _terms(text)}

    def matches(text: str) -> list[tuple[float, Statement]]:
        """Those from 1 up say the same."""
        places = [(written, _REWORDED), *((place, _SAID_ELSEWHERE) for place in others), (moved, _MOVED)]
        return [(share / least, s) for place, least in places for share, s in place.closest(weights_of(text))]

    # A new statement takes the place of one old statement at most.
    successors = defaultdict(list)
    for each in after:
        if _spaced(each.text) in written.texts:
            labelled = [(1.0, s) for s in before if _has_same_label(s, each)]
            closest = [
                pair
                for pair in earlier.closest(weights_of(each.text))
                if _spaced(pair[1].text) not in others[0].texts
            ]
            for _, predecessor in labelled + closest[:1]:
                successors[predecessor.text].append(each)
    for gone in before:
        if any(_spaced(gone.text) in place.texts for place in (*others, moved)) or not _is_fact(gone.text):
            continue
        if _is_updated(gone, weights_of(gone.text), successors[gone.text]):
            continue
        near, details = matches(gone.text), _details(gone.text)
        best = max((score for score, _ in near), default=0)
        beside = _terms(" ".join(each.passage for score, each in near if score > 0.5))
        missing = [
            detail.written
            for detail in details
            if (detail.kind == "identifier" or not _terms(detail.written) <= beside)
            and (detail.kind == "quantity" or not any(place.mentions(detail.written) for place in others))
        ]
        # Words change more freely than names and numbers do, so without a missing one a looser match will do.
        if best < (1 if missing else _LOOSELY):
            is_aside = not (missing or _RULE.search(gone.text)) and gone.text != gone.passage
            if not (is_aside and any(score >= 1 for score, _ in matches(gone.passage))):
                yield gone, []
            continue
        rules = [rule.strip(" .*") for rule in _RULE.findall(gone.text) if _is_fact(rule)]
        if missing := missing + [
            rule for rule in rules if all(score < _LOOSELY for score, _ in matches(rule))
        ]:
            yield gone, missing


def _is_fact(text: str) -> bool:
    """A label, a rule of a table or a closing bracket is none."""
    enough = _FEWEST_TERMS - bool(anchors(text))
    return len(_terms(text)) >= enough and not text.rstrip("*_ ").endswith((":", "{", "(", "["))


def _details(text: str) -> list[Anchor]:
    """In a title every word has a capital, so a name counts only in a sentence."""
    found = [anchor for anchor in anchors(text) if _terms(anchor.written)]
    found += [
        Anchor("identifier", name, name)
        for name in _CAMEL_CASE.findall(text)
        if all(name not in a.written for a in found)
    ]
    is_title = sum(anchor.kind == "name" for anchor in found) > len(text.split()) / 2
    return [anchor for anchor in found if not (is_title and anchor.kind == "name")]


def _has_same_label(one: Statement, other: Statement) -> bool:
    return one.under[-1:] == other.under[-1:] and _label(one.text) == _label(other.text) != ""


@lru_cache(maxsize=1 << 12)
def _label(text: str) -> str:
    return found[0] if (found := _LABEL.match(plain(text))) else ""


def _is_updated(gone: Statement, weights: dict[str, float], successors: list[Statement]) -> bool:
    """Whether a new statement has the same label, or says much the same, with other values in its place."""
    for each in successors:
        terms = _terms(each.text)
        missing = [value for value in _details(gone.text) if not _terms(value.written) <= terms]
        fresh = [value for value in anchors(each.text) if not _terms(value.written) <= weights.keys()]
        rest = weights.keys() - _terms_of(missing)
        share = sum(weights[term] for term in rest & terms) / (sum(weights[term] for term in rest) or 1)
        replaces_each = len(missing) <= len(fresh) or len(_terms_of(missing) - terms) <= len(
            _terms_of(fresh) - weights.keys()
        )
        if _has_same_label(gone, each):
            if terms - weights.keys() and (replaces_each or len(terms) >= len(weights)):
                return True
        elif missing and replaces_each and share > _UPDATED:
            return True
    return False


def _terms_of(found: Iterable[Anchor]) -> frozenset[str]:
    return _terms(" ".join(anchor.written for anchor in found))
