"""Runs, their edits, and findings: those that wait for review and those that were dismissed."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text

from memtend.store.schema.base import Moment, metadata

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),  # who started it
    Column("kind", Text, nullable=False),  # "fix", or a task's name
    Column("started_at", Moment, nullable=False, index=True),
    Column("undone_at", Moment),
)

# What a run did to one source. It holds no memory text.
run_sources = Table(
    "run_sources",
    metadata,
    Column("run", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("address", Text, nullable=False),
    Column("fixes", Integer, nullable=False),
    Column("redactions", Integer, nullable=False),
)

edits = Table(
    "edits",
    metadata,
    Column("id", Text, primary_key=True),  # sorts in the order of writing
    Column("run", Text, nullable=False, index=True),
    Column("batch", Text, nullable=False, index=True),
    Column("source", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("namespace", Text),
    Column("unit", Text, nullable=False, index=True),  # in memtend's own store, a memory's id
    Column("fixes", Text, nullable=False),  # their ids, and perhaps a second line: a Detail as JSON
    Column("state", Text, nullable=False),  # pending or done
    Column("before", Text),  # JSON; NULL for a redaction
    Column("before_hash", Text),  # set for a redaction only
    Column("after", Text, nullable=False),
    Column("emptied", Boolean, nullable=False),  # the run left nothing in the namespace
    Column("undoes", Text),  # the edit that this one takes back
    Index(None, "source", "state"),
)

quiet = Table(
    "quiet",
    metadata,
    Column("finding", Text, primary_key=True),  # see UNDONE in history/dismissals.py
    Column("source", Text, nullable=False, index=True),
    Column("owner", Text, nullable=False),
    Column("reason", Text, nullable=False),  # dismissed, restored or undone
    Column("since", Moment, nullable=False),
)

# Readers' verdicts. `body` is a Verification as JSON. `source` is empty for this store's own memories.
verifications = Table(
    "verifications",
    metadata,
    Column("id", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("owner", Text, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("body", Text, nullable=False),
)

# The last scan's findings, for pages and queues to read. `body` is a masked Finding as JSON.
findings = Table(
    "findings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("source", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("namespace", Text, nullable=False),
    Column("check_name", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("safety", Text),
    Column("body", Text, nullable=False),
    Column("run", Text),  # the task run that proposed it, where no check would find it again
    Column("found_at", Moment, nullable=False),
    Index(None, "source", "owner", "namespace"),
    Index(None, "check_name", "severity"),
)
