"""A labelled pair of texts, and the split that keeps test text out of training."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MERGING = ("same", "covers", "covered")
NO_CONFLICT = (*MERGING, "overlap", "distinct")
_MIRROR = {"covers": "covered", "covered": "covers"}


@dataclass(frozen=True)
class Pair:
    """Two texts and the verdicts that may be right: public sets often fix no single one."""

    a: str
    b: str
    labels: tuple[str, ...]
    origin: str

    @property
    def is_related(self) -> bool:
        """Whether the judge must be shown this pair."""
        return {"conflict", *MERGING}.issuperset(self.labels)

    def mirrored(self) -> "Pair":
        labels = tuple(_MIRROR.get(label, label) for label in self.labels)
        return Pair(self.b, self.a, labels, self.origin)


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def bucket(text: str) -> int:
    """A stable number below 100, for splitting by text."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big") % 100


def paws_split(data: Path) -> dict[str, list[dict[str, Any]]]:
    """PAWS as `train`, `dev` and `test` rows.

    PAWS makes many pairs from one sentence by reordering it, so rows are grouped by their
    texts' bags of words, and a group stays whole.
    """
    rows = read_rows(data / "pairs" / "paws.jsonl")
    parents: dict[str, str] = {}

    def group(text: str) -> str:
        bag = " ".join(sorted(set(re.findall(r"\w+", text.lower()))))
        while bag in parents:
            bag = parents[bag]
        return bag

    for row in rows:
        first, second = sorted((group(row["a"]), group(row["b"])))
        if first != second:
            parents[second] = first
    parts: dict[str, list[dict[str, Any]]] = {"train": [], "dev": [], "test": []}
    for row in rows:
        share = bucket(group(row["a"]))
        parts["test" if share < 12 else "dev" if share < 20 else "train"].append(row)
    return parts
