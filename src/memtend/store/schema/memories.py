"""Memories, where they came from, and what was done with them."""

from sqlalchemy import BigInteger, Column, Connection, Index, Table, Text, event, text

from memtend.store.schema.base import Moment, metadata
from memtend.store.schema.types import Json, Key


def _index_where_set(column: str) -> Index:
    # Given as `postgresql_where`, the condition would load that dialect in every process.
    def narrow(index: Index, connection: Connection, **_: object) -> None:
        index.dialect_options[connection.dialect.name]["where"] = text(f"{column} IS NOT NULL")

    index = Index(None, column)
    event.listen(index, "before_create", narrow)
    return index


memories = Table(
    "memories",
    metadata,
    Column("id", Key, primary_key=True),
    Column("owner", Key, nullable=False),
    Column("namespace", Key, nullable=False),
    Column("text", Text, nullable=False),
    Column("content", Key, nullable=False, index=True),  # hash of the text
    Column("type", Text),
    Column("memory_class", Text),
    Column("tags", Json, nullable=False),
    Column("context", Text),
    Column("metadata", Json, nullable=False),
    Column("session", Text),
    Column("agent", Text),
    Column("status", Text, nullable=False),
    Column("successor", Key),
    Column("former_successor", Key),  # a forgotten one, whose link comes back if it is restored
    Column("reason", Text),  # why it was superseded or resolved
    Column("deleted_with", Key),  # the memory whose deletion hid this one
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("observed_at", Moment),
    Column("expires_at", Moment),
    Column("status_changed_at", Moment),
    Column("confirmed_at", Moment),  # outlasts superseding, so that the status can come back
    Column("deleted_at", Moment),
    Column("archived_at", Moment),
    Column("used_at", Moment),  # last recalled, to the day
    Column("revision", BigInteger, nullable=False),  # the owner's revision when it last changed
    Column("quarantined_at", Moment),
    Column("released_at", Moment),  # a person let this wording out of quarantine
    Column("verdicts", Json),  # see relations.py
    Index(None, "owner", "namespace"),
    Index(None, "owner", "revision"),
    Index(None, "created_at"),
    _index_where_set("successor"),
    _index_where_set("former_successor"),
)

# What a memory said before each change to its text or context.
wordings = Table(
    "wordings",
    metadata,
    Column("memory", Key, primary_key=True),
    Column("replaced_at", Moment, primary_key=True),
    Column("owner", Key, nullable=False),
    Column("text", Text, nullable=False),
    Column("context", Text),
    Column("stated_at", Moment, nullable=False),
)

# A writer first advances its owner's row. That puts the owner's writes in one order, and tells other
# processes what to read again: rows of a later revision or, after a new epoch, everything.
revisions = Table(
    "revisions",
    metadata,
    Column("owner", Key, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("epoch", BigInteger, nullable=False),
)

derivations = Table(
    "derivations",
    metadata,
    Column("memory", Key, primary_key=True),
    Column("origin", Key, primary_key=True, index=True),
    Column("owner", Key, nullable=False),  # of the derived memory
)

# What was purged, so that an import does not bring it back. A forgotten memory keeps its own row.
tombstones = Table(
    "tombstones",
    metadata,
    Column("owner", Key, primary_key=True),
    Column("namespace", Key, primary_key=True),
    Column("content", Key, primary_key=True),
    Column("deleted_at", Moment, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("owner", Key, primary_key=True),
    Column("id", Key, primary_key=True),
    Column("title", Text),
    Column("summary", Text),
    Column("agent", Text),
    Column("started_at", Moment, nullable=False),
)

# The query is not kept: no purge or redaction could tell what it gives away.
answers = Table(
    "answers",
    metadata,
    Column("id", Key, primary_key=True),  # sorts by time
    Column("owner", Key, nullable=False),
    Column("agent", Text),
    Column("session", Text),
    Column("used", Json, nullable=False),
    Column("stored", Json, nullable=False),
    Column("created_at", Moment, nullable=False),
)
