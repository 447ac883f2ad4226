"""Task runs, their shards and their decisions. Every method is one transaction, or joins its thread's."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import PurePath
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from memtend.model.records import Item, Page
from memtend.model.run import new_run_id
from memtend.model.tasks import UNFINISHED, Decision, RunRequest, Shard, ShardResult, TaskRun
from memtend.store.database import BusyError, Database
from memtend.store.paging import page_of
from memtend.store.schema.tasks import task_decisions, task_runs, task_shares

RUNS_KEPT = 100  # of each task
_GRACE_SECONDS = 60  # for a run that has timed out to stop by itself
_run, _shard, _decision = task_runs.c, task_shares.c, task_decisions.c


class TaskHistory:
    def __init__(self, database: Database) -> None:
        self.database = database

    def create(
        self, request: RunRequest, user: str, *, scheduled: bool = False, slot: int | None = None
    ) -> str:
        """Add a waiting run. Without a slot, it is left to the workers."""
        id = new_run_id()
        row = {"id": id, "task": request.task.name, "status": "waiting", "order": request, "slot": slot}
        row |= {"started_by": user, "scheduled": scheduled, "started_at": datetime.now(UTC)}
        row |= dict.fromkeys(("applied", "queued", "input_tokens", "output_tokens"), 0)
        row |= {"stopping": False, "purged": False, "warnings": [], "output": ""}
        with self.database.transaction() as connection:
            connection.execute(insert(task_runs), row)
        return id

    def get(self, run: str) -> TaskRun:
        return self._runs(_run.id == run)[0]

    def starting_with(self, prefix: str) -> list[TaskRun]:
        return self._runs(_run.id.startswith(prefix, autoescape=True))

    def background_runs(self) -> list[TaskRun]:
        return self._runs(_run.status.in_(UNFINISHED), _run.slot.is_(None))

    def page(self, limit: int, offset: int, task: str | None = None) -> Page[TaskRun]:
        query = select(task_runs).where(*([_run.task == task] if task else []))
        with self.database.reading() as connection:
            return page_of(connection, query.order_by(_run.started_at.desc()), limit, offset, _as_run)

    @contextmanager
    def slot(self) -> Iterator[int]:
        """Hold a numbered lock for as long as this process works on a run. A kill releases it."""
        with ExitStack() as held:
            for number in count():
                with suppress(BusyError):
                    held.enter_context(self.database.lock(f"task-slot-{number}", wait=False))
                    break
            self._abandon(number)
            try:
                yield number
            finally:
                self._abandon(number)

    def reap(self) -> None:
        """End the runs whose process is gone, and those that hang past their timeout and block others."""
        for run in self._runs(_run.status == "running"):
            grace = timedelta(seconds=min(run.request.time_limit, _GRACE_SECONDS))
            if datetime.now(UTC) > run.deadline + grace:
                self.finish(run.id, status="timed out", error=run.request.timeout_message)
        query = select(_run.slot).where(_run.status.in_(UNFINISHED), _run.slot.is_not(None))
        with self.database.reading() as connection:
            slots = connection.scalars(query).all()
        for number in slots:
            with suppress(BusyError), self.database.lock(f"task-slot-{number}", wait=False):
                self._abandon(number)

    def blocker(self, run: TaskRun) -> TaskRun | None:
        """The running run, if any, that has one of this one's sources."""
        running = self._runs(_run.status == "running", _run.id != run.id)
        return next((other for other in running if _overlap(run.request, other.request)), None)

    def begin(self, run: TaskRun, shards: Sequence[Shard], slot: int | None) -> bool:
        """Start a waiting run, unless it is blocked. The caller must keep other runs from starting."""
        with self.database.transaction() as connection:
            begin = update(task_runs).where(_run.id == run.id, _run.status == "waiting")
            begin = begin.values(status="running", started_at=datetime.now(UTC), slot=slot)
            begun = not self.blocker(run) and connection.execute(begin).rowcount == 1
            blank = {"run": run.id, "attempts": 0, "done": False, "result": {}}
            if begun and shards:
                rows = [blank | {"number": s.number, "namespaces": s.namespaces} for s in shards]
                connection.execute(insert(task_shares), rows)
        return begun

    def request_cancel(self, run: str) -> None:
        with self.database.transaction() as connection:
            connection.execute(
                update(task_runs).where(_run.id == run, _run.status == "running").values(stopping=True)
            )
            self.finish(run, ["waiting"], status="cancelled")

    def should_stop(self, run: str) -> bool:
        query = select(_run.id).where(_run.id == run, _run.status == "running", _run.stopping.is_(False))
        with self.database.reading() as connection:
            return connection.scalar(query) is None

    def finish(self, run: str, now_in: Collection[str] = UNFINISHED, **columns: Any) -> bool:
        """Return whether it was this call that ended the run."""
        end = update(task_runs).where(_run.id == run, _run.status.in_(now_in))
        with self.database.transaction() as connection:
            task = connection.scalar(
                end.values(finished_at=datetime.now(UTC), **columns).returning(_run.task)
            )
            if task is None:
                return False
            connection.execute(delete(task_shares).where(_shard.run == run))
            if old := _expired_runs(connection, task):
                connection.execute(delete(task_decisions).where(_decision.run.in_(old)))
                connection.execute(delete(task_runs).where(_run.id.in_(old)))
        return True

    def add_counts(self, run: str, **more: int) -> bool:
        """Add to a run's counts, and lock its row for the transaction. Return whether it may store text."""
        sums = {name: _run[name] + number for name, number in ({"queued": 0} | more).items()}
        with self.database.transaction() as connection:
            return not connection.scalar(
                update(task_runs).where(_run.id == run).values(sums).returning(_run.purged)
            )

    def claim_shard(self, run: str, number: int) -> tuple[Shard, ShardResult, int] | None:
        """Return an unfinished shard, the result of earlier attempts so far, and this attempt's number."""
        take = update(task_shares).filter_by(run=run, number=number, done=False)
        with self.database.transaction() as connection:
            row = connection.execute(take.values(attempts=_shard.attempts + 1).returning(task_shares)).first()
        if row is None:
            return None
        return value_of(row._mapping, Shard), msgspec.convert(row.result, ShardResult), row.attempts

    def save_result(self, run: str, number: int, result: ShardResult, *, done: bool) -> None:
        with self.database.transaction() as connection:
            connection.execute(
                update(task_shares).filter_by(run=run, number=number).values(result=result, done=done)
            )

    def open_shards(self, run: str) -> list[int]:
        with self.database.reading() as connection:
            return sorted(connection.scalars(select(_shard.number).filter_by(run=run, done=False)))

    def results(self, run: str) -> list[ShardResult]:
        query = select(_shard.result).filter_by(run=run).order_by(_shard.number)
        with self.database.reading() as connection:
            return [msgspec.convert(result, ShardResult) for result in connection.scalars(query)]

    def record(self, run: str, shard: int, decisions: Sequence[Decision], *, pending: bool = False) -> None:
        """Pending decisions are shown to nobody. They tell the next attempt what a killed one was doing."""
        if not decisions:
            return
        actions = [] if pending else [decision.action for decision in decisions]
        applied = actions.count("applied") + actions.count("planned")
        queued = actions.count("queued") + actions.count("would queue")
        shared = {"run": run, "share": shard, "pending": pending, "at": datetime.now(UTC)}
        with self.database.transaction() as connection:
            if not self.add_counts(run, applied=applied, queued=queued):
                shared["text"] = None
            rows = [msgspec.structs.asdict(decision) | shared for decision in decisions]
            for row in rows:
                del row["id"]
            connection.execute(insert(task_decisions), rows)

    def take_pending(self, run: str, shard: int) -> list[Decision]:
        take = delete(task_decisions).filter_by(run=run, share=shard, pending=True).returning(task_decisions)
        with self.database.transaction() as connection:
            decisions = [value_of(row, Decision) for row in connection.execute(take).mappings()]
        return sorted(decisions, key=lambda decision: decision.id)

    def decisions(
        self, run: str, *, after: int = 0, limit: int | None = None, action: str | None = None
    ) -> list[Decision]:
        query = select(task_decisions).filter_by(run=run, pending=False).where(_decision.id > after)
        query = (query.filter_by(action=action) if action else query).order_by(_decision.id).limit(limit)
        with self.database.reading() as connection:
            return [value_of(row, Decision) for row in connection.execute(query).mappings()]

    def decided(self, run: str) -> list[tuple[str, str, int]]:
        """How many decisions there are of each action and subject."""
        groups = (_decision.action, _decision.subject)
        query = select(*groups, func.count()).where(_decision.run == run, _decision.pending.is_(False))
        with self.database.reading() as connection:
            return sorted((a, s, n) for a, s, n in connection.execute(query.group_by(*groups)))

    def _abandon(self, slot: int) -> None:
        for run in self._runs(_run.slot == slot, _run.status.in_(UNFINISHED)):
            self.finish(run.id, status="failed", error="Its process ended before the run did.")

    def _runs(self, *conditions: ColumnElement[bool]) -> list[TaskRun]:
        query = select(task_runs).where(*conditions).order_by(_run.started_at)
        with self.database.reading() as connection:
            return list(map(_as_run, connection.execute(query).mappings()))


