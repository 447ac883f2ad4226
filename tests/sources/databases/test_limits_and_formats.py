"""Named and unscaled vectors, other versions' formats, and the limits of hosted databases and providers."""

import json
import sqlite3
from contextlib import closing, contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler

import httpx
import numpy as np
import psycopg
import pytest
from qdrant_client import models
from sqlalchemy import make_url

import memtend
from memtend.model.errors import ProviderError, SourceError, UsageError
from memtend.model.source import SourceOptions
from memtend.service.collections import reembed_collection
from memtend.service.settings import load_settings
from memtend.text.embedders import load_embedder
from tests.credentials import credentials
from tests.embedder import WordEmbedder
from tests.sources.builders import Built, chroma_collection
from tests.sources.databases import tools

FACT, OTHER = "Backups go to the bucket kestrel.", "The warehouse closes on Sundays."
NOTE, SECRET = credentials(2)["GitHub classic"]


@contextmanager
def answering(answer):
    """`answer` takes the request and its body, and gives a status, a JSON value and perhaps headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, value, *headers = answer(self, json.loads(body or "{}"))
            self.send_response(status)
            for header in [("Content-Type", "application/json"), *headers]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        do_GET = do_POST  # noqa: N815

        def log_message(self, *arguments):
            pass

    with tools.serving(Handler) as url:
        yield url


def long_vectors(texts, width=None):
    """Each has a length of its own, as with a model that does not scale them."""
    return [[len(text) * x for x in row[:width]] for text, row in zip(texts, tools.embed(texts), strict=True)]


def embeddings(_, asked):
    rows = long_vectors(asked["input"], asked.get("dimensions"))
    return 200, {"data": [{"embedding": row, "index": n} for n, row in enumerate(rows)]}


def reembed(where, embedder, **options):
    [copy] = reembed_collection(load_settings(), str(where), embedder, SourceOptions(**options))
    return copy


def test_only_the_mapped_one_of_several_named_vectors_is_replaced(tmp_path, named):
    config = {
        name: models.VectorParams(size=size, distance="Dot") for name, size in [("image", 2), ("words", 32)]
    }
    with tools.qdrant(tmp_path) as client:
        client.create_collection("notes", config)
        for id, text in enumerate([FACT, NOTE]):
            vectors = {"image": [3, id], "words": tools.embed([text])[0]}
            client.upsert("notes", [models.PointStruct(id=id, vector=vectors, payload={"text": text})])
    for mapping in ({}, {"vector": "word"}):
        with pytest.raises(UsageError, match=r"--map vector=NAME\. It has: image, words"):
            reembed(tmp_path, WordEmbedder("new", 16), map=mapping)
    assert memtend.fix(tmp_path, map={"vector": "words"}, include="secret", **named).outcome.done
    copy = reembed(tmp_path, WordEmbedder("new", 16), map={"vector": "words"})
    with tools.qdrant(tmp_path) as client:
        for name, embed in [("notes", tools.embed), (copy.new, WordEmbedder("new", 16).embed)]:
            [point] = client.retrieve(name, [1], with_vectors=True)
            assert (point.vector["image"], SECRET in point.payload["text"]) == ([3, 1], False)
            np.testing.assert_allclose(point.vector["words"], embed([point.payload["text"]])[0], atol=1e-6)
    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.rglob("*.sqlite"))


@pytest.mark.parametrize(("width", "is_scaled"), [(None, False), (None, True), (24, False)])
def test_a_new_vector_has_the_width_and_length_that_mem0_would_store(tmp_path, width, is_scaled):
    def embed(text, memory_action=None):
        return (tools.embed([text]) if is_scaled else long_vectors([text], width))[0]

    with tools.mem0("chroma", tmp_path / "db", tmp_path / "history.db") as memory:
        memory.embedding_model.embed = embed
        for text in (FACT, OTHER, NOTE):
            memory.add(text, user_id="ann", infer=False)
    with answering(embeddings) as url:
        assert memtend.fix(tmp_path / "db", include="secret", embedder="words", embedder_url=url).outcome.done
        copy = reembed(tmp_path / "db", load_embedder("next", url))
    with tools.chroma(tmp_path / "db") as client:
        for name, expected in [("mem0", embed), (copy.new, lambda text: long_vectors([text])[0])]:
            held = client.get_collection(name, embedding_function=None).get(
                include=["metadatas", "embeddings"]
            )
            texts = [labels["data"] for labels in held["metadatas"]]
            assert (len(texts), SECRET in str(texts)) == (3, False)
            np.testing.assert_allclose(held["embeddings"], list(map(expected, texts)), atol=1e-4)


def _execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("kind", "pattern", "change"),
    [
        ("chroma_folder", "header.bin", lambda path: path.write_bytes(b"\2" + path.read_bytes()[1:])),
        ("chroma_folder", "chroma.sqlite3", "INSERT INTO migrations VALUES ('metadb', 99, '', '', '')"),
        ("qdrant_folder", "storage.sqlite", "ALTER TABLE points ADD checksum"),
    ],
)
def test_a_format_that_was_not_tested_is_not_written(build, tmp_path, kind, pattern, change):
    built = build(kind, [FACT, OTHER, FACT])
    [path] = built.location.rglob(pattern)
    change(path) if callable(change) else _execute(path, change)
    before = {path: path.read_bytes() for path in built.location.rglob("*") if path.is_file()}
    outcome = memtend.fix(built.location, **built.options).outcome
    assert not outcome.done
    assert "not tested" in str(outcome)
    assert {path: path.read_bytes() for path in before} == before


def test_a_server_that_caps_its_pages_is_read_whole_while_records_are_deleted(chroma_url):
    ids = [f"{number:03}" for number in range(700)]
    chroma_collection(chroma_url, "capped", ids, tools.embed(ids), documents=ids)
    deletions = [ids[:5]]

    def capped(request, asked):
        if max(len(asked.get("ids") or ()), asked.get("limit") or 0) > 300:
            return 422, {"error": "ChromaError", "message": "Quota exceeded"}
        if request.path.endswith("/get") and not asked.get("ids"):
            asked["limit"] = asked.get("limit") or 300
            if asked.get("offset") and deletions:
                httpx.post(
                    chroma_url + request.path.replace("/get", "/delete"), json={"ids": deletions.pop()}
                )
        response = httpx.request(request.command, chroma_url + request.path, json=asked or None)
        return response.status_code, response.json()

    with answering(capped) as url, Built(url, {"table": "capped"}).open() as source:
        [snapshot] = source.read(source.namespaces())
    with tools.chroma(chroma_url) as client:
        client.delete_collection("capped")
    assert sorted(memory.id for memory in snapshot.memories) == ids[5:]


def test_an_endpoint_is_given_what_it_takes_when_it_asks_for_it():
    pauses, sizes = ["0.01", formatdate(0, usegmt=True)], []

    def limited(request, asked):
        sizes.append(len(asked["input"]))
        if pauses:
            return 429, {}, ("Retry-After", pauses.pop())
        if sizes[-1] > 32:
            return 413, {"message": f"batch size {sizes[-1]} > maximum allowed batch size 32"}
        if max(map(len, asked["input"])) > 3000:
            return 400, {"error": {"message": "This model's maximum context length is 8192 tokens"}}
        return embeddings(request, asked)

    texts = [f"Shelf {number} is empty." for number in range(199)] + ["倉庫 " * 4000]
    with answering(limited) as url:
        vectors = load_embedder("words", url).embed(texts)
    np.testing.assert_allclose(vectors, tools.embed([text[:2000] for text in texts]), atol=1e-6)
    assert sizes.count(64) == 3  # twice too early and once too many; then the limit is remembered


def test_a_copy_keeps_what_an_endpoint_answered_before_its_quota_ran_out(build):
    built, sent, quota = (
        build("qdrant_folder", [f"Shelf {number} is empty." for number in range(150)]),
        [],
        140,
    )

    def metered(request, asked):
        if len(sent) + len(asked["input"]) > quota:
            return 429, {}, ("Retry-After", "86400")
        sent.extend(asked["input"])
        return embeddings(request, asked)

    with answering(metered) as url:
        with pytest.raises(ProviderError, match="429"):
            reembed(built.location, load_embedder("next", url))
        quota = 1000
        assert reembed(built.location, load_embedder("next", url)).embedded == 150 - 128


@pytest.fixture
def restricted(postgres_url):
    """A database with pgvector in a closed schema, a superuser's connection, and a role with no rights."""
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        role = f"{admin.info.dbname}_app"
        admin.execute(
            f"CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions;"
            f" CREATE ROLE {role} LOGIN CREATEROLE PASSWORD '{role}'"
        )
        yield admin, role, make_url(postgres_url).set(username=role, password=role).render_as_string(False)


