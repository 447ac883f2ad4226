"""Measures the classifier alone, on held-out data: `python -m training.evaluate --data DIR`."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from memtend.text.classifier import LABELS, WEIGHTS, Classifier
from training.edits import Editor
from training.families import families, family_pairs
from training.pairs import MERGING, Pair, paws_split, read_rows

_THRESHOLDS = (0.5, 0.75, 0.9, 0.98)
_EDITS_OF_A_KIND = 100


def held_out_pairs(data: Path, paws_part: str) -> Iterator[tuple[str, Pair]]:
    """Pairs that training never saw, each with the name of its row in the table."""
    rng, notes = random.Random(0), families(held_out=True)
    written = [pair for family in notes for pair in family_pairs(family) if pair.origin == "written"]
    for pair in written:
        yield f"notes, {pair.labels[0]}", pair.mirrored() if rng.random() < 0.5 else pair
    editor = Editor(notes, rng)
    edits = [edit for pair in written for edit in editor.variations(pair)]
    for origin in ("number", "word", "swap", "negation"):
        pool = [edit for edit in edits if edit.origin == origin]
        for edit in rng.sample(pool, min(len(pool), _EDITS_OF_A_KIND)):
            yield f"notes, changed {origin}", edit
    for row in paws_split(data)[paws_part]:
        name = "paraphrase" if row["label"] else "not a paraphrase"
        yield f"PAWS {paws_part}, {name}", Pair(row["a"], row["b"], (), "paws")


def short_pairs() -> Iterator[tuple[str, Pair]]:
    """The held-out one-line notes, in free wordings."""
    for family in families("short/*.txt", held_out=True):
        for pair in family_pairs(family):
            if pair.origin == "written":
                yield f"short notes, {pair.labels[0]}", pair


def memory_pairs(data: Path) -> Iterator[tuple[str, Pair]]:
    for row in read_rows(data / "pairs" / "memory-pairs.jsonl"):
        yield f"memory pairs, {row['label']}", Pair(row["a"], row["b"], (), "memory")


def table(classifier: Classifier, named: list[tuple[str, Pair]]) -> Iterator[str]:
    """For each kind of pair, the percentage past each threshold: merged / called a conflict."""
    scores = classifier.scores([(pair.a, pair.b) for _, pair in named])
    same, covers, covered = (scores[:, LABELS.index(label)] for label in MERGING)
    merge, conflict = same + np.maximum(covers, covered), scores[:, LABELS.index("conflict")]
    names = np.array([name for name, _ in named])
    yield f"| Pairs | Count | {' | '.join(map(str, _THRESHOLDS))} |"
    yield "|---|" + "--:|" * (len(_THRESHOLDS) + 1)
    for name in np.unique(names):
        rows = names == name
        cells = [
            f"{100 * np.mean(merge[rows] >= cut):.1f} / {100 * np.mean(conflict[rows] >= cut):.1f}"
            for cut in _THRESHOLDS
        ]
        yield f"| {name} | {rows.sum()} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    parser.add_argument("--report", action="store_true", help="use the sets kept for reporting")
    arguments = parser.parse_args()
    named = list(held_out_pairs(arguments.data, "test" if arguments.report else "dev"))
    named += memory_pairs(arguments.data) if arguments.report else short_pairs()
    print(*table(Classifier(arguments.weights), named), sep="\n")


if __name__ == "__main__":
    main()
