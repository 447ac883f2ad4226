"""Quarantine, known conflicts and copies, and earlier wordings."""

from alembic import op
from sqlalchemy import Column, Text

from memtend.store.schema.base import Moment
from memtend.store.schema.types import Json, Key

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("memories", Column("quarantined_at", Moment))
    op.add_column("memories", Column("released_at", Moment))
    op.add_column("memories", Column("verdicts", Json))
    op.create_table(
        "wordings",
        Column("memory", Key, primary_key=True),
        Column("replaced_at", Moment, primary_key=True),
        Column("owner", Key, nullable=False),
        Column("text", Text, nullable=False),
        Column("context", Text),
        Column("stated_at", Moment, nullable=False),
    )
