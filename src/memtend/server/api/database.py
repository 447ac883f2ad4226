"""Database maintenance and backups."""

from typing import Annotated

from pydantic import Field

from memtend.model.operation import Operation
from memtend.model.records import Page
from memtend.model.upkeep import Backup, Health, PurgeKind, PurgePreview, RestorePreview
from memtend.server.api.routing import Ids, Input, Paging, Routes
from memtend.server.services import CallerServices

routes = Routes("Database", "admin")


class PurgeScope(Input):
    kind: PurgeKind
    ids: Annotated[Ids, Field(description="For the kind `memories`.")] = []
    user: str | None = None
    namespace: str | list[str] | None = None


class PurgeInput(PurgeScope):
    as_of: Annotated[str, Field(description="From the preview. Later duplicates and expiries are spared.")]


@routes("GET", "/database")
def database_health(caller: CallerServices) -> Health:
    """Get the tables, the indexes, the dead share and the hints."""
    return caller.store.health(measure=False)


@routes("POST", "/database/refresh", status=202)
def refresh(caller: CallerServices) -> Operation:
    """Measure the indexes' recall and the models again."""
    return caller.operations.measure()


@routes("POST", "/database/vacuum", status=202)
def vacuum(caller: CallerServices) -> Operation:
    """Reclaim the space of deleted rows."""
    return caller.operations.vacuum()


@routes("POST", "/database/reindex", status=202)
def reindex(caller: CallerServices) -> Operation:
    """Build every index again. Searches go on meanwhile."""
    return caller.operations.reindex()


@routes("POST", "/database/purge/preview")
def preview_purge(caller: CallerServices, body: PurgeScope) -> PurgePreview:
    """Say what a purge would destroy."""
    return caller.store.preview_purge(**body.given())


@routes("POST", "/database/purge", status=202)
def purge(caller: CallerServices, body: PurgeInput) -> Operation:
    """Destroy duplicates, expired memories, named memories, or all of one user's. It cannot be undone."""
    return caller.operations.purge(**body.given())


@routes("GET", "/backups")
def backups(caller: CallerServices, query: Paging) -> Page[Backup]:
    """List the backups, the newest first."""
    return query.cut(caller.store.backups())


@routes("POST", "/backups", status=202)
def backup(caller: CallerServices) -> Operation:
    """Write and verify a backup."""
    return caller.operations.backup()


@routes("GET", "/backups/{name}")
def preview_restore(caller: CallerServices, name: str) -> RestorePreview:
    """Verify a backup, and say what restoring it would change."""
    return caller.store.preview_restore(name)


@routes("POST", "/backups/{name}/restore", status=202)
def restore_backup(caller: CallerServices, name: str) -> Operation:
    """Put a backup's memories in place of the store's, after backing those up."""
    return caller.operations.restore_backup(name)


@routes("GET", "/operations")
def operations(caller: CallerServices, query: Paging) -> Page[Operation]:
    """List the upkeep that was started since the server was, the newest first."""
    return query.cut(caller.operations.all())


@routes("GET", "/operations/{id}")
def get_operation(caller: CallerServices, id: str) -> Operation:
    """Follow an operation, until its status is no longer `running`."""
    return caller.operations.get(id)


@routes("POST", "/operations/{id}/cancel")
def cancel_operation(caller: CallerServices, id: str) -> Operation:
    """Ask an operation to stop at its next step."""
    return caller.operations.cancel(id)
