"""What running a task and scheduling it share: the right to, and the request that is given."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memtend.model.errors import NotFoundError, UsageError
from memtend.model.source import Address, SourceOptions
from memtend.model.tasks import RunRequest, Task
from memtend.service.maintenance import Maintenance
from memtend.service.sources import open_named
from memtend.service.store import Store, inputs
from memtend.store import auditing
from memtend.tasks.catalog import Catalog
from memtend.tasks.check_task import checks_of
from memtend.tasks.path_guard import roots


class Ordering:
    def __init__(self, maintenance: Maintenance, store: Store | None = None) -> None:
        self._maintenance, self._store = maintenance, store or maintenance.store
        self._store.require_admin("tasks")
        self._actor, self._database = self._store.actor, self._store.database

    def catalog(self) -> Catalog:
        """`tasks` has them by name, and `problems` says which task files cannot be used."""
        return Catalog(self._maintenance.project)

    def _request(
        self, task: str | Task, keys: Sequence[str], namespace: str | None, *, write: bool, dry_run: bool
    ) -> RunRequest:
        maintenance = self._maintenance
        task = task if isinstance(task, Task) else self.catalog().named(inputs.name(task, "task"))
        checks_of(task, self._store.settings)
        if task.prompt and not self._store.settings.llm.model:
            raise UsageError(
                f"The task {task.name} has a prompt, so it needs a language model: set llm.model."
            )
        addresses = self._addresses(task, keys)
        folders = [maintenance.project, *([Path(task.file).parent] if task.file else [])]
        return RunRequest(
            task=task,
            sources=addresses,
            roots=roots(addresses, folders),
            namespace=None if namespace is None else inputs.name(namespace, "namespace"),
            repo=maintenance.repo,
            project=str(maintenance.project) if (maintenance.project / ".git").exists() else None,
            write=write,
            dry_run=dry_run,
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
