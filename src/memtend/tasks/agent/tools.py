"""The agent's tools. Each is a class: its docstring and fields are what the model is told."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from memtend.model.errors import UsageError
from memtend.model.fix import Add
from memtend.tasks.agent.proposals import Proposals
from memtend.tasks.agent.repository import RepositoryFiles
from memtend.tasks.agent.view import MemoryView, Row, clipped
from memtend.tasks.archiving import is_old
from memtend.tasks.statistics import statistics_of
from memtend.text import neighbours

MOST_ROWS = 500
_PAGE_CHARACTERS = 40_000
_SEARCH_FLOOR = 0.05

Limit = Annotated[int, Meta(ge=1)]
Offset = Annotated[int, Meta(ge=0, le=100_000, description="Pass a result's next_offset for its next page.")]
Short = Annotated[str, Meta(max_length=1_000)]
Id = str | int
_MEMORY = (
    "SELECT id, observation, memory_type, context, status, confirmed, created_at, namespace FROM observations"
)


@dataclass(frozen=True)
class ToolContext:
    view: MemoryView
    files: RepositoryFiles
    proposals: Proposals


class AgentTool(Struct, kw_only=True):
    def call(self, context: ToolContext) -> Row:
        raise NotImplementedError


class PagedTool(AgentTool, kw_only=True):
    limit: Limit = 10
    offset: Offset = 0

    def page(self, name: str, items: Iterable[Any]) -> Row:
        """`items` starts at the first of all. A page also ends where it would be too long for the model."""
        shown: list[Any] = []
        size = 0
        for item in islice(items, self.offset, None):
            if len(shown) == min(self.limit, MOST_ROWS) or size > _PAGE_CHARACTERS:
                return {name: shown, "next_offset": self.offset + len(shown)}
            is_row = isinstance(item, dict)
            shown.append({k: clipped(v) for k, v in item.items()} if is_row else clipped(item))
            size += len(msgspec.json.encode(shown[-1]))
        return {name: shown, "next_offset": None}


class SearchTool(PagedTool, kw_only=True):
    """Find memories or sessions that share words with a text, the most similar first."""

    query: str
    search_type: Annotated[str, Meta(description="memory, sessions or all")] = "memory"
    include_resolved: bool = False

    def call(self, context: ToolContext) -> Row:
        if self.search_type not in ("memory", "memories", "sessions", "all"):
            raise UsageError("Only memory and sessions can be searched. For code, use Grep.")
        rows = []
        if self.search_type != "sessions":
            rows += context.view.execute(
                f"{_MEMORY} WHERE ? OR (status = 'active' AND NOT archived)", self.include_resolved
            )
        if self.search_type in ("sessions", "all"):
            rows += context.view.execute("SELECT id, title, summary FROM sessions")
        keys = ("observation", "context", "title", "summary")
        texts = [" ".join(row.get(key) or "" for key in keys) for row in rows]
        most = self.offset + min(self.limit, MOST_ROWS) + 1
        found = neighbours.nearest([self.query], texts, floor=_SEARCH_FLOOR, limit=most)
        hits = (rows[pair.second] | {"score": round(pair.likeness, 2)} for pair in found)
        return self.page("results", hits)


class MemoriesTool(PagedTool, kw_only=True):
    """List memories, the newest first."""

    memory_type: str | None = None
    status: Literal["active", "resolved", "superseded", "all"] = "active"
    include_resolved: bool = False
    namespace: str | None = None
    limit: Limit = 20

    def call(self, context: ToolContext) -> Row:
        rows = context.view.execute(
            f"{_MEMORY} WHERE (?1 IS NULL OR memory_type = ?1) AND (?2 IS NULL OR namespace = ?2)"
            " AND (?3 = 'all' OR (status = ?3 AND NOT (archived AND status = 'active')))"
            " ORDER BY created_at DESC, id LIMIT ?4",
            self.memory_type,
            self.namespace,
            "all" if self.include_resolved else self.status,
            self.offset + MOST_ROWS + 1,
        )
        return self.page("memories", rows)


class SessionsTool(PagedTool, kw_only=True):
    """List work sessions, the newest first."""

    include_summary: bool = True

    def call(self, context: ToolContext) -> Row:
        columns = "id, title, agent, started_at" + (", summary" if self.include_summary else "")
        rows = context.view.execute(f"SELECT {columns} FROM sessions ORDER BY started_at DESC, id")
        return self.page("sessions", rows)


class ProjectStatsTool(AgentTool):
    """Count memories by status, type and namespace, sessions, and the entries of each index."""

    def call(self, context: ToolContext) -> Row:
        def by(column: str) -> Row:
            query = f"SELECT {column} k, count(*) n FROM observations GROUP BY k ORDER BY n DESC LIMIT 99"
            return {str(row["k"]): row["n"] for row in context.view.execute(query)}

        totals = context.view.execute(
            "SELECT count(*) AS observations, coalesce(sum(embedded), 0) AS memory_count,"
            " (SELECT count(*) FROM sessions) AS sessions FROM observations"
        )
        indexed = statistics_of(context.view.namespaces.values(), (), datetime.now(UTC)).get("indexed", {})
        groups = {"by_status": by("status"), "by_type": by("memory_type"), "by_namespace": by("namespace")}
        return totals[0] | groups | {"index_entries": indexed}


class QueryTool(PagedTool, kw_only=True):
    """Run one read-only SQLite SELECT on the tables memory_observations and sessions."""

    sql: Annotated[str, Meta(max_length=20_000)]
    limit: Limit = 100

    def call(self, context: ToolContext) -> Row:
        with context.view.query(self.sql) as (columns, rows):
            return {"columns": columns} | self.page("rows", rows)


class RememberTool(AgentTool):
    """Propose a new memory. To merge some, list them in supersedes, and keep all their facts."""

    observation: str
    memory_type: Short | None = None
    context: Short | None = None
    namespace: str | None = None
    supersedes: Annotated[list[Id], Meta(max_length=50)] = []

    def call(self, context: ToolContext) -> Row:
        add = Add(self.observation.strip(), self.memory_type or None, self.context or None)
        return {
            "id": context.proposals.remember(add, self.namespace, list(map(str, self.supersedes))),
            "proposed": True,
        }


class ResolveTool(AgentTool):
    """Propose to retire a memory: resolved if it no longer applies, superseded if another says it all."""

    id: Id
    status: Literal["resolved", "superseded"] = "resolved"
    reason: str = ""
    superseded_by: Id | None = None

    def call(self, context: ToolContext) -> Row:
        successor = None if self.superseded_by in (None, "") else str(self.superseded_by)
        if self.status == "resolved" and successor is None:
            context.proposals.resolve(str(self.id), self.reason)
        elif doubt := context.proposals.supersede(str(self.id), successor, self.reason):
            return {"id": self.id, "proposed": True, "left_to_a_person_because": doubt}
        return {"id": self.id, "proposed": True}


class ArchiveTool(AgentTool):
    """Propose to unindex memories and keep their records: by ids, or by status and days in it."""

    ids: list[Id] = []
    status_filter: Literal["resolved", "superseded", "both"] | None = None
    older_than_days: Annotated[int, Meta(ge=0, le=100_000)] | None = None
    dry_run: bool = False

    def call(self, context: ToolContext) -> Row:
        ids = list(map(str, self.ids))
        if not ids:
            if self.status_filter is None or self.older_than_days is None:
                raise UsageError("Give ids, or both status_filter and older_than_days.")
            statuses = ("resolved", "superseded") if self.status_filter == "both" else (self.status_filter,)
            now = datetime.now(UTC)
            ids = [
                id
                for id, memory, snapshot in context.view.entries.values()
                if memory.status in statuses and not memory.archived and not context.proposals.is_changed(id)
                if "archive" in snapshot.capabilities.changes and is_old(memory, self.older_than_days, now)
            ]
        count = context.proposals.archive(ids, dry_run=self.dry_run)
        return {"count": count, "ids": ids[:MOST_ROWS], "proposed": not self.dry_run}


class FileTool(PagedTool, kw_only=True):
    def call(self, context: ToolContext) -> Row:
        return self.look(context.files)

    def look(self, files: RepositoryFiles) -> Row:
        raise NotImplementedError


class ReadTool(FileTool, kw_only=True):
    """Read a text file of the repository."""

    file_path: Short
    limit: Limit = 200

    def look(self, files: RepositoryFiles) -> Row:
        return self.page("lines", files.read(self.file_path))


class GlobTool(FileTool, kw_only=True):
    """List the repository's files that match a pattern such as src/**/*.py."""

    pattern: Short
    path: Short = "."
    limit: Limit = MOST_ROWS

    def look(self, files: RepositoryFiles) -> Row:
        return self.page("files", files.glob(self.pattern, self.path))


