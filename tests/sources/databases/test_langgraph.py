"""LangGraph's own store writes and reads; memtend works in between."""

import json
from uuid import uuid4

import pytest

import memtend
from memtend.service.runs import purge_history
from tests.credentials import credentials
from tests.sources.builders import files_of, fill, sqlite
from tests.sources.databases.tools import langgraph

FACT, OTHER = "Backups go to the bucket kestrel.", "The warehouse closes on Sundays."
NOTE, SECRET = credentials(3)["GitHub classic"]
ALICE, BOB = ("memories", "alice"), ("memories", "bob")


def search(store, namespace, query=FACT):
    return sorted(
        (i.key, i.value, round(i.score, 4), i.created_at, i.updated_at)
        for i in store.search(namespace, query=query)
    )


def test_langgraph_sees_the_fix_and_then_the_original(location):
    with langgraph(location) as store:
        for key, text in enumerate([FACT, OTHER, FACT]):
            store.put(ALICE, f"m{key}", {"text": text})
        store.put(BOB, "m0", {"text": FACT})
        before = search(store, ALICE)

        assert memtend.fix(location).outcome.done
        assert sorted(hit[1]["text"] for hit in search(store, ALICE)) == [FACT, OTHER]
        assert len(search(store, BOB)) == 1
        assert not memtend.check(location).findings

        assert memtend.undo().exit_code == 0
        assert search(store, ALICE) == before


@pytest.mark.parametrize("field", ["$", "content.content"])
def test_a_redacted_item_is_embedded_as_langgraph_would(location, named, field, tmp_path):
    with langgraph(location, [field]) as store:
        store.put(ALICE, "leak", {"kind": "Memory", "content": {"content": NOTE}})
        store.put(BOB, "clean", {"kind": "Memory", "content": {"content": NOTE.replace(SECRET, "REDACTED")}})
        assert memtend.fix(location, include="secret", **named).outcome.done
        assert search(store, ALICE, "export")[0][1:3] == search(store, BOB, "export")[0][1:3]
    assert not [path for path, data in files_of(tmp_path).items() if SECRET.encode() in data]


def test_with_no_index_a_redaction_needs_no_embedder(tmp_path):
    with langgraph(tmp_path / "store.db", None) as store:
        store.put(ALICE, "leak", {"text": NOTE})
        store.put(ALICE, "settings", {"theme": "dark", "token": SECRET})
        repair = memtend.fix(tmp_path, include="secret")
        assert "--map text=" in repair.report.unchecked[0].reason
        assert store.get(ALICE, "leak").value == {"text": "export GH_TOKEN=REDACTED"}
        assert store.get(ALICE, "settings").value == {"theme": "dark", "token": "REDACTED"}


def test_missing_and_orphaned_vectors_are_found_although_the_counts_match(tmp_path):
    path = tmp_path / "store.db"
    with langgraph(path) as store:
        store.put(ALICE, "kept", {"text": FACT})
        store.put(ALICE, "unindexed", {"text": OTHER}, index=False)
        store.put(BOB, "deleted", {"text": FACT})
    sqlite(path, "DELETE FROM store WHERE key = 'deleted'")
    repair = memtend.fix(path)
    messages = sorted(finding.message for finding in repair.report.findings)
    assert ["deleted" in messages[0], "unindexed" in messages[1]] == [True, True]
    assert sqlite(path, "SELECT key FROM store_vectors") == [("kept",)]
    assert memtend.undo().exit_code == 0
    assert len(sqlite(path, "SELECT key FROM store_vectors")) == 2


def test_users_named_in_keys_or_values_are_kept_apart(tmp_path):
    with langgraph(tmp_path / "store.db", None) as store:
        for user in "12":
            store.put(("profiles",), f"user_{user}", {"text": FACT})
            store.put(("shared",), user, {"text": FACT, "user_id": user})
    assert not memtend.fix(tmp_path / "store.db").plan.findings


def test_a_key_that_says_something_is_part_of_the_fact(tmp_path):
    with langgraph(tmp_path / "store.db", None) as store:
        for key in ("likes_coffee", "owns_a_dog", "note_1", "note_2", str(uuid4()), str(uuid4())):
            store.put(ALICE, key, {"text": "Yes, since childhood."})
        memtend.fix(tmp_path / "store.db")
        left = {item.key for item in store.search(ALICE)}
    assert (left >= {"likes_coffee", "owns_a_dog"}, len(left)) == (True, 3)


def test_a_number_beyond_64_bits_is_read_and_put_back(location):
    with langgraph(location, None) as store:
        for key in "ab":
            store.put(ALICE, key, {"text": FACT})
        fill(location, "UPDATE store SET value = ?", [(json.dumps({"text": FACT, "wei": 10**30}),)])
    assert memtend.fix(location).outcome.done
    assert memtend.undo().exit_code == 0
    assert [finding.check for finding in memtend.check(location).findings] == ["duplicate"]


def test_purging_a_users_history_reaches_the_namespaces_below_theirs(tmp_path, home):
    with langgraph(tmp_path / "store.db", None) as store:
        for key in "ab":
            store.put((*ALICE, "facts"), key, {"text": FACT})
            store.put(BOB, key, {"text": OTHER})
    assert len(memtend.fix(tmp_path / "store.db").outcome.done) == 2
    assert purge_history(namespace="memories.alice") == 1
    assert not [path for path, data in files_of(home).items() if FACT.encode() in data]