def test_a_store_is_made_where_pgvector_is_in_a_closed_schema(restricted, embedder):
    admin, role, url = restricted
    admin.execute(
        f"GRANT CREATE ON DATABASE {admin.info.dbname} TO {role}; GRANT USAGE ON SCHEMA extensions TO {role}"
    )
    with pytest.raises(SourceError, match="GRANT USAGE ON SCHEMA extensions TO memtend_"):
        memtend.open(url, embedder=embedder)
    admin.execute(f"ALTER SCHEMA extensions OWNER TO {role}")
    with memtend.open(url, embedder=embedder) as store:
        store.remember(FACT)
        assert [hit.text for hit in store.recall("backups bucket")] == [FACT]


def test_an_old_pgvector_is_named(restricted, postgres_url):
    restricted[0].execute("UPDATE pg_extension SET extversion = '0.6.2' WHERE extname = 'vector'")
    with pytest.raises(SourceError, match=r"(?s)pgvector is 0\.6\.2.*ALTER EXTENSION vector UPDATE"):
        memtend.open(postgres_url)


def test_a_table_is_read_with_select_alone_where_pgvector_is_in_a_closed_schema(restricted):
    admin, role, url = restricted
    admin.execute(
        "CREATE TABLE notes (id int PRIMARY KEY, text text, embedding extensions.vector(2));"
        f" INSERT INTO notes VALUES (1, 'A note.', '[0.1,3]'); GRANT SELECT ON notes TO {role}"
    )
    with Built(url).open() as source:
        [snapshot] = source.read(source.namespaces())
    assert snapshot.vectors.tolist() == np.float32([[0.1, 3]]).tolist()
