"""What the model reads in each stage of training."""

import random
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from training.edits import Editor
from training.families import families, family_pairs, look_alikes
from training.fit import Schedule
from training.pairs import Pair
from training.public import public_pairs
from training.reserved import Reserved

_PUBLIC_STAGE = {
    "paws": 7500,
    "counterfact": 5000,
    "cannot_wikifactcheck": 700,
    "snli_mnli_sample": 1200,
    "snli_cad": 1200,
    "breaking_nli": 300,
    "nan_nli": 200,
}
_FIRST_NOTES = "*-0[1-5].txt"
_FIRST_NOTES_STAGE = {
    "written": 5500,
    "crossed": 1800,
    "number": 250,
    "word": 450,
    "swap": 200,
    "negation": 250,
    "copy": 80,
    "lengthened": 350,
    "shortened": 200,
    "look-alike": 200,
    "paws": 1700,
    "counterfact": 800,
}
_ALL_NOTES_STAGE = {
    "written": 9500,
    "crossed": 6000,
    "number": 700,
    "word": 1200,
    "swap": 450,
    "negation": 600,
    "copy": 300,
    "lengthened": 1200,
    "shortened": 500,
    "look-alike": 800,
    "paws": 4500,
    "counterfact": 3000,
    "cannot_wikifactcheck": 200,
    "snli_mnli_sample": 400,
}
_COEXISTING_STAGE = {origin: count // 15 for origin, count in _ALL_NOTES_STAGE.items()} | {"paws": 400}
_COEXISTING = {"written": 400}
_VALUES_STAGE = {"value": 200, "written": 350, "crossed": 200, "swap": 30, "paws": 100, "counterfact": 100}


def _draw(
    pairs: Iterable[Pair], counts: dict[str, int], reserved: Reserved, rng: random.Random
) -> list[Pair]:
    """So many pairs of each origin, either way round; a repeat is mirrored."""
    by_origin = defaultdict(list)
    for pair in pairs:
        if pair.origin in counts and not reserved.touches(pair):
            by_origin[pair.origin].append(pair.mirrored() if rng.random() < 0.5 else pair)
    drawn = []
    for origin, count in counts.items():
        pool = by_origin[origin]
        rng.shuffle(pool)
        drawn += (pool + [pair.mirrored() for pair in pool])[:count]
    return drawn


def public_stage(data: Path) -> list[Pair]:
    rng, reserved = random.Random(1), Reserved(data)
    return _draw(public_pairs(data, reserved, rng), _PUBLIC_STAGE, reserved, rng)


def _notes_stage(data: Path, pattern: str, counts: dict[str, int], seed: int) -> list[Pair]:
    rng, reserved = random.Random(seed), Reserved(data)
    notes = families(pattern)
    editor = Editor(notes, rng)
    pairs = [pair for family in notes for pair in family_pairs(family)]
    pairs += [edit for pair in pairs if pair.origin == "written" for edit in editor.variations(pair)]
    if "value" in counts:
        pairs += [edit for pair in pairs if pair.origin == "written" for edit in editor.revalued(pair)]
    pairs += [*look_alikes(notes), *public_pairs(data, reserved, rng)]
    return [editor.restyled(pair) for pair in _draw(pairs, counts, reserved, rng)]


def first_notes_stage(data: Path) -> list[Pair]:
    return _notes_stage(data, _FIRST_NOTES, _FIRST_NOTES_STAGE, 2)


def all_notes_stage(data: Path) -> list[Pair]:
    return _notes_stage(data, "*-0?.txt", _ALL_NOTES_STAGE, 3)


def coexisting_stage(data: Path) -> list[Pair]:
    """Adds facts that hold side by side, which the model is apt to call conflicts."""
    coexisting = _notes_stage(data, "coexisting.txt", _COEXISTING, 4)
    return coexisting + _notes_stage(data, "*.txt", _COEXISTING_STAGE, 4)


def values_stage(data: Path) -> list[Pair]:
    """Teaches that a changed amount is a conflict, where other edits allow `distinct` too."""
    return _notes_stage(data, "*.txt", _VALUES_STAGE, 5)


STAGES = (
    (public_stage, Schedule(rate=8e-5, steps=628, hold=314, zero=763)),
    (first_notes_stage, Schedule(rate=7e-5, steps=250, hold=202, zero=538)),
    (all_notes_stage, Schedule(rate=6e-5, steps=827, hold=400, zero=920)),
    (coexisting_stage, Schedule(rate=2e-5, steps=90, hold=35, zero=95)),
    (values_stage, Schedule(rate=3e-5, steps=38, hold=15, zero=40)),
)
