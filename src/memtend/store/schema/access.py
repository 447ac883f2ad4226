"""Users, their tokens, and the logs of what they did. None of it holds a memory's text."""

from sqlalchemy import Boolean, Column, Index, Table, Text

from memtend.store.schema.base import Moment, metadata
from memtend.store.schema.types import Json, Key, Serial

users = Table(
    "users",
    metadata,
    Column("name", Key, primary_key=True),
    Column("role", Text, nullable=False),
    Column("acts_for", Key),
    Column("created_at", Moment, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Key, primary_key=True),
    Column("name", Key, nullable=False),
    Column("hash", Key, nullable=False, unique=True),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("owner", Key, nullable=False),  # the user who acted; empty if nobody signed in
    Column("agent", Text),
    Column("task", Text),
    Column("action", Text, nullable=False),
    Column("refused", Boolean, nullable=False),
    Column("namespace", Key),
    Column("memory", Key, index=True),
    Column("detail", Json, nullable=False),
    Index(None, "refused", "at"),
    implicit_returning=False,
)

maintenance = Table(
    "maintenance",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("action", Text, nullable=False),  # vacuum, reindex, backup, purge, ...
    Column("started_at", Moment, nullable=False),
    Column("finished_at", Moment, nullable=False),
    Column("detail", Json, nullable=False),
    Index(None, "action", "finished_at"),
)
