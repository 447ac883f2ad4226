"""The store's health, its tidying, and the store as a source."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from memtend.model.errors import MemtendError
from memtend.model.progress import Progress, silent
from memtend.model.upkeep import Health, UpkeepRecord
from memtend.service.store.authorise import Gate
from memtend.store import auditing, vector_index
from memtend.store.database import BusyError
from memtend.store.embedding import Models
from memtend.store.upkeep import health, log, tidying

if TYPE_CHECKING:
    from memtend.sources.store.source import StoreSource

PURGE_LOCK = "purge"  # held until the purge has cleared up after itself


class Upkeep(Gate):
    def as_source(self, owner: str | None = None) -> "StoreSource":
        """For `check`, `fix` and the engine. An admin's reaches all users or one; a member's, their own.

        Its snapshots hold the text, so whoever shows its findings to an admin must leave out other users'.
        """
        from memtend.sources.store.source import StoreSource

        if not self.actor.is_admin:
            self.require_person("review")
            if owner not in (None, self.actor.user):
                self.require_admin("review")
            owner = self.actor.user
        return StoreSource(self.database, self._models_at_hand(), actor=self.actor, owner=owner)

    def health(self, *, measure: bool = True) -> Health:
        """Measuring recall and the models takes seconds. Without `measure`, the last figures are given."""
        self.require_admin("health")
        return health.of_store(self.database, self._models_at_hand(), measure=measure)

    def vacuum(self, progress: Progress = silent) -> UpkeepRecord:
        """Reclaim the room of deleted rows, and of audit entries past the setting `audit_days`."""
        self.require_admin("vacuum")
        started = datetime.now(UTC)
        self._finish_purge()
        auditing.trim(self.database, self.settings.audit_days)
        done = tidying.vacuum(self.database, health.SCHEMA, progress)
        return log.record(self.database, self.actor, "vacuum", started, **done)

    def reindex(self, progress: Progress = silent) -> UpkeepRecord:
        """Build every index again. Searches go on meanwhile."""
        self.require_admin("reindex")
        started = datetime.now(UTC)
        with self.database.lock("reindex", wait=False):
            done = tidying.reindex(self.database, health.SCHEMA, progress)
            absorbed = tidying.absorb(self.database, progress)
        return log.record(self.database, self.actor, "reindex", started, **done, absorbed=absorbed)

    def do_chores(self) -> None:
        """What a worker does every few seconds: trim the audit log, and index the latest vectors."""
        self.require_admin("reindex")
        auditing.trim(self.database, self.settings.audit_days)
        vector_index.absorb_few(self.database)

    def finish_killed_purge(self) -> None:
        """Clear what a purge that was killed after its commit left behind. With none it costs one query."""
        self.require_admin("purge")
        self._finish_killed_purge()

    def _before_writing(self) -> None:
        """Only the first write since the store was opened looks. A failure here is not the write's."""
        if not self._has_written.is_set():
            self._has_written.set()
            with suppress(MemtendError, OSError):
                self._finish_killed_purge()

    def _finish_killed_purge(self) -> None:
        if self._awaits_scrub():
            with suppress(BusyError), self.database.lock(PURGE_LOCK, wait=False):
                self._finish_purge()

    def _awaits_scrub(self) -> bool:
        with self.database.reading() as connection:
            return log.awaits_scrub(log.latest(connection))

    def _models_at_hand(self) -> Models:
        return Models(self.database, self.models.embedders.at_hand())

    def _finish_purge(self) -> list[str]:
        """Clear free pages and caches of the last purge, unless that is done. Name what is out of reach."""
        from memtend.engine.workspace import Workspace

        started = datetime.now(UTC)
        if not self._awaits_scrub():
            return []
        with Workspace(self.settings) as workspace:
            workspace.cache.clear()
        copies = self.database.scrub()
        log.record(self.database, None, log.SCRUB, started)
        return copies
