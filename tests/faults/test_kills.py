"""`kill -9` at random moments of the writing phase. MEMTEND_TEST_KILLS sets how many, over all scenes."""

import itertools
import math
import os
import random
import sys
import threading
import time
from collections import Counter
from functools import partial

import pytest

from memtend.store.upkeep import jobs
from tests.faults import scenes as s
from tests.faults.processes import FORKS, Child
from tests.upkeep.stores import rows

pytestmark = FORKS

SCENES = [
    *itertools.product([s.Fix, s.Undo], [s.Folder, s.JsonLines, s.OtherSqlite, s.OtherPostgres]),
    (s.Redact, s.Folder),
    *itertools.product([s.Fix, s.Undo, s.Purge, s.Import, s.Reembed], [s.Sqlite, s.Postgres]),
]
STEPS = {"execute", "executemany", "commit", "write", "flush", "fsync", "chmod", "replace", "unlink"}
POINTS = math.ceil(int(os.environ.get("MEMTEND_TEST_KILLS", len(SCENES))) / len(SCENES))


def keep_remembering(location, tell):
    """An agent that writes to the store meanwhile. What it tells has been acknowledged."""
    with s.open_store(location) as store:
        for number in itertools.count():
            tell(store.remember(f"Visitor {number} signed the book.", s.LIVE).id)
            time.sleep(0.05)


def work_and_tell(scene, target, aim, tell):
    """Say "now" at one step. Steps are counted, as a time would miss the writing on a busy machine."""
    steps = itertools.count()

    def watch(frame, event, function):
        name = function.__name__ if event == "c_call" else frame.f_code.co_name if event == "call" else ""
        if name in STEPS and next(steps) == aim:
            sys.setprofile(None)
            tell("now")

    def begin():
        if target.store:
            threading.Thread(target=keep_remembering, args=(target.store, tell)).start()
        sys.setprofile(watch)

    scene.work(begin)
    sys.setprofile(None)
    tell(next(steps))


@pytest.mark.parametrize(("work", "kind"), SCENES, ids=lambda part: part.__name__)
def test_nothing_is_lost_or_left_half_done(work, kind, tmp_path_factory, monkeypatch, request):
    monkeypatch.setattr(jobs, "_STEP_TEXTS", 4)
    chance, found = random.Random(request.node.name), Counter()
    steps = 0  # the first round is not killed, and counts them
    while found.total() < POINTS:
        folder = tmp_path_factory.mktemp("kill")
        monkeypatch.setenv("MEMTEND_HOME", str(folder / "home"))
        target = kind(folder, lambda _: request.getfixturevalue("new_postgres_url")())
        scene = work(target, folder)
        child = Child(partial(work_and_tell, scene, target, chance.randrange(steps) if steps else None))
        told = [child.hear()]
        while told[-1] != "now" and not isinstance(told[-1], int):
            told.append(child.hear())
        told += child.finish(kill=True)
        finished = [message for message in told if isinstance(message, int)]
        left = scene.verify()
        if target.store:
            with s.open_store(target.store) as store:
                assert set(told) - {"now", *finished} <= {row["id"] for row in rows(store, "memories")}
        if finished:
            assert left == "whole"
            steps = steps or finished[0]
        else:
            found[left] += 1
    print(f"\n{work.__name__} on {kind.__name__}: {dict(found)}")
