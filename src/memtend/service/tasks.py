"""Running tasks and following their runs. All of it needs an admin or the owner."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from memtend.engine.diff import DiffLine, run_diff
from memtend.history import scans
from memtend.model import limits
from memtend.model.errors import LimitError, MemtendError, UsageError
from memtend.model.locations import bare_url
from memtend.model.progress import Progress, silent
from memtend.model.records import Page
from memtend.model.run import Outcome, only_run
from memtend.model.settings import LlmSettings
from memtend.model.tasks import Decision, FindingsOnDay, ScanSummary, Task, TaskRun
from memtend.service.maintenance import Maintenance
from memtend.service.schedules import Scheduling
from memtend.service.store import Store, inputs
from memtend.store.database import Database
from memtend.store.task_history import TaskHistory
from memtend.tasks.run_context import has_users
from memtend.tasks.runner import Runner

_FOLLOW_SECONDS = 0.25
_LONGEST_TREND = 3_660


class Tasks(Scheduling):
    """Acts as the store handle's actor. A task is given by its name, or as a Task.

    `sources` are keys of Maintenance.sources. The default is those that its file names, or else all.
    """

    def __init__(self, maintenance: Maintenance, store: Store | None = None) -> None:
        super().__init__(maintenance, store)
        self._history = TaskHistory(self._database)

    def provider(self) -> LlmSettings:
        """Without any password in its URL."""
        llm = self._store.settings.llm
        return replace(llm, url=bare_url(llm.url) if llm.url else None)

    def start(
        self,
        task: str | Task,
        sources: Sequence[str] = (),
        *,
        namespace: str | None = None,
        write: bool = False,
        dry_run: bool = False,
    ) -> TaskRun:
        """Leave a run to the workers, and return at once. If the same is waiting already, give that."""
        request = self._request(task, sources, namespace, write=write, dry_run=dry_run)
        for run in self._history.background_runs():
            if (run.status, run.request, run.started_by) == ("waiting", request, self._actor.user):
                return run
        return self._history.get(self._history.create(request, self._actor.user))

    def run(
        self,
        task: str | Task,
        sources: Sequence[str] = (),
        *,
        namespace: str | None = None,
        write: bool = False,
        dry_run: bool = False,
        watch: Callable[[Decision], object] | None = None,
        progress: Progress = silent,
    ) -> TaskRun:
        """Do a run in this thread. A dry run writes nothing, not even history."""
        request = self._request(task, sources, namespace, write=write, dry_run=dry_run)
        with ExitStack() as held:
            history, seen, due = self._history, 0, 0.0
            if dry_run:
                scratch = Path(held.enter_context(TemporaryDirectory(prefix="memtend-")), "history.db")
                history = TaskHistory(held.enter_context(Database(str(scratch))))
            slot = held.enter_context(history.slot())
            id = history.create(request, self._actor.user, slot=slot)

            def catch_up() -> None:
                nonlocal seen, due
                while watch and (fresh := history.decisions(id, after=seen, limit=limits.PAGE_ITEMS)):
                    seen = fresh[-1].id
                    for decision in fresh:
                        watch(self._shown(decision))
                due = time.monotonic() + _FOLLOW_SECONDS

            def show(doing: str, done: int, total: int) -> None:
                if time.monotonic() >= due:
                    catch_up()
                progress(doing, done, total)

            Runner(self._maintenance.context, history).run_here(id, slot, show)
            catch_up()
            return self._with_output(history.get(id), history)

    def runs(self, *, task: str | None = None, limit: int = 50, offset: int = 0) -> Page[TaskRun]:
        """The newest first. An agent's own report is in the `output` only of `get`."""
        self._history.reap()
        page = self._history.page(limit, offset, None if task is None else inputs.name(task, "task"))
        return replace(page, items=self._with_undos(page.items))

    def get(self, run: str) -> TaskRun:
        """By its id, or the start of it."""
        self._history.reap()
        return self._with_output(self._with_undos([self._find(run)])[0], self._history)

    def decisions(self, run: str, *, after: int = 0, limit: int = 200) -> list[Decision]:
        """In order. To follow a run, pass the last one's id as `after`. Other users' come without text."""
        if not 0 <= after < 1 << 63:
            raise LimitError("`after` must be the id of a decision.")
        return list(map(self._shown, self._history.decisions(self._find(run).id, after=after, limit=limit)))

    def follow(self, run: str, *, wait: bool = True) -> Iterator[Decision]:
        """Yield a run's decisions as they are made, until it ends. Without `wait`, only those made so far."""
        seen = 0
        while True:
            self._history.reap()
            finished = self._find(run).finished
            while fresh := self.decisions(run, after=seen, limit=limits.PAGE_ITEMS):
                seen = fresh[-1].id
                yield from fresh
            if finished or not wait:
                return
            time.sleep(_FOLLOW_SECONDS)

    def cancel(self, run: str) -> TaskRun:
        """Ask a run to stop, wherever it is being done. What it has changed stays, until it is undone."""
        self._history.reap()
        found = self._find(run)
        if found.finished:
            raise UsageError(f"Run {found.id} has ended already: {found.status}.")
        Runner(self._maintenance.context).cancel(found.id)
        self._log("cancel", found.task, run=found.id)
        return self.get(found.id)

    def changes(self, run: str) -> Iterator[DiffLine]:
        """What a run changed, as far as the journal holds it, without other users' memories."""
        with self._maintenance.context.workspace() as workspace, ExitStack() as opened:
            if not (listed := workspace.journals.select(self._find(run).id)):
                return
            for address in listed.sources:
                journal = workspace.journals.of(self._maintenance.own_journal(address, self._actor, opened))
                entries = [
                    entry
                    for entry in journal.undoable(listed.id, address.key)
                    if not has_users(address) or entry.edit.owner in self._actor.reads
                ]
                source = None
                if address.key in self._maintenance.sources or "://" not in address.location:
                    with suppress(MemtendError, OSError):
                        source = self._maintenance.open(address, self._actor, opened)
                yield from run_diff(workspace, address, entries, source)[1]

    def undo(self, run: str) -> Outcome:
        found = self.get(run)
        if not found.finished:
            raise UsageError(f"Run {found.id} is still {found.status}. Cancel it first.")
        return self._maintenance.undo(self._store, found.id)

    def scans(self) -> list[ScanSummary]:
        """Each source as the last run left it. One that no run has read is left out."""
        with self._database.reading() as connection:
            return [scan for key in self._maintenance.sources if (scan := scans.latest(connection, key))]

    def findings_over_time(self, days: int = 90) -> list[FindingsOnDay]:
        if not 1 <= days <= _LONGEST_TREND:
            raise LimitError(f"The days must be from 1 to {_LONGEST_TREND:,}.")
        with self._database.reading() as connection:
            return scans.findings_by_day(connection, (datetime.now(UTC) - timedelta(days=days)).date())

    def _find(self, prefix: str) -> TaskRun:
        return only_run(self._history.starting_with(inputs.name(prefix, "run").lower()), prefix, "runs")

    def _shown(self, decision: Decision) -> Decision:
        return decision if decision.owner in ("", *self._actor.reads) else replace(decision, text=None)

    def _with_output(self, run: TaskRun, history: TaskHistory) -> TaskRun:
        said = map(self._shown, history.decisions(run.id, action="output", limit=limits.PAGE_ITEMS))
        return replace(run, output="\n\n".join(filter(None, (*(words.text for words in said), run.output))))

    def _with_undos(self, runs: Sequence[TaskRun]) -> list[TaskRun]:
        with self._maintenance.context.workspace() as workspace:
            listed = (found for run in runs if run.applied for found in workspace.journals.runs(run.id))
            undone = {found.id: found.undone_at for found in listed if found.undone_at}
        return [replace(run, undone_at=undone.get(run.id)) for run in runs]
