"""The results of a store's upkeep: backups, imports, purges, re-embedding and health."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from memtend.model.records import Record

PurgeKind = Literal["duplicates", "expired", "memories", "user"]
JobState = Literal["pending", "running", "completed", "failed"]

DEAD_SHARE_LIMIT = 0.2
_FEW_DEAD = 50  # autovacuum's own threshold


class UpkeepRecord(Struct, frozen=True):
    """One finished piece of upkeep."""

    action: str
    started_at: datetime
    finished_at: datetime
    detail: Mapping[str, Any]

    @property
    def seconds(self) -> float:
        return (self.finished_at - self.started_at).total_seconds()


class Backup(Struct, frozen=True, kw_only=True):
    """A backup or an export: the format is the same."""

    name: str
    path: str
    created_at: datetime
    bytes: int
    memories: Mapping[str, int]  # by owner
    reason: str


class RestorePreview(Struct, frozen=True, kw_only=True):
    backup: Backup
    replaced: int  # memories in the store now
    lost: int  # of them, those that the backup lacks
    revived: int  # forgotten or purged since, and in use again afterwards
    edited: int  # since, so that the backup's text or fields come back
    confirmations: int  # given or taken back since
    retirements: int  # superseded, resolved or archived since, or put back in use

    @property
    def effects(self) -> dict[str, int]:
        return {
            "Written since, and removed by this": self.lost,
            "Forgotten or purged since, and brought back": self.revived,
            "Edited since, and put back as they were": self.edited,
            "Confirmations given or taken back since, and reverted": self.confirmations,
            "Retired, archived or reopened since, and reverted": self.retirements,
        }


class Restored(Struct, frozen=True, kw_only=True):
    memories: int
    previous: Backup | None  # the store as it was


class Imported(Struct, kw_only=True):
    added: int = 0
    present: int = 0  # the store had the text already
    deleted: int = 0  # skipped, since the text was forgotten or purged here
    vectors: int = 0  # taken over; the rest are queued
    masked: int = 0  # memories that lost a credential
    quarantined: int = 0
    unread: list[str] = []  # records that could not be taken, with the cause
    unembedded: list[str] = []  # why vectors are still queued


class PurgePreview(Struct, frozen=True, kw_only=True):
    kind: PurgeKind
    as_of: datetime  # pass it to `purge`, which then spares whatever came later
    count: int
    confirmed: int
    owners: Mapping[str, int]
    derived: int  # other memories that will be hidden
    backs_up: bool
    sample: Sequence[Record]  # masked, and only those that the caller may read
    derived_sample: Sequence[Record]  # likewise
    survivors: Mapping[str, Record]  # the copy that stays, by the id of each duplicate in the sample


class Purged(Struct, frozen=True, kw_only=True):
    count: int
    hidden: int = 0
    backup: Backup | None = None
    unreachable: Sequence[str] = ()  # where the text still is


class EmbeddingJob(Struct, frozen=True, kw_only=True):
    """One namespace's vectors of one model."""

    owner: str
    namespace: str
    model: str
    state: JobState
    attempts: int
    error: str | None
    updated_at: datetime


class ReembedPlan(Struct, frozen=True, kw_only=True):
    model: str | None  # None if each namespace keeps its own
    jobs: int
    switches: int  # namespaces that change their model
    texts: int
    swapped: Sequence[str] = ()  # models that no longer give the vectors stored under their name


class Embedded(Struct, kw_only=True):
    """What one pass over the jobs did."""

    texts: int = 0
    completed: int = 0
    switched: int = 0
    errors: list[str] = []
    elsewhere: bool = False  # another process is running the jobs


class EmbeddingStatus(Struct, frozen=True, kw_only=True):
    default: str  # the model of new namespaces
    models: Mapping[str, int]  # how many namespaces each serves
    namespaces: Sequence[tuple[str, str]]  # the first hundred, each with its model
    jobs: Mapping[str, int]  # by state
    done: int  # texts, in the namespaces of the unfinished jobs
    total: int
    unfinished: Sequence[EmbeddingJob]  # the first hundred, failures first


class Reembedded(Struct, frozen=True):
    plan: ReembedPlan
    embedded: Embedded
    status: EmbeddingStatus


class TableHealth(Struct, frozen=True, kw_only=True):
    """Here and in IndexHealth, None stands for what the database does not count."""

    name: str
    bytes: int | None
    index_bytes: int | None
    live: int
    dead: int | None = None
    sequential_scans: int | None = None
    index_scans: int | None = None
    tuples_read: int | None = None
    tuples_fetched: int | None = None
    inserts: int | None = None
    updates: int | None = None
    deletes: int | None = None
    last_vacuum: datetime | None = None
    last_autovacuum: datetime | None = None
    last_analyze: datetime | None = None
    last_autoanalyze: datetime | None = None

    @property
    def dead_share(self) -> float | None:
        return None if self.dead is None else self.dead / max(self.live + self.dead, 1)

    @property
    def needs_vacuum(self) -> bool:
        return (self.dead or 0) >= _FEW_DEAD and (self.dead_share or 0) > DEAD_SHARE_LIMIT


class IndexHealth(Struct, frozen=True, kw_only=True):
    name: str
    table: str
    method: str
    bytes: int | None
    unique: bool
    valid: bool = True
    settings: str = ""
    scans: int | None = None
    tuples_read: int | None = None
    tuples_fetched: int | None = None


class RecallMeasurement(Struct, frozen=True, kw_only=True):
    """The share of the exact ten nearest vectors that the quick search finds."""

    index: str
    recall: float
    queries: int
    settings: str
    measured_at: datetime
    previous: float | None = None


class Hint(Struct, frozen=True):
    kind: str
    message: str
    remedy: str
    action: str = ""  # the upkeep that is the remedy: vacuum, reindex, reembed or backup


class Health(Struct, frozen=True, kw_only=True):
    location: str
    engine: str  # with its version
    bytes: int
    dead_share: float  # PostgreSQL: of the tuples; SQLite: of the file's pages, the free ones
    tables: Sequence[TableHealth]  # the largest first
    indexes: Sequence[IndexHealth]
    recall: Sequence[RecallMeasurement] = ()
    hints: Sequence[Hint] = ()
    unchecked: Sequence[str] = ()
    # Only memtend's own store has these.
    active: int | None = None
    refusals: int | None = None  # in 24 hours
    last: Mapping[str, UpkeepRecord] = {}  # by action
    last_maintenance: datetime | None = None
    last_backup: datetime | None = None
