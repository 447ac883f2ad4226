"""VACUUM and REINDEX, which run outside any transaction while searches go on."""

from typing import Any

from sqlalchemy import Connection, text

from memtend.model.errors import AccessError
from memtend.model.progress import Progress
from memtend.store import vector_index
from memtend.store.database import Database

# Without the right, VACUUM only warns and reports success. So the rights are asked for first.
_TABLES = text("""
SELECT relid::regclass::text AS name, pg_get_userbyid(relowner) AS owner, pg_has_role(relowner, 'USAGE')
  OR CASE WHEN current_setting('server_version_num')::int >= 170000
    THEN has_table_privilege(relid, 'MAINTAIN') ELSE false END
  OR (:vacuum AND pg_has_role((SELECT datdba FROM pg_database WHERE datname = current_database()), 'USAGE'))
  AS allowed
FROM pg_stat_user_tables JOIN pg_class ON pg_class.oid = relid
WHERE CAST(:schema AS name) IN ('', schemaname) AND relkind IN ('r', 'm') AND relpersistence <> 't'
ORDER BY name
""")
_HALF_BUILT_INDEXES = text("""
SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
WHERE indrelid = CAST(:table AS regclass) AND NOT indisvalid AND relname ~ '_cc(new|old)[0-9]*$'
""")
_INDEXES = text("""
SELECT indexrelid::regclass::text FROM pg_index
WHERE indrelid = CAST(:table AS regclass) AND NOT indisexclusion ORDER BY 1
""")


def vacuum(database: Database, schema: str, progress: Progress) -> dict[str, Any]:
    """Give what was done. An empty `schema` stands for all."""
    if database.dialect == "sqlite":
        progress("Vacuuming", 0, 0)
        return {"skipped": database.scrub()}
    with database.connection() as connection:
        tables, skipped = _allowed(connection, schema, "vacuum")
        for done, table in enumerate(tables):
            progress("Vacuuming", done, len(tables))
            _run(connection, f"VACUUM (ANALYZE) {table}")
    return {"tables": len(tables), "skipped": skipped}


def reindex(database: Database, schema: str, progress: Progress) -> dict[str, Any]:
    with database.connection() as connection:
        if database.dialect == "sqlite":
            progress("Reindexing", 0, 0)
            _run(connection, "REINDEX")
            return {"skipped": []}
        tables, skipped = _allowed(connection, schema, "reindex")
        for done, table in enumerate(tables):
            progress("Reindexing", done, len(tables))
            for leftover in connection.scalars(_HALF_BUILT_INDEXES, {"table": table}).all():
                _run(connection, f"DROP INDEX CONCURRENTLY IF EXISTS {leftover}")
            # One by one, since REINDEX TABLE passes over an invalid index.
            for index in connection.scalars(_INDEXES, {"table": table}).all():
                _run(connection, f"REINDEX INDEX CONCURRENTLY {index}")
    return {"tables": len(tables), "skipped": skipped}


def index_waiting(database: Database, progress: Progress) -> int:
    """Bring waiting vectors into PostgreSQL's index, and clear the rows that this leaves dead."""
    if database.dialect == "sqlite":
        return 0
    progress("Indexing", 0, 0)
    if indexed := vector_index.index_waiting(database):
        with database.connection() as connection:
            _run(connection, "VACUUM (ANALYZE) memtend.vectors")
    return indexed


def _allowed(connection: Connection, schema: str, action: str) -> tuple[list[str], list[str]]:
    tables = connection.execute(_TABLES, {"schema": schema, "vacuum": action == "vacuum"}).all()
    role = connection.scalar(text("SELECT current_user"))
    refused = [table for table in tables if not table.allowed]
    if tables and len(refused) == len(tables):
        raise AccessError(
            f"The role {role} may not {action} {refused[0].name}, or any other table here."
            f" Connect as its owner, {refused[0].owner}, or on PostgreSQL 17 and later have the role"
            " granted pg_maintain."
        )
    skipped = [f"{table.name}, which belongs to {table.owner} and not to {role}" for table in refused]
    return [table.name for table in tables if table.allowed], skipped


def _run(connection: Connection, statement: str) -> None:
    connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
