"""The public sets, with their labels put in the judge's terms."""

import random
import re
from pathlib import Path
from typing import Any

from memtend.text import neighbours
from memtend.text.classifier import LABELS
from training.counterfact import counterfact_pairs
from training.pairs import Pair, paws_split, read_rows
from training.reserved import Reserved

_INFERENCE: dict[str, tuple[str, ...]] = {
    "entailment": ("same", "covers"),
    "neutral": ("covered", "overlap", "distinct"),
    "contradiction": ("conflict", "distinct"),
}
_VERDICTS: dict[str, dict[str, tuple[str, ...]]] = {
    "snli_mnli_sample": _INFERENCE,
    "snli_cad": _INFERENCE,
    "breaking_nli": _INFERENCE,
    "nan_nli": _INFERENCE | {"contradiction": ("conflict",)},
    "cannot_wikifactcheck": {"negated": ("conflict",)},
}


def _untokenised(text: str) -> str:
    return re.sub(r" (?=[,.;:!?)]|'s\b)|(?<=\() ", "", text)


def paws_pairs(rows: list[dict[str, Any]]) -> list[Pair]:
    """PAWS without its spaces before punctuation, which would give the set away."""
    verdicts = (("conflict", "overlap", "distinct"), ("same",))
    return [
        Pair(_untokenised(row["a"]), _untokenised(row["b"]), verdicts[row["label"]], "paws") for row in rows
    ]


def public_pairs(data: Path, reserved: Reserved, rng: random.Random) -> list[Pair]:
    pairs = paws_pairs(paws_split(data)["train"]) + counterfact_pairs(data, reserved.subjects, rng)
    for name, verdicts in _VERDICTS.items():
        pairs += [
            Pair(_untokenised(row["a"]), _untokenised(row["b"]), verdicts[row["label"]], name)
            for row in read_rows(data / "pairs" / f"{name}.jsonl")
        ]
    return pairs


def unlabelled_pairs(public: list[Pair]) -> list[Pair]:
    """Look-alikes among the sets' texts. Any verdict is allowed, so they teach only the early exits."""
    texts = sorted(
        {text for pair in public if pair.origin != "paws" for text in (pair.a, pair.b) if len(text) < 110}
    )
    return [Pair(texts[a], texts[b], LABELS, "unlabelled") for a, b, _ in neighbours.pairs(texts, floor=0.6)]