def value_of(row: Mapping[Any, Any], kind: type[Item]) -> Item:
    # SQLAlchemy's column names are a subclass of str, which msgspec refuses.
    return msgspec.convert({"".join(name): value for name, value in row.items()}, kind)


def _expired_runs(connection: Connection, task: str) -> list[str]:
    """A source's last full run stays, however busy the others are: it says what could not be checked."""
    ended = select(_run.id, _run.order).where(_run.task == task, _run.finished_at.is_not(None))
    rows = connection.execute(ended.order_by(_run.started_at.desc())).all()
    if len(rows) <= RUNS_KEPT:
        return []
    requests = ((id, msgspec.convert(request, RunRequest)) for id, request in reversed(rows))
    full = [(id, request) for id, request in requests if request.namespace is None]
    last = {address.key: id for id, request in full for address in request.sources}
    return [id for id, _ in rows[RUNS_KEPT:] if id not in last.values()]


def _as_run(row: Mapping[Any, Any]) -> TaskRun:
    return value_of(row, TaskRun)


def _overlap(one: RunRequest, other: RunRequest) -> bool:
    """A folder and a path inside it reach the same memories."""
    ours, theirs = ([PurePath(address.key) for address in request.sources] for request in (one, other))
    return any(a.is_relative_to(b) or b.is_relative_to(a) for a in ours for b in theirs)
