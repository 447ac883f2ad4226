"""Controlled edits that multiply the notes, each with a known effect on the verdict."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from training.families import Family
from training.pairs import Pair

_CHANGED = ("conflict", "distinct", "overlap")
_WORD = re.compile(r"\b[^\W\d]\w{3,}\b(?!')")
_NUMBER = re.compile(r"\d+")
# Where a number is an amount or a setting, not the name of an invoice or a run.
_VALUE = re.compile(
    r"(?:[$€£]|= ?|\b(?:is|are|to|at|of|for|over|under|than|every|within|after|has|have|takes|costs|"
    r"port|about) )(?:\d+[.,])?(\d+)"
)
_SWAPPABLE = (
    re.compile(r"\b\d+(?:[.:,]\d+)*\b"),
    re.compile(r"`[^`]+`"),
    re.compile(r"(?<=[a-z] )[A-Z][a-z]+\b(?! [A-Z])"),
)
_OPPOSITES = (
    "is/is not, are/are not, was/was not, can/cannot, must/must not, should/should not, "
    "will/will not, is/isn't, does/doesn't, always/never, Always/Never, before/after, "
    "with/without, enabled/disabled, true/false, required/optional, first/last, "
    "above/below, least/most, more/less, allowed/forbidden, public/private"
)
_FLIPS = [(x, y) for x, y in (entry.split("/") for entry in _OPPOSITES.split(", "))]
_FLIPS = [(y, x) for x, y in _FLIPS] + _FLIPS
_GRAMMAR = re.compile(
    "that|this|with|from|have|been|also|then|they|their|there|when|which|into|each|every|"
    "because|since|only|just|still|were|will|than|them|about|user|does",
    re.IGNORECASE,
)


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[a-z`)]{2}[.!?])\s+(?=[A-Z`])", text)


class Editor:
    """Edits pairs with words and sentences borrowed from `notes`."""

    def __init__(self, notes: Sequence[Family], rng: random.Random) -> None:
        self._rng = rng
        self._asides = [
            family["same"] for family in notes if len(family["same"]) > 1 and len(family["base"][0]) < 70
        ]
        self._followers = defaultdict(list)
        for family in notes:
            for previous, word in pairwise(["", *family["base"][0].split()]):
                if _WORD.fullmatch(word) and not _GRAMMAR.fullmatch(word):
                    self._followers[previous].append(word)

    def restyled(self, pair: Pair) -> Pair:
        """The pair as someone less tidy might have typed it."""
        return replace(pair, a=self._restyle(pair.a), b=self._restyle(pair.b))

    def variations(self, pair: Pair) -> Iterator[Pair]:
        """Edits of a pair whose first text says at least what the second does, or opposes it."""
        yield from self._lengthened(pair)
        if pair.labels[0] not in ("same", "covers"):
            return
        # A reworded note with one detail changed is the wrong merge to fear; so is a copy.
        for kept in (pair.a, pair.a, pair.b):
            for origin, labels, edited in (
                ("number", ("conflict", "distinct"), self._other_number(pair.b, kept)),
                ("word", _CHANGED, self._other_word(pair.b, kept)),
                ("swap", _CHANGED, self._swapped(pair.b, kept)),
                ("negation", ("conflict", "distinct"), self._negated(pair.b)),
            ):
                if edited != pair.b:
                    yield Pair(kept, edited, labels, origin)
        if pair.labels == ("same",):
            yield Pair(pair.a, self._restyle(pair.a, 0.5), ("same",), "copy")
            yield from self._shortened(pair)
            yield from self._shortened(pair.mirrored())

    def revalued(self, pair: Pair) -> Iterator[Pair]:
        """A `same` or `covers` pair with an amount changed, which is a conflict and nothing else."""
        for kept in (pair.a, pair.b):
            for match in _VALUE.finditer(pair.b):
                if pair.labels[0] in ("same", "covers") and match[1] in _NUMBER.findall(kept):
                    value = self._other_number(match[1], kept)
                    edited = pair.b[: match.start(1)] + value + pair.b[match.end(1) :]
                    if edited != pair.b:
                        yield Pair(kept, edited, ("conflict",), "value")

    def _restyle(self, text: str, chance: float = 0.06) -> str:
        if self._rng.random() < 2 * chance:
            text = text.removesuffix(".") if text.endswith(".") else text + "."
        if self._rng.random() < chance:
            text = text.lower()
        if self._rng.random() < 2 * chance:
            text = text.replace("`", "").replace("**", "")
        return text

    def _other_number(self, text: str, kept: str) -> str:
        present = _NUMBER.findall(kept)
        shared = [match for match in _NUMBER.finditer(text) if match[0] in present]
        if not shared:
            return text
        match = self._rng.choice(shared)
        value = int(match[0])
        other = self._rng.choice((value + 1, value + 2, value * 2 + 3, value // 2))
        return text[: match.start()] + str(other).zfill(len(match[0])) + text[match.end() :]

    def _other_word(self, text: str, kept: str) -> str:
        """Replaces a word of both texts by one that follows the same word elsewhere."""
        shared = [m for m in _WORD.finditer(text) if m[0] in kept and not _GRAMMAR.fullmatch(m[0])]
        if not shared:
            return text
        match = self._rng.choice(shared)
        previous = ["", *text[: match.start()].split()][-1]
        options = [
            word
            for word in self._followers[previous] or self._followers["the"]
            if word.istitle() == match[0].istitle() and word[:4].lower() not in kept.lower()
        ]
        return text.replace(match[0], self._rng.choice(options)) if options else text

    def _swapped(self, text: str, kept: str) -> str:
        for pattern in self._rng.sample(_SWAPPABLE, len(_SWAPPABLE)):
            for x, y in pairwise(match for match in pattern.finditer(text) if match[0] in kept):
                between = text[x.end() : y.start()]
                listed = len(between) < 4 or re.search(r"\b(and|or|nor)\b", between)
                if x[0] != y[0] and not listed:
                    return text[: x.start()] + y[0] + between + x[0] + text[y.end() :]
        return text

    def _negated(self, text: str) -> str:
        options = [
            edited
            for old, new in _FLIPS
            if (edited := re.sub(rf"\b{old}(?= (?!no|never)|\.)", new, text, count=1)) != text
        ]
        return self._rng.choice(options) if options else text

    def _joined(self, text: str, aside: str) -> str:
        parts = self._rng.choice(((text, aside), (text, aside), (aside, text)))
        return " ".join(part.removesuffix(".") + "." for part in parts)

    def _lengthened(self, pair: Pair) -> Iterator[Pair]:
        aside, unrelated = self._rng.sample(self._asides, 2)
        a = self._joined(pair.a, aside[0])
        b_agreeing = self._joined(pair.b, self._rng.choice(aside))
        if pair.labels == ("same",):
            yield Pair(a, pair.b, ("covers",), "lengthened")
            yield Pair(a, self._joined(pair.b, unrelated[0]), ("overlap",), "lengthened")
        if pair.labels == ("distinct",):
            yield Pair(a, b_agreeing, ("overlap", "distinct"), "lengthened")
        else:
            yield Pair(a, b_agreeing, pair.labels, "lengthened")

    def _shortened(self, pair: Pair) -> Iterator[Pair]:
        sentences = _sentences(pair.b)
        if len(sentences) > 1:
            yield Pair(pair.a, " ".join(sentences[:-1]), ("covers",), "shortened")
        if (bare := re.sub(r" \([^()]{6,}\)", "", pair.b, count=1)) != pair.b:
            yield Pair(pair.a, bare, ("covers",), "shortened")
