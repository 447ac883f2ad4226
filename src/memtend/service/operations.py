"""Starting long upkeep in the background, and following it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from threading import Event, Lock, Thread
from typing import Any

from msgspec.structs import replace

from memtend.model.errors import ChangedError, MemtendError, NotFoundError, UsageError
from memtend.model.operation import Operation
from memtend.model.progress import Progress
from memtend.model.run import Outcome, new_run_id
from memtend.service.reviews import Reviews
from memtend.service.store import Store
from memtend.text.secrets import mask

_KEPT = 100
_ACCEPT = "accept"


class _CancelledError(Exception):
    pass


class Background:
    """A process's operations. Only one of each action runs at a time."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._known: dict[str, Operation] = {}
        self._running: dict[str, tuple[Thread, Event]] = {}

    def start(
        self,
        action: str,
        user: str,
        gives: str | None,
        work: Callable[[Progress], object],
        *,
        own: bool = False,
    ) -> Operation:
        """`gives` is the field for the work's result. With `own`, each user may have one going."""
        operation = Operation(id=new_run_id(), action=action, started_by=user, started_at=datetime.now(UTC))
        with self._lock:
            for other in map(self._known.__getitem__, self._running):
                if other.action == action and not (own and other.started_by != user):
                    raise ChangedError(f"Operation {other.id} is doing that already. Wait for it to end.")
            for old in [id for id in self._known if id not in self._running][:-_KEPT]:
                del self._known[old]
            stop = Event()
            thread = Thread(target=self._do, args=(operation.id, gives, work, stop), daemon=True)
            self._known[operation.id], self._running[operation.id] = operation, (thread, stop)
            thread.start()
        return operation

    def all(self) -> list[Operation]:
        with self._lock:
            return list(reversed(self._known.values()))

    def cancel(self, id: str) -> None:
        if running := self._running.get(id):
            running[1].set()

    def close(self) -> None:
        with self._lock:
            running = list(self._running.values())
        for _, stop in running:
            stop.set()
        for thread, _ in running:
            thread.join()

    def _do(self, id: str, gives: str | None, work: Callable[[Progress], object], stop: Event) -> None:
        def progress(doing: str, done: int, total: int) -> None:
            if stop.is_set():
                raise _CancelledError
            self._known[id] = replace(self._known[id], doing=doing, done=done, total=total)

        ending: dict[str, Any] = {
            "status": "failed",
            "error": "This is a bug in memtend. See the server's log.",
        }
        try:
            result = work(progress)
            ending = {"status": "completed"} | ({gives: result} if gives else {})
        except _CancelledError:
            ending = {"status": "cancelled"}
        except (MemtendError, OSError) as error:
            ending["error"] = mask(str(error))
        finally:
            with self._lock:
                self._known[id] = replace(self._known[id], finished_at=datetime.now(UTC), **ending)
                del self._running[id]


class Operations:
    """The Store methods of the same names. A wrong request is refused at once; the work is not waited for."""

    def __init__(self, store: Store, background: Background) -> None:
        self._store, self._background = store, background

    def vacuum(self) -> Operation:
        return self._start("vacuum", "maintenance", self._store.vacuum)

    def reindex(self) -> Operation:
        return self._start("reindex", "maintenance", self._store.reindex)

    def measure(self) -> Operation:
        """Refresh the figures of `health` that take time."""
        return self._start("health", "health", lambda _: self._store.health())

    def backup(self) -> Operation:
        return self._start("backup", "backup", self._store.backup)

    def restore_backup(self, name: str) -> Operation:
        if name not in [backup.name for backup in self._store.backups()]:
            raise NotFoundError(f"There is no backup {name}.")
        return self._start("restore-backup", "restored", lambda show: self._store.restore_backup(name, show))

    def purge(self, kind: str, *, as_of: datetime | str | None = None, **choice: Any) -> Operation:
        self._store.preview_purge(kind, **choice)
        return self._start(
            "purge", "purged", lambda show: self._store.purge(kind, as_of=as_of, progress=show, **choice)
        )

    def reembed(
        self,
        model: str | None = None,
        *,
        namespace: str | Sequence[str] | None = None,
        force: bool = False,
        limit: int | None = None,
    ) -> Operation:
        self.require_known_model(model)
        self._store.preview_reembed(model, namespace=namespace, force=force)
        return self._start(
            "reembed",
            "reembedded",
            lambda show: self._store.reembed(
                model, namespace=namespace, force=force, limit=limit, progress=show
            ),
        )

    def accept(self, reviews: Reviews, ids: Sequence[str], then: Callable[[Outcome], object]) -> Operation:
        """Any person may. The outcome goes to `then` alone, since every admin sees the operations."""
        self._store.require_person(_ACCEPT)

        def work(show: Progress) -> None:
            def progress(doing: str, done: int, total: int) -> None:
                try:
                    show(doing, done, total)
                except _CancelledError:  # the fixes made so far are a run, which needs its outcome
                    raise ChangedError("it was cancelled before all fixes were made") from None

            try:
                then(reviews.accept(ids, progress=progress))
            except (MemtendError, OSError) as error:
                then(Outcome(failures=[mask(str(error))]))
                raise

        return self._background.start(_ACCEPT, self._store.actor.user, None, work, own=True)

    def accepting(self) -> Operation | None:
        """The caller's own, while it runs."""
        wanted = (_ACCEPT, self._store.actor.user, "running")
        return next((o for o in self._background.all() if (o.action, o.started_by, o.status) == wanted), None)

    def require_known_model(self, model: str | None) -> None:
        """Any other name would be a folder to open or a download to start, which no request may choose."""
        status = self._store.embedding_status()
        known = dict.fromkeys([status.default, *status.models])
        if model is not None and model not in known:
            raise UsageError(
                f"The model must be one of: {', '.join(known)}."
                " To move to another, set embedder.model and start the server again."
            )

    def all(self) -> list[Operation]:
        """The newest first."""
        self._store.require_admin("operations")
        return self._background.all()

    def get(self, id: str) -> Operation:
        for operation in self.all():
            if operation.id == id:
                return operation
        raise NotFoundError(f"There is no operation {id}.")

    def cancel(self, id: str) -> Operation:
        """It stops at its next step."""
        self._background.cancel(self.get(id).id)
        return self.get(id)

    def _start(self, action: str, gives: str, work: Callable[[Progress], object]) -> Operation:
        self._store.require_admin(action)
        return self._background.start(action, self._store.actor.user, gives, work)
