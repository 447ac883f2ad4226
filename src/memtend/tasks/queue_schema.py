"""Making and upgrading Procrastinate's tables. It ships migrations, but does not record which have run."""

from pathlib import Path

from procrastinate.schema import SchemaManager
from psycopg import sql
from sqlalchemy import func, select

from memtend.model.errors import UsageError
from memtend.store.backends.protocol import driver_of
from memtend.store.database import Database

# The comment on its table of jobs names the last migration. Without one, it is that of version 3.10.
_UNMARKED = "03.04.00_50_post_add_retry_failed_job_procedure.sql"


def bring_up_to_date(database: Database) -> None:
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    latest = migrations[-1].name
    with database.lock("queue-schema"):
        with database.transaction() as connection:
            table = func.to_regclass("memtend.procrastinate_jobs")
            exists, mark = connection.execute(select(table, func.obj_description(table, "pg_class"))).one()
        if not exists:
            return _run(database, SchemaManager.get_schema(), latest)
        if (last := mark or _UNMARKED) > latest:
            raise UsageError("A worker with a newer Procrastinate has upgraded the queue. Upgrade this one.")
        for migration in migrations:
            if migration.name > last:
                _run(database, migration.read_text("utf-8"), migration.name)
    return None


def _run(database: Database, script: str, mark: str) -> None:
    """Each in a transaction of its own, as the next may use a value that this one adds to a type."""
    with database.transaction() as connection:
        driver = driver_of(connection)
        driver.execute(script, prepare=False)
        driver.execute(sql.SQL("COMMENT ON TABLE memtend.procrastinate_jobs IS {}").format(mark))
