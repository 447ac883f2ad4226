"""Alembic's entry point. It runs inside the caller's transaction."""

from alembic import context

from memtend.store.migrations import version_table

context.configure(connection=context.config.attributes["connection"], version_table=version_table.name)
context.run_migrations()
