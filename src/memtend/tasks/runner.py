"""The steps of a run: divide it into shards, do each, and finish. Each is a plain function of ids."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime

from memtend.engine.recover import recover_all
from memtend.engine.scan import ScanScope, batched, select_namespaces
from memtend.history import review_queue, scans
from memtend.model.access import SHARED
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.source import Address, Namespace
from memtend.model.tasks import ScanSummary, Shard, ShardResult, Statistics, TaskRun, TaskStatus
from memtend.sources.protocol import Source
from memtend.store import auditing
from memtend.store.database import BusyError
from memtend.store.task_history import TaskHistory
from memtend.tasks.background import EXPECTED_ERRORS, Control, ShutdownError, StoppedError, failure_message
from memtend.tasks.catalog import SCAN
from memtend.tasks.check_task import checks_of, run_checks
from memtend.tasks.job import Job
from memtend.tasks.path_guard import require_inside
from memtend.tasks.run_context import RunContext, has_users
from memtend.tasks.statistics import memories_in, summed
from memtend.tasks.summary import summary

_WAIT_SECONDS = 0.25
_SHARD_RECORDS = 20_000
_FEWEST_SHARDS = 16  # where workers split a run
_MOST_ATTEMPTS = 5
_MOST_NOTES = 20
_NOT_STORED = ("sessions", "days", "checks")  # groups of statistics that only the report shows
_SHRUNK_FRACTION, _SHRUNK_FROM = 0.5, 10

_BeforeAndAfter = dict[str, tuple[Statistics, Statistics]]  # by source


def shard_lock(run: str, number: int) -> str:
    return f"task-share-{run}-{number}"


class Runner:
    def __init__(self, context: RunContext, history: TaskHistory | None = None) -> None:
        """A dry run may keep its history elsewhere, since the store may be among its sources."""
        self.context = context
        self.history = history or TaskHistory(context.database)

    def run_here(self, run: str, slot: int, show: Progress = silent) -> None:
        """Do a waiting run from start to end, once no other run has its sources."""
        while (waiting := self.history.get(run)).status == "waiting":
            if blocker := self.history.blocker(waiting):
                show(f"Waiting for run {blocker.id}", 0, 0)
                time.sleep(_WAIT_SECONDS)
                self.history.reap()
            elif (shards := self.begin(waiting, slot)) is not None:
                for number in shards:
                    self.do_shard(run, number, show)
                self.finish(run)

    def begin(
        self, run: TaskRun, slot: int | None, enqueue: Callable[[list[int]], object] = len
    ) -> list[int] | None:
        """Return the shard numbers if the run started. `enqueue` gets them in the same transaction."""
        try:
            shards = self._divide(run, among_workers=slot is None)
        except EXPECTED_ERRORS as error:
            self.history.finish(run.id, ["waiting"], status="failed", error=failure_message(error))
            return None
        with self.history.database.lock("task-start"), self.history.database.transaction():
            if not self.history.begin(run, shards, slot):
                return None
            enqueue(numbers := [shard.number for shard in shards])
        return numbers

    def do_shard(self, run: str, number: int, show: Progress = silent) -> None:
        """Doing a shard again finishes what a killed attempt left."""
        if not (taken := self.history.claim_shard(run, number)):
            return
        shard, result, attempt = taken
        started = self.history.get(run)
        control = Control(show, lambda: self.history.should_stop(run), started.deadline, _WAIT_SECONDS)
        try:
            if attempt > _MOST_ATTEMPTS:
                raise UsageError(
                    f"{_MOST_ATTEMPTS} attempts at one shard were interrupted. See the workers' logs."
                )
            control.raise_if_stopped()
            self._work(started, shard, result, control, again=attempt > 1)
        except StoppedError:
            result.timed_out = control.stopped == "timed out"
        except EXPECTED_ERRORS as error:
            result.errors.append(failure_message(error))
        except KeyboardInterrupt:
            self.history.request_cancel(run)
        self.history.save_result(run, number, result, done=True)

    def cancel(self, run: str) -> None:
        """Shards that no worker has end at once, so a run stops even if its workers are gone."""
        self.history.request_cancel(run)
        if any(left.id == run for left in self.history.background_runs()):
            for number in self.history.open_shards(run):
                with suppress(BusyError), self.history.database.lock(shard_lock(run, number), wait=False):
                    self.do_shard(run, number)
            self.finish(run)

    def finish(self, id: str) -> None:
        """End a run whose shards are all done. Any number of workers may try."""
        history = self.history
        with history.database.transaction() as connection:
            storing = history.add_counts(id)
            run = history.get(id)
            if run.status != "running" or history.open_shards(id):
                return
            results = history.results(id)
            status, error = _ending(run, results)
            warnings = [warning for result in results for warning in result.warnings]
            statistics: _BeforeAndAfter = {}
            if not storing:
                warnings.append(
                    "Memories were purged during the run, so it kept no text or findings after that."
                )
            if all(result.complete for result in results):  # or the sums would cover only part of a source
                for key in (address.key for address in run.request.sources):
                    before = summed(result.before.get(key, {}) for result in results)
                    statistics[key] = before, summed(result.after.get(key, {}) for result in results)
                warnings[:0] = self._shrinkage(run, statistics)
                if storing and not run.request.dry_run:
                    for source, (_, after) in statistics.items():
                        self._save_scan(run, source, after)
            warnings = _abridged(warnings)
            output = summary(run, statistics, history.decided(id), warnings, datetime.now(UTC).date())
            history.finish(id, status=status, error=error, warnings=warnings, output=output)
            if run.task != SCAN.name:  # a server scans after every change, and a scan changes nothing
                auditing.log(
                    connection, run.actor, "task", namespace=run.request.namespace, run=id, status=status
                )

    def _divide(self, run: TaskRun, *, among_workers: bool) -> list[Shard]:
        request, parts = run.request, list[dict[str, tuple[Namespace, ...]]]()
        checks_of(request.task, self.context.settings)  # this worker's settings may name an unknown check
        by_reader: dict[str, dict[str, list[Namespace]]] = defaultdict(lambda: defaultdict(list))
        for address in request.sources:
            with ExitStack() as opened:
                source = self._open(address, run, opened)
                namespaces = select_namespaces(source, ScanScope(namespace=request.namespace))
                single_write = source.capabilities.batch_size is None and source.journal() is None
            if not request.dry_run:
                scans.save_address(self.context.database, address)
            if request.task.prompt:
                # Each user's memories get a conversation of their own, which only that user reads.
                for namespace in namespaces:
                    private = has_users(address) and namespace.owner not in (run.started_by, SHARED)
                    by_reader[namespace.owner if private else ""][address.key].append(namespace)
            elif namespaces:
                total = sum(max(namespace.size, 1) for namespace in namespaces)
                records = min(_SHARD_RECORDS, total // _FEWEST_SHARDS) if among_workers else _SHARD_RECORDS
                parts += [
                    {address.key: tuple(b)} for b in batched(namespaces, total if single_write else records)
                ]
        parts += [{key: tuple(each) for key, each in seen.items()} for _, seen in sorted(by_reader.items())]
        if request.namespace is not None and not parts:
            raise NotFoundError(f"There is no namespace '{request.namespace}' in these sources.")
        if request.task.prompt and not parts:
            raise NotFoundError("These sources hold no memories for the agent to work on.")
        return [Shard(number, namespaces) for number, namespaces in enumerate(parts)]

    def _open(self, address: Address, run: TaskRun, opened: ExitStack) -> Source:
        require_inside(address, run.request)
        return self.context.open(address, run.actor, opened)

    def _work(
        self, run: TaskRun, shard: Shard, result: ShardResult, control: Control, *, again: bool
    ) -> None:
        with ExitStack() as opened:
            wanted = (address for address in run.request.sources if address.key in shard.namespaces)
            sources = {address.key: self._open(address, run, opened) for address in wanted}
            workspace = opened.enter_context(self.context.workspace())
            job = Job(self.context, self.history, run, shard, result, sources, workspace, control)
            if not run.request.dry_run:
                recover_all(workspace, list(sources.values()))
                if again:
                    job.settle_interrupted()
            try:
                if run.request.task.prompt:
                    from memtend.tasks.agent.conversation import run_agent

                    run_agent(job)
                else:
                    if run.request.task.needs_model:
                        from memtend.tasks.verify.llm_reader import run_verify

                        run_verify(job)
                    run_checks(job)
            except (KeyboardInterrupt, ShutdownError):
                if not run.request.dry_run:
                    job.settle_interrupted()
                raise

    def _shrinkage(self, run: TaskRun, statistics: _BeforeAndAfter) -> Iterator[str]:
        for source, (before, _) in statistics.items() if run.request.namespace is None else ():
            with self.context.database.reading() as connection:
                last, now = scans.latest(connection, source), memories_in(before)
            if last and last.memories >= _SHRUNK_FROM and now <= _SHRUNK_FRACTION * last.memories:
                yield (
                    f"{source} has shrunk sharply: from {last.memories:,} memories on {last.at:%Y-%m-%d}"
                    f" to {now:,} before this run. Check that nothing was lost."
                )

    def _save_scan(self, run: TaskRun, source: str, after: Statistics) -> None:
        """Drop the queued findings that the run no longer found, and store the source's counts."""
        request, database = run.request, self.context.database
        with database.transaction() as connection:
            if not request.task.prompt and (checks := checks_of(request.task, self.context.settings)):
                covered = review_queue.matching(source=source, check=checks, namespace=request.namespace)
                review_queue.remove_stale(connection, *covered, before=run.started_at)
            if request.namespace is not None:
                return
            severities: Counter[str] = Counter()
            queued = review_queue.matching(source=source, dismissed=False)
            for found in review_queue.counts(connection, *queued):
                severities[found.severity] += found.count
            kept = {name: group for name, group in after.items() if name not in _NOT_STORED}
            if "verification" not in kept and (last := scans.latest(connection, source)):  # it did not look
                kept |= {name: group for name, group in last.figures.items() if name == "verification"}
            kept["findings"] = dict(severities)
            scan = ScanSummary(source=source, at=datetime.now(UTC), memories=memories_in(after), figures=kept)
            scans.save(database, scan)


def _ending(run: TaskRun, results: list[ShardResult]) -> tuple[TaskStatus, str | None]:
    errors = " ".join(_abridged([error for result in results for error in result.errors]))
    if run.stopping and not all(result.complete for result in results):
        return "cancelled", None
    if any(result.timed_out for result in results):
        return "timed out", run.request.timeout_message
    return ("failed", errors) if errors else ("completed", None)


def _abridged(notes: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(notes))
    rest = len(distinct) - _MOST_NOTES
    return distinct[:_MOST_NOTES] + ([f"And {rest:,} more."] if rest > 0 else [])
