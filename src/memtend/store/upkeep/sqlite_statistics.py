"""What SQLite can say about its file. It counts no scans or writes, so those stay unknown."""

from sqlalchemy import Connection, func, select, table, text

from memtend.model.upkeep import Health, IndexHealth, TableHealth

_INDEXES = text("""
SELECT listed.name, owner.name, listed."unique"
FROM sqlite_master AS owner, pragma_index_list(owner.name) AS listed
WHERE owner.type = 'table' AND owner.name NOT LIKE 'sqlite%'
""")
_SIZES = text("SELECT name, pgsize FROM dbstat WHERE aggregate = TRUE")
_TABLES = text("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
_FILE = text(
    "SELECT page_count, page_size, freelist_count"
    " FROM pragma_page_count, pragma_page_size, pragma_freelist_count"
)


def statistics(connection: Connection, location: str) -> Health:
    sizes: dict[str, int] = {}
    if connection.scalar(select(func.sqlite_compileoption_used("ENABLE_DBSTAT_VTAB"))):
        sizes = {row.name: row.pgsize for row in connection.execute(_SIZES)}
    indexes = [
        IndexHealth(name=name, table=owner, method="btree", bytes=sizes.get(name), unique=bool(unique))
        for name, owner, unique in connection.execute(_INDEXES)
    ]
    tables = [
        TableHealth(
            name=name,
            bytes=sizes.get(name),
            index_bytes=sum(index.bytes or 0 for index in indexes if index.table == name) if sizes else None,
            live=connection.execute(select(func.count()).select_from(table(name))).scalar_one(),
        )
        for name in connection.scalars(_TABLES).all()
    ]
    pages, page_size, free = connection.execute(_FILE).one()
    return Health(
        location=location,
        engine=f"SQLite {connection.scalar(select(func.sqlite_version()))}",
        bytes=pages * page_size,
        dead_share=free / pages,
        tables=sorted(tables, key=lambda t: (-(t.bytes or 0) - (t.index_bytes or 0), -t.live, t.name)),
        indexes=sorted(indexes, key=lambda index: (-(index.bytes or 0), index.name)),
    )
