"""Starting long upkeep in the background, and following it."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from memtend.model.errors import NotFoundError, UsageError
from memtend.model.operation import Operation
from memtend.model.progress import Progress
from memtend.model.run import Outcome
from memtend.model.upkeep import Reembedded
from memtend.service.reviews import Reviews
from memtend.service.store import Store, inputs
from memtend.store.upkeep import scheduling
from memtend.store.writer import writing
from memtend.tasks.background import EXPECTED_ERRORS, failure_message
from memtend.tasks.operations import OperationRunner

_ACCEPT = "accept"
_POLL_SECONDS = 1


class Operations:
    """The Store methods of the same names. A wrong request is refused at once; the work is not waited for."""

    def __init__(self, store: Store, runner: OperationRunner) -> None:
        self._store, self._runner = store, runner

    def vacuum(self) -> Operation:
        return self._start("vacuum", "maintenance", self._store.vacuum)

    def reindex(self) -> Operation:
        return self._start("reindex", "maintenance", self._store.reindex)

    def measure(self) -> Operation:
        """Refresh the measurements of `health` that take time."""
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
        store = self._store

        def work(show: Progress) -> dict[str, Any]:
            done = store.reembed(model, namespace=namespace, force=force, limit=limit, progress=show)
            while done.embedded.elsewhere:  # follow the worker that has the jobs, so that cancel applies
                show("Embedding", done.status.done, done.status.total)
                time.sleep(_POLL_SECONDS)
                embedded = store.run_embedding_jobs(limit=limit, patient=False, progress=show)
                done = Reembedded(done.plan, embedded, store.embedding_status())
            show("Embedding", done.embedded.texts, done.embedded.texts)
            return {"reembedded": done, "error": " ".join(done.embedded.errors) or None}

        return self._runner.start(
            "reembed", store.actor.user, work, on_cancel=lambda: self._withdraw(namespace)
        )

    def stop_embedding(self) -> None:
        """Also the jobs that no operation follows: those that a failure or a restart left to the workers."""
        for operation in self.all():
            if operation.action == "reembed":
                self._runner.cancel(operation.id)
        self._withdraw(None)

    def accept(self, reviews: Reviews, ids: Sequence[str], then: Callable[[Outcome], object]) -> Operation:
        """Any person may. The outcome goes to `then` alone, since every admin sees the operations."""
        self._store.require_person(_ACCEPT)

        def work(show: Progress) -> dict[str, Any]:
            try:
                then(reviews.accept(ids, progress=show))
            except EXPECTED_ERRORS as error:
                then(Outcome(failures=[failure_message(error)]))
                raise
            return {}

        return self._runner.start(_ACCEPT, self._store.actor.user, work, per_user=True)

    def accepting(self) -> Operation | None:
        """The caller's own, while it runs."""
        wanted = (_ACCEPT, self._store.actor.user, "running")
        return next((o for o in self._runner.all() if (o.action, o.started_by, o.status) == wanted), None)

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
        return self._runner.all()

    def get(self, id: str) -> Operation:
        for operation in self.all():
            if operation.id == id:
                return operation
        raise NotFoundError(f"There is no operation {id}.")

    def cancel(self, id: str) -> Operation:
        """It stops at its next step."""
        self._runner.cancel(self.get(id).id)
        return self.get(id)

    def _withdraw(self, namespace: inputs.Names) -> None:
        with writing(self._store.database, self._store.actor, all_rows=True) as writer:
            scheduling.cancel(writer, inputs.prefixes(namespace))

    def _start(self, action: str, field: str, work: Callable[[Progress], object]) -> Operation:
        self._store.require_admin(action)
        return self._runner.start(action, self._store.actor.user, lambda show: {field: work(show)})
