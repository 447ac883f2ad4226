"""Task runs, their shares and decisions, schedules, and what each run counted.

Only `task_decisions` holds memory text. The others have no owner, so they are for maintenance alone.
"""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from memtend.store.schema.base import Moment, metadata
from memtend.store.schema.types import Json, Serial

task_runs = Table(
    "task_runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("task", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("order", Json, nullable=False),
    Column("started_by", Text, nullable=False),
    Column("scheduled", Boolean, nullable=False),
    Column("started_at", Moment, nullable=False, index=True),
    Column("finished_at", Moment),
    Column("slot", Integer),  # the lock that its process holds; NULL while it is left to the workers
    Column("stopping", Boolean, nullable=False),
    Column("purged", Boolean, nullable=False),  # something was purged meanwhile, so it may store no text
    Column("applied", Integer, nullable=False),
    Column("queued", Integer, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("warnings", Json, nullable=False),
    Column("error", Text),
    Column("output", Text, nullable=False),
)

task_shares = Table(
    "task_shares",
    metadata,
    Column("run", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("namespaces", Json, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("done", Boolean, nullable=False),
    Column("result", Json, nullable=False),
)

task_decisions = Table(
    "task_decisions",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Text, nullable=False),
    Column("share", Integer, nullable=False),
    Column("pending", Boolean, nullable=False),  # its fix is being made
    Column("at", Moment, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("text", Json),
    Column("source", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("namespace", Text, nullable=False),
    Column("finding", Text),
    Column("memories", Json, nullable=False),
    Index(None, "run", "id"),
    sqlite_autoincrement=True,  # followers page by id, so none may be used twice
)

schedules = Table(
    "schedules",
    metadata,
    Column("task", Text, primary_key=True),
    Column("cron", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("order", Json),
    Column("enabled_by", Text, nullable=False),
    Column("next_at", Moment),
    Column("last_run", Text),
)

# How to open each source that a task has run on, for whoever reviews its findings. It holds no password.
task_sources = Table(
    "task_sources",
    metadata,
    Column("source", Text, primary_key=True),
    Column("address", Json, nullable=False),
)

# A source's last counts on each day.
scans = Table(
    "scans",
    metadata,
    Column("source", Text, primary_key=True),
    Column("day", Text, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("memories", Integer, nullable=False),
    Column("figures", Json, nullable=False),
)
