"""The real tools, set up to run offline, and an embedding endpoint for memtend to share with them."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pysqlite3
import pytest

from tests.embedder import WordEmbedder

os.environ.update(MEM0_TELEMETRY="False", ANONYMIZED_TELEMETRY="False", LANGSMITH_TRACING="false")

WIDTH = 32


def embed(texts, model="words"):
    """`wide` is a second model, of another width."""
    return WordEmbedder(model, WIDTH * 2 if model == "wide" else WIDTH).embed(texts).tolist()


class _Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        rows = [{"embedding": row, "index": n} for n, row in enumerate(embed(asked["input"], asked["model"]))]
        body = json.dumps({"data": rows}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="session")
def endpoint():
    with serving(_Endpoint) as url:
        yield f"{url}/v1"


@pytest.fixture
def named(endpoint):
    """The options that name the embedder."""
    return {"embedder": "words", "embedder_url": endpoint}


@pytest.fixture(scope="session")
def chroma_url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder = tmp_path_factory.mktemp("chroma-server")
    program = Path(sys.executable).with_name("chroma")
    command = [program, "run", "--path", folder / "data", "--host", "127.0.0.1", "--port", str(port)]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, env=os.environ | {"HOME": str(folder)}
    ) as server:
        try:
            while not _answers(f"{url}/api/v2/heartbeat"):
                assert server.poll() is None, "Chroma's server did not start"
                time.sleep(0.1)
            yield url
        finally:
            server.kill()


def _answers(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False


def chroma(where):
    """A client of a folder or a server, to use in a `with`."""
    import chromadb

    connect = chromadb.HttpClient if "://" in str(where) else chromadb.PersistentClient
    return closing(connect(str(where), settings=chromadb.Settings(anonymized_telemetry=False)))


def qdrant(folder):
    from qdrant_client import QdrantClient

    return closing(QdrantClient(path=str(folder)))


@contextmanager
def langgraph(where, fields=("text",)):
    """`fields` is what the store embeds; None for a store with no index."""
    index = fields and {"dims": WIDTH, "embed": embed, "fields": list(fields), "text_fields": list(fields)}
    if "://" in str(where):
        from langgraph.store.postgres import PostgresStore

        with PostgresStore.from_conn_string(where, index=index) as store:
            store.setup()
            yield store
    else:
        from langgraph.store.sqlite import SqliteStore

        # Many builds of Python's own sqlite3 cannot load the extension that the index needs.
        with closing(
            pysqlite3.connect(str(where), check_same_thread=False, isolation_level=None)
        ) as connection:
            store = SqliteStore(connection, index=index)
            store.setup()
            yield store


class _Mem0Embedder:
    def __init__(self, model):
        self._model = model

    def embed(self, text, memory_action=None):
        return embed([text], self._model)[0]

    def embed_batch(self, texts, memory_action=None):
        return embed(texts, self._model)


@contextmanager
def mem0(backend, where, history, collection="mem0", model="words"):
    from mem0 import Memory

    width = len(embed(["width"], model)[0])
    with chroma(where) if backend == "chroma" else nullcontext() as client:
        store = {
            "qdrant": {"path": str(where), "on_disk": True, "embedding_model_dims": width},
            "chroma": {"client": client, "path": str(where)},
            "pgvector": {"connection_string": str(where), "embedding_model_dims": width},
        }[backend]
        unused = {
            "provider": "openai",
            "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:9"},
        }
        memory = Memory.from_config(
            {
                "vector_store": {"provider": backend, "config": store | {"collection_name": collection}},
                "history_db_path": str(history),
                "embedder": unused,
                "llm": unused,
            }
        )
        memory.embedding_model = _Mem0Embedder(model)
        try:
            yield memory
        finally:
            memory.close()
            if backend == "qdrant":
                memory.vector_store.client.close()
            if backend == "pgvector":
                for used in filter(None, (memory.vector_store, memory._entity_store)):
                    used.connection_pool.close()


OAK_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE sessions (id TEXT PRIMARY KEY, agent TEXT NOT NULL, title TEXT, summary TEXT,
    created_at_epoch INTEGER NOT NULL, source_machine_id TEXT);
CREATE TABLE prompt_batches (id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, user_prompt TEXT);
CREATE TABLE memory_observations (id TEXT PRIMARY KEY, session_id TEXT NOT NULL, observation TEXT NOT NULL,
    memory_type TEXT NOT NULL, context TEXT, tags TEXT, importance INTEGER DEFAULT 5, file_path TEXT,
    created_at TEXT NOT NULL, created_at_epoch INTEGER NOT NULL, embedded BOOLEAN DEFAULT FALSE,
    content_hash TEXT, source_machine_id TEXT, status TEXT DEFAULT 'active', resolved_at TEXT,
    superseded_by TEXT);
CREATE TABLE resolution_events (id TEXT PRIMARY KEY, observation_id TEXT NOT NULL, action TEXT NOT NULL,
    superseded_by TEXT, reason TEXT, created_at TEXT NOT NULL, created_at_epoch INTEGER NOT NULL,
    source_machine_id TEXT NOT NULL, content_hash TEXT, applied BOOLEAN DEFAULT TRUE);
CREATE VIRTUAL TABLE memories_fts USING fts5(observation, content='memory_observations');
CREATE TRIGGER added AFTER INSERT ON memory_observations BEGIN
    INSERT INTO memories_fts(rowid, observation) VALUES (NEW.rowid, NEW.observation); END;
CREATE TRIGGER removed AFTER DELETE ON memory_observations BEGIN
    INSERT INTO memories_fts(memories_fts, rowid, observation) VALUES ('delete', OLD.rowid, OLD.observation);
END;
CREATE TRIGGER changed AFTER UPDATE ON memory_observations BEGIN
    INSERT INTO memories_fts(memories_fts, rowid, observation) VALUES ('delete', OLD.rowid, OLD.observation);
    INSERT INTO memories_fts(rowid, observation) VALUES (NEW.rowid, NEW.observation); END;
INSERT INTO sessions VALUES ('s1', 'claude', 'Tidy the build', 'The build was tidied.', 1780000000, 'laptop');
"""
