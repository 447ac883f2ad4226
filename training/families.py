"""Reads the model-labelled notes in training/notes, and pairs them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from pathlib import Path

from training.pairs import Pair, bucket

Family = dict[str, list[str]]

NOTES = Path(__file__).parent / "notes"
_ROLES = ("base", "same", "more", "less", "conflict", "overlap", "distinct")
_HELD_OUT_PERCENT = 8
_CROSSINGS = (
    ("more", "same", ("covers",)),
    ("same", "less", ("covers",)),
    ("same", "conflict", ("conflict",)),
    ("more", "conflict", ("conflict",)),
    ("same", "overlap", ("overlap",)),
    ("same", "distinct", ("distinct",)),
)
_PERSONAL = re.compile(r"\b(user|i|my|me|we|our)\b", re.IGNORECASE)


def _read(path: Path) -> Iterator[Family]:
    for block in re.split(r"\n\s*\n", path.read_text(encoding="utf-8")):
        family: Family = {role: [] for role in _ROLES}
        for line in block.splitlines():
            if line and not line.startswith("#"):
                role, _, text = line.partition(": ")
                if role not in family:
                    raise ValueError(f"{path}: no known role starts the line {line!r}")
                family[role].append(text.replace("\\n", "\n"))
        if family["base"]:
            family["same"] = family["base"] + family["same"]
            yield family


def families(pattern: str = "*.txt", *, held_out: bool = False) -> list[Family]:
    """The families to train on, or those held out. `same` starts with the base."""
    return [
        family
        for path in sorted(NOTES.glob(pattern))
        for family in _read(path)
        if (bucket(family["base"][0]) < _HELD_OUT_PERCENT) == held_out
    ]


def family_pairs(family: Family) -> list[Pair]:
    """Pairs with the base are `written`; those that follow from them are `crossed`."""

    def pair(a: str, b: str, labels: tuple[str, ...]) -> Pair:
        return Pair(a, b, labels, "written" if family["base"][0] in (a, b) else "crossed")

    pairs = [pair(a, b, ("same",)) for a, b in combinations(family["same"], 2)]
    for first, second, labels in _CROSSINGS:
        pairs += [pair(a, b, labels) for a, b in product(family[first], family[second])]
    return pairs


def look_alikes(notes: Sequence[Family]) -> Iterator[Pair]:
    """Each note with the one from another family that shares most rare words."""
    # Two families about "the user" may well contradict each other.
    texts = [
        (number, text, set(re.findall(r"\w+", text.lower())))
        for number, family in enumerate(notes)
        for text in family["same"] + family["distinct"]
        if not _PERSONAL.search(text)
    ]
    holders = defaultdict(list)
    for index, (_, _, words) in enumerate(texts):
        for word in words:
            holders[word].append(index)
    for number, text, words in texts:
        shared: Counter[int] = Counter()
        for word in sorted(words):
            if len(holders[word]) < 60:
                weight = round(math.log(len(texts) / len(holders[word])))
                shared.update({i: weight for i in holders[word] if texts[i][0] != number})
        for index, _ in shared.most_common(1):
            if len(words & texts[index][2]) < 0.5 * len(words):
                yield Pair(text, texts[index][1], ("distinct", "overlap"), "look-alike")


def read_lines(name: str) -> list[str]:
    lines = (NOTES / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def listed_pairs(*, held_out: bool = False) -> Iterator[Pair]:
    """The lines `LABELS | A | B` of notes/pairs. A file's name, less its number, is their origin."""
    for path in sorted(NOTES.glob("pairs/*.txt")):
        for labels, a, b in (line.split(" | ") for line in read_lines(f"pairs/{path.name}")):
            if (bucket(a) < _HELD_OUT_PERCENT) == held_out:
                yield Pair(a, b, tuple(labels.split()), path.stem.rpartition("-")[0])
