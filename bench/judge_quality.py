"""Measures the judge end to end, through `memtend.check` and `memtend.fix`, beside two baselines.

    python -m bench.judge_quality DATA [--baselines]

DATA holds pairs/ and updates/. The baselines need torch and transformers, and download two models.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from training.pairs import paws_split, read_rows

START = datetime(2026, 1, 1, tzinfo=UTC)
NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
EMBEDDER = "Xenova/all-MiniLM-L6-v2"
NLI_NEIGHBOURS = 3

Pair = tuple[str, str]


@dataclass
class Method:
    """For pairs: whether each loses a side, and whether it is called a conflict. For facts: those retired."""

    name: str
    on_pairs: Callable[[Sequence[Pair]], tuple[list[bool], list[bool] | None]]
    on_facts: Callable[[Sequence[str]], set[int]]


def write_store(folder: str, namespaces: Sequence[Sequence[str]]) -> Path:
    """One JSON Lines file. Within a namespace, each text is newer than the one before."""
    path = Path(folder, "memories.jsonl")
    with path.open("w", encoding="utf-8") as file:
        for space, texts in enumerate(namespaces):
            for place, text in enumerate(texts):
                created = (START + timedelta(hours=place)).isoformat()
                row = {
                    "id": f"{space}-{place}",
                    "namespace": f"n{space}",
                    "text": text,
                    "created_at": created,
                }
                print(json.dumps(row), file=file)
    return path


def memtend_on_pairs(pairs: Sequence[Pair]) -> tuple[list[bool], list[bool]]:
    import memtend

    with tempfile.TemporaryDirectory() as folder:
        store = write_store(folder, pairs)
        conflicts = {finding.namespace for finding in memtend.check(store, only="conflict").findings}
        memtend.fix(store, likely=True)
        left = {row["id"] for row in read_rows(store)}
    spaces = range(len(pairs))
    return [not {f"{n}-0", f"{n}-1"} <= left for n in spaces], [f"n{n}" in conflicts for n in spaces]


def memtend_on_facts(texts: Sequence[str]) -> set[int]:
    import memtend

    with tempfile.TemporaryDirectory() as folder:
        store = write_store(folder, [texts])
        memtend.fix(store, only="conflict", include="conflict")
        left = {row["id"] for row in read_rows(store)}
    return {place for place in range(len(texts)) if f"0-{place}" not in left}


def baselines() -> list[Method]:
    import numpy as np
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from memtend.text.embedders import load_embedder

    embed = load_embedder(EMBEDDER).embed
    tokenizer = AutoTokenizer.from_pretrained(NLI_MODEL)
    model = AutoModelForSequenceClassification.from_pretrained(NLI_MODEL).eval()

    def infer(pairs: Sequence[Pair], label: str) -> list[float]:
        found: dict[Pair, float] = {}
        by_length = sorted(set(pairs), key=lambda pair: (len(pair[0] + pair[1]), pair))
        for start in range(0, len(by_length), 32):
            batch = by_length[start : start + 32]
            firsts, seconds = map(list, zip(*batch, strict=True))
            with torch.inference_mode():
                logits = model(**tokenizer(firsts, seconds, padding=True, return_tensors="pt")).logits
            found.update(
                zip(batch, logits.softmax(-1)[:, model.config.label2id[label]].tolist(), strict=True)
            )
        return [found[pair] for pair in pairs]

    def later_cosines(texts: Sequence[str]) -> np.ndarray:
        vectors = embed(texts)
        return np.triu(vectors @ vectors.T, 1)

    def cosine(threshold: float) -> Method:
        def on_pairs(pairs: Sequence[Pair]) -> tuple[list[bool], None]:
            firsts, seconds = (embed(side) for side in zip(*pairs, strict=True))
            return ((firsts * seconds).sum(axis=1) >= threshold).tolist(), None

        def newest_wins(texts: Sequence[str]) -> set[int]:
            return set(np.flatnonzero(later_cosines(texts).max(axis=1) >= threshold).tolist())

        return Method(f"cosine {threshold:.2f}", on_pairs, newest_wins)

    def nli_on_pairs(pairs: Sequence[Pair]) -> tuple[list[bool], list[bool]]:
        both_ways = zip(
            infer(pairs, "entailment"), infer([(b, a) for a, b in pairs], "entailment"), strict=True
        )
        return [max(both) > 0.9 for both in both_ways], [p > 0.9 for p in infer(pairs, "contradiction")]

    def nli_on_facts(texts: Sequence[str]) -> set[int]:
        cosines = later_cosines(texts)
        nearest = np.argsort(-cosines, axis=1)[:, :NLI_NEIGHBOURS]
        close = [(i, j) for i, row in enumerate(nearest) for j in row if cosines[i, j] >= 0.6]
        contradiction = infer([(texts[i], texts[j]) for i, j in close], "contradiction")
        return {i for (i, _), p in zip(close, contradiction, strict=True) if p > 0.9}

    return [*map(cosine, (0.85, 0.9, 0.95)), Method("untuned NLI", nli_on_pairs, nli_on_facts)]


def share(flags: Sequence[bool] | None, labels: Sequence[str], *wanted: str) -> str:
    if flags is None:
        return "–"
    chosen = [flag for flag, label in zip(flags, labels, strict=True) if label in wanted]
    return f"{sum(chosen) / len(chosen):.1%} ({sum(chosen)}/{len(chosen)})"


def measure(method: Method, data: Path) -> dict[str, str]:
    def run(rows: list[dict[str, str]]) -> tuple[list[bool], list[bool] | None, list[str]]:
        return *method.on_pairs([(row["a"], row["b"]) for row in rows]), [str(row["label"]) for row in rows]

    merged, conflicts, labels = run(read_rows(data / "pairs" / "memory-pairs.jsonl"))
    paws_merged, _, paws_labels = run(paws_split(data)["test"])
    facts = sorted(read_rows(data / "updates" / "factconsolidation.jsonl"), key=lambda fact: fact["id"])
    retired = method.on_facts([fact["text"] for fact in facts])
    outdated = {place for place, fact in enumerate(facts) if fact["superseded_by"] is not None}
    right = len(retired & outdated)
    return {
        "Memory pairs: conflict or distinct, merged": share(merged, labels, "conflict", "distinct"),
        "Memory pairs: same or covers, merged": share(merged, labels, "same", "covers"),
        "Memory pairs: conflicts found": share(conflicts, labels, "conflict"),
        "Memory pairs: distinct, called conflict": share(conflicts, labels, "distinct"),
        "PAWS: non-paraphrases merged": share(paws_merged, paws_labels, "0"),
        "PAWS: paraphrases merged": share(paws_merged, paws_labels, "1"),
        "FactConsolidation: outdated facts retired": f"{right / len(outdated):.1%} ({right}/{len(outdated)})",
        "FactConsolidation: precision": f"{right / max(len(retired), 1):.1%} ({right}/{len(retired)})",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--baselines", action="store_true", help="measure cosine and the untuned model too")
    arguments = parser.parse_args()
    methods = [Method("memtend", memtend_on_pairs, memtend_on_facts)]
    methods += baselines() if arguments.baselines else []
    with tempfile.TemporaryDirectory() as home:
        os.environ["MEMTEND_HOME"] = home
        columns = {method.name: measure(method, arguments.data) for method in methods}
    print("| Measure |", " | ".join(columns), "|")
    print("|---|" + "--:|" * len(columns))
    for row in columns["memtend"]:
        print("|", row, "|", " | ".join(column[row] for column in columns.values()), "|")


if __name__ == "__main__":
    main()
