"""The first schema."""

import sqlalchemy as sa
from alembic import op

from memtend.store.schema.base import Moment
from memtend.store.schema.types import Json, Key, Serial, Terms, Vector

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "answers",
        sa.Column("id", Key, nullable=False),
        sa.Column("owner", Key, nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("used", Json(), nullable=False),
        sa.Column("stored", Json(), nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_answers")),
    )
    op.create_table(
        "audit",
        sa.Column("id", Serial, nullable=False),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("owner", Key, nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("task", sa.Text(), nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("refused", sa.Boolean(), nullable=False),
        sa.Column("namespace", Key, nullable=True),
        sa.Column("memory", Key, nullable=True),
        sa.Column("detail", Json(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit")),
    )
    op.create_index(op.f("ix_audit_memory"), "audit", ["memory"], unique=False)
    op.create_index(op.f("ix_audit_refused_at"), "audit", ["refused", "at"], unique=False)
    op.create_table(
        "derivations",
        sa.Column("memory", Key, nullable=False),
        sa.Column("origin", Key, nullable=False),
        sa.Column("owner", Key, nullable=False),
        sa.PrimaryKeyConstraint("memory", "origin", name=op.f("pk_derivations")),
    )
    op.create_index(op.f("ix_derivations_origin"), "derivations", ["origin"], unique=False)
    op.create_table(
        "edits",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("batch", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=True),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("fixes", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("before", sa.Text(), nullable=True),
        sa.Column("before_hash", sa.Text(), nullable=True),
        sa.Column("after", sa.Text(), nullable=False),
        sa.Column("emptied", sa.Boolean(), nullable=False),
        sa.Column("undoes", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_edits")),
    )
    op.create_index(op.f("ix_edits_batch"), "edits", ["batch"], unique=False)
    op.create_index(op.f("ix_edits_run"), "edits", ["run"], unique=False)
    op.create_index(op.f("ix_edits_source_state"), "edits", ["source", "state"], unique=False)
    op.create_index(op.f("ix_edits_unit"), "edits", ["unit"], unique=False)
    op.create_table(
        "embedding_jobs",
        sa.Column("owner", Key, nullable=False),
        sa.Column("namespace", Key, nullable=False),
        sa.Column("model", Key, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("redone_to", Key, nullable=True),
        sa.Column("updated_at", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "namespace", "model", name=op.f("pk_embedding_jobs")),
    )
    op.create_index(op.f("ix_embedding_jobs_state"), "embedding_jobs", ["state"], unique=False)
    op.create_table(
        "findings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("check_name", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("safety", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("found_at", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_findings")),
    )
    op.create_index(
        op.f("ix_findings_check_name_severity"), "findings", ["check_name", "severity"], unique=False
    )
    op.create_index(
        op.f("ix_findings_source_owner_namespace"), "findings", ["source", "owner", "namespace"], unique=False
    )
    op.create_table(
        "keywords",
        sa.Column("memory", Key, nullable=False),
        sa.Column("owner", Key, nullable=False),
        sa.Column("namespace", Key, nullable=False),
        sa.Column("content", Key, nullable=False),
        sa.Column("terms", Terms(), nullable=False),
        sa.PrimaryKeyConstraint("memory", name=op.f("pk_keywords")),
    )
    op.create_index(op.f("ix_keywords_owner_namespace"), "keywords", ["owner", "namespace"], unique=False)
    op.create_table(
        "maintenance",
        sa.Column("id", Serial, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("started_at", Moment(), nullable=False),
        sa.Column("finished_at", Moment(), nullable=False),
        sa.Column("detail", Json(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_maintenance")),
    )
    op.create_index(
        op.f("ix_maintenance_action_finished_at"), "maintenance", ["action", "finished_at"], unique=False
    )
    op.create_table(
        "memories",
        sa.Column("id", Key, nullable=False),
        sa.Column("owner", Key, nullable=False),
        sa.Column("namespace", Key, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("content", Key, nullable=False),
        sa.Column("type", sa.Text(), nullable=True),
        sa.Column("memory_class", sa.Text(), nullable=True),
        sa.Column("tags", Json(), nullable=False),
        sa.Column("context", sa.Text(), nullable=True),
        sa.Column("metadata", Json(), nullable=False),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("successor", Key, nullable=True),
        sa.Column("former_successor", Key, nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("deleted_with", Key, nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("updated_at", Moment(), nullable=False),
        sa.Column("observed_at", Moment(), nullable=True),
        sa.Column("expires_at", Moment(), nullable=True),
        sa.Column("status_changed_at", Moment(), nullable=True),
        sa.Column("confirmed_at", Moment(), nullable=True),
        sa.Column("deleted_at", Moment(), nullable=True),
        sa.Column("archived_at", Moment(), nullable=True),
        sa.Column("used_at", Moment(), nullable=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_memories")),
    )
    op.create_index(op.f("ix_memories_content"), "memories", ["content"], unique=False)
    op.create_index(op.f("ix_memories_created_at"), "memories", ["created_at"], unique=False)
    op.create_index(
        op.f("ix_memories_former_successor"),
        "memories",
        ["former_successor"],
        unique=False,
        sqlite_where=sa.text("former_successor IS NOT NULL"),
        postgresql_where=sa.text("former_successor IS NOT NULL"),
    )
    op.create_index(op.f("ix_memories_owner_namespace"), "memories", ["owner", "namespace"], unique=False)
    op.create_index(op.f("ix_memories_owner_revision"), "memories", ["owner", "revision"], unique=False)
    op.create_index(
        op.f("ix_memories_successor"),
        "memories",
        ["successor"],
        unique=False,
        sqlite_where=sa.text("successor IS NOT NULL"),
        postgresql_where=sa.text("successor IS NOT NULL"),
    )
    op.create_table(
        "models",
        sa.Column("name", Key, nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_models")),
    )
    op.create_table(
        "namespaces",
        sa.Column("owner", Key, nullable=False),
        sa.Column("name", Key, nullable=False),
        sa.Column("model", Key, nullable=False),
        sa.Column("pending_model", Key, nullable=True),
        sa.PrimaryKeyConstraint("owner", "name", name=op.f("pk_namespaces")),
    )
    op.create_table(
        "quiet",
        sa.Column("finding", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("since", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("finding", name=op.f("pk_quiet")),
    )
    op.create_index(op.f("ix_quiet_source"), "quiet", ["source"], unique=False)
    op.create_table(
        "revisions",
        sa.Column("owner", Key, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("epoch", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("owner", name=op.f("pk_revisions")),
    )
    op.create_table(
        "run_sources",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("fixes", sa.Integer(), nullable=False),
        sa.Column("redactions", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("run", "source", name=op.f("pk_run_sources")),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("started_at", Moment(), nullable=False),
        sa.Column("undone_at", Moment(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
    )
    op.create_index(op.f("ix_runs_started_at"), "runs", ["started_at"], unique=False)
    op.create_table(
        "scans",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("memories", sa.Integer(), nullable=False),
        sa.Column("figures", Json(), nullable=False),
        sa.PrimaryKeyConstraint("source", "day", name=op.f("pk_scans")),
    )
    op.create_table(
        "schedules",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("cron", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("order", Json(), nullable=True),
        sa.Column("enabled_by", sa.Text(), nullable=False),
        sa.Column("next_at", Moment(), nullable=True),
        sa.Column("last_run", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("task", name=op.f("pk_schedules")),
    )
    op.create_table(
        "sessions",
        sa.Column("owner", Key, nullable=False),
        sa.Column("id", Key, nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("summary", sa.Text(), nullable=True),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("started_at", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "id", name=op.f("pk_sessions")),
    )
    op.create_table(
        "tags",
        sa.Column("memory", Key, nullable=False),
        sa.Column("tag", Key, nullable=False),
        sa.Column("owner", Key, nullable=False),
        sa.PrimaryKeyConstraint("memory", "tag", name=op.f("pk_tags")),
    )
    op.create_index(op.f("ix_tags_tag"), "tags", ["tag"], unique=False)
    op.create_table(
        "task_decisions",
        sa.Column("id", Serial, nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("share", sa.Integer(), nullable=False),
        sa.Column("pending", sa.Boolean(), nullable=False),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("text", Json(), nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("finding", sa.Text(), nullable=True),
        sa.Column("memories", Json(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_task_decisions")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_task_decisions_run_id"), "task_decisions", ["run", "id"], unique=False)
    op.create_table(
        "task_runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("order", Json(), nullable=False),
        sa.Column("started_by", sa.Text(), nullable=False),
        sa.Column("scheduled", sa.Boolean(), nullable=False),
        sa.Column("started_at", Moment(), nullable=False),
        sa.Column("finished_at", Moment(), nullable=True),
        sa.Column("slot", sa.Integer(), nullable=True),
        sa.Column("stopping", sa.Boolean(), nullable=False),
        sa.Column("purged", sa.Boolean(), nullable=False),
        sa.Column("applied", sa.Integer(), nullable=False),
        sa.Column("queued", sa.Integer(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), nullable=False),
        sa.Column("warnings", Json(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("output", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_task_runs")),
    )
    op.create_index(op.f("ix_task_runs_started_at"), "task_runs", ["started_at"], unique=False)
    op.create_index(op.f("ix_task_runs_status"), "task_runs", ["status"], unique=False)
    op.create_table(
        "task_shares",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("namespaces", Json(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("result", Json(), nullable=False),
        sa.PrimaryKeyConstraint("run", "number", name=op.f("pk_task_shares")),
    )
    op.create_table(
        "task_sources",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("address", Json(), nullable=False),
        sa.PrimaryKeyConstraint("source", name=op.f("pk_task_sources")),
    )
    op.create_table(
        "tokens",
        sa.Column("id", Key, nullable=False),
        sa.Column("name", Key, nullable=False),
        sa.Column("hash", Key, nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("revoked_at", Moment(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tokens")),
        sa.UniqueConstraint("hash", name=op.f("uq_tokens_hash")),
    )
    op.create_table(
        "tombstones",
        sa.Column("owner", Key, nullable=False),
        sa.Column("namespace", Key, nullable=False),
        sa.Column("content", Key, nullable=False),
        sa.Column("deleted_at", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "namespace", "content", name=op.f("pk_tombstones")),
    )
    op.create_table(
        "users",
        sa.Column("name", Key, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("acts_for", Key, nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_users")),
    )
    op.create_table(
        "vectors",
        sa.Column("memory", Key, nullable=False),
        sa.Column("model", Key, nullable=False),
        sa.Column("owner", Key, nullable=False),
        sa.Column("namespace", Key, nullable=False),
        sa.Column("content", Key, nullable=False),
        sa.Column("vector", Vector(), nullable=False),
        sa.Column("indexed", sa.Boolean(), server_default=sa.true(), nullable=False),
        sa.PrimaryKeyConstraint("memory", "model", name=op.f("pk_vectors")),
    )
    op.create_index(op.f("ix_vectors_owner_namespace"), "vectors", ["owner", "namespace"], unique=False)
