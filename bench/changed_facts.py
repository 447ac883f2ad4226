"""How often the current fact ranks first, when changed facts are written and nobody supersedes the old ones.

    python -m bench.changed_facts DATA_FOLDER [--subjects N]

The facts of MemoryAgentBench's FactConsolidation are written in order, one call each, to memtend and to
mem0 (`infer=False`, local Qdrant), with the same embedder. The query is a changed fact without its value.
It also gives the CPU time of a screened write and of an unscreened one.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import process_time
from types import SimpleNamespace
from typing import Any

import memtend
from bench.recall_quality import read


def query_for(fact: dict[str, Any]) -> str:
    return "".join(fact["text"].rsplit(fact["object"], 1)).rstrip(" .")


def in_mem0(
    folder: str, facts: list[dict[str, Any]], embed: Callable[[str], list[float]]
) -> Callable[[str], str]:
    """Write the facts, and give a function from a query to the first hit's text."""
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
    from mem0 import Memory

    store = {"path": f"{folder}/qdrant", "embedding_model_dims": len(embed("width"))}
    never_called = {"provider": "openai", "config": {"api_key": "none"}}
    parts = {
        "vector_store": {"provider": "qdrant", "config": store},
        "embedder": never_called,
        "llm": never_called,
    }
    memory = Memory.from_config(parts | {"history_db_path": f"{folder}/history.db"})
    memory.embedding_model = SimpleNamespace(embed=lambda text, *_, **__: embed(text))
    for fact in facts:
        memory.add(fact["text"], user_id="facts", infer=False)
    return lambda query: memory.search(query, filters={"user_id": "facts"}, top_k=1)["results"][0]["memory"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds updates/factconsolidation.jsonl")
    parser.add_argument("--subjects", type=int, default=500, help="take the facts about the first N subjects")
    arguments = parser.parse_args()
    facts = read(arguments.data / "updates" / "factconsolidation.jsonl")
    subjects = set(list(dict.fromkeys(fact["subject"] for fact in facts))[: arguments.subjects])
    by_id = {fact["id"]: fact for fact in facts if fact["subject"] in subjects}
    changes = [
        (old, new)
        for old in by_id.values()
        if (new := by_id.get(old["superseded_by"])) and new["superseded_by"] is None
    ]
    changed = {fact["id"] for pair in changes for fact in pair}
    unchanged = [fact for id, fact in by_id.items() if id not in changed and fact["superseded_by"] is None]
    print(f"{len(by_id):,} facts, of which {len(changes):,} changed")

    def report(name: str, first: Callable[[str], str]) -> list[bool]:
        right = [first(query_for(old)) == new["text"] for old, new in changes]
        rest = mean(first(query_for(fact)) == fact["text"] for fact in unchanged)
        print(f"{name}: first for {mean(right):.1%} of the changed facts, and {rest:.1%} of the others")
        return right

    with TemporaryDirectory() as scratch, memtend.open(f"{scratch}/facts.db") as store:
        for text in ("The sky is blue.", "The sky is green."):  # loads the models
            store.remember(text, "warm")
        for name, screen in (("unscreened", False), ("screened", True)):
            began = process_time()
            written = {id: store.remember(fact["text"], name, screen=screen) for id, fact in by_id.items()}
            print(f"One {name} write: {(process_time() - began) / len(by_id) * 1000:.1f} ms")
            right = report(f"memtend, {name}", lambda query, name=name: store.search(query, name, 1)[0].text)
        seen = {
            query_for(old): is_first
            for is_first, (old, new) in zip(right, changes, strict=True)
            if written[old["id"]].id in written[new["id"]].conflicts
        }
        print(
            f"The judge saw {len(seen):,} of the conflicts. Of those, it is first for {sum(seen.values()):,}."
        )
        for query in (query for query, is_first in seen.items() if not is_first):
            print(f"  {query}: {[hit.text for hit in store.search(query, 'screened', 3)]}")

        def embed(text: str) -> list[float]:
            return list(store.models.embed(store.models.default, [text])[0].tolist())

        report("mem0", in_mem0(scratch, list(by_id.values()), embed))


if __name__ == "__main__":
    main()
