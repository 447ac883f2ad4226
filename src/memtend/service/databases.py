"""Health, vacuum and reindex for another tool's PostgreSQL database, with the rights of its URL."""

from datetime import UTC, datetime

from memtend.model.progress import Progress, silent
from memtend.model.source import SourceOptions
from memtend.model.upkeep import Health, UpkeepRecord
from memtend.sources.store import detect
from memtend.store.database import Database
from memtend.store.upkeep import health, vacuum_reindex


class _UnmigratedDatabase(Database):
    def _migrate(self) -> None:
        """memtend makes nothing in a database that is not its own."""


def holds_store(location: str) -> bool:
    """Whether a path or URL is that of a memtend store. Nothing is made or changed there."""
    found = detect.detect(location, SourceOptions())
    for source in found:
        source.close()
    return bool(found)


class OtherDatabase:
    """Its methods are those of a Store."""

    def __init__(self, url: str) -> None:
        self.database = _UnmigratedDatabase(url)

    def health(self) -> Health:
        return health.of_any(self.database)

    def vacuum(self, progress: Progress = silent) -> UpkeepRecord:
        started, done = datetime.now(UTC), vacuum_reindex.vacuum(self.database, "", progress)
        return UpkeepRecord("vacuum", started, datetime.now(UTC), done)

    def reindex(self, progress: Progress = silent) -> UpkeepRecord:
        started, done = datetime.now(UTC), vacuum_reindex.reindex(self.database, "", progress)
        return UpkeepRecord("reindex", started, datetime.now(UTC), done)

    def close(self) -> None:
        self.database.close()
