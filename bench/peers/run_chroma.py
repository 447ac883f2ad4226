"""Chroma's embedded, persistent client with its default settings.

run_chroma.py load|query|query-unfiltered|write FOLDER SAMPLE
"""

import json
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

import chromadb
import numpy as np

NAMESPACE = {"namespace": "notes"}


def main(action, folder, sample):
    texts, vectors = json.loads(Path(f"{sample}.json").read_bytes()), np.load(f"{sample}.npy")
    client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    collection = client.get_or_create_collection("memories", embedding_function=None)
    size = client.get_max_batch_size() if action == "load" else 1
    seconds = []
    for start in range(0, len(texts), size):
        part, began = slice(start, start + size), perf_counter()
        if action.startswith("query"):
            where = NAMESPACE if action == "query" else None
            assert collection.query(vectors[part], n_results=10, where=where)["ids"][0]
        else:
            ids = [f"{Path(sample).name}-{number}" for number in range(len(texts))[part]]
            collection.add(ids, vectors[part], [NAMESPACE] * len(ids), texts[part])
        seconds.append(perf_counter() - began)
    return {"total": sum(seconds), "median": median(seconds)}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
