"""The worker: it fires schedules, does background runs, and does the store's periodic upkeep."""

from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from memtend.model.progress import Progress
from memtend.store import schedules
from memtend.store.database import BusyError
from memtend.tasks.background import EXPECTED_ERRORS, Background, ShutdownError, failure_message
from memtend.tasks.cron import next_tick
from memtend.tasks.runner import Runner
from memtend.text.log import log

if TYPE_CHECKING:
    from memtend.tasks.queue import Queue

_BEATS_BETWEEN_UPKEEP = 10


class Worker(Background):
    """Call `run` in any thread, and `stop` from another. Any number may serve one store."""

    def __init__(
        self, runner: Runner, upkeep: Callable[[Progress], None], *, beat: float = 1, patience: float = 30
    ) -> None:
        """It looks for work every `beat` seconds. A worker that is silent for `patience` counts as dead."""
        super().__init__()
        self._runner, self._history, self._upkeep = runner, runner.history, upkeep
        self._beat, self._patience = beat, patience
        self._queue: Queue | None = None

    def run(self) -> None:
        """Work until `stop` is called."""
        with closing(self):
            if self._history.database.dialect == "postgresql":
                from memtend.tasks.queue import Queue

                self._queue = Queue(self._runner, self, self._patience)
                self.spawn("queue", self.repeat, self._queue.serve, self._beat)
            upkeep = partial(self._upkeep, self.raise_if_stopping)
            self.spawn("upkeep", self.repeat, upkeep, _BEATS_BETWEEN_UPKEEP * self._beat)
            self.repeat(self._look_for_work, self._beat)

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
                    waiting = {run.id for run in self._history.background_runs() if run.status == "waiting"}
                    if ours and schedule.last_run not in waiting:
                        run = self._history.create(schedule.request, schedule.enabled_by, scheduled=True)
                        schedules.note_run(connection, schedule.task, run)
                        log.info("The schedule of %s started run %s.", schedule.task, run)

    def _look_for_work(self) -> None:
        self.fire_due(datetime.now(UTC))
        self._history.reap()
        for run in self._history.background_runs():
            if run.status == "running":
                if not self._history.open_shards(run.id):
                    self._step(self._runner.finish, run.id)
            elif not self._history.blocker(run):
                self.spawn(run.id, self._step, self._start, run.id)

    def _step(self, step: Callable[[str], None], run: str) -> None:
        try:
            step(run)
        except EXPECTED_ERRORS as error:  # it is tried again at the next beat
            log.warning("%s", error)
        except Exception as error:  # noqa: BLE001 - a bug, which every later try would meet again
            self._history.finish(run, status="failed", error=failure_message(error))

    def _start(self, id: str) -> None:
        if self._queue:
            with suppress(BusyError), self._history.database.lock(f"task-divide-{id}", wait=False):
                if (run := self._history.get(id)).status == "waiting":
                    self._queue.enqueue(run)
        else:
            with self._history.slot() as slot, suppress(ShutdownError):
                self._runner.run_here(id, slot, self.raise_if_stopping)
