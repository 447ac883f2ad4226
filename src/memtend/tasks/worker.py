"""The worker: it fires schedules, does the runs that are left to it, and does the store's chores."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from threading import Event, Thread
from typing import TYPE_CHECKING

from memtend.model.errors import MemtendError
from memtend.model.progress import Progress
from memtend.store import schedules
from memtend.store.database import BusyError
from memtend.tasks.cron import next_tick
from memtend.tasks.job import LeavingError
from memtend.tasks.runner import Runner
from memtend.text.log import log

if TYPE_CHECKING:
    from memtend.tasks.queue import Queue


_CHORE_SECONDS = 10


class Worker:
    """Call `run` in any thread, and `stop` from another. Any number may serve one store."""

    def __init__(
        self, runner: Runner, chores: Callable[[Progress], object], *, beat: float = 1, patience: float = 30
    ) -> None:
        """It looks for work every `beat` seconds, and takes another worker for dead after `patience`."""
        self._runner, self._history, self._chores = runner, runner.history, chores
        self._beat, self._patience = beat, patience
        self._stopping = Event()
        self._threads: dict[str, Thread] = {}
        self._queue: Queue | None = None

    def run(self) -> None:
        """Work until `stop` is called."""
        with ExitStack() as running:
            running.callback(self._wind_down)
            if self._history.database.dialect == "postgresql":
                from memtend.tasks.queue import Queue

                self._queue = running.enter_context(Queue(self._runner, self._patience))
            running.callback(self.stop)
            self._spawn("chores", self._do_chores)
            while not self._stopping.is_set():
                _surviving(self._look_for_work)
                self._stopping.wait(self._beat)

    def stop(self) -> None:
        self._stopping.set()

    def fire_due(self, now: datetime) -> None:
        """However many ticks were missed, a schedule fires once, and not while its last run still waits."""
        with self._history.database.reading() as connection:
            stored = schedules.stored(connection).values()
        for schedule in stored:
            if schedule.enabled and schedule.request and schedule.next_at and schedule.next_at <= now:
                with self._history.database.transaction() as connection:
                    ours = schedules.claim_tick(
                        connection, schedule, next_tick(schedule.cron, schedule.timezone, now)
                    )
                    waiting = {run.id for run in self._history.unfinished() if run.status == "waiting"}
                    if ours and schedule.last_run not in waiting:
                        run = self._history.create(schedule.request, schedule.enabled_by, scheduled=True)
                        schedules.note_run(connection, schedule.task, run)
                        log.info("The schedule of %s started run %s.", schedule.task, run)

    def _look_for_work(self) -> None:
        self.fire_due(datetime.now(UTC))
        self._history.reap()
        self._threads = {name: thread for name, thread in self._threads.items() if thread.is_alive()}
        if self._queue:
            self._queue.ensure_running()
        for run in self._history.background_runs():
            if run.status == "running":
                if not self._history.open_shards(run.id):
                    self._step(self._runner.finish, run.id)
            elif run.id not in self._threads and not self._history.blocker(run):
                self._spawn(run.id, partial(self._step, self._take_up, run.id))

    def _step(self, step: Callable[[str], None], run: str) -> None:
        try:
            _surviving(partial(step, run))
        except Exception:  # noqa: BLE001 - a bug, which every later try would meet again
            log.exception("Run %s hit a bug in memtend.", run)
            self._history.finish(run, status="failed", error="It hit a bug in memtend. See the worker's log.")

    def _take_up(self, id: str) -> None:
        if self._queue:
            with suppress(BusyError), self._history.database.lock(f"task-divide-{id}", wait=False):
                if (run := self._history.get(id)).status == "waiting":
                    self._queue.enqueue(run)
        else:
            with self._history.slot() as slot, suppress(LeavingError):
                self._runner.run_here(id, slot, self._stop_if_asked)

    def _stop_if_asked(self, doing: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise LeavingError

    def _do_chores(self) -> None:
        while not self._stopping.is_set():
            with suppress(LeavingError):
                _surviving(lambda: self._chores(self._stop_if_asked))
            self._stopping.wait(_CHORE_SECONDS * self._beat)

    def _spawn(self, name: str, work: Callable[[], None]) -> None:
        self._threads[name] = Thread(target=work, name=f"memtend-{name}", daemon=True)
        self._threads[name].start()

    def _wind_down(self) -> None:
        for thread in self._threads.values():
            thread.join()


def _surviving(work: Callable[[], object]) -> None:
    """A database or an embedder that is down now may be back at the next beat."""
    try:
        work()
    except (MemtendError, OSError) as error:
        log.warning("%s", error)
