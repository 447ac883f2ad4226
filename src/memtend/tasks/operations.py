"""Running operations: upkeep that one process does, and keeps a record of in memory."""

from collections.abc import Callable
from datetime import UTC, datetime
from threading import Lock
from typing import Any

from msgspec.structs import replace

from memtend.model.errors import ChangedError
from memtend.model.operation import Operation
from memtend.model.progress import Progress
from memtend.model.run import new_run_id
from memtend.tasks.background import Background, Control, failure_message

_KEPT = 100

# It returns the fields of Operation that hold its result. An `error` among them makes it a failure.
Work = Callable[[Progress], dict[str, Any]]


class OperationRunner(Background):
    """Only one operation of each action runs at a time."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = Lock()
        self._known: dict[str, Operation] = {}
        self._running: dict[str, Callable[[], object]] = {}  # each one's `on_cancel`
        self._cancelled: set[str] = set()

    def start(
        self,
        action: str,
        user: str,
        work: Work,
        *,
        per_user: bool = False,
        on_cancel: Callable[[], object] = lambda: None,
    ) -> Operation:
        """`on_cancel` withdraws what the work has left to the workers. A shutdown does not call it."""
        operation = Operation(id=new_run_id(), action=action, started_by=user, started_at=datetime.now(UTC))
        with self._lock:
            for other in (self._known[id] for id in self._running):
                if other.action == action and not (per_user and other.started_by != user):
                    raise ChangedError(f"Operation {other.id} is doing that already. Wait for it to end.")
            for old in [id for id in self._known if id not in self._running][:-_KEPT]:
                del self._known[old]
                self._cancelled.discard(old)
            self._known[operation.id], self._running[operation.id] = operation, on_cancel
            self.spawn(operation.id, self._run, operation.id, work)
        return operation

    def all(self) -> list[Operation]:
        with self._lock:
            return list(reversed(self._known.values()))

    def cancel(self, id: str) -> None:
        if on_cancel := self._running.get(id):
            self._cancelled.add(id)
            on_cancel()

    def _run(self, id: str, work: Work) -> None:
        def show(doing: str, done: int, total: int) -> None:
            self._known[id] = replace(self._known[id], doing=doing, done=done, total=total)

        control = Control(show, lambda: id in self._cancelled or self.stopping.is_set())
        try:
            try:
                fields = work(control.progress)
            finally:
                if id in self._cancelled:  # again, as the work may have queued more since the cancel
                    self._running[id]()
        except Exception as error:  # noqa: BLE001 - an operation must end, even on a bug
            fields = {} if control.stopped else {"error": failure_message(error)}
        status = control.stopped or ("failed" if fields.get("error") else "completed")
        with self._lock:
            self._known[id] = replace(self._known[id], status=status, finished_at=datetime.now(UTC), **fields)
            del self._running[id]
