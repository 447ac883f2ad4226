"""On PostgreSQL, the shards of a run go to the workers through Procrastinate."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from sqlalchemy import func, select

from memtend.model.errors import MissingExtraError
from memtend.model.tasks import TaskRun
from memtend.store.backends.protocol import driver_of
from memtend.tasks.background import Background
from memtend.tasks.runner import Runner, shard_lock
from memtend.text.log import log

try:
    import procrastinate
    from procrastinate.exceptions import ConnectorException
    from psycopg_pool import AsyncConnectionPool

    from memtend.tasks import queue_schema
except ImportError as error:
    raise MissingExtraError("postgres") from error

_SHARD_JOB = "memtend.share"  # queued jobs are stored under this name
_BEATS_IN_PATIENCE = 6
_STOP_POLL_SECONDS = 0.1
_JOB_POLL_SECONDS = 0.5
_ENTER = "SELECT set_config('role', %s, true), set_config('search_path', 'memtend', true)"


class _RolePool(AsyncConnectionPool[Any]):
    """Lends each connection inside a transaction that has the role and the schema of the queue's tables."""

    def __init__(self, role: str, **options: Any) -> None:
        super().__init__(**options)
        self._role = role

    @asynccontextmanager
    async def connection(self, timeout: float | None = None) -> AsyncIterator[Any]:
        async with super().connection(timeout) as connection:
            await connection.execute(_ENTER, [self._role])
            yield connection


class Queue:
    """Takes shards until `background` stops, and requeues those of workers that have died."""

    def __init__(self, runner: Runner, background: Background, patience: float) -> None:
        self._runner, self._database, self._patience = runner, runner.context.database, patience
        self._background = background
        queue_schema.migrate(self._database)
        with self._database.reading() as connection:
            info = driver_of(connection).info
            self._login = {**info.get_parameters(), "password": info.password, "prepare_threshold": None}
            self._pool = partial(_RolePool, connection.execute(select(func.current_user())).scalar_one())

    def enqueue(self, run: TaskRun) -> None:
        """A run starts and its jobs are queued in one transaction."""
        app = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())

        def defer(shards: list[int]) -> None:
            with self._database.transaction() as connection:
                if jobs := [dict[str, Any](run=run.id, number=number) for number in shards]:
                    app.configure_task(_SHARD_JOB, connection=driver_of(connection)).batch_defer(*jobs)

        self._runner.begin(run, None, defer)

    def _do_shard(self, run: str, number: int) -> None:
        # A worker that only seemed dead may still be working on it.
        with self._database.lock(shard_lock(run, number)):
            self._runner.do_shard(run, number, self._background.raise_if_stopping)
        self._runner.finish(run)

    def serve(self) -> None:
        """Return when the worker stops, or when Procrastinate loses the server."""
        # psycopg cannot use Windows' default loop.
        try:
            with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:
                loop.run(self._take_shards())
        except ConnectorException as error:
            log.warning("The queue is out of reach: %s", error)

    async def _take_shards(self) -> None:
        beat = self._patience / _BEATS_IN_PATIENCE
        app = procrastinate.App(
            connector=procrastinate.PsycopgConnector(
                pool_factory=self._pool, kwargs=self._login, min_size=1, max_size=3
            )
        )
        app.task(name=_SHARD_JOB, retry=procrastinate.RetryStrategy(max_attempts=20, wait=1))(self._do_shard)
        async with app.open_async():
            worker = asyncio.create_task(
                app.run_worker_async(
                    install_signal_handlers=False,
                    delete_jobs="successful",
                    listen_notify=False,  # LISTEN outlasts its transaction
                    fetch_job_polling_interval=min(beat, _JOB_POLL_SECONDS),
                    update_heartbeat_interval=beat,
                    stalled_worker_timeout=self._patience,
                )
            )
            retrying = asyncio.create_task(self._retry_stalled(app, beat))
            while not (self._background.stopping.is_set() or worker.done() or retrying.done()):
                await asyncio.sleep(_STOP_POLL_SECONDS)
            for task in (retrying, worker):
                task.cancel()
            for task in (worker, retrying):
                with suppress(asyncio.CancelledError):
                    await task

    async def _retry_stalled(self, app: procrastinate.App, beat: float) -> None:
        while True:
            for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=self._patience):
                with suppress(ConnectorException):  # another worker was quicker
                    await app.job_manager.retry_job(job)
            await asyncio.sleep(beat)
