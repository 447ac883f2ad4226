"""mem0 on its local Qdrant, with an embedder that only looks vectors up. No language model is called.

run_mem0.py load|query FOLDER SAMPLE
"""

import hashlib
import json
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
from mem0 import Memory

USER = {"user_id": "notes"}


class GivenVectors:
    def __init__(self, texts, vectors):
        self._vectors = dict(zip(texts, vectors.tolist(), strict=True))

    def embed(self, text, memory_action=None):
        return self._vectors[text]


def load(memory, texts, vectors):
    """It is not timed, so it goes straight to the vector store, with the payload that `add` writes."""
    now = datetime.now(UTC).isoformat()
    common = USER | {"created_at": now, "updated_at": now}
    payloads = [
        common | {"data": text, "text_lemmatized": text, "hash": hashlib.md5(text.encode()).hexdigest()}
        for text in texts
    ]
    ids = [str(uuid.UUID(int=number)) for number in range(len(texts))]
    # Local Qdrant would wait for the disk after each point.
    for collection in memory.vector_store.client._client.collections.values():
        collection.storage.storage.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
    memory.vector_store.insert(vectors.tolist(), payloads, ids)
    return {}


def query(memory, texts, vectors):
    memory.embedding_model = GivenVectors(texts, vectors)
    seconds = []
    for text in texts:
        began = perf_counter()
        assert memory.search(text, filters=USER, top_k=10)["results"]
        seconds.append(perf_counter() - began)
    return {"median": median(seconds)}


def main(action, folder, sample):
    texts, vectors = json.loads(Path(f"{sample}.json").read_bytes()), np.load(f"{sample}.npy")
    store = {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": vectors.shape[1]}
    never_called = {"provider": "openai", "config": {"api_key": "none"}}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": f"{folder}/history.db",
            "embedder": never_called,
            "llm": never_called,
        }
    )
    return {"load": load, "query": query}[action](memory, texts, vectors)


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
