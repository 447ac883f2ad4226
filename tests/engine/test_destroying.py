"""How far a redaction or a purge reaches, also when it is killed."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import memtend
from memtend.history import erasure
from memtend.service.checking import Checker
from memtend.service.runs import purge_history
from memtend.service.store import open_store
from memtend.store.database import Database
from tests.engine.shelf import Killed
from tests.engine.test_runs import stored_bytes
from tests.tasks.scene import notes_file, services

PASSWORD = "Zq4" + "71e0c9b2"
NAMED, BARE = f"The db password is {PASSWORD} for now.", f"Log in with {PASSWORD} on the box."


def die(*_):
    raise Killed


def test_the_journal_of_another_database_is_left_alone(home):
    with closing(sqlite3.connect("other.db")) as database, database:
        database.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT, state TEXT)")
        database.executemany("INSERT INTO notes (text) VALUES (?)", [(BARE,)] * 2)
    run = memtend.fix("other.db", table="notes", map={"status": "state"}).outcome.run
    assert memtend.fix(notes_file([NAMED]), include="secret").outcome.done
    assert PASSWORD.encode() in stored_bytes(home)
    assert memtend.undo(run).exit_code == 0
    with closing(sqlite3.connect("other.db")) as database:
        assert database.execute("SELECT text, state FROM notes").fetchall() == [(BARE, None)] * 2


@pytest.mark.parametrize("in_store", [False, True], ids=["file", "store"])
def test_a_killed_redaction_leaves_nothing_in_task_history(in_store, embedder, home, monkeypatch, caplog):
    """The task quoted the password before any memory said what it is."""
    rivals = [{"text": f"{BARE} The port is {port}."} for port in (8080, 9090)]
    source = notes_file(rivals)
    with open_store(embedder=embedder) as store:
        if in_store:
            store.import_from(source)
            store.record_session("s1", title=BARE)
            source = store.as_source()
        tasks, reviews = services(store, *([] if in_store else [source]))
        tasks.run("consolidation")
        assert PASSWORD in repr(reviews.page())
        written = notes_file([*rivals, NAMED])
        if in_store:
            store.import_from(written, screen=False)
        with monkeypatch.context() as killing, pytest.raises(Killed):
            killing.setattr(erasure, "after_redaction", die)
            memtend.fix(source, only="secret", include="secret")
        with Checker([source], {}) as checker:
            checker.recover()
    assert in_store or PASSWORD not in Path(source).read_text()
    assert PASSWORD.encode() not in stored_bytes(home)
    assert in_store or "any backups of" in caplog.text


def test_a_purge_of_history_that_was_killed_before_its_scrub_can_be_repeated(home, monkeypatch):
    run = memtend.fix(notes_file(["Codename is Marzipan."] * 2)).outcome.run
    scrubbed = []
    with monkeypatch.context() as killing, pytest.raises(Killed):
        killing.setattr(Database, "scrub", die)
        purge_history(run)
    monkeypatch.setattr(Database, "scrub", lambda self, real=Database.scrub: scrubbed.append(real(self)))
    purge_history(run)
    assert scrubbed and b"Marzipan" not in stored_bytes(home)
