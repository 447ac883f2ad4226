"""Having sources scanned when they change, so that the stored findings stay current."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from sqlalchemy import func, select

from memtend.model.errors import MemtendError
from memtend.model.source import Address
from memtend.service.maintenance import Maintenance
from memtend.service.tasks import Tasks
from memtend.sources.files.source import FileSource
from memtend.store.schema.memories import revisions
from memtend.text.log import log

_LONGEST_REST = 60
_REST_PER_SCAN_SECOND = 4
_REST_PER_LOOK_SECOND = 20
_DAY = 24 * 3600  # memories age, and repositories move on
_BLIND_SECONDS = 15 * 60  # for a source on another server, or one whose scan failed


@dataclass
class _Watch:
    address: Address
    is_database: bool = False
    stamp: object = None  # as the last scan began
    run: str | None = None
    rest: float = 0
    rested_at: float = 0
    due_at: float = 0  # even without a change


class Watcher:
    """It only asks for scans, and workers do them. Call `run` in any thread, and `stop` from another."""

    def __init__(self, maintenance: Maintenance, *, beat: float = 1) -> None:
        self._maintenance, self._tasks, self._beat = maintenance, Tasks(maintenance), beat
        self._watches = [_Watch(address) for address in maintenance.sources.values()]
        self._stopping = Event()

    def run(self) -> None:
        while not self._stopping.is_set():
            began = time.thread_time()
            try:
                self.look()
            except (MemtendError, OSError) as error:
                log.warning("%s", error)
                self._stopping.wait(_REST_PER_LOOK_SECOND * self._beat)
            self._stopping.wait(max(self._beat, (time.thread_time() - began) * _REST_PER_LOOK_SECOND))

    def stop(self) -> None:
        self._stopping.set()

    def look(self) -> None:
        now = time.monotonic()
        for watch in self._watches:
            if watch.run:
                self._follow(watch, watch.run, now)
            if not watch.run and now >= watch.rested_at:
                self._scan_if_changed(watch, now)

    def _follow(self, watch: _Watch, id: str, now: float) -> None:
        if (run := self._tasks.get(id)).finished:
            blind = run.status != "completed" or watch.stamp is None
            watch.run, watch.due_at = None, now + (_BLIND_SECONDS if blind else _DAY)
            watch.rested_at = now + max(watch.rest, run.seconds * _REST_PER_SCAN_SECOND * bool(watch.rest))

    def _scan_if_changed(self, watch: _Watch, now: float) -> None:
        stamp = self._stamp(watch)
        if stamp != watch.stamp or now >= watch.due_at:
            # While a source keeps changing, its scans come less and less often.
            busy = now < watch.rested_at + max(watch.rest, self._beat) * 2
            watch.rest = min(max(watch.rest * 2, self._beat), _LONGEST_REST) if busy else 0
            watch.run, watch.stamp = self._tasks.start("scan", [watch.address.key]).id, stamp

    def _stamp(self, watch: _Watch) -> object:
        """Something that changes when the source does, or None if there is no cheap way to tell."""
        if watch.address == self._maintenance.own:
            with self._maintenance.store.database.reading() as connection:
                return [connection.scalar(select(func.sum(revisions.c.revision)))]
        if "://" in watch.address.location:
            return None
        try:
            stats = {path: path.stat() for path in self._files(watch)}
        except (MemtendError, OSError):
            return "unreadable"  # the scan says why
        # Merely reading an SQLite file can leave an empty log beside it.
        return {path: (stat.st_mtime_ns, stat.st_size) for path, stat in stats.items() if stat.st_size}

    def _files(self, watch: _Watch) -> list[Path]:
        root = Path(watch.address.location)
        if not root.is_dir():
            return [root, *filter(Path.exists, [root.with_name(f"{root.name}-wal")])]
        if not watch.is_database:
            with ExitStack() as opened:
                source = self._maintenance.open(watch.address, self._maintenance.store.actor, opened)
                if isinstance(source, FileSource):
                    return [source.folder / name for name in source.names()]
            watch.is_database = True
        return [path for path in root.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
