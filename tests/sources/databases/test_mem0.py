"""mem0 itself writes and reads; memtend works in between."""

import hashlib
import json
import uuid
from contextlib import closing

import psycopg
import pytest

import memtend
from memtend.model.errors import UsageError
from memtend.model.source import SourceOptions
from memtend.service.collections import reembed_collection
from memtend.service.settings import load_settings
from memtend.sources.databases.bm25 import keyword_vector
from memtend.sources.registry import detect
from memtend.text.embedders import load_embedder
from tests.credentials import credentials
from tests.sources.builders import files_of, ids_for, mem0_payload, qdrant_collection, sqlite
from tests.sources.databases import tools

ALLERGY, CITY = "Alice is allergic to peanuts.", "Alice lives in Lisbon."
NOTE, SECRET = credentials(1)["AWS key id"]


class Store:
    def __init__(self, backend, folder, request):
        self.backend, self.history = backend, folder / "history.db"
        self.where = request.getfixturevalue("postgres_url") if backend == "pgvector" else folder / backend
        self.options = {"history": self.history} if backend == "pgvector" else {}

    def open(self, **changed):
        return tools.mem0(self.backend, self.where, self.history, **changed)

    def fix(self, **options):
        return memtend.fix(self.where, **self.options, **options)


@pytest.fixture(params=["qdrant", "chroma", "pgvector"])
def store(request, tmp_path):
    return Store(request.param, tmp_path, request)


@pytest.fixture
def local(request, tmp_path):
    return Store("qdrant", tmp_path, request)


def add(memory, text, user="alice", **arguments):
    return memory.add(text, user_id=user, infer=False, **arguments)["results"][0]["id"]


def link(memory, name, ids, user="alice"):
    """mem0 finds entities with spaCy, which is not installed. This is the record that it would write."""
    payload = {"data": name, "entity_type": "PROPER", "linked_memory_ids": ids, "user_id": user}
    memory.entity_store.insert(tools.embed([name]), payloads=[payload], ids=[id := str(uuid.uuid4())])
    return id


def links(memory, user="alice"):
    listed = memory.entity_store.list(filters={"user_id": user}, top_k=100)[0]
    return {entity.payload["data"]: entity.payload["linked_memory_ids"] for entity in listed}


def search(memory, query, user="alice"):
    found = memory.search(query, filters={"user_id": user}, threshold=0)["results"]
    return sorted((hit["memory"], hit["id"], round(hit["score"], 4), hit["created_at"]) for hit in found)


def test_mem0_sees_the_fix_and_then_the_original(store):
    with store.open() as memory:
        first, second, kept, city = (add(memory, text) for text in (ALLERGY, ALLERGY, ALLERGY, CITY))
        add(memory, ALLERGY, "bob")
        link(memory, "Alice", [first, second, kept, city])
        link(memory, "Peanuts", [first])
        before = search(memory, "Alice peanuts"), links(memory), memory.history(first)

    assert store.fix().outcome.exit_code == 0
    with store.open() as memory:
        assert [hit[:2] for hit in search(memory, "Alice peanuts")] == [(ALLERGY, kept), (CITY, city)]
        assert len(search(memory, "peanuts", "bob")) == 1
        assert links(memory) == {"Alice": [kept, city]}
        assert [(row["event"], row["is_deleted"]) for row in memory.history(first)] == [
            ("ADD", 0),
            ("DELETE", 1),
        ]

    assert memtend.undo().exit_code == 0
    with store.open() as memory:
        assert (search(memory, "Alice peanuts"), links(memory), memory.history(first)) == before


@pytest.mark.parametrize("embedder_named", [True, False])
def test_redaction_reaches_every_copy(store, named, embedder_named, tmp_path, home):
    with store.open() as memory:
        leak, city = add(memory, NOTE), add(memory, CITY)
        memory.delete(add(memory, f"Once more: {SECRET}"))
        link(memory, SECRET, [leak])
        memory.db.save_messages([{"role": "user", "content": f"Use {SECRET} please"}], "user_id=alice")
    repair = store.fix(include="secret", **named if embedder_named else {})
    assert repair.outcome.exit_code == 0
    assert ("Remove" in repair.plan.findings[0].fix.summary) != embedder_named

    held = files_of(tmp_path) | files_of(home)
    assert not [path for path, data in held.items() if SECRET.lower().encode() in data.lower()]
    redacted = NOTE.replace(SECRET, "REDACTED")
    with store.open() as memory:
        assert memory.get(city)
        assert not links(memory)
        if embedder_named:
            assert max(search(memory, redacted), key=lambda hit: hit[2])[0] == redacted
            assert memory.get(leak)["hash"] == hashlib.md5(redacted.encode()).hexdigest()
        else:
            assert memory.get(leak) is None
    if embedder_named:
        with closing(detect(str(store.where), SourceOptions())[0]) as source:
            [snapshot] = source.read(source.namespaces())
            expected = tools.embed([m.text for m in snapshot.memories])
            assert snapshot.vectors.tolist() == [pytest.approx(row, abs=1e-6) for row in expected]
    if store.backend == "pgvector":
        with psycopg.connect(store.where, autocommit=True) as database:
            database.execute("CHECKPOINT")
            pages = (
                "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class WHERE relname ~ '^mem0'"
            )
            assert not [1 for (data,) in database.execute(pages) if SECRET.lower().encode() in data.lower()]


