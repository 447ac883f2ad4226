"""An import keeps apart the equal texts that `fix` would keep apart in their source."""

import json

import pytest

import memtend
from memtend.service.store import open_store
from tests.sources.files.tools import jsonl, one

TEXT = "Avoids gluten."
# How a file holds one person's record.
FILES = {
    "id.csv": lambda who: f"id,note\n{who},{TEXT}\n",
    "order.csv": lambda who: f"id,note\n{ord(who[0])},{TEXT}\n",
    "key.json": lambda who: json.dumps({who: {"id": 1, "text": TEXT}}),
    "session.jsonl": lambda who: jsonl({"text": "My name is Kim.", "session_id": who}),
    "run.jsonl": lambda who: jsonl({"text": TEXT, "run_id": who}),
    "notes.md": lambda _: f"- {TEXT}\n",
}


@pytest.mark.parametrize("name", FILES)
def test_two_peoples_records_stay_two(tmp_path, embedder, name):
    paths = [one(tmp_path, f"{who}-{name}", FILES[name](who)) for who in ("ann", "ben")]
    with open_store(tmp_path / "store.db", embedder=embedder) as store:
        assert [store.import_from(path, namespace="all").added for path in paths * 2] == [1, 1, 0, 0]
        memtend.fix(tmp_path / "store.db", only="duplicate", likely=True)
        assert store.purge("duplicates").count == 0
        assert len(store.memories().items) == 2


def test_true_copies_are_still_skipped_and_fixed(tmp_path, embedder):
    with open_store(tmp_path / "store.db", embedder=embedder) as store:
        assert store.import_from(one(tmp_path, "a.csv", f"id,note\n1,{TEXT}\n2,{TEXT}\n")).added == 2
        assert store.import_from(one(tmp_path, "b.csv", f"id,note\n1,{TEXT}\n")).added == 0
        assert store.purge("duplicates").count == 1


def test_a_record_that_was_stored_without_its_key_in_the_metadata_is_known_by_its_id(tmp_path, embedder):
    path = one(tmp_path, "a.csv", FILES["id.csv"]("ann"))
    with open_store(tmp_path / "store.db", embedder=embedder) as store:
        store.import_from(path)
        with store.database.transaction() as connection:
            connection.exec_driver_sql("UPDATE memories SET metadata = '{}'")
        assert store.import_from(path).added == 0
        assert store.import_from(one(tmp_path, "b.csv", FILES["id.csv"]("ben"))).added == 1
