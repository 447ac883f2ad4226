"""Starting a scan when a source changes, so that the stored findings stay current."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select

from memtend.model.access import Actor
from memtend.model.source import Address
from memtend.model.tasks import TaskRun
from memtend.sources.files.source import FileSource
from memtend.store.schema.memories import revisions
from memtend.store.task_history import TaskHistory
from memtend.tasks.background import EXPECTED_ERRORS, Background
from memtend.tasks.run_context import RunContext

_POLL_SECONDS = 1
_PAUSE_AFTER_ERROR = 20
_LONGEST_PAUSE = 60
_PAUSE_PER_SCAN_SECOND = 4
_PAUSE_PER_POLL_SECOND = 20
_DAY = 24 * 3600  # memories age and repositories change, even if the source does not
_RETRY_SECONDS = 15 * 60  # for a source on another server, or one whose scan failed


@dataclass
class _Watch:
    address: Address
    is_database: bool = False
    fingerprint: object = None  # as the last scan began
    run: str | None = None
    pause: float = 0
    paused_until: float = 0
    due_at: float = 0  # even without a change


class Watcher(Background):
    """It only asks for scans, and workers do them. Call `run` in any thread, and `stop` from another."""

    def __init__(
        self, context: RunContext, actor: Actor, sources: Iterable[Address], scan: Callable[[str], TaskRun]
    ) -> None:
        super().__init__()
        self._context, self._actor, self._scan = context, actor, scan
        self._history = TaskHistory(context.database)
        self._watches = [_Watch(address) for address in sources]

    def run(self) -> None:
        self.repeat(self._poll, _PAUSE_AFTER_ERROR)

    def _poll(self) -> float:
        began = time.thread_time()
        now = time.monotonic()
        for watch in self._watches:
            if watch.run:
                self._follow(watch, watch.run, now)
            if not watch.run and now >= watch.paused_until:
                self._scan_if_changed(watch, now)
        return max(_POLL_SECONDS, (time.thread_time() - began) * _PAUSE_PER_POLL_SECOND)

    def _follow(self, watch: _Watch, id: str, now: float) -> None:
        self._history.reap()
        if (run := self._history.get(id)).finished:
            uncertain = run.status != "completed" or watch.fingerprint is None
            watch.run, watch.due_at = None, now + (_RETRY_SECONDS if uncertain else _DAY)
            watch.paused_until = now + max(
                watch.pause, run.seconds * _PAUSE_PER_SCAN_SECOND * bool(watch.pause)
            )

    def _scan_if_changed(self, watch: _Watch, now: float) -> None:
        fingerprint = self._fingerprint(watch)
        if fingerprint != watch.fingerprint or now >= watch.due_at:
            # While a source keeps changing, its scans come less and less often.
            busy = now < watch.paused_until + max(watch.pause, _POLL_SECONDS) * 2
            watch.pause = min(max(watch.pause * 2, _POLL_SECONDS), _LONGEST_PAUSE) if busy else 0
            watch.run, watch.fingerprint = self._scan(watch.address.key).id, fingerprint

    def _fingerprint(self, watch: _Watch) -> object:
        """Something that changes when the source does, or None if there is no cheap way to tell."""
        if watch.address.key == self._context.database.location:
            with self._context.database.reading() as connection:
                return [connection.scalar(select(func.sum(revisions.c.revision)))]
        if "://" in watch.address.location:
            return None
        try:
            stats = {path: path.stat() for path in self._files(watch)}
        except EXPECTED_ERRORS:
            return "unreadable"  # the scan says why
        # Merely reading an SQLite file can leave an empty log beside it.
        return {path: (stat.st_mtime_ns, stat.st_size) for path, stat in stats.items() if stat.st_size}

    def _files(self, watch: _Watch) -> list[Path]:
        root = Path(watch.address.location)
        if not root.is_dir():
            return [root, *filter(Path.exists, [root.with_name(f"{root.name}-wal")])]
        if not watch.is_database:
            with ExitStack() as opened:
                source = self._context.open(watch.address, self._actor, opened)
                if isinstance(source, FileSource):
                    return [source.folder / name for name in source.names()]
            watch.is_database = True
        return [path for path in root.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
