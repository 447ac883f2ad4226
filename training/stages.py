"""What the model reads in each stage of training."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from training.attributes import attribute_pairs, contrast_pairs
from training.edits import Editor
from training.families import families, family_pairs, listed_pairs, look_alikes
from training.pairs import Pair
from training.public import public_pairs, unlabelled_pairs
from training.reserved import Reserved
from training.stores import life_pairs, memora_pairs, sibling_pairs, store_pairs
from training.subjects import resubjected

# How many pairs of each origin each stage draws: the public sets, long notes, then terse memories.
_COUNTS = {
    "paws": (7500, 6500, 700, 1400, 1700, 250),
    "counterfact": (5000, 4000, 600, 1500, 1300, 200),
    "cannot_wikifactcheck": (700, 200, 0, 0, 0, 0),
    "snli_mnli_sample": (1200, 400, 0, 100, 0, 0),
    "snli_cad": (1200, 0, 0, 0, 0, 0),
    "breaking_nli": (300, 0, 0, 75, 0, 0),
    "nan_nli": (200, 0, 0, 0, 0, 0),
    "unlabelled": (0, 0, 0, 2000, 1300, 120),
    "written": (0, 15000, 900, 1500, 1700, 230),
    "crossed": (0, 8000, 500, 800, 800, 100),
    "number": (0, 1000, 0, 100, 0, 0),
    "value": (0, 200, 0, 200, 200, 30),
    "word": (0, 1700, 200, 600, 500, 60),
    "swap": (0, 700, 80, 150, 150, 0),
    "negation": (0, 900, 0, 175, 150, 0),
    "copy": (0, 400, 0, 50, 0, 0),
    "lengthened": (0, 1600, 0, 300, 200, 0),
    "shortened": (0, 700, 0, 100, 0, 0),
    "look-alike": (0, 1000, 200, 200, 150, 0),
    "personal": (0, 0, 3500, 2750, 3000, 450),
    "short": (0, 0, 4500, 3000, 3600, 550),
    "attribute": (0, 0, 5500, 2250, 2000, 220),
    "state": (0, 0, 1200, 500, 500, 60),
    "contrast": (0, 0, 0, 1100, 1200, 200),
    "changed": (0, 0, 0, 0, 380, 70),
    "unchanged": (0, 0, 0, 0, 1900, 220),
    "reworded": (0, 0, 0, 0, 220, 60),
    "claims": (0, 0, 0, 0, 0, 330),
    "life": (0, 0, 0, 600, 900, 150),
    "sibling": (0, 0, 500, 350, 400, 0),
    "memora": (0, 0, 250, 125, 0, 0),
}
RATES = (8e-5, 7e-5, 6e-5, 6e-5, 5e-5, 2e-5)
_TERSE = frozenset(
    {"personal", "short", "attribute", "state", "life", "changed", "unchanged", "reworded", "claims"}
)


def every_pair(data: Path, stores: Sequence[Path], rng: random.Random) -> Iterator[Pair]:
    notes, short = families(), families("short/*.txt")
    editor = Editor(notes + short, rng)
    for family in notes + short:
        for pair in family_pairs(family):
            yield replace(pair, origin="short") if family in short else pair
            if pair.origin == "written":
                yield from (*editor.variations(pair), *editor.revalued(pair))
    yield from (*look_alikes(notes), *listed_pairs(), *attribute_pairs(rng), *contrast_pairs(rng))
    yield from (*life_pairs(rng), *store_pairs(), *sibling_pairs(stores), *memora_pairs(data))
    public = public_pairs(data, Reserved(data), rng)
    yield from (*public, *unlabelled_pairs(public))


def stage_pairs(stage: int, data: Path, stores: Sequence[Path]) -> list[Pair]:
    """So many pairs of each origin, either way round; a repeat is mirrored."""
    rng, reserved = random.Random(stage), Reserved(data)
    by_origin, editor = defaultdict(list), Editor([], rng)
    for pair in every_pair(data, stores, rng):
        by_origin[pair.origin].append(pair.mirrored() if rng.random() < 0.5 else pair)
    drawn = []
    for origin, counts in _COUNTS.items():
        pool = rng.sample(by_origin[origin], len(by_origin[origin]))
        for pair in islice(cycle(pool + [pair.mirrored() for pair in pool]), counts[stage]):
            drawn.append(editor.restyled(resubjected(pair, rng) if origin in _TERSE else pair))
    return [pair for pair in drawn if not reserved.touches(pair)]
