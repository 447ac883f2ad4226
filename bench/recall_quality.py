"""Evidence recall at 10 on LoCoMo, before and after `fix`.

    python -m bench.recall_quality DATA_FOLDER [--db URL]

Each conversation is one namespace. A question's score is the share of its evidence turns that the ten
hits cite, among the turns that any memory cites. Questions with no such turn are left out.
"""

import argparse
import json
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import memtend
from memtend.service.store import Store

LIMIT = 10


def read(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def evidence_recall(store: Store, questions: list[dict[str, Any]], cites: dict[str, set[str]]) -> list[float]:
    cited: dict[str, set[str]] = {}
    for id, turns in cites.items():
        cited.setdefault(store.get(id).namespace, set()).update(turns)
    scores = []
    for question in questions:
        if wanted := set(question["evidence"]) & cited[question["conversation"]]:
            hits = store.search(question["question"], question["conversation"], LIMIT)
            found = {turn for hit in hits for turn in cites.get(hit.id, ())}
            scores.append(len(wanted & found) / len(wanted))
    return scores


def fill(store: Store, memories: list[dict[str, Any]]) -> dict[str, set[str]]:
    """Store the memories, and give the turns that each id cites."""
    rows = ({"text": m["text"], "namespace": m["conversation"], "observed_at": m["date"]} for m in memories)
    cites: dict[str, set[str]] = {}
    for stored, memory in zip(store.remember_many(rows), memories, strict=True):
        cites.setdefault(stored.id, set()).update(memory["evidence"])
    return cites


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds recall/locomo-*.jsonl")
    parser.add_argument("--db", help="an empty PostgreSQL database; the default is a scratch file")
    parser.add_argument("--no-fix", action="store_true", help="skip the second measurement")
    arguments = parser.parse_args()
    questions = read(arguments.data / "recall" / "locomo-questions.jsonl")
    with TemporaryDirectory() as scratch:
        location = arguments.db or f"{scratch}/locomo.db"
        with memtend.open(location) as store:
            cites = fill(store, read(arguments.data / "recall" / "locomo-memories.jsonl"))
            scores = evidence_recall(store, questions, cites)
            print(
                f"{len(cites):,} memories, {len(scores)} questions: recall at {LIMIT} is {mean(scores):.3f}"
            )
            if arguments.no_fix:
                return
            memtend.fix(location)
            # A memory that replaced another says all that it said, so it answers for its evidence.
            retired = [store.get(id) for id in cites if store.get(id).retired]
            strict = mean(evidence_recall(store, questions, cites))
            for memory in retired:
                for successor in store.lineage(memory.id).replaced_by:
                    cites.setdefault(successor.id, set()).update(cites[memory.id])
            inherited = mean(evidence_recall(store, questions, cites))
            print(
                f"After fix retired {len(retired)}: {inherited:.3f} ({strict:.3f} without inherited evidence)"
            )


if __name__ == "__main__":
    main()
