"""Sending SIGKILL to a piece of work at one of its steps. A time would miss the writing on a busy machine."""

import itertools
import signal
import sys
from typing import NamedTuple

from sqlalchemy import event

from tests.faults.processes import Child
from tests.faults.scenes import open_store

_WRITING = {"execute", "executemany", "commit", "write", "flush", "fsync", "chmod", "replace", "unlink"}
_NOW = "now"


class Ending(NamedTuple):
    steps: int | None  # how many there were, if the work got to its end
    told: list[str]


def interrupt(work, aim, *, exactly=False):
    """Run `work(step, tell)` apart. Unless `exactly`, it runs on from step `aim` until the signal lands."""

    def counting(tell):
        steps = itertools.count()

        def step():
            if next(steps) == aim:
                sys.setprofile(None)
                tell(_NOW)
                if exactly:
                    signal.pause()

        work(step, tell)
        sys.setprofile(None)
        tell(next(steps))

    child = Child(counting)
    told = [child.hear()]
    while told[-1] != _NOW and not isinstance(told[-1], int):
        told.append(child.hear())
    told += child.finish(kill=True)
    steps = next((message for message in told if isinstance(message, int)), None)
    return Ending(steps, [message for message in told if message not in (_NOW, steps)])


def on_each_write(step):
    def watch(frame, kind, function):
        name = function.__name__ if kind == "c_call" else frame.f_code.co_name if kind == "call" else ""
        if name in _WRITING:
            step()

    sys.setprofile(watch)


def before_each_commit(mem, location, work):
    """Kill `work(store)` at ever later commits, and yield after each kill, until it finishes."""

    def watched(step, _):
        database = (store := open_store(location)).database
        event.listen(database._backend.engine, "commit", lambda _: database._open.mode == "read" or step())
        work(store)

    for aim in itertools.count():
        mem.database.close()
        if interrupt(watched, aim, exactly=True).steps is not None:
            assert aim
            return
        yield
