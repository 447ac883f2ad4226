"""PostgreSQL's index of nearest neighbours, one for each model. SQLite's vectors are scanned instead.

Adding a vector to the index takes twenty times as long as storing it. So new ones wait outside, where
recall scans them, until upkeep indexes them.
"""

from sqlalchemy import ColumnElement, Connection, TextClause, Update, bindparam, func, select, text, tuple_

from memtend.model.digest import digest
from memtend.store.database import Database
from memtend.store.schema.search import models, vectors
from memtend.store.schema.types import Vector

BULK = 1_000
_REBUILD_SHARE = 0.25  # above it, building afresh is quicker than adding
STEP = 100  # vectors, which their writers may have to wait for
MAX_WIDTH = 4000  # of an index on halfvec
_WITH_EXTENSION_SCHEMA = text(
    "SELECT format(:template, extnamespace::regnamespace, CAST(:model AS text))"
    " FROM pg_extension WHERE extname = 'vector'"
)


def name_of(model: str) -> str:
    return f"ix_vectors_hnsw_{digest(model)[:12]}"


def exists(connection: Connection, model: str) -> bool:
    """A build that was killed leaves an index that does not count."""
    valid = text("SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(:name)")
    return connection.dialect.name == "postgresql" and bool(
        connection.scalar(valid, {"name": f"memtend.{name_of(model)}"})
    )


def create(connection: Connection, model: str, width: int, *, concurrently: bool = False) -> None:
    """Build the index unless it exists. It needs maintenance rights."""
    if connection.dialect.name == "postgresql" and width <= MAX_WIDTH:
        template = (
            f"CREATE INDEX {'CONCURRENTLY' * concurrently} IF NOT EXISTS {name_of(model)} ON memtend.vectors"
            f" USING hnsw ((vector::%1$s.halfvec({width})) %1$s.halfvec_ip_ops)"
            " WHERE model = %2$L AND indexed"
        )
        statement = connection.scalar(_WITH_EXTENSION_SCHEMA, {"template": template, "model": model})
        connection.exec_driver_sql(statement.replace("%", "%%"))


def index_waiting(database: Database) -> int:
    """Bring the waiting vectors into their indexes, while reads and writes go on. Give their number."""
    if database.dialect != "postgresql":
        return 0
    sizes = select(vectors.c.model, func.count().filter(~vectors.c.indexed), func.count()).group_by(
        vectors.c.model
    )
    indexed = 0
    with database.lock("vector index"), database.connection() as connection:
        with database.reading() as reader:
            widths = {row.name: row.width for row in reader.execute(select(models))}
            counts = reader.execute(sizes).all()
        for model, waiting, total in counts:
            if waiting > total * _REBUILD_SHARE or not exists(connection, model):
                connection.execute(text(f"DROP INDEX CONCURRENTLY IF EXISTS memtend.{name_of(model)}"))
            some = select(vectors.c.memory).where(vectors.c.model == model, ~vectors.c.indexed).limit(BULK)
            step = (
                vectors.update()
                .where(vectors.c.model == model, vectors.c.memory.in_(some))
                .values(indexed=True)
            )
            while count := _update(database, step):
                indexed += count
            if model in widths:
                create(connection, model, widths[model], concurrently=True)
    return indexed


def index_few_waiting(database: Database) -> int:
    """Bring a few waiting vectors into the index. Those of a bulk write are left to `index_waiting`."""
    if database.dialect != "postgresql":
        return 0
    key = (vectors.c.memory, vectors.c.model)
    waiting = select(*key).where(~vectors.c.indexed)
    step = vectors.update().where(tuple_(*key).in_(waiting.limit(STEP).with_for_update(skip_locked=True)))
    with database.reading() as connection:
        count = len(connection.execute(waiting.limit(BULK)).all())
    steps = range(0, count, STEP) if count < BULK else ()
    return sum(_update(database, step.values(indexed=True)) for _ in steps)


def _update(database: Database, step: Update) -> int:
    with database.transaction() as connection:
        return connection.execute(step).rowcount


def drop(connection: Connection, model: str) -> None:
    connection.execute(text(f"DROP INDEX IF EXISTS {name_of(model)}"))


def of_model(model: str) -> ColumnElement[bool]:
    """The planner picks a partial index only if it sees the value."""
    return vectors.c.model == bindparam(None, model, literal_execute=True)


def distance(vector: bytes) -> TextClause:
    """The ordering that the index serves."""
    halves = f"::halfvec({len(vector) // 4})"
    given = bindparam("near", vector, Vector())
    return text(f"vectors.vector{halves} <#> CAST(:near AS vector){halves}").bindparams(given)
