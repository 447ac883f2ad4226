"""Measures the judge end to end, through `memtend.check` and `memtend.fix`, beside two baselines.

    python -m bench.judge_quality DATA [--baselines] [--markdown FOLDER...]

DATA holds pairs/, updates/ and stores/. Each FOLDER is real Markdown memory, best in a clone.
The baselines need torch and transformers, and download two models.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from training.pairs import paws_split, read_rows
from training.stores import labelled_stores

START = datetime(2026, 1, 1, tzinfo=UTC)
NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
EMBEDDER = "Xenova/all-MiniLM-L6-v2"
NLI_NEIGHBOURS = 3
MEM0_STORE = "stores/mem0-written/store/memories.jsonl"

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
    return ratio(sum(chosen), len(chosen))


def ratio(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.1%} ({part}/{whole})"


def measure(method: Method, data: Path) -> dict[str, str]:
    def run(rows: list[dict[str, str]]) -> tuple[list[bool], list[bool] | None, list[str]]:
        return *method.on_pairs([(row["a"], row["b"]) for row in rows]), [str(row["label"]) for row in rows]

    merged, conflicts, labels = run(read_rows(data / "pairs" / "memory-pairs.jsonl"))
    near_merged, _, near_labels = run(read_rows(data / "pairs" / "near-misses.jsonl"))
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
        "Hard near-misses merged": share(near_merged, near_labels, *near_labels),
        "PAWS: non-paraphrases merged": share(paws_merged, paws_labels, "0"),
        "PAWS: paraphrases merged": share(paws_merged, paws_labels, "1"),
        "FactConsolidation: outdated facts retired": ratio(right, len(outdated)),
        "FactConsolidation: precision": ratio(right, len(retired)),
    }


def on_whole_stores(part: str) -> dict[str, str]:
    """Nearly every pair in them is two facts. A fact is a subject and the number of its value."""
    import memtend

    stores = labelled_stores(part)
    facts = {
        f"{space}-{place}": (f"{space}{subject or -place}", value)
        for space, lines in enumerate(stores)
        for place, (subject, value, _) in enumerate(lines)
    }
    with tempfile.TemporaryDirectory() as folder:
        store = write_store(folder, [[text for *_, text in lines] for lines in stores])
        warnings = [{facts[m.id] for m in f.memories} for f in memtend.check(store, only="conflict").findings]
        memtend.fix(store, only="duplicate", likely=True)
        left = Counter(facts[row["id"]] for row in read_rows(store))
    real = [named for named in warnings if len(named) > len({subject for subject, _ in named}) == 1]
    changed, every = {subject for subject, value in facts.values() if value == "2"}, set(facts.values())
    copies = len(facts) - len(every)
    return {
        "Changed personal facts found": ratio(len({min(named)[0] for named in real}), len(changed)),
        "Conflict warnings that are real": ratio(len(real), len(warnings)),
        "Reworded personal copies cleaned": ratio(copies - (left.total() - len(left)), copies),
        "Facts lost": ratio(len(every) - len(left), len(every)),
    }


def conflicts_per_thousand(sources: Sequence[Path]) -> str:
    """For real stores. Hardly any of their conflicts is real, so all count as false."""
    import memtend

    reports = [memtend.check(source, only="conflict") for source in sources]
    found = sum(len(report.findings) for report in reports)
    memories = sum(source.memories for report in reports for source in report.sources)
    return f"{1000 * found / memories:.2f} ({found}/{memories})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--baselines", action="store_true", help="measure cosine and the untuned model too")
    parser.add_argument("--markdown", type=Path, nargs="+", default=[], metavar="FOLDER")
    parser.add_argument(
        "--stores", choices=("test", "development"), default="test", help="the labelled stores"
    )
    arguments = parser.parse_args()
    methods = [Method("memtend", memtend_on_pairs, memtend_on_facts)]
    methods += baselines() if arguments.baselines else []
    with tempfile.TemporaryDirectory() as home:
        os.environ["MEMTEND_HOME"] = home
        columns = {method.name: measure(method, arguments.data) for method in methods}
        whole = on_whole_stores(arguments.stores)
        for name, sources in (("mem0", [arguments.data / MEM0_STORE]), ("Markdown", arguments.markdown)):
            if sources:
                whole[f"Conflicts in real {name} stores, per 1,000 memories"] = conflicts_per_thousand(
                    sources
                )
    print(
        "| Whole stores | memtend |\n|---|--:|", *(f"| {k} | {v} |" for k, v in whole.items()), "", sep="\n"
    )
    print("| Measure |", " | ".join(columns), "|")
    print("|---|" + "--:|" * len(columns))
    for row in columns["memtend"]:
        print("|", row, "|", " | ".join(column[row] for column in columns.values()), "|")


if __name__ == "__main__":
    main()
