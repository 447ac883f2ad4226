"""Running and scheduling tasks, and following their runs. All of it needs an admin or the owner."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from memtend.engine.diff import DiffLine
from memtend.engine.workspace import Workspace
from memtend.history import dismissals, scans
from memtend.model import limits
from memtend.model.errors import LimitError, NotFoundError, UsageError
from memtend.model.locations import bare_url
from memtend.model.progress import Progress, silent
from memtend.model.records import Page
from memtend.model.run import Outcome, Run, only_run
from memtend.model.settings import LlmSettings
from memtend.model.source import Address, SourceOptions
from memtend.model.tasks import Decision, FindingsOnDay, RunRequest, ScanSummary, Schedule, Task, TaskRun
from memtend.service.maintenance import Maintenance
from memtend.service.sources import open_named
from memtend.service.store import Store, inputs
from memtend.store import auditing, schedules
from memtend.store.database import Database
from memtend.store.paging import check_limit
from memtend.store.task_history import TaskHistory
from memtend.tasks.catalog import Catalog
from memtend.tasks.check_task import settings_for
from memtend.tasks.cron import local_zone, next_tick, zone_name
from memtend.tasks.path_guard import enclosing_folders
from memtend.tasks.runner import Runner

if TYPE_CHECKING:
    from memtend.tasks.watcher import Watcher

_FOLLOW_SECONDS = 0.25
_LONGEST_TREND = 3_660


class Tasks:
    """Acts as the store handle's actor. A task is given by its name, or as a Task.

    `sources` are keys of Maintenance.sources. The default is those that its file names, or else all.
    """

    def __init__(self, maintenance: Maintenance, store: Store | None = None) -> None:
        self._maintenance, self._store = maintenance, store or maintenance.store
        self._store.require_admin("tasks")
        self._actor, self._database = self._store.actor, self._store.database
        self._history = TaskHistory(self._database)

    def catalog(self) -> Catalog:
        """`tasks` has them by name, and `problems` says which task files cannot be used."""
        return Catalog(self._maintenance.project)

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
        """Leave a run to the workers, and return at once. If the same is waiting already, return that."""
        request = self._request(task, sources, namespace, write=write, dry_run=dry_run)
        for run in self._history.background_runs():
            if (run.status, run.request, run.started_by) == ("waiting", request, self._actor.user):
                return self._with_blocker(run)
        return self._with_blocker(self._history.get(self._history.create(request, self._actor.user)))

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
        with ExitStack() as opened:
            history, seen, due = self._history, 0, 0.0
            if dry_run:
                scratch = Path(opened.enter_context(TemporaryDirectory(prefix="memtend-")), "history.db")
                history = TaskHistory(opened.enter_context(Database(str(scratch))))
            slot = opened.enter_context(history.slot())
            id = history.create(request, self._actor.user, slot=slot)

            def catch_up() -> None:
                nonlocal seen, due
                if watch:
                    for decision in history.decisions(id, after=seen):
                        seen = decision.id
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
        return replace(page, items=self._with_state(page.items))

    def get(self, run: str) -> TaskRun:
        """By its id, or the start of it."""
        self._history.reap()
        return self._with_output(self._with_state([self._find(run)])[0], self._history)

    def decisions(self, run: str, *, after: int = 0, limit: int = 200) -> list[Decision]:
        """In order. To follow a run, pass the last one's id as `after`. Other users' come without text."""
        if not 0 <= after < 1 << 63:
            raise LimitError("`after` must be the id of a decision.")
        check_limit(limit)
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
        return iter(self._maintenance.changes(self._store, self._find(run).id)[1])

    def undo(self, run: str) -> Outcome:
        return self._maintenance.undo(self._store, self._find(run).id)

    def watcher(self) -> "Watcher":
        """It starts a scan of each source now, and whenever the source changes."""
        from memtend.tasks.watcher import Watcher

        sources = self._maintenance.sources.values()
        return Watcher(self._maintenance.context, self._actor, sources, lambda key: self.start("scan", [key]))

    def schedules(self) -> list[Schedule]:
        """Those that were set, and the suggestions of the other tasks, which are disabled."""
        known = self.catalog().tasks
        with self._database.reading() as connection:
            listed = schedules.stored(connection)
        for name, task in known.items():
            if task.cron and name not in listed:
                listed[name] = Schedule(task=name, cron=task.cron, timezone=task.timezone or local_zone())
        return [
            replace(each, outdated=bool(each.request and name in known and known[name] != each.request.task))
            for name, each in sorted(listed.items())
        ]

    def enable(
        self,
        task: str | Task,
        sources: Sequence[str] | None = None,
        *,
        cron: str | None = None,
        timezone: str | None = None,
        namespace: str | None = None,
        write: bool = False,
    ) -> Schedule:
        """The schedule keeps the task as it is now, so a later change to its file gets no access unasked.

        Without `sources`, it keeps the sources and namespace that were chosen for it. `[]` is the default.
        """
        request = self._request(task, sources or (), namespace, write=write)
        schedule = self._retimed(request.task, cron, timezone)
        if sources is None and (old := schedule.request):
            request = replace(request, namespace=old.namespace if namespace is None else request.namespace)
            if old.sources_named:
                request = replace(request, sources=old.sources, roots=old.roots, sources_named=True)
        return self._save(
            replace(schedule, enabled=True, request=request, enabled_by=self._actor.user, outdated=False)
        )

    def edit(
        self,
        task: str,
        *,
        cron: str | None = None,
        timezone: str | None = None,
        sources: Sequence[str] | None = None,
    ) -> Schedule:
        """Change only what is given. An empty `timezone` is this machine's."""
        schedule = self._retimed(task, cron, timezone)
        if sources is not None:
            old = schedule.request or self._request(task, sources, None)
            request = self._request(old.task, sources, old.namespace, write=old.write)
            schedule = replace(schedule, request=replace(request, repo=old.repo, project=old.project))
        return self._save(schedule)

    def disable(self, task: str) -> Schedule:
        return self._save(replace(self._retimed(task, None, None), enabled=False))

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
        reports = map(self._shown, history.decisions(run.id, action="output"))
        return replace(run, output="\n\n".join(filter(None, (*(each.text for each in reports), run.output))))

    def _with_state(self, runs: Sequence[TaskRun]) -> list[TaskRun]:
        with self._maintenance.context.workspace() as workspace:
            listed = (found for run in runs if run.applied for found in workspace.journals.runs(run.id))
            undone = {found.id: self._undo_of(found, workspace) for found in listed if found.undone_at}
        return [replace(self._with_blocker(run), **undone.get(run.id, {})) for run in runs]

    def _undo_of(self, run: Run, workspace: Workspace) -> dict[str, Any]:
        taken_back: set[str] = set()
        for address in run.sources:
            own = workspace.journals.own(address)
            taken_back |= dismissals.read(workspace.journals, address.key, own, "undone")
        made = {decision.finding for decision in self._history.decisions(run.id, action="applied")}
        return {"undone_at": run.undone_at, "not_undone": len(made - taken_back)}

    def _with_blocker(self, run: TaskRun) -> TaskRun:
        blocker = self._history.blocker(run) if run.status == "waiting" else None
        return replace(run, waiting_for=blocker.id if blocker else None)

    def _task(self, task: str | Task) -> Task:
        return task if isinstance(task, Task) else self.catalog().named(inputs.name(task, "task"))

    def _retimed(self, task: str | Task, cron: str | None, timezone: str | None) -> Schedule:
        name = task.name if isinstance(task, Task) else task
        schedule = next((each for each in self.schedules() if each.task == name), None)
        if schedule is None:
            task = self._task(task)
            if not (cron or task.cron):
                raise UsageError(
                    f"The task {task.name} has no schedule. Give a cron expression, as in '0 3 * * SUN'."
                )
            schedule = Schedule(task=task.name, cron=task.cron or "", timezone=task.timezone or local_zone())
        zone = schedule.timezone if timezone is None else timezone.strip() or local_zone()
        return replace(
            schedule,
            cron=schedule.cron if cron is None else inputs.name(cron, "cron expression"),
            timezone=zone_name(inputs.name(zone, "time zone")),
        )

    def _save(self, schedule: Schedule) -> Schedule:
        tick = next_tick(schedule.cron, schedule.timezone)
        schedule = replace(schedule, next_at=tick if schedule.enabled else None)
        schedules.save(self._database, schedule)
        write = bool(schedule.request and schedule.request.write)
        self._log("schedule", schedule.task, cron=schedule.cron, enabled=schedule.enabled, write=write)
        return schedule

    def _request(
        self,
        task: str | Task,
        keys: Sequence[str],
        namespace: str | None,
        *,
        write: bool = False,
        dry_run: bool = False,
    ) -> RunRequest:
        maintenance, task = self._maintenance, self._task(task)
        own = settings_for(task, self._store.settings)
        if task.needs_model and not self._store.settings.llm.model:
            raise UsageError(f"The task {task.name} needs a language model: set llm.model.")
        addresses = self._addresses(task, keys)
        folders = [maintenance.project, *([Path(task.file).parent] if task.file else [])]
        return RunRequest(
            task=task,
            sources=addresses,
            roots=enclosing_folders(addresses, folders),
            namespace=None if namespace is None else inputs.name(namespace, "namespace"),
            repo=maintenance.repo,
            project=str(maintenance.project) if (maintenance.project / ".git").exists() else None,
            write=write,
            dry_run=dry_run,
            sources_named=bool(keys),
            timeout_seconds=own.timeout_seconds if own else None,
        )

    def _addresses(self, task: Task, keys: Sequence[str]) -> tuple[Address, ...]:
        known = self._maintenance.sources
        for key in keys:
            if key not in known:
                raise NotFoundError(f"{key} is not one of the sources: {', '.join(known)}.")
        if task.sources and not keys:
            with ExitStack() as opened:
                return tuple(source.address for source in open_named(task.sources, SourceOptions(), opened))
        return tuple(known[key] for key in dict.fromkeys(keys) or known)

    def _log(self, action: str, task: str, **detail: Any) -> None:
        with self._database.transaction(self._actor) as connection:
            auditing.log(connection, replace(self._actor, task=task), action, **detail)
