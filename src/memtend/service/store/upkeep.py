"""The store's health, vacuum and reindex, and the store as a source."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from memtend.history import purging
from memtend.model.errors import MemtendError
from memtend.model.progress import Progress, silent
from memtend.model.upkeep import Health, UpkeepRecord
from memtend.service.store.handle import StoreHandle
from memtend.store import auditing, vector_index
from memtend.store.embedding import Models
from memtend.store.upkeep import health, log, vacuum_reindex

if TYPE_CHECKING:
    from memtend.sources.store.source import StoreSource


def as_source(store: StoreHandle, owner: str | None = None) -> "StoreSource":
    """For `check`, `fix` and the engine. An admin's reaches all users or one; a member's, their own.

    Its snapshots hold the text, so whoever shows its findings to an admin must leave out other users'.
    """
    from memtend.sources.store.source import StoreSource

    if not store.actor.is_admin:
        store.require_person("review")
        if owner not in (None, store.actor.user):
            store.require_admin("review")
        owner = store.actor.user
    return StoreSource(store.database, offline_models(store), actor=store.actor, owner=owner)


def measure_health(store: StoreHandle, *, measure: bool = True) -> Health:
    """Measuring recall and the models takes seconds. Without `measure`, the last figures are given."""
    store.require_admin("health")
    return health.of_store(store.database, offline_models(store), measure=measure)


def vacuum(store: StoreHandle, progress: Progress = silent) -> UpkeepRecord:
    """Reclaim the space of deleted rows, and of audit entries past the setting `audit_days`."""
    store.require_admin("vacuum")
    started = datetime.now(UTC)
    purging.finish(store.database, store.settings)
    auditing.trim(store.database, store.settings.audit_days)
    done = vacuum_reindex.vacuum(store.database, health.SCHEMA, progress)
    return log.record(store.database, store.actor, "vacuum", started, **done)


def reindex(store: StoreHandle, progress: Progress = silent) -> UpkeepRecord:
    """Build every index again. Searches go on meanwhile."""
    store.require_admin("reindex")
    started = datetime.now(UTC)
    with store.database.lock("reindex", wait=False):
        done = vacuum_reindex.reindex(store.database, health.SCHEMA, progress)
        absorbed = vacuum_reindex.index_waiting(store.database, progress)
    return log.record(store.database, store.actor, "reindex", started, **done, absorbed=absorbed)


def run_periodic_upkeep(store: StoreHandle) -> None:
    """What a worker does every few seconds: trim the audit log, and index the latest vectors."""
    store.require_admin("reindex")
    auditing.trim(store.database, store.settings.audit_days)
    vector_index.index_few_waiting(store.database)


def finish_killed_purge(store: StoreHandle) -> None:
    """Clear what a purge that was killed after its commit left behind. With none it costs one query."""
    store.require_admin("purge")
    purging.finish_killed(store.database, store.settings)


def before_writing(store: StoreHandle) -> None:
    """Finish a killed purge, before the first write only. If that fails, the write still goes ahead."""
    if not store.has_written.is_set():
        store.has_written.set()
        with suppress(MemtendError, OSError):
            purging.finish_killed(store.database, store.settings)


def offline_models(store: StoreHandle) -> Models:
    return Models(store.database, store.models.embedders.offline())
