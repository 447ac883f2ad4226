"""Long-running upkeep of the store."""

from datetime import datetime

from msgspec import Struct

from memtend.model.tasks import TaskStatus
from memtend.model.upkeep import Backup, Health, Purged, Reembedded, Restored, UpkeepRecord


class Operation(Struct, frozen=True, kw_only=True):
    """One vacuum, backup or the like. It is known until the process that does it ends."""

    id: str
    action: str
    status: TaskStatus = "running"
    started_by: str
    started_at: datetime
    finished_at: datetime | None = None
    doing: str = ""
    done: int = 0
    total: int = 0  # 0 if unknown
    error: str | None = None
    # A completed operation has the one of these that goes with its action.
    maintenance: UpkeepRecord | None = None
    health: Health | None = None
    backup: Backup | None = None
    restored: Restored | None = None
    purged: Purged | None = None
    reembedded: Reembedded | None = None

    @property
    def finished(self) -> bool:
        return self.status != "running"
