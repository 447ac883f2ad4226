"""sentence-transformers and SemHash, as their manuals use them.

run_semhash.py fetch | embed MEMORIES | deduplicate MEMORIES
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from time import perf_counter

from sentence_transformers import SentenceTransformer


def embed(model, records):
    began = perf_counter()
    vectors = model.encode([record["text"] for record in records])
    return vectors, perf_counter() - began


def deduplicate(model, records):
    """Each namespace is searched alone, since a duplicate in another one is none."""
    from semhash import SemHash

    vectors, embedding = embed(model, records)
    by_namespace = defaultdict(list)
    for row, record in enumerate(records):
        by_namespace[record["namespace"]].append(row)
    began, pairs = perf_counter(), []
    for rows in by_namespace.values():
        texts = [records[row]["text"] for row in rows]
        result = SemHash.from_embeddings(vectors[rows], texts, model=model).self_deduplicate()
        pairs += [(item.record, item.duplicates[0][0]) for item in result.filtered if item.duplicates]
    return {"embedding": embedding, "search": perf_counter() - began, "pairs": pairs}


def main(action, memories=None):
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    if action == "fetch":
        return {}
    records = [json.loads(line) for line in Path(memories).read_bytes().splitlines()]
    return deduplicate(model, records) if action == "deduplicate" else {"embedding": embed(model, records)[1]}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
