"""Health, vacuum and reindex for another tool's PostgreSQL database, with the rights of its URL."""

import os
from datetime import UTC, datetime
from pathlib import Path

from memtend.model.progress import Progress, silent
from memtend.model.source import SourceOptions
from memtend.model.upkeep import Health, UpkeepRecord
from memtend.sources.signatures import SourceLocation, is_store
from memtend.store.database import Database
from memtend.store.upkeep import health, vacuum_reindex


def holds_store(location: str) -> bool:
    """Whether a path or URL is that of a memtend store. Nothing is made or changed there."""
    at = SourceLocation(location, SourceOptions())
    if not (at.may_be_store if "://" in location else is_store(Path(os.path.expanduser(location)))):  # noqa: PTH111
        return False
    from memtend.sources.store.source import open_sources

    found = open_sources(at)
    for source in found:
        source.close()
    return bool(found)


class OtherDatabase(Database):
    """It has the upkeep methods of a Store."""

    def health(self) -> Health:
        return health.of_any(self)

    def vacuum(self, progress: Progress = silent) -> UpkeepRecord:
        started, done = datetime.now(UTC), vacuum_reindex.vacuum(self, "", progress)
        return UpkeepRecord("vacuum", started, datetime.now(UTC), done)

    def reindex(self, progress: Progress = silent) -> UpkeepRecord:
        started, done = datetime.now(UTC), vacuum_reindex.reindex(self, "", progress)
        return UpkeepRecord("reindex", started, datetime.now(UTC), done)

    def _migrate(self) -> None:
        """memtend makes nothing in a database that is not its own."""
