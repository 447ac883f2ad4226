"""Readers' verdicts."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "verifications",
        *(Column(name, Text, primary_key=True) for name in ("id", "source", "owner")),
        Column("namespace", Text, nullable=False),
        Column("body", Text, nullable=False),
    )
