"""Chooses the pairs that are worth the model's time."""

from collections.abc import Sequence

from memtend.checks.pairing.pool import Texts
from memtend.text.judge.rules import settled
from memtend.text.neighbours import Pair

NEIGHBOURS = 3
CLOSE = 0.6
# The more texts there are, the more of them look alike by chance.
_FLOORS = ((8, 0.01), (30, 0.15), (300, 0.25), (5000, 0.3))
_LARGE_FLOOR = 0.45
_LONG_PAIR, _LONG_FLOOR = 500, 0.3  # long notes that repeat each other share many words
# The model's time follows the characters that it reads: about 25,000 a second on two cores.
BASE_CHARACTERS = 400_000
_CHARACTERS_PER_TEXT = 6


def floor(texts: int) -> float:
    return next((likeness for most, likeness in _FLOORS if texts <= most), _LARGE_FLOOR)


def allowance(texts: int) -> int:
    return BASE_CHARACTERS + _CHARACTERS_PER_TEXT * texts


def affordable(texts: Sequence[str], pairs: Sequence[Pair], characters: float) -> tuple[list[Texts], int]:
    """The likest pairs, as far as `characters` go, and the number of close pairs left over."""
    least = floor(len(texts))
    chosen, left_over = [], 0
    for first, second, likeness in pairs:
        a, b = texts[first], texts[second]
        cost = len(a) + len(b)
        if likeness < least or (cost > _LONG_PAIR and likeness < _LONG_FLOOR and len(texts) > 8):
            continue
        if likeness >= CLOSE and settled(a, b):
            chosen.append((a, b))
        elif characters > 0:
            chosen.append((a, b))
            characters -= min(cost, 4000)
        elif likeness >= CLOSE:
            left_over += 1
    return chosen, left_over
