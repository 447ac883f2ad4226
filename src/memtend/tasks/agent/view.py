"""What the agent may see: a masked copy of its namespaces, and read-only SQL on it."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from time import monotonic
from typing import Any, NamedTuple

from memtend.checks.context import Context
from memtend.engine.scan import ScanScope, masker_for, read
from memtend.model.errors import SourceError, UsageError
from memtend.model.finding import Unchecked
from memtend.model.memory import STATEMENT_ROLES, Memory
from memtend.model.snapshot import Snapshot
from memtend.tasks.job import Job
from memtend.text.secrets import mask, redact, secrets_in

SCHEMA = """
CREATE TABLE memory_observations (id TEXT PRIMARY KEY, session_id, observation, memory_type, context, tags,
  importance, file_path, created_at, created_at_epoch, embedded, status, resolved_at, superseded_by,
  confirmed, archived, namespace);
CREATE TABLE sessions (id TEXT PRIMARY KEY, title, summary, agent, started_at, created_at_epoch);
CREATE VIEW observations AS SELECT * FROM memory_observations;
"""
QUERY_SECONDS = 5
_LONGEST_VALUE = 8 << 20
_STEPS_BETWEEN_CHECKS = 200
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_PATH = re.compile(r"[\w./\\-]{1,300}\.[A-Za-z]\w{0,9}(?=$|[\s,:;])")

Row = dict[str, Any]


class VisibleMemory(NamedTuple):
    id: str  # unique in the view, unlike a source's own
    memory: Memory
    snapshot: Snapshot


class MemoryView:
    def __init__(self, snapshots: Sequence[Snapshot], progress: Callable[[str], None]) -> None:
        self._progress = progress
        names = Counter(snapshot.namespace for snapshot in snapshots)
        self.namespaces = {
            mask(s.namespace)
            if names[s.namespace] == 1 and s.namespace
            else f"{mask(s.namespace)}#{number}": s
            for number, s in enumerate(snapshots, 1)
        }
        self.entries: dict[str, VisibleMemory] = {}
        self._database = sqlite3.connect(":memory:", isolation_level=None)
        self._database.row_factory = sqlite3.Row
        self._database.executescript(SCHEMA)
        for name, snapshot in self.namespaces.items():
            progress("Copying memories")
            self._database.executemany(
                f"INSERT INTO memory_observations VALUES ({'?,' * 16}?)", self._rows(name, snapshot)
            )
        sessions = {session.id: session for snapshot in snapshots for session in snapshot.sessions}.values()
        rows = [[s.id, s.title, s.summary, s.agent, *_times(s.started_at)] for s in sessions]
        self._database.executemany(
            "INSERT OR IGNORE INTO sessions VALUES (?,?,?,?,?,?)", redact(rows, secrets_in(rows))
        )
        self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        self._database.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 64)
        self._database.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1_000)

    def entry(self, id: str) -> VisibleMemory:
        if id not in self.entries:
            raise UsageError(f"There is no memory with the id {id}.")
        return self.entries[id]

    def execute(self, sql: str, *parameters: object) -> list[Row]:
        """For memtend's own statements."""
        return [dict(row) for row in self._database.execute(sql, parameters)]

    @contextmanager
    def query(self, sql: str) -> Iterator[tuple[list[str], Iterator[list[Any]]]]:
        """For the agent's statements. Yields the columns, and the rows as they are computed."""
        deadline = monotonic() + QUERY_SECONDS

        def is_late() -> bool:
            self._progress("Querying")
            return monotonic() > deadline

        self._database.set_authorizer(_only_reading)
        self._database.set_progress_handler(is_late, _STEPS_BETWEEN_CHECKS)
        try:
            with closing(self._database.execute(sql)) as cursor:
                columns = [column[0] for column in cursor.description or ()]
                yield columns, (list(map(_cell, row)) for row in cursor)
        except (sqlite3.Error, ValueError, MemoryError) as error:
            self._progress("Querying")  # SQLite swallows what the handler raises
            if monotonic() > deadline:
                raise UsageError(f"The query ran for more than {QUERY_SECONDS} s.") from None
            raise UsageError(f"Only one SELECT statement is allowed, in SQLite's dialect: {error}") from None
        finally:
            self._database.set_progress_handler(None, 0)
            self._database.set_authorizer(None)

    def close(self) -> None:
        self._database.close()

    def _rows(self, name: str, snapshot: Snapshot) -> Iterator[tuple[Any, ...]]:
        indexed = {entry.id for index in snapshot.indexes if index.width for entry in index.entries}
        indexed = indexed or {entry.id for index in snapshot.indexes for entry in index.entries}
        for memory in snapshot.memories:
            if memory.role not in STATEMENT_ROLES or memory.deleted:
                continue
            id = memory.id if memory.id not in self.entries else f"{memory.id}~{len(self.entries)}"
            self.entries[id] = VisibleMemory(id, memory, snapshot)
            ended = memory.status in ("resolved", "superseded")
            importance, path = memory.metadata.get("importance"), _PATH.match(memory.context or "")
            yield (
                id,
                memory.session,
                memory.text,
                memory.type,
                memory.context or " > ".join(memory.heading) or None,
                ",".join(memory.tags),
                float(importance) if isinstance(importance, int | float) and abs(importance) < 1e9 else None,
                path and path[0],
                *_times(memory.created_at),
                memory.id in indexed,
                memory.status if ended else "active",
                _times(memory.status_changed_at)[0] if ended else None,
                memory.successor,
                memory.status == "confirmed",
                memory.archived,
                name,
            )


def masked_snapshots(job: Job) -> list[Snapshot]:
    """If the secrets cannot all be found, nothing is shown to a model."""
    masked: list[Snapshot] = []
    for key, source in job.sources.items():
        for snapshots in read(
            source, ScanScope(namespaces=job.shard.namespaces[key], repository=job.repository), job.progress
        ):
            masker, results = masker_for(snapshots, Context(cache=job.workspace.cache, progress=job.progress))
            for result in results:
                if isinstance(result, Unchecked):
                    raise SourceError(f"Nothing was sent to the model: {result.reason}")
            masked += map(masker.snapshot, snapshots)
            if unreadable := sum(len(snapshot.unreadable) for snapshot in snapshots):
                job.warn(f"Not checked: {unreadable:,} unreadable records or files in {key}.")
    return masked


def _times(time: datetime | None) -> tuple[str | None, int | None]:
    if time is None:
        return None, None
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}", int(time.timestamp())


def _only_reading(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    describing = action == sqlite3.SQLITE_PRAGMA and (first or "").lower() == "table_info"
    return sqlite3.SQLITE_OK if action in _READING or describing else sqlite3.SQLITE_DENY


def _cell(value: Any) -> Any:
    return f"{len(value)} bytes" if isinstance(value, bytes) else clipped(value)


def clipped(value: Any, characters: int = 8_000) -> Any:
    if isinstance(value, str) and len(value) > characters:
        return f"{value[:characters]}… ({len(value) - characters:,} more characters)"
    return value
