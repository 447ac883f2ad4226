"""`kill -9` at random moments, and before each commit. MEMTEND_TEST_KILLS sets how many of the first."""

import itertools
import math
import os
import random
import threading
import time
from collections import Counter
from functools import partial

import pytest

import memtend
from memtend.service.maintenance import Maintenance
from memtend.store.upkeep import jobs
from tests.faults import scenes as s
from tests.faults.killing import before_each_commit, interrupt, on_each_write
from tests.faults.processes import FORKS
from tests.tasks.scene import eventually, working
from tests.upkeep.stores import rows, state, traces, twin_of

pytestmark = FORKS

SCENES = [
    *itertools.product([s.Fix, s.Undo], [s.Folder, s.JsonLines, s.OtherSqlite, s.OtherPostgres]),
    (s.Redact, s.Folder),
    *itertools.product([s.Fix, s.Undo, s.Purge, s.Import, s.Reembed], [s.Sqlite, s.Postgres]),
    (s.Copy, s.Qdrant),
]
if "MEMTEND_TEST_KILLS" in os.environ:  # these are slow, and the last needs a process that never used Chroma
    SCENES += [(s.Copy, s.Pgvector), (s.Copy, s.Chroma)]
POINTS = math.ceil(int(os.environ.get("MEMTEND_TEST_KILLS", len(SCENES))) / len(SCENES))


def keep_remembering(location, tell):
    """An agent that writes to the store meanwhile. What it tells has been acknowledged."""
    with s.open_store(location) as store:
        for number in itertools.count():
            tell(store.remember(f"Visitor {number} signed the book.", s.LIVE).id)
            time.sleep(0.05)


def watched(scene, target, step, tell):
    def begin():
        if target.store:
            threading.Thread(target=keep_remembering, args=(target.store, tell)).start()
        on_each_write(step)

    scene.work(begin)


@pytest.mark.parametrize(("work", "kind"), SCENES, ids=lambda part: part.__name__)
def test_nothing_is_lost_or_left_half_done(work, kind, tmp_path_factory, monkeypatch, request):
    monkeypatch.setattr(jobs, "STEP_TEXTS", 4)
    chance, found = random.Random(request.node.name), Counter()
    steps = 0  # the first round is not killed, and counts them
    while found.total() < POINTS:
        folder = tmp_path_factory.mktemp("kill")
        monkeypatch.setenv("MEMTEND_HOME", str(folder / "home"))
        target = kind(folder, lambda _: request.getfixturevalue("new_postgres_url")())
        scene = work(target, folder)
        ending = interrupt(partial(watched, scene, target), chance.randrange(steps) if steps else None)
        left = scene.verify()
        if target.store:
            with s.open_store(target.store) as store:
                assert set(ending.told) <= {row["id"] for row in rows(store, "memories")}
        if ending.steps is not None:
            assert left == "whole"
            steps = steps or ending.steps
        else:
            found[left] += 1
    print(f"\n{work.__name__} on {kind.__name__}: {dict(found)}")


def by_vacuum(mem, location):
    mem.vacuum()


def by_the_next_write(mem, location):
    with s.open_store(location) as store:
        store.remember("Something else.")
    mem.backup()  # or health would ask for one


def by_a_worker(mem, location):
    with working(Maintenance(mem)):
        eventually(lambda: not mem.health(measure=False).hints)


@pytest.mark.parametrize("finish", [by_vacuum, by_the_next_write, by_a_worker])
def test_purge_at_each_commit(mem, location, finish):
    secret = mem.remember("Codename is Marzipan.")
    before = state(mem)
    for _ in before_each_commit(mem, location, lambda store: store.purge("memories", ids=secret.id)):
        if state(mem) != before:
            break
    assert not any(state(mem).values())
    assert "unscrubbed" in [hint.kind for hint in mem.health(measure=False).hints]
    finish(mem, location)
    assert traces(mem, "Marzipan") == [] and not mem.health(measure=False).hints


def test_import_backup_and_restore_at_each_commit(mem, location, tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text('{"text": "One."}\n{"text": "Two."}\n')
    for _ in before_each_commit(mem, location, lambda store: store.import_from(notes)):
        assert len(rows(mem, "memories")) in (0, 2)
    assert len(rows(mem, "vectors")) == 2
    for _ in before_each_commit(mem, location, lambda store: store.backup()):
        assert all(mem.preview_restore(backup.name).lost == 0 for backup in mem.backups())
    earlier, name = state(mem), mem.backups()[0].name
    mem.remember("Three.")
    later = state(mem)
    for _ in before_each_commit(mem, location, lambda store: store.restore_backup(name)):
        assert state(mem) in (earlier, later)
    assert state(mem) == earlier


def test_reembed_at_each_commit(mem, location, monkeypatch):
    monkeypatch.setattr(jobs, "STEP_TEXTS", 2)
    mem.remember_many({"text": f"Fact {n}."} for n in range(7))
    for _ in before_each_commit(mem, location, lambda store: store.reembed("other")):
        serving = rows(mem, "namespaces")[0]["model"]
        assert [row["model"] for row in rows(mem, "vectors")].count(serving) == 7
    assert [row["model"] for row in rows(mem, "vectors")] == ["other"] * 7


def test_fix_at_each_commit(mem, location):
    twin_of(mem, mem.remember("Use tabs."))
    for _ in before_each_commit(
        mem, location, lambda store: memtend.fix(store.as_source(), only="duplicate")
    ):
        assert (len(mem.memories().items), len(rows(mem, "edits"))) in ((2, 0), (1, 1))
    assert len(mem.memories().items) == 1
