"""Pairs from real memory. Notes that look alike and stand in one file hardly ever conflict."""

import random
import re
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise
from pathlib import Path

from memtend.text import neighbours
from training.families import NOTES
from training.pairs import NO_CONFLICT, Pair, read_rows

_BULLET = re.compile(r"^\s*[-*] (.{15,170})$", re.MULTILINE)
_LONGEST_CHAT_PAIR = 300


def sibling_pairs(folders: Iterable[Path]) -> Iterator[Pair]:
    for path in sorted(path for folder in folders for path in folder.rglob("*.md")):
        bullets = sorted(set(_BULLET.findall(path.read_text(encoding="utf-8", errors="replace"))))
        for first, second, _ in neighbours.pairs(bullets, floor=0.25, limit=1)[:12]:
            yield Pair(bullets[first], bullets[second], NO_CONFLICT[1:], "sibling")


def memora_pairs(data: Path) -> Iterator[Pair]:
    for row in read_rows(data / "pairs" / "memora.jsonl"):
        if len(row["a"] + row["b"]) <= _LONGEST_CHAT_PAIR:
            yield Pair(row["a"], row["b"], (row["label"],), "memora")


def labelled_stores(part: str) -> list[list[tuple[str, str, str]]]:
    """Each store's lines: a subject's letter and its value's number, or none, and a text."""
    blocks = (NOTES / "stores" / f"{part}.txt").read_text(encoding="utf-8").split("\n\n")
    return [re.findall(r"(?m)^(?!#)(?:([a-z])(\d) )?(.+)", block) for block in blocks]


def store_pairs() -> Iterator[Pair]:
    """Copies and changes, and each change beside the facts that it leaves alone."""
    for store in labelled_stores("training"):
        for (subject, value, a), (other_subject, other_value, b) in combinations(store, 2):
            if subject and subject == other_subject:
                yield Pair(a, b, ("same",) if value == other_value else ("conflict",), "changed")
            # Two subjects of one life may change together, so only unmarked facts are sure to stay.
            elif value == other_value == "2" or (
                "2" in (value, other_value) and not (subject and other_subject)
            ):
                yield Pair(a, b, ("distinct",), "unchanged")


def life_pairs(rng: random.Random) -> Iterator[Pair]:
    """Facts about one person that hold together: those written side by side, look-alikes, and any two."""
    for path in sorted(NOTES.glob("lives/*.txt")):
        for block in path.read_text(encoding="utf-8").split("\n\n"):
            facts = [line for line in block.splitlines() if not line.startswith("#")]
            alike = [(facts[pair.first], facts[pair.second]) for pair in neighbours.pairs(facts, floor=0.1)]
            for a, b in (*pairwise(facts), *alike, *pairwise(rng.sample(facts, len(facts)))):
                yield Pair(a, b, ("distinct", "overlap"), "life")
