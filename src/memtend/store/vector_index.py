"""PostgreSQL's index of nearest neighbours, one for each model. SQLite's vectors are scanned instead."""

from sqlalchemy import ColumnElement, Connection, Text, TextClause, bindparam, cast, func, select, text

from memtend.model.digest import digest
from memtend.store.schema.search import vectors
from memtend.store.schema.types import Vector

MAX_WIDTH = 4000  # of an index on halfvec


def name_of(model: str) -> str:
    return f"ix_vectors_hnsw_{digest(model)[:12]}"


def exists(connection: Connection, model: str) -> bool:
    is_postgres = connection.dialect.name == "postgresql"
    return is_postgres and connection.scalar(select(func.to_regclass(name_of(model)))) is not None


def create(connection: Connection, model: str, width: int) -> None:
    """Build the index unless it exists. It needs maintenance rights."""
    if connection.dialect.name == "postgresql" and width <= MAX_WIDTH:
        template = (
            f"CREATE INDEX IF NOT EXISTS {name_of(model)} ON vectors"
            f" USING hnsw ((vector::halfvec({width})) halfvec_ip_ops) WHERE model = %L"
        )
        statement = connection.scalar(select(func.format(cast(template, Text), cast(model, Text))))
        connection.exec_driver_sql(statement.replace("%", "%%"))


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
