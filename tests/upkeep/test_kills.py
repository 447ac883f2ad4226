"""Each piece of upkeep is killed just before each of its commits, and must be whole or absent."""

import itertools
import os
import signal

import pytest
from sqlalchemy import event

import memtend
from memtend.service.maintenance import Maintenance
from memtend.service.store import open_store
from memtend.store.upkeep import jobs
from tests.embedder import WordEmbedder
from tests.tasks.scene import eventually, working
from tests.upkeep.stores import rows, state, traces, twin_of

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def kills(mem, location, work):
    """Kill `work` at ever later commits, and yield after each kill, until it finishes."""
    for fatal in itertools.count(1):
        mem.database.close()
        if not (child := os.fork()):
            try:
                store, commits = open_store(location, embedder=WordEmbedder()), itertools.count(1)

                def committing(connection, fatal=fatal, commits=commits, store=store):
                    if store.database._open.mode != "read" and next(commits) == fatal:
                        os.kill(os.getpid(), signal.SIGKILL)

                event.listen(store.database._backend.engine, "commit", committing)
                work(store)
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != -signal.SIGKILL:
            assert status == 0 and fatal > 1
            return
        yield


def by_vacuum(mem, location):
    mem.vacuum()


def by_the_next_write(mem, location):
    with open_store(location, embedder=WordEmbedder()) as store:
        store.remember("Something else.")
    mem.backup()  # or health would ask for one


def by_a_worker(mem, location):
    with working(Maintenance(mem)):
        eventually(lambda: not mem.health(measure=False).hints)


@pytest.mark.parametrize("finish", [by_vacuum, by_the_next_write, by_a_worker])
def test_purge(mem, location, finish):
    secret = mem.remember("Codename is Marzipan.")
    before = state(mem)
    for _ in kills(mem, location, lambda store: store.purge("memories", ids=secret.id)):
        if state(mem) != before:
            break
    assert not any(state(mem).values())
    assert "unscrubbed" in [hint.kind for hint in mem.health(measure=False).hints]
    finish(mem, location)
    assert traces(mem, "Marzipan") == [] and not mem.health(measure=False).hints


def test_import_backup_and_restore(mem, location, tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text('{"text": "One."}\n{"text": "Two."}\n')
    for _ in kills(mem, location, lambda store: store.import_from(notes)):
        assert len(rows(mem, "memories")) in (0, 2)
    assert len(rows(mem, "vectors")) == 2
    for _ in kills(mem, location, lambda store: store.backup()):
        assert all(mem.preview_restore(backup.name).lost == 0 for backup in mem.backups())
    earlier, name = state(mem), mem.backups()[0].name
    mem.remember("Three.")
    later = state(mem)
    for _ in kills(mem, location, lambda store: store.restore_backup(name)):
        assert state(mem) in (earlier, later)
    assert state(mem) == earlier


def test_reembed(mem, location, monkeypatch):
    monkeypatch.setattr(jobs, "_STEP_TEXTS", 2)
    mem.remember_many({"text": f"Fact {n}."} for n in range(7))
    for _ in kills(mem, location, lambda store: store.reembed(WordEmbedder("other", 32))):
        serving = rows(mem, "namespaces")[0]["model"]
        assert [row["model"] for row in rows(mem, "vectors")].count(serving) == 7
    assert [row["model"] for row in rows(mem, "vectors")] == ["other"] * 7


def test_fix(mem, location):
    twin_of(mem, mem.remember("Use tabs."))
    for _ in kills(mem, location, lambda store: memtend.fix(store.as_source(), only="duplicate")):
        assert (len(mem.memories().items), len(rows(mem, "edits"))) in ((2, 0), (1, 1))
    assert len(mem.memories().items) == 1
