"""Tasks, their runs and their schedules."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from msgspec import Struct, field

from memtend.model.access import Actor
from memtend.model.source import Address, Namespace

TaskStatus = Literal["waiting", "running", "completed", "failed", "cancelled", "timed out"]
UNFINISHED: tuple[TaskStatus, ...] = ("waiting", "running")

# applied   a fix was made              planned       a dry run would make it
# queued    it waits for a person       would queue   a dry run would queue it
# skipped   its memories had changed
# refused   a model's request or merge broke a limit
# failed    a model's reply, or a source, was unusable
# tool      the agent looked something up           output    the agent's closing words
Action = Literal[
    "applied", "planned", "queued", "would queue", "skipped", "refused", "failed", "tool", "output"
]

LISTED_MEMORIES = 100  # in one decision
DEFAULT_TIMEOUT_SECONDS = 3_600

# Counts by group and name, which add up over namespaces: statistics["types"]["gotcha"].
Statistics = dict[str, dict[str, int]]


class Task(Struct, frozen=True, kw_only=True):
    """Maintenance work: checks to run, or a prompt for the agent."""

    name: str
    display_name: str
    description: str = ""
    file: str | None = None  # None for a built-in
    checks: tuple[str, ...] = ()
    prompt: str | None = None
    sources: tuple[str, ...] = ()
    cron: str | None = None  # only a suggestion
    timezone: str | None = None
    timeout_seconds: int | None = None
    max_turns: int = 50

    @property
    def needs_model(self) -> bool:
        return bool(self.prompt) or self.name == "verify"


class RunRequest(Struct, frozen=True, kw_only=True):
    """All that a worker needs to run a task."""

    task: Task
    sources: tuple[Address, ...]
    namespace: str | None = None
    repo: str | None = None  # named by the user
    project: str | None = None  # the repository that the request was made in
    # By source: the folder that it lay in, which it may not lead out of.
    roots: Mapping[str, str] = field(default={}, name="fences")
    write: bool = False
    dry_run: bool = False
    sources_named: bool = False  # the user chose them, rather than taking the default
    timeout_seconds: int | None = None  # from the user's settings, which override the task's

    @property
    def time_limit(self) -> int:
        return self.timeout_seconds or self.task.timeout_seconds or DEFAULT_TIMEOUT_SECONDS

    @property
    def timeout_message(self) -> str:
        return f"It was stopped after {self.time_limit:,} s. See tasks.{self.task.name}.timeout_seconds."


class Shard(Struct, frozen=True):
    """The part of a run that one worker does at a time."""

    number: int
    namespaces: Mapping[str, tuple[Namespace, ...]]  # by source


class ShardResult(Struct, kw_only=True):
    """A shard's outcome. It contains no memory text."""

    before: dict[str, Statistics] = {}  # by source
    after: dict[str, Statistics] = {}
    warnings: list[str] = []
    errors: list[str] = []
    timed_out: bool = False
    complete: bool = field(default=False, name="whole")  # it ran to its end


class TaskRun(Struct, frozen=True, kw_only=True):
    """One execution of a task. `memtend undo` knows it by the same id."""

    id: str
    task: str
    status: TaskStatus
    request: RunRequest = field(name="order")
    started_by: str
    scheduled: bool
    started_at: datetime
    finished_at: datetime | None = None
    undone_at: datetime | None = None
    not_undone: int = 0  # the fixes that its undo had to leave: redactions, and those to purged memories
    stopping: bool = False
    applied: int = 0  # or, in a dry run, planned
    queued: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    warnings: tuple[str, ...] = ()
    error: str | None = None
    output: str = ""
    waiting_for: str | None = None  # the run that is using one of its sources, if it waits for that

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def actor(self) -> Actor:
        return Actor(self.started_by, "admin", task=self.task)

    @property
    def seconds(self) -> float:
        return ((self.finished_at or datetime.now(UTC)) - self.started_at).total_seconds()

    @property
    def deadline(self) -> datetime:
        return self.started_at + timedelta(seconds=self.request.time_limit)

    @property
    def exit_code(self) -> int:
        if self.finished and self.status != "completed":
            return 3 if self.applied and not self.request.dry_run else 2
        return 3 if self.warnings else 0


class Decision(Struct, frozen=True, kw_only=True):
    """One step of a run. Only `text` may quote a memory; it is None if withheld or purged."""

    id: int = 0
    at: datetime | None = None
    action: Action
    subject: str  # a check, or a tool
    text: str | None
    source: str = ""
    owner: str = ""
    namespace: str = ""
    finding: str | None = None
    memories: tuple[str, ...] = ()


class Schedule(Struct, frozen=True, kw_only=True):
    task: str
    cron: str
    timezone: str
    enabled: bool = False
    request: RunRequest | None = field(default=None, name="order")  # as it was when last enabled
    enabled_by: str = ""
    next_at: datetime | None = None
    last_run: str | None = None
    outdated: bool = False  # the task's file has changed since


class ScanSummary(Struct, frozen=True, kw_only=True):
    """A source as the last run left it."""

    source: str
    at: datetime
    memories: int
    figures: Statistics


class FindingsOnDay(Struct, frozen=True):
    day: date  # in UTC
    errors: int
    warnings: int
    infos: int


class FindingCount(Struct, frozen=True):
    check: str
    severity: str
    count: int
    safe: int  # those among them with a safe fix
    likely: int = 0  # and with a likely one
