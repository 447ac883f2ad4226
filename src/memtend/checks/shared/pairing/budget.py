"""Chooses the pairs that are worth the model's time."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import ceil, log2
from typing import NamedTuple

from memtend.checks.shared.pairing.pool import Texts
from memtend.text.neighbours import Pair
from memtend.text.words import content

NEIGHBOURS = 3
LARGE = 5000  # texts
_CLOSE, _VERY_CLOSE = 0.6, 0.8
# The more texts there are, the more of them look alike by chance.
_FEW = 8
_FLOORS = ((_FEW, 0.01), (30, 0.15), (300, 0.25), (LARGE, 0.3))
_LARGE_FLOOR = 0.45
_LONG_PAIR, _LONG_FLOOR = 500, 0.3  # long notes that repeat each other share many words
_MOSTLY = 0.5
_SHORT_PAIR, _COSTLIEST_PAIR = 100, 4000
_SPARE = 0.2
_LEAST_NEW = 1000
_DIGITS = re.compile(r"\d+")


class Allowance(NamedTuple):
    """How many characters the model may read."""

    for_any: float
    for_close: float


# The model's time follows the characters that it reads. Close pairs reach their limit only in a
# namespace where nearly every text resembles many others.
BASE, PER_TEXT = Allowance(350_000, 1_000_000), Allowance(3, 160)


class ChosenPairs(NamedTuple):
    pairs: list[Texts]
    spare: list[Texts]  # the next in line
    left_over: list[Texts]  # close pairs beyond the allowance


def floor(texts: int) -> float:
    return next((likeness for most, likeness in _FLOORS if texts <= most), _LARGE_FLOOR)


def allowance(texts: int, effort: int) -> Allowance:
    return Allowance(*((base + each * texts) * effort for base, each in zip(BASE, PER_TEXT, strict=True)))


def allowance_for_new(new: int, texts: int, effort: int) -> Allowance:
    """Twice their share, since a pair has two ends."""
    share, whole = 2 / max(texts, 1), allowance(texts, effort)
    return Allowance(whole.for_any * share * new, whole.for_close * share * max(new, _LEAST_NEW))


def _share_little(a: str, b: str) -> bool:
    """Whether two long notes share too few words to be merged, or for one to cover the other."""
    if len(a) + len(b) <= _LONG_PAIR or worth_merging(a, b):
        return False
    fewer, more = sorted((content(a), content(b)), key=len)
    return len(fewer & more) < _MOSTLY * len(fewer)


def worth_merging(a: str, b: str) -> bool:
    """Notes that only touch on one topic gain nothing from a merge."""
    fewer, more = sorted((content(a), content(b)), key=len)
    return len(fewer & more) >= max(2, 0.4 * len(fewer), 0.25 * len(more))


def effort_to_finish(effort: float, texts: int, left_over: Iterable[Texts]) -> int:
    """With some to spare, since retiring a memory brings its neighbours' next pairs forward."""
    return ceil(
        effort
        + (1 + _SPARE) * sum(_cost(*pair) for pair in left_over) / max(allowance(texts, 1).for_close, 1)
    )


def choose(
    texts: Sequence[str],
    pairs: Sequence[Pair],
    room: Allowance,
    settled: Callable[[str, str], object],
    *,
    by_words: bool,
) -> ChosenPairs:
    """The most promising pairs, as far as there is room. Those that a rule settles are free.

    `by_words` says that no vectors nominated any, so that each stands or falls by its words.
    """
    least, chosen, ranked = floor(len(texts)), [], []
    met: Counter[int] = Counter()
    for first, second, likeness in pairs:
        a, b = texts[first], texts[second]
        cost = _cost(a, b)
        if likeness < least or (cost > _LONG_PAIR and likeness < _LONG_FLOOR and len(texts) > _FEW):
            continue
        if likeness >= _VERY_CLOSE and abs(len(a) - len(b)) < 12 and settled(a, b):
            chosen.append((a, b))
            continue
        if by_words and len(texts) > _FEW and likeness < _CLOSE and _share_little(a, b):
            continue
        # Short pairs are cheap, and a text's likest neighbour tells more than its next.
        promise = likeness - 0.1 * log2(max(cost / _SHORT_PAIR, 1)) - 0.1 * min(met[first], met[second], 3)
        renumbered = abs(len(a) - len(b)) < 4 and _DIGITS.sub("", a) == _DIGITS.sub("", b)
        ranked.append((likeness < _CLOSE, -promise - 0.3 * renumbered, first, second, cost))
        met[first] += 1
        met[second] += 1
    spare, left_over, spent = [], [], 0
    for distant, _, first, second, cost in sorted(ranked):
        pair = texts[first], texts[second]
        limit = room.for_any if distant else room.for_close
        if spent < limit:
            chosen.append(pair)
        else:
            if not distant:
                left_over.append(pair)
            if spent < limit * (1 + _SPARE):
                spare.append(pair)
        spent += cost
    return ChosenPairs(chosen, spare, left_over)


def _cost(a: str, b: str) -> int:
    return min(len(a) + len(b), _COSTLIEST_PAIR)
