"""Every command that reads a store takes --db."""

from pathlib import Path

import pytest

from tests.command import memtend

DB = ("--db", "team.db")
RULE = "The importer requires a licence file."


@pytest.fixture
def queued():
    """The id of a finding that waits in the named store."""
    for session in "ab":
        memtend("remember", RULE, "--session", session, "--class", "working", *DB)
    assert "--db team.db" in memtend("review", *DB).out
    assert memtend("run", "scan", *DB).code == 0
    [finding] = memtend("review", "--format", "json", *DB).json["findings"]
    return finding["id"]


def test_a_fix_in_a_named_store_is_reviewed_listed_and_undone(queued):
    assert memtend("review", "--format", "json").json["total"] == 0
    assert [len(memtend("runs", "--format", "json", *db).json) for db in (DB, ())] == [1, 0]
    assert "memtend undo --db team.db" in memtend("review", *DB, "accept", queued, "--yes").out
    [run] = memtend("history", "--format", "json", *DB).json
    assert RULE in memtend("history", run["id"], *DB).out
    assert "Took back 1 fix" in memtend("undo", "--yes", *DB).out


def test_a_dismissal_in_a_named_store_is_taken_back(queued):
    assert "Dismissed 1 finding" in memtend("review", "dismiss", queued, *DB).out
    assert memtend("dismiss", queued, "--undo", *DB).code == 0
    memtend("run", "scan", *DB)
    assert memtend("review", "--format", "json", *DB).json["total"] == 1


def test_schedules_and_background_runs_are_the_named_stores():
    memtend("remember", RULE, *DB)
    assert "team.db" in memtend("schedule", "enable", "scan", *DB).out
    memtend("schedule", *DB, "edit", "scan", "--cron", "7 3 * * *")
    assert ["7 3 * * *" in memtend("schedule", *db).out for db in (DB, ())] == [True, False]
    assert "disabled" in memtend("schedule", "disable", "scan", *DB).out
    run = memtend("run", "scan", "--background", *DB).out.strip()
    assert [memtend("cancel", run, *db).code for db in ((), DB)] == [2, 0]


@pytest.mark.parametrize("command", ["review", "runs", "schedule", "worker", "history", "undo"])
def test_a_misspelt_store_is_not_made(command):
    result = memtend(command, *DB)
    assert (result.code, "no store at team.db" in result.err, Path("team.db").exists()) == (2, True, False)
