"""Chroma and Qdrant collections of no known tool."""

import datetime
import os
import pickle
import shutil
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler

import numpy as np
import pytest

import memtend
from memtend.model.errors import ProviderError, SourceError, UsageError
from memtend.model.source import SourceOptions
from memtend.service.collections import reembed_collection
from memtend.service.settings import load_settings
from memtend.sources.databases.chroma_api import rounded
from tests.credentials import credentials
from tests.embedder import WordEmbedder
from tests.sources.builders import Built, chroma_collection, files_of, fill, ids_for, qdrant_collection
from tests.sources.databases import tools

FACT, OTHER = "Backups go to the bucket kestrel.", "The warehouse closes on Sundays."
NOTE, SECRET = credentials(2)["GitHub classic"]


def queried(built):
    with tools.chroma(built.location) as client:
        collection = client.get_collection(built.options["table"], embedding_function=None)
        found = collection.query(tools.embed([FACT]), n_results=10)
        columns = (found[key][0] for key in ("documents", "ids", "metadatas", "distances"))
        return sorted(
            (text, id, labels, round(far, 5)) for text, id, labels, far in zip(*columns, strict=True)
        )


def reembed(built, embedder):
    return reembed_collection(
        load_settings(), str(built.location), embedder, SourceOptions(**built.options), batch_size=10
    )


@pytest.mark.parametrize("kind", ["chroma_folder", "chroma_server"])
def test_chroma_sees_the_fix_and_then_the_original(kind, build):
    built = build(kind, [FACT, OTHER, FACT])
    before = queried(built)
    assert memtend.fix(built.location, **built.options).outcome.done
    assert [hit[0] for hit in queried(built)] == [FACT, OTHER]
    assert memtend.undo().exit_code == 0
    assert queried(built) == before


@pytest.mark.parametrize("space", ["cosine", "l2"])
def test_vectors_read_from_the_files_are_those_that_chroma_gives(space, tmp_path):
    ids = [str(number) for number in range(1100)]
    vectors = np.random.default_rng(0).standard_normal((1102, 8), np.float32)
    chroma_collection(tmp_path, "notes", ids, vectors[:1100], space, documents=ids)
    with tools.chroma(tmp_path) as client:
        collection = client.get_collection("notes", embedding_function=None)
        collection.delete(["3"])
        collection.update(["4", "absent"], vectors[1100:])
        collection.add(["5"], vectors[1101:])  # ignored, since it exists
        collection.update(["6"], metadatas=[{"seen": True}])
        theirs = collection.get(include=["embeddings"])
    with Built(tmp_path).open() as source:
        [snapshot] = source.read(source.namespaces())
    ours = dict(zip((memory.id for memory in snapshot.memories), snapshot.vectors, strict=True))
    assert sorted(ours) == sorted(theirs["ids"])
    np.testing.assert_allclose([ours[id] for id in theirs["ids"]], theirs["embeddings"], rtol=1e-6)


def test_a_steadied_vector_survives_a_cosine_index(tmp_path):
    vectors = rounded(np.random.default_rng(1).standard_normal((200, 384)))
    chroma_collection(tmp_path, "notes", ids_for(vectors), vectors)
    with tools.chroma(tmp_path) as client:
        back = client.get_collection("notes", embedding_function=None).get(include=["embeddings"])[
            "embeddings"
        ]
    assert not np.array_equal(back, vectors)
    assert np.array_equal(rounded(back), vectors)


def test_a_client_that_is_still_closing_its_files_is_waited_for(build):
    built = build("chroma_folder", [FACT])
    with built.open() as source, (built.location / "chroma.sqlite3").open("rb") as held:
        threading.Timer(0.5, held.close).start()
        with source.lock():
            assert held.closed


def test_a_lost_index_is_drift_and_nothing_is_removed_that_could_not_return(tmp_path):
    texts = [FACT, FACT, *(f"Shelf {number} is empty." for number in range(1000))]
    vectors = np.ones((len(texts), 4))
    chroma_collection(tmp_path, "notes", ids_for(texts), vectors, documents=texts)
    shutil.rmtree(next(path for path in tmp_path.iterdir() if path.is_dir()))
    assert "lacks" in memtend.check(tmp_path, only="drift").findings[0].message
    assert "lost its vector" in memtend.fix(tmp_path, only="duplicate").outcome.skipped[0].reason


