"""Making and upgrading Procrastinate's tables. It ships migrations, but does not record which have run."""

from pathlib import Path

from procrastinate.schema import SchemaManager
from psycopg import sql
from sqlalchemy import text

from memtend.model.errors import UsageError
from memtend.store.backends.protocol import driver_of
from memtend.store.database import Database

# The comment on its table of jobs names the last migration. Without one, it is that of version 3.10.
_UNMARKED = "03.04.00_50_post_add_retry_failed_job_procedure.sql"
_MARK = text(
    "SELECT true, obj_description(oid, 'pg_class') FROM pg_class"
    " WHERE relname = 'procrastinate_jobs' AND relnamespace = 'memtend'::regnamespace"
)


def migrate(database: Database) -> None:
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    latest = migrations[-1].name
    while True:
        # Each in a transaction of its own, as the next may use a value that this one adds to a type.
        with database.locked_transaction("queue-schema") as connection:
            exists, mark = connection.execute(_MARK).one_or_none() or (False, None)
            if (last := mark or _UNMARKED) > latest:
                raise UsageError(
                    "A worker with a newer Procrastinate has upgraded the queue. Upgrade this one."
                )
            if not exists:
                script, mark = SchemaManager.get_schema(), latest
            elif due := [migration for migration in migrations if migration.name > last]:
                script, mark = due[0].read_text("utf-8"), due[0].name
            else:
                return
            driver = driver_of(connection)
            driver.execute(script, prepare=False)
            driver.execute(sql.SQL("COMMENT ON TABLE memtend.procrastinate_jobs IS {}").format(mark))
