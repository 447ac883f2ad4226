"""A store of each kind, holding given texts, made with its own tool or in its own layout."""

import csv
import hashlib
import json
import pickle
import sqlite3
import time
import uuid
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psycopg

from memtend.model.source import SourceOptions
from memtend.sources.registry import detect
from tests.sources.databases import tools

BUILDERS = {}


@dataclass
class Built:
    location: str
    options: dict = field(default_factory=dict)
    opener: object = None  # for a store that has no location to detect it at

    def open(self):
        [source] = self.opener() if self.opener else detect(str(self.location), SourceOptions(**self.options))
        return closing(source)


def builder(function):
    """A builder takes a folder, the texts, and a way to get fixtures."""
    BUILDERS[function.__name__] = function
    return function


def ids_for(texts):
    return [str(uuid.UUID(int=number + 1)) for number in range(len(texts))]


def vectors_for(texts):
    if len(texts) < 1000:
        return tools.embed(texts)
    return np.random.default_rng(0).random((len(texts), tools.WIDTH), np.float32).tolist()


def sqlite(path, *statements):
    """Run statements, and give the rows of the last."""
    with closing(sqlite3.connect(path)) as database, database:
        return [database.execute(statement).fetchall() for statement in statements][-1]


def files_of(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def fill(where, statement, rows):
    if "://" in str(where):
        with psycopg.connect(where) as database:
            database.cursor().executemany(statement.replace("?", "%s"), list(rows))
    else:
        with closing(sqlite3.connect(where)) as database, database:
            database.executemany(statement, rows)


# Files


@builder
def markdown(folder, texts, fixture):
    (folder / "notes.md").write_text("# Notes\n\n" + "".join(f"- {text}\n" for text in texts))
    return Built(folder)


@builder
def hermes(folder, texts, fixture):
    memories = folder / ".hermes" / "memories"
    memories.mkdir(parents=True)
    (memories / "MEMORY.md").write_text("\n§\n".join(texts))
    return Built(memories)


@builder
def json_lines(folder, texts, fixture):
    lines = (
        json.dumps({"id": id, "text": text}) + "\n" for id, text in zip(ids_for(texts), texts, strict=True)
    )
    (folder / "notes.jsonl").write_text("".join(lines))
    return Built(folder / "notes.jsonl")


@builder
def json_array(folder, texts, fixture):
    records = [{"id": id, "text": text} for id, text in zip(ids_for(texts), texts, strict=True)]
    (folder / "notes.json").write_text(json.dumps(records, indent=2))
    return Built(folder / "notes.json")


@builder
def csv_file(folder, texts, fixture):
    with (folder / "notes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *zip(ids_for(texts), texts, strict=True)])
    return Built(folder / "notes.csv")


@builder
def mcp_graph(folder, texts, fixture):
    entity = {"type": "entity", "name": "Shop", "entityType": "project", "observations": texts}
    (folder / "memory.jsonl").write_text(json.dumps(entity))
    return Built(folder / "memory.jsonl")


# memtend's own store


def _own(location, texts):
    from memtend.service.store import open_store
    from tests.embedder import WordEmbedder

    rows = [{"text": text, "vector": vector} for text, vector in zip(texts, vectors_for(texts), strict=True)]
    with open_store(location, embedder=WordEmbedder(width=tools.WIDTH)) as store:
        store.remember_many(rows, screen=False)
    return Built(location)


@builder
def own_sqlite(folder, texts, fixture):
    return _own(str(folder / "team.db"), texts)


@builder
def own_postgres(folder, texts, fixture):
    return _own(fixture("postgres_url"), texts)


# Chroma and Qdrant


def chroma_collection(where, name, ids, vectors, space="cosine", **columns):
    with tools.chroma(where) as client:
        index = {"hnsw": {"space": space, "ef_construction": 10, "max_neighbors": 8}}
        collection = client.create_collection(name, configuration=index, embedding_function=None)
        for start in range(0, len(ids), 5000):
            page = slice(start, start + 5000)
            collection.add(ids[page], vectors[page], **{key: values[page] for key, values in columns.items()})


def qdrant_collection(folder, name, ids, vectors, payloads):
    from qdrant_client import models
    from qdrant_client.local.persistence import CollectionPersistence

    with tools.qdrant(folder) as client:
        client.create_collection(name, models.VectorParams(size=tools.WIDTH, distance="Cosine"))
    # The client commits each point alone. These are the rows that it would write.
    rows = (
        (
            CollectionPersistence.encode_key(id),
            pickle.dumps(models.PointStruct(id=id, vector=vector, payload=payload)),
        )
        for id, vector, payload in zip(ids, vectors, payloads, strict=True)
    )
    fill(folder / "collection" / name / "storage.sqlite", "INSERT INTO points VALUES (?, ?)", rows)


def _chroma(where, name, texts):
    label = {"description": "a note", "weight": 1.0, "checked": True, "topics": ["shop", "ops"]}
    labels = [label if number < 100 else None for number in range(len(texts))]
    chroma_collection(where, name, ids_for(texts), vectors_for(texts), documents=texts, metadatas=labels)
    return Built(where, {"table": name})


@builder
def chroma_folder(folder, texts, fixture):
    return _chroma(folder / "chroma", "notes", texts)


@builder
def chroma_server(folder, texts, fixture):
    return _chroma(fixture("chroma_url"), f"notes-{uuid.uuid4().hex}", texts)


@builder
def qdrant_folder(folder, texts, fixture):
    payloads = [{"page_content": text, "metadata": {"source": "chat"}} for text in texts]
    qdrant_collection(folder / "qdrant", "notes", range(len(texts)), vectors_for(texts), payloads)
    return Built(folder / "qdrant", {"table": "notes"})


@builder
def qdrant_client(folder, texts, fixture):
    """The code for a server, on the client's local mode."""
    from qdrant_client import QdrantClient, models

    from memtend.sources.databases.qdrant_server import QdrantServer
    from memtend.sources.databases.vector_databases import collections_in

    client = QdrantClient(":memory:")
    client.close = lambda: None  # it holds the data
    client.create_collection("notes", models.VectorParams(size=tools.WIDTH, distance="Dot"))
    payloads = [{"text": text} for text in texts]
    client.upsert("notes", models.Batch(ids=ids_for(texts), vectors=vectors_for(texts), payloads=payloads))
    server = QdrantServer("http://qdrant.invalid", client)
    return Built(server.location, opener=lambda: collections_in("qdrant", server, SourceOptions()))


# mem0


def mem0_payload(text, **scope):
    when = "2026-05-01T10:00:00.000000+00:00"
    derived = {"hash": hashlib.md5(text.encode()).hexdigest(), "text_lemmatized": text}
    return {"data": text, **derived, "created_at": when, "updated_at": when, "user_id": "alice", **scope}


def _mem0(folder, where, texts, write):
    """Each of the first ten memories is linked to an entity of its own, and all ten to one more."""
    from mem0.memory.storage import SQLiteManager

    ids = ids_for(texts)
    write("mem0", ids, vectors_for(texts), list(map(mem0_payload, texts)))
    links = [*([id] for id in ids[:10]), ids[:10]]
    names = [f"Thing {number}" for number in range(len(links))]
    entities = [
        {"data": n, "linked_memory_ids": link, "user_id": "alice"}
        for n, link in zip(names, links, strict=True)
    ]
    write("mem0_entities", ids_for(names), vectors_for(names), entities)
    with closing(SQLiteManager(str(folder / "history.db"))) as history:
        history.add_history(ids[0], None, texts[0], "ADD")
    return Built(where, {"history": str(folder / "history.db")})


@builder
def mem0_qdrant(folder, texts, fixture):
    return _mem0(folder, folder / "qdrant", texts, lambda *rows: qdrant_collection(folder / "qdrant", *rows))


@builder
def mem0_chroma(folder, texts, fixture):
    def write(name, ids, vectors, payloads):
        chroma_collection(folder / "chroma", name, ids, vectors, "l2", metadatas=payloads)

    return _mem0(folder, folder / "chroma", texts, write)


@builder
def mem0_pgvector(folder, texts, fixture):
    url = fixture("postgres_url")

    def write(name, ids, vectors, payloads):
        with psycopg.connect(url) as database:
            database.execute("CREATE EXTENSION IF NOT EXISTS vector")
            database.execute(
                f"CREATE TABLE {name} (id UUID PRIMARY KEY, vector vector({tools.WIDTH}), payload JSONB)"
            )
        rows = zip(ids, map(json.dumps, vectors), map(json.dumps, payloads), strict=True)
        fill(url, f"INSERT INTO {name} VALUES (?, ?, ?)", rows)

    return _mem0(folder, url, texts, write)


# LangGraph


def _langgraph(where, texts, value_of, vector_of):
    with tools.langgraph(where):
        pass
    ids = ids_for(texts)
    values = (value_of(json.dumps({"text": text})) for text in texts)
    fill(
        where,
        "INSERT INTO store (prefix, key, value) VALUES ('notes.alice', ?, ?)",
        zip(ids, values, strict=True),
    )
    embedded = zip(ids[:100], map(vector_of, vectors_for(texts[:100])), strict=True)
    fill(
        where,
        "INSERT INTO store_vectors (prefix, key, field_name, embedding) VALUES ('notes.alice', ?, 'text', ?)",
        embedded,
    )
    return Built(where)


@builder
def langgraph_sqlite(folder, texts, fixture):
    return _langgraph(
        folder / "store.db", texts, str.encode, lambda vector: np.array(vector, "<f4").tobytes()
    )


@builder
def langgraph_postgres(folder, texts, fixture):
    return _langgraph(fixture("postgres_url"), texts, str, json.dumps)


# Open Agent Kit


@builder
def oak(folder, texts, fixture):
    """The first hundred observations are indexed."""
    home = folder / ".oak" / "ci"
    home.mkdir(parents=True)
    with closing(sqlite3.connect(home / "activities.db")) as database:
        database.executescript(tools.OAK_SCHEMA)
    ids, now = ids_for(texts), int(time.time())
    fill(
        home / "activities.db",
        "INSERT INTO memory_observations (id, observation, embedded, session_id, memory_type, created_at,"
        f" created_at_epoch) VALUES (?, ?, ?, 's1', 'gotcha', datetime('now'), {now})",
        ((id, text, number < 100) for number, (id, text) in enumerate(zip(ids, texts, strict=True))),
    )
    ids, texts = [*ids[:100], "plan-1"], [*texts[:100], "Plan: tidy the build"]
    labels = [{"memory_type": "plan" if id == "plan-1" else "gotcha", "status": "active"} for id in ids]
    chroma_collection(
        home / "chroma", "oak_memory", ids, vectors_for(texts), documents=texts, metadatas=labels
    )
    return Built(folder)


# Any table


@builder
def table_sqlite(folder, texts, fixture):
    sqlite(
        folder / "app.db",
        "CREATE TABLE facts (body TEXT, state TEXT DEFAULT 'active', picture BLOB DEFAULT x'ff00')",
    )
    fill(folder / "app.db", "INSERT INTO facts (body) VALUES (?)", ([text] for text in texts))
    return Built(f"sqlite:///{folder / 'app.db'}", {"table": "facts", "map": {"status": "state"}})


@builder
def table_postgres(folder, texts, fixture):
    url = fixture("postgres_url")
    with psycopg.connect(url) as database:
        database.execute(
            'CREATE EXTENSION vector; CREATE SCHEMA app; CREATE TABLE app."Facts" ('
            " id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, body text, removed timestamptz,"
            " newer bigint, price numeric DEFAULT 1.10, tags text[] DEFAULT '{shop}',"
            f" embedding halfvec({tools.WIDTH}))"
        )
    rows = zip(texts, map(json.dumps, vectors_for(texts)), strict=True)
    fill(url, 'INSERT INTO app."Facts" (body, embedding) VALUES (?, ?)', rows)
    return Built(url, {"table": "app.facts", "map": {"deleted": "removed", "successor": "newer"}})