class GrepTool(FileTool, kw_only=True):
    """Find the lines of the repository's files that match a regular expression."""

    pattern: Short
    path: Short = "."
    glob: Short = "*"
    ignore_case: bool = False
    limit: Limit = 100

    def look(self, files: RepositoryFiles) -> Row:
        lines = files.grep(self.pattern, self.path, self.glob, ignore_case=self.ignore_case)
        return self.page("matches", lines)


def tools(prefix: str) -> dict[str, type[AgentTool]]:
    """Open Agent Kit's tools start with ci_ up to its version 1.2, and with oak_ after."""
    return {
        f"{prefix}search": SearchTool,
        f"{prefix}memories": MemoriesTool,
        f"{prefix}sessions": SessionsTool,
        f"{prefix}project_stats": ProjectStatsTool,
        f"{prefix}query": QueryTool,
        f"{prefix}remember": RememberTool,
        f"{prefix}resolve": ResolveTool,
        f"{prefix}archive": ArchiveTool,
        "Read": ReadTool,
        "Glob": GlobTool,
        "Grep": GrepTool,
    }


def schema_of(tool: type[AgentTool]) -> Row:
    described = msgspec.json.schema(tool)["$defs"][tool.__name__]
    return {"type": "object", "properties": described["properties"], "required": described["required"]}
