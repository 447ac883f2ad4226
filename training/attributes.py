"""Pairs from training/notes/attributes: what one attribute's values, changes and ends mean for each other."""

import random
import re
from collections.abc import Iterator

from training.families import read_lines
from training.pairs import NO_CONFLICT, Pair

_ROUNDS = 12
_CHOICES = re.compile(r"\{(.*)\}")
_APART = ("distinct",)


def _fields(name: str) -> Iterator[list[list[str]]]:
    for line in read_lines(f"attributes/{name}.txt"):
        yield [[part.strip() for part in field.split(";") if part.strip()] for field in line.split("|")]


def _value_pairs(fields: list[list[str]], rng: random.Random) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    [kind], states, changes, ends, others, values = fields
    old, new = rng.sample(values, 2)
    state, reworded = rng.sample(states, 2)
    second_value = ("conflict",) if kind == "one" else _APART
    for wordings, value, labels in (
        ([reworded], old, ("same",)),
        ([state, reworded], new, second_value),
        (changes, new, second_value),
        (changes, rng.choice((new, old)), None),
        (ends, old, ("conflict",)),
        (ends if rng.random() < 0.5 else [], new, _APART),
        (others, old, ("distinct", "overlap")),
        (others, new, _APART),
    ):
        if wordings:
            labels = labels or (second_value if value == new else ("covered", "overlap"))
            yield state.format(old), rng.choice(wordings).format(value), labels


def attribute_pairs(rng: random.Random) -> Iterator[Pair]:
    attributes, states = list(_fields("values")), list(_fields("states"))
    for _ in range(_ROUNDS):
        for fields in attributes:
            yield from (Pair(*pair, "attribute") for pair in _value_pairs(fields, rng))
            # News of a change to one attribute says nothing of another.
            other = rng.choice(attributes)
            if news := other[2] + other[3]:
                a = rng.choice(fields[1] + fields[2]).format(rng.choice(fields[5]))
                if other is not fields:
                    yield Pair(a, rng.choice(news).format(rng.choice(other[5])), _APART, "attribute")
        for wordings, ends, others in states:
            state, reworded = rng.sample(wordings, 2)
            yield Pair(state, reworded, ("same", "covers", "covered"), "state")
            yield Pair(state, rng.choice(ends), ("conflict",), "state")
            yield Pair(state, rng.choice(others), NO_CONFLICT[3:], "state")


def contrast_pairs(rng: random.Random) -> Iterator[Pair]:
    """Near-misses of modality, scope, condition, role, unit and tense, beside true rewordings."""
    actions = read_lines("attributes/actions.txt")
    for labels, frame in (line.split(" | ") for line in read_lines("attributes/contrasts.txt")):
        before, listed, after = _CHOICES.split(frame)
        choices = [choice.split("=") for choice in listed.split("/")]
        for _ in range(_ROUNDS * (4 if "DO" in frame else 1)):
            action, (one, other) = rng.choice(actions), rng.sample(choices, 2)
            drawn = [(rng.choice(one), rng.choice(other), tuple(labels.split()))]
            drawn += [(one[0], rng.choice(one[1:]), ("same",))] if one[1:] else []
            for x, y, verdicts in drawn:
                a, b = (f"{before}{choice}{after}".replace("DO", action) for choice in (x, y))
                yield Pair(a[0].upper() + a[1:], b[0].upper() + b[1:], verdicts, "contrast")