@pytest.mark.parametrize("kind", ["chroma_folder", "qdrant_folder"])
def test_redaction_clears_queues_indexes_and_free_pages(kind, build, named, tmp_path):
    built = build(kind, [NOTE, FACT, OTHER])
    assert memtend.fix(built.location, include="secret", **named).outcome.done
    assert not [path for path, data in files_of(tmp_path).items() if SECRET[4:].encode() in data]
    if kind == "chroma_folder":
        assert [hit[0] for hit in queried(built)] == [FACT, OTHER, NOTE.replace(SECRET, "REDACTED")]
        with tools.chroma(built.location) as client:
            collection = client.get_collection("notes", embedding_function=None)
            assert len(collection.get(where_document={"$contains": "kestrel"})["ids"]) == 1


def test_a_secret_outside_the_text_needs_no_embedder(tmp_path):
    chroma_collection(
        tmp_path, "notes", ["a"], tools.embed([FACT]), documents=[FACT], metadatas=[{"how": [NOTE]}]
    )
    assert memtend.fix(tmp_path, include="secret").outcome.done
    # Before the query, whose client writes bytes of this process's heap into the index's unused rows.
    assert not [path for path, data in files_of(tmp_path).items() if SECRET.encode() in data]
    assert queried(Built(tmp_path, {"table": "notes"}))[0][:3] == (
        FACT,
        "a",
        {"how": ["export GH_TOKEN=REDACTED"]},
    )


def test_a_fix_leaves_no_heap_memory_in_chromas_unused_index_rows(tmp_path):
    """With MALLOC_PERTURB_, glibc fills new memory with a pattern, so every such byte would show."""
    chroma_collection(tmp_path, "other", ["a"], tools.embed([OTHER]), documents=[OTHER])
    [untouched] = tmp_path.glob("*/data_level0.bin")
    untouched.write_bytes(SECRET.encode().ljust(untouched.stat().st_size, b"\0"))
    labels = [{"how": NOTE}]
    chroma_collection(tmp_path, "notes", ["a"], tools.embed([FACT]), documents=[FACT], metadatas=labels)
    script = "import sys, memtend; assert memtend.fix(sys.argv[1], include='secret').outcome.done"
    subprocess.run(
        [sys.executable, "-c", script, tmp_path], env=os.environ | {"MALLOC_PERTURB_": "90"}, check=True
    )
    # So few records are still in the write queue, and no row of either index is in use.
    files = [*tmp_path.glob("*/data_level0.bin"), *tmp_path.glob("*/length.bin")]
    assert [path.read_bytes().strip(b"\0") for path in files] == [b""] * 4


def test_another_model_than_the_stores_is_refused(build, endpoint, tmp_path):
    built = build("qdrant_folder", [NOTE, FACT])
    before = files_of(tmp_path)
    outcome = memtend.fix(built.location, include="secret", embedder="other", embedder_url=endpoint).outcome
    assert "did not make the vectors" in outcome.failures[0]
    assert files_of(tmp_path) == before


def test_broken_vectors_are_found_and_repaired(tmp_path, named):
    texts = [FACT, OTHER, "The logo is teal.", "Invoices start at 4000."]
    vectors = [tools.embed([FACT])[0], [0.0] * tools.WIDTH, [1.0, 2.0], {}]
    qdrant_collection(tmp_path, "notes", range(4), vectors, [{"text": text} for text in texts])
    findings = memtend.check(tmp_path, only="drift").findings
    assert sorted(f.memories[0].id for f in findings if not f.fix and "--embedder" in f.message) == [
        "1",
        "2",
        "3",
    ]
    assert len(memtend.fix(tmp_path, only="drift", **named).outcome.done) == 3
    with tools.qdrant(tmp_path) as client:
        stored = [point.vector for point in client.scroll("notes", with_vectors=True)[0]]
    np.testing.assert_allclose(stored, tools.embed(texts), atol=1e-6)


