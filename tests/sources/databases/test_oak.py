"""Open Agent Kit's activities.db, with Chroma beside it."""

from contextlib import closing, contextmanager

import pytest

import memtend
from memtend.engine.apply import apply
from memtend.engine.plan import plan_of
from memtend.engine.workspace import Workspace
from memtend.model.fix import Fix
from memtend.service.settings import load_settings
from tests.credentials import credentials
from tests.sources.builders import files_of, ids_for, sqlite
from tests.sources.databases import tools

TEXTS = [
    "Backups go to the bucket kestrel.",
    "Backups run at 02:00.",
    "The logo is teal.",
    "Invoices start at 4000.",
]
IDS = ids_for(TEXTS)
NOTE, SECRET = credentials(4)["GitHub classic"]


@pytest.fixture
def database(tmp_path):
    return tmp_path / ".oak" / "ci" / "activities.db"


@contextmanager
def index(database):
    with tools.chroma(database.with_name("chroma")) as client:
        yield client.get_collection("oak_memory", embedding_function=None)


def statuses(database):
    with index(database) as collection:
        found = collection.get()
    return {id: labels["status"] for id, labels in zip(found["ids"], found["metadatas"], strict=True)}


def test_a_copy_is_retired_by_status_successor_and_event(build, database):
    [finding] = memtend.fix(build("oak", [TEXTS[0]] * 2).location).plan.findings
    kept, copy = (memory.id for memory in finding.memories)
    retired = "SELECT id, status, superseded_by FROM memory_observations WHERE resolved_at IS NOT NULL"
    events = "SELECT observation_id, action, superseded_by FROM resolution_events"
    assert sqlite(database, retired) == sqlite(database, events) == [(copy, "superseded", kept)]
    assert statuses(database) == {kept: "active", copy: "superseded", "plan-1": "active"}
    memtend.undo()
    assert sqlite(database, retired) == sqlite(database, events) == []
    assert set(statuses(database).values()) == {"active"}


def test_drift_is_found_by_id_and_old_retired_observations_leave_the_index(build, database, named):
    built = build("oak", TEXTS)
    retire = "UPDATE memory_observations SET status = 'resolved', resolved_at = {} WHERE id = '{}'"
    sqlite(database, retire.format("'2020-01-01'", IDS[1]), retire.format("datetime('now')", IDS[2]))
    with index(database) as collection:
        collection.delete([IDS[0]])
        collection.add(["stray"], tools.embed(["stray"]), metadatas=[{"status": "active"}])

    assert memtend.fix(built.location, only="drift", **named).outcome.exit_code == 0
    assert statuses(database) == {IDS[0]: "active", IDS[2]: "resolved", IDS[3]: "active", "plan-1": "active"}
    assert not memtend.check(built.location, only="drift").findings
    memtend.undo()
    assert sorted(statuses(database)) == sorted([*IDS[1:], "plan-1", "stray"])


def test_with_no_embedder_a_missing_entry_is_left_to_oak(build, database):
    built = build("oak", TEXTS)
    with index(database) as collection:
        collection.delete([IDS[0]])
    assert memtend.fix(built.location, only="drift").outcome.done
    assert sqlite(database, "SELECT id FROM memory_observations WHERE NOT embedded") == [(IDS[0],)]
    [finding] = memtend.check(built.location, only="drift").findings
    assert finding.fix is None


@pytest.mark.parametrize("only_in_chroma", [False, True])
def test_redaction_reaches_prompts_and_both_indexes(build, database, only_in_chroma, tmp_path, home):
    built = build("oak", [NOTE, TEXTS[0]])
    sqlite(database, f"INSERT INTO prompt_batches VALUES (1, 's1', 'Log in with {SECRET} now')")
    if only_in_chroma:
        sqlite(
            database,
            f"UPDATE memory_observations SET observation = 'Export the token.' WHERE id = '{IDS[0]}'",
        )
    assert memtend.fix(built.location, include="secret").outcome.exit_code == 0
    held = files_of(tmp_path) | files_of(home)
    assert not [path for path, data in held.items() if SECRET[4:].lower().encode() in data.lower()]
    assert sqlite(database, "SELECT embedded FROM memory_observations ORDER BY id") == [(0,), (1,)]
    assert sqlite(database, "SELECT count(*) FROM memories_fts WHERE memories_fts MATCH 'export'") == [(1,)]


def test_a_merge_is_undone_even_after_oak_has_indexed_it(build, database):
    merged = "Backups go to the bucket kestrel at 02:00."
    with build("oak", TEXTS).open() as source, closing(Workspace(load_settings())) as workspace:
        [snapshot] = source.read(source.namespaces())
        assert [session.title for session in snapshot.sessions] == ["Tidy the build"]
        fix = Fix("review", "Merge", snapshot.merge(snapshot.memories[0], [snapshot.memories[1]], merged))
        assert apply(workspace, plan_of([snapshot.finding("overlap", "info", "", [], fix)]), [source]).done
    [(new,)] = sqlite(
        database, f"SELECT id FROM memory_observations WHERE observation = '{merged}' AND NOT embedded"
    )
    assert sqlite(database, "SELECT superseded_by FROM resolution_events") == [(new,), (new,)]

    sqlite(database, "UPDATE memory_observations SET embedded = 1")
    with index(database) as collection:
        collection.add([new], tools.embed([merged]), documents=[merged], metadatas=[{"status": "active"}])
    assert memtend.undo().exit_code == 0
    assert statuses(database) == dict.fromkeys([*IDS, "plan-1"], "active")
    assert sqlite(database, "SELECT count(*) FROM memory_observations") == [(4,)]


def test_the_index_of_an_oak_with_no_status_column_is_repaired(build, database):
    built = build("oak", TEXTS)
    sqlite(
        database,
        "ALTER TABLE memory_observations DROP COLUMN status",
        f"UPDATE memory_observations SET observation = 'The logo is red.' WHERE id = '{IDS[2]}'",
    )
    with index(database) as collection:
        collection.update([IDS[0]], metadatas=[{"status": "resolved"}])
    assert memtend.fix(built.location, only="drift").outcome.exit_code == 0
    assert statuses(database) == dict.fromkeys([IDS[0], IDS[1], IDS[3], "plan-1"], "active")