def test_mem0_runs_on_the_copy_made_under_another_model(store, endpoint):
    with store.open() as memory:
        link(memory, "Lisbon", [city := add(memory, CITY)])
        add(memory, ALLERGY)
        before = search(memory, "Lisbon")
    [copy] = reembed_collection(load_settings(), str(store.where), load_embedder("wide", endpoint))
    assert (copy.new, copy.records, copy.width) == ("mem0_wide", 2, tools.WIDTH * 2)
    assert '"mem0_wide"' in copy.setting
    with store.open(collection=copy.new, model="wide") as memory:
        assert max(search(memory, "lives in Lisbon"), key=lambda hit: hit[2])[1] == city
        assert links(memory) == {"Lisbon": [city]}
    with store.open() as memory:
        assert search(memory, "Lisbon") == before


@pytest.mark.parametrize("backend", ["qdrant", "chroma"])
def test_a_running_agent_is_read_but_not_written_to(backend, tmp_path, request):
    store = Store(backend, tmp_path, request)
    with store.open() as memory:
        for _ in range(2):
            add(memory, ALLERGY)
        before = files_of(tmp_path)
        repair = store.fix()
        assert len(repair.plan.findings) == 1
        assert "open" in repair.outcome.failures[0]
        assert files_of(tmp_path) == before
    assert store.fix().outcome.done


def test_users_and_agents_are_walls_and_runs_need_review(local):
    with local.open() as memory:
        add(memory, ALLERGY), add(memory, ALLERGY, "bob"), add(memory, ALLERGY, agent_id="chef")
        add(memory, CITY, run_id="monday"), add(memory, CITY, run_id="tuesday")
    [finding] = memtend.check(local.where, only="duplicate").findings
    assert (finding.namespace, finding.memories[0].text, finding.fix.safety) == ("alice", CITY, "review")


def test_an_erased_user_is_not_brought_back_and_their_entities_are_drift(local):
    with local.open() as memory:
        link(memory, "Bob", [add(memory, "Bob plays the cello.", "bob") for _ in range(2)], "bob")
        add(memory, CITY), add(memory, CITY)
    run = local.fix().outcome.run
    with local.open() as memory:
        memory.delete_all(user_id="bob")

    outcome = memtend.undo(run)
    assert (len(outcome.done), len(outcome.skipped)) == (1, 1)
    assert [finding.check for finding in local.fix(only="drift").plan.findings] == ["drift"]
    with local.open() as memory:
        assert (search(memory, "cello", "bob"), links(memory, "bob")) == ([], {})
        assert len(search(memory, "Lisbon")) == 2


def test_undo_keeps_links_made_since(local):
    with local.open() as memory:
        copy, kept = add(memory, CITY), add(memory, CITY)
        entity = link(memory, "Lisbon", [copy, kept])
    local.fix()
    with local.open() as memory:
        payload = memory.entity_store.get(entity).payload | {"linked_memory_ids": [kept, "later"]}
        memory.entity_store.update(entity, tools.embed(["Lisbon"])[0], payload)
    assert memtend.undo().exit_code == 0
    with local.open() as memory:
        assert links(memory) == {"Lisbon": [copy, kept, "later"]}


def test_another_projects_history_is_left_alone(local, tmp_path):
    with local.open() as memory:
        add(memory, CITY), add(memory, CITY)
    sqlite(local.history, "UPDATE history SET memory_id = 'elsewhere'")
    before = local.history.read_bytes()
    assert memtend.fix(tmp_path).outcome.done
    assert local.history.read_bytes() == before

    sqlite(tmp_path / "other.db", "CREATE TABLE history (x)")
    with pytest.raises(UsageError, match="not mem0's history"):
        memtend.check(local.where, history=tmp_path / "other.db")


def test_a_new_text_gets_a_new_keyword_vector(tmp_path, named):
    from qdrant_client import models

    vector = {"": tools.embed([NOTE])[0], "bm25": models.SparseVector(**keyword_vector(NOTE))}
    qdrant_collection(tmp_path, "mem0", ids_for([NOTE]), [vector], [mem0_payload(NOTE)])
    meta = json.loads((tmp_path / "meta.json").read_text())
    meta["collections"]["mem0"]["sparse_vectors"] = {"bm25": {"modifier": "idf"}}
    (tmp_path / "meta.json").write_text(json.dumps(meta))

    outcome = memtend.fix(tmp_path, include="secret", **named).outcome
    assert "--history" in outcome.unreachable[0]
    with tools.qdrant(tmp_path) as client:
        hits = {
            word: len(
                client.query_points("mem0", models.SparseVector(**keyword_vector(word)), using="bm25").points
            )
            for word in (SECRET, "uploaders")
        }
    assert hits == {SECRET: 0, "uploaders": 1}


def test_the_journal_holds_no_secret_and_one_fix_to_an_entity_is_undone_alone(store, home):
    with store.open() as memory:
        link(memory, "AWS", [add(memory, text) for text in [NOTE, "Uses AWS at work."] * 2])
        before = search(memory, "AWS")
    repair = store.fix(only="duplicate", include="duplicate")
    [plain] = [finding.id for finding in repair.plan.findings if "work" in finding.memories[0].text]
    assert len(repair.outcome.done) == 2
    for fixes in ([plain], []):
        assert not [1 for data in files_of(home).values() if SECRET.lower().encode() in data.lower()]
        outcome = memtend.undo(fixes=fixes, sources=[store.where])
        assert (len(outcome.done), outcome.exit_code, outcome.masked) == (1, 0, [])
    with store.open() as memory:
        assert search(memory, "AWS") == before