def test_a_field_like_an_owner_leaves_no_fix_safe_until_it_is_mapped(tmp_path):
    payloads = [{"text": FACT, "clientKey": client} for client in "aab"]
    qdrant_collection(tmp_path, "notes", range(3), tools.embed([FACT] * 3), payloads)
    assert not memtend.fix(tmp_path).plan.findings
    [finding] = memtend.fix(tmp_path, map={"namespace": "clientKey"}).plan.findings
    assert (finding.namespace, len(finding.fix.retires)) == ("a", 1)
    with pytest.raises(UsageError, match="no record"):
        memtend.check(tmp_path, map={"namespace": "client"})


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickle_runs_nothing_and_is_reported(tmp_path):
    payloads = [{"text": FACT, "created_at": datetime.date(2026, 1, 5), "who": uuid.uuid4()}, {}, {}]
    qdrant_collection(tmp_path, "notes", range(3), tools.embed([FACT] * 3), payloads)
    blobs = [(pickle.dumps(Toucher(tmp_path / "touched")), 2), (b"\x80\x04cut short", 3)]
    fill(tmp_path / "collection/notes/storage.sqlite", "UPDATE points SET point = ? WHERE rowid = ?", blobs)
    report = memtend.check(tmp_path)
    assert (report.sources[0].memories, len(report.unchecked), report.exit_code()) == (1, 2, 3)
    assert not (tmp_path / "touched").exists()


def test_a_search_index_in_a_project_is_left_alone_unless_named(build, tmp_path):
    build("chroma_folder", [FACT, FACT])
    (tmp_path / "MEMORY.md").write_text(f"- {OTHER}\n")
    assert "chroma" not in [source.address.kind for source in memtend.check(tmp_path).sources]
    assert "chroma" in [source.address.kind for source in memtend.check(tmp_path, table="notes").sources]


def test_a_server_of_another_kind_is_named_without_its_password(endpoint):
    with pytest.raises(SourceError, match="not as a Chroma or Qdrant server") as error:
        memtend.check(endpoint.replace("//", f"//me:{SECRET}@"))
    assert SECRET not in str(error.value)


class Tiring(WordEmbedder):
    """It fails once it has embedded so many texts."""

    def __init__(self, limit):
        super().__init__("new", 16)
        self.left = limit

    def embed(self, texts):
        self.left -= len(texts)
        self.down = self.left < 0
        return super().embed(texts)


@pytest.mark.parametrize("kind", ["chroma_folder", "chroma_server", "qdrant_folder", "table_postgres"])
def test_a_stopped_copy_resumes_and_a_finished_one_is_never_overwritten(kind, build):
    built = build(kind, [f"Shelf {number} is empty." for number in range(25)])

    def contents(options):
        with Built(built.location, built.options | options).open() as source:
            [snapshot] = source.read(source.namespaces())
        return sorted(
            (m.id, m.text, row.tolist()) for m, row in zip(snapshot.memories, snapshot.vectors, strict=True)
        )

    before = contents({})
    with pytest.raises(ProviderError):
        reembed(built, Tiring(15))
    [copy] = reembed(built, Tiring(100))
    assert (copy.records, copy.embedded) == (25, 15)
    copied = contents({"table": copy.new})
    assert [row[:2] for row in copied] == [row[:2] for row in before]
    np.testing.assert_allclose(
        [row[2] for row in copied], Tiring(100).embed([row[1] for row in copied]), atol=1e-3
    )
    assert contents({}) == before

    assert reembed(built, Tiring(100))[0].embedded == 0
    with pytest.raises(SourceError, match="is not what new gives"):
        reembed(built, type("Swapped", (), {"name": "new", "embed": WordEmbedder("other", 16).embed})())


def test_a_served_qdrant_collection_is_copied_with_its_settings(build):
    with build("qdrant_client", [FACT, OTHER]).open() as source:
        [copy] = reembed_collection(load_settings(), source, WordEmbedder("new", 16))
        with source.memories.host.client() as client:
            vectors = client.get_collection(copy.new).config.params.vectors
            assert (vectors.size, vectors.distance, client.count(copy.new).count) == (16, "Dot", 2)


def test_a_qdrant_server_is_recognised_and_only_then_given_its_key(monkeypatch):
    """A stand-in answers the first two requests, as no Qdrant server is installed."""
    asked = []

    class Qdrant(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["api-key"]))
            self.send_response({"/": 200, "/collections": 403}.get(self.path, 404))
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"title": "qdrant - vector search engine"}')

    monkeypatch.setenv("QDRANT_API_KEY", SECRET)
    with (
        tools.serving(Qdrant) as url,
        pytest.warns(match="insecure"),
        pytest.raises(SourceError, match="403"),
    ):
        memtend.check(url)
    assert asked == [("/api/v2/heartbeat", None), ("/", None), ("/collections", SECRET)]
