"""Time the store's upkeep on made-up memories with random 384-wide vectors.

python bench/upkeep.py [--memories N] [--postgres URL of an empty database]
"""

import argparse
import os
import random
import resource
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import memtend
from memtend.text.embedders.protocol import unit_rows


class RandomEmbedder:
    def __init__(self, name):
        self.name = name
        self._numbers = np.random.default_rng(0)

    def embed(self, texts):
        return unit_rows(self._numbers.standard_normal((len(texts), 384), np.float32))


@contextmanager
def timed(name, count):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(
        f"{name:28} {wall:6.1f} s {count / wall:9,.0f}/s   own CPU {cpu:5.1f} s   peak {peak} MB", flush=True
    )


def notes(count):
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghijklmnop", k=6)) for _ in range(20_000)]
    for number in range(count):
        note = {"text": " ".join(draw.choices(words, k=14)), "namespace": f"user{number // 40}"}
        yield note | ({"expires_at": "2020-01-01"} if number % 10 == 0 else {})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--postgres")
    arguments = parser.parse_args()
    count, embedder = arguments.memories, RandomEmbedder("random")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["MEMTEND_HOME"] = str(folder / "home")
        with memtend.open(folder / "first.db", embedder=embedder) as first:
            first.remember_many(notes(count))
            with timed("export", count):
                first.export(folder / "all.jsonl")
        with memtend.open(arguments.postgres or folder / "second.db", embedder=embedder) as store:
            with timed("import, vectors given", count):
                store.import_from(folder / "all.jsonl")
            with timed("health, not measuring", count):
                store.health(measure=False)
            with timed("check --only drift,expired", count):
                memtend.check(store.as_source(), only="drift,expired")
            with timed("fix a tenth", count):
                memtend.fix(store.as_source(), only="expired")
            with timed("undo", count):
                memtend.undo(sources=[store.as_source()])
            with timed("reembed, embedding excluded", count):
                store.reembed(RandomEmbedder("other"))
            with timed("purge a tenth, with backup", count):
                store.purge("expired")


if __name__ == "__main__":
    main()
