"""PostgreSQL's own counts for the tables and indexes of any database, or of one schema."""

from sqlalchemy import Connection, text

from memtend.model.upkeep import Health, IndexHealth, TableHealth

_TABLES = text("""
SELECT CASE WHEN schemaname IN ('public', CAST(:schema AS name)) THEN relname::text
    ELSE schemaname || '.' || relname END AS name,
  pg_table_size(relid) AS bytes, pg_indexes_size(relid) AS index_bytes,
  n_live_tup AS live, n_dead_tup AS dead,
  seq_scan AS sequential_scans, idx_scan AS index_scans, seq_tup_read AS tuples_read,
  idx_tup_fetch AS tuples_fetched, n_tup_ins AS inserts, n_tup_upd AS updates, n_tup_del AS deletes,
  last_vacuum, last_autovacuum, last_analyze, last_autoanalyze
FROM pg_stat_user_tables WHERE CAST(:schema AS name) IN ('', schemaname) AND schemaname NOT LIKE 'pg\\_temp%'
ORDER BY pg_total_relation_size(relid) DESC, name
""")
_INDEXES = text("""
SELECT indexrelname AS name, amname AS method, pg_relation_size(indexrelid) AS bytes,
  CASE WHEN schemaname IN ('public', CAST(:schema AS name)) THEN used.relname::text
    ELSE schemaname || '.' || used.relname END AS "table",
  indisunique AS "unique", indisvalid AS valid, coalesce(array_to_string(reloptions, ', '), '') AS settings,
  idx_scan AS scans, idx_tup_read AS tuples_read, idx_tup_fetch AS tuples_fetched
FROM pg_stat_user_indexes AS used JOIN pg_index USING (indexrelid)
  JOIN pg_class ON pg_class.oid = indexrelid JOIN pg_am ON pg_am.oid = relam
WHERE CAST(:schema AS name) IN ('', schemaname) AND schemaname NOT LIKE 'pg\\_temp%' ORDER BY bytes DESC, name
""")
_VERSIONS = text("""
SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)
  || coalesce((SELECT ', pgvector ' || extversion FROM pg_extension WHERE extname = 'vector'), '')
""")
_PGVECTOR_DEFAULTS = {"hnsw": ("m=16", "ef_construction=64"), "ivfflat": ("lists=100",)}


def statistics(connection: Connection, location: str, schema: str) -> Health:
    """An empty `schema` stands for all."""
    every = [TableHealth(**row) for row in connection.execute(_TABLES, {"schema": schema}).mappings()]
    # The rows of memtend's job queue come and go all day, and say nothing of the memories.
    tables = [table for table in every if not (schema and table.name.startswith("procrastinate_"))]
    names = {table.name for table in tables}
    indexes = [
        IndexHealth(**{**row, "settings": _with_defaults(row["method"], row["settings"])})
        for row in connection.execute(_INDEXES, {"schema": schema}).mappings()
        if row["table"] in names
    ]
    dead = sum(table.dead or 0 for table in tables)
    return Health(
        location=location,
        engine=connection.execute(_VERSIONS).scalar_one(),
        bytes=sum((table.bytes or 0) + (table.index_bytes or 0) for table in every),
        dead_share=dead / max(dead + sum(table.live for table in tables), 1),
        tables=tables,
        indexes=indexes,
    )


def _with_defaults(method: str, given: str) -> str:
    settings = [*_PGVECTOR_DEFAULTS.get(method, ()), *filter(None, given.split(", "))]
    return ", ".join({setting.partition("=")[0]: setting for setting in settings}.values())
