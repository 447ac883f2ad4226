"""The status of a store and its attached sources, from what the last scans stored."""

from contextlib import ExitStack
from datetime import datetime
from typing import Literal

from msgspec import Struct
from sqlalchemy import select

from memtend.engine.scan import ScanScope, select_namespaces
from memtend.history import scans
from memtend.model.errors import MemtendError, NotFoundError
from memtend.model.records import Counts
from memtend.model.tasks import FindingCount, ScanSummary
from memtend.model.verification import Coverage
from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews
from memtend.service.store import Store, inputs
from memtend.service.tasks import Tasks
from memtend.store.upkeep.health import last_maintenance

OverallStatus = Literal["errors", "unchecked", "warnings", "healthy"]

_RECENT_SCANS = 200


class SourceSummary(Struct, frozen=True):
    key: str
    kind: str
    scan: ScanSummary | None  # the last one that finished
    problems: list[str]  # why the latest scan failed, or what it could not check


class Overview(Struct, frozen=True, kw_only=True):
    """`counts` are of the store. The verdict and the findings take in the attached sources too."""

    verdict: OverallStatus
    counts: Counts
    findings: list[FindingCount]
    sources: list[SourceSummary]
    refusals: int  # in 24 hours
    last_maintenance: datetime | None
    verification: Coverage | None  # of all users' memories, so only an admin is told


class StatusReader:
    def __init__(self, maintenance: Maintenance, store: Store) -> None:
        self._maintenance, self._store = maintenance, store
        self._reviews = Reviews(maintenance, store)

    def overview(self, namespace: str | None = None) -> Overview:
        sources = self.sources()
        self.require_place(namespace)
        findings = self._reviews.counts(namespace=namespace)
        with self._store.database.reading() as connection:
            maintained_at = last_maintenance(connection)
        return Overview(
            verdict=_verdict(findings, sources),
            counts=self._store.counts(namespace),
            findings=findings,
            sources=sources,
            refusals=self._store.refusals(),
            last_maintenance=maintained_at,
            verification=_coverage(sources) if self._store.actor.is_admin else None,
        )

    def sources(self) -> list[SourceSummary]:
        tasks = Tasks(self._maintenance, self._store)
        last = {scan.source: scan for scan in tasks.scans()}
        problems = {
            address.key: list(filter(None, (run.error, *run.warnings)))
            for run in reversed(tasks.runs(task="scan", limit=_RECENT_SCANS).items)
            if run.finished and run.request.namespace is None
            for address in run.request.sources
        }
        return [
            SourceSummary(key, address.kind, last.get(key), problems.get(key, []))
            for key, address in self._maintenance.sources.items()
        ]

    def scan_state(self) -> Literal["running", "never", "done"]:
        """Of the sources whose findings the caller sees: "never" if one has not been scanned to the end."""
        keys = self._maintenance.sources if self._store.actor.is_admin else [self._maintenance.own.key]
        tasks = Tasks(self._maintenance)
        running = (
            run
            for run in tasks.runs(task="scan", limit=len(self._maintenance.sources) + 1).items
            if not run.finished
        )
        if any(address.key in keys for run in running for address in run.request.sources):
            return "running"
        return "done" if {scan.source for scan in tasks.scans()}.issuperset(keys) else "never"

    def own_findings(self) -> tuple[datetime | None, list[FindingCount]]:
        """When the store was last scanned, and the caller's findings in it. An agent may ask."""
        key = self._maintenance.own.key
        with self._store.database.reading() as connection:
            scan = scans.latest(connection, key)
        return scan.at if scan else None, self._reviews.counts(source=key)

    def require_place(self, namespace: str | None, source: str | None = None) -> None:
        """Raise NotFoundError for a namespace or a source that the caller does not have."""
        admin = self._store.actor.is_admin
        known = self._maintenance.sources if admin else [self._maintenance.own.key]
        if source is not None and source not in known and not self._reviews.counts(source=source):
            raise NotFoundError(f"There is no source {source}.")
        if namespace is None or self._reviews.counts(namespace=namespace):
            return
        if not (admin and self._is_attached(inputs.name(namespace, "namespace"))):
            self._store.require_namespace(namespace)

    def _is_attached(self, namespace: str) -> bool:
        with ExitStack() as opened:
            return any(
                select_namespaces(
                    self._maintenance.open(address, self._store.actor, opened), ScanScope(namespace=namespace)
                )
                for address in self._maintenance.attached.values()
            )


def is_reachable(store: Store) -> bool:
    try:
        with store.database.reading() as connection:
            return bool(connection.scalar(select(1)))
    except (MemtendError, OSError):
        return False


def _coverage(sources: list[SourceSummary]) -> Coverage | None:
    figures = (source.scan.figures.get("verification") for source in sources if source.scan)
    return Coverage.total(Coverage(**counts) for counts in figures if counts)


def _verdict(findings: list[FindingCount], sources: list[SourceSummary]) -> OverallStatus:
    severities = {found.severity for found in findings}
    if "error" in severities:
        return "errors"
    if any(source.problems or not source.scan for source in sources):
        return "unchecked"
    return "warnings" if "warning" in severities else "healthy"
