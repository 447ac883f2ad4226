"""Measuring recall: how much of an exact search the quick one finds. Stored vectors are the queries."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from time import monotonic
from typing import Any

import numpy as np
from sqlalchemy import Connection, func, select, text

from memtend.model.errors import SourceError
from memtend.model.upkeep import RecallMeasurement
from memtend.store.backends.protocol import driver_of, set_local
from memtend.store.database import Database
from memtend.store.recall.index import QuantisedVectors
from memtend.store.schema.search import models, vectors

_QUERIES = 20
_NEAREST = 10
_SECONDS = 5  # for one index; an exact search of a large table is slow
_SCANNED = 20_000  # vectors of one model
_TIE = 1e-6

_VECTOR_INDEXES = text("""
SELECT pg_class.relname AS name, amname AS method, indrelid::regclass::text AS "table",
  pg_get_indexdef(indexrelid, 1, true) AS expression,
  coalesce(pg_get_expr(indpred, indrelid), 'true') AS rows,
  format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) AS distance,
  opcintype::regtype::text AS type
FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid JOIN pg_am ON pg_am.oid = relam
  JOIN pg_namespace ON pg_namespace.oid = relnamespace JOIN pg_opclass ON pg_opclass.oid = indclass[0]
  JOIN pg_amop ON amopfamily = opcfamily AND amoppurpose = 'o' JOIN pg_operator ON pg_operator.oid = amopopr
WHERE amname IN ('hnsw', 'ivfflat') AND indisvalid AND pg_class.relkind = 'i'
  AND CAST(:schema AS name) IN ('', nspname)
ORDER BY name
""")
_SEARCH_SETTING = {"hnsw": "hnsw.ef_search", "ivfflat": "ivfflat.probes"}


def of_indexes(
    database: Database, schema: str, settings: dict[str, str]
) -> Iterator[RecallMeasurement | str]:
    """Give each pgvector index's recall under these search settings, or why it could not be measured."""
    with database.reading() as connection:
        indexes = connection.execute(_VECTOR_INDEXES, {"schema": schema}).all()
    for index in indexes:
        try:
            with database.reading() as connection:
                set_local(connection, settings)
                shares = _shares(connection, index)
                name = _SEARCH_SETTING[index.method]
                used = f"{name}={connection.scalar(select(func.current_setting(name, True)))}"
        except SourceError as error:
            yield f"The recall of {index.name} was not measured. {error}"
        else:
            yield from [_recall(index.name, shares, used)] if shares else []


def of_scan(database: Database) -> Iterator[RecallMeasurement]:
    """SQLite has no index of vectors. Recall scans them all, rounded to a byte for each number."""
    with database.reading() as connection:
        for model, width in connection.execute(select(models)).all():
            stored = connection.scalars(
                select(vectors.c.vector).where(vectors.c.model == model).limit(_SCANNED)
            )
            fitting = [vector for vector in stored if len(vector) == width * 4]
            if len(fitting) <= _NEAREST:
                continue
            exact, quantised = (
                np.frombuffer(b"".join(fitting), np.float32).reshape(-1, width),
                QuantisedVectors(width),
            )
            quantised.extend(range(len(fitting)), fitting)
            shares = []
            for query in exact[:: -(-len(exact) // _QUERIES)]:
                distances = -(exact @ query)
                found = distances[np.argsort(-quantised.cosines(query))[: _NEAREST + 1]]
                shares.append(_share(np.sort(found).tolist(), np.sort(distances)[: _NEAREST + 1].tolist()))
            yield _recall(model, shares, f"8-bit scan of {len(exact):,} vectors")


def _shares(connection: Connection, index: Any) -> list[float]:
    """The parts of these statements were quoted by the server itself."""
    rows = f"FROM {index.table} WHERE {index.rows} AND ({index.expression}) IS NOT NULL".replace("%", "%%")
    column = f"({index.expression})".replace("%", "%%")
    nearest = f"SELECT {column} {index.distance} %s::{index.type} {rows} ORDER BY 1 LIMIT {_NEAREST + 1}"
    driver = driver_of(connection)
    queries = driver.execute(
        f"SELECT {column}::text {rows} ORDER BY random() LIMIT %s", [_QUERIES]
    ).fetchall()
    shares, deadline = [], monotonic() + _SECONDS
    for query in queries:
        distances = []
        for by_index, by_scan in (("on", "off"), ("off", "on")):
            plans = {"enable_indexscan": by_index, "enable_seqscan": by_scan, "enable_sort": by_scan}
            set_local(connection, plans | {"jit": "off"})
            distances.append([distance for (distance,) in driver.execute(nearest, query, prepare=False)])
        found, exact = distances
        if len(exact) > _NEAREST and not np.isnan(exact[-1]):
            shares.append(_share(sorted(found), exact))
        if monotonic() > deadline:
            break
    return shares


def _share(found: Sequence[float], exact: Sequence[float]) -> float:
    """By distance, so that ties count alike. The query finds itself first, which proves nothing."""
    return sum(distance <= exact[-1] + _TIE for distance in found[1:]) / _NEAREST


def _recall(index: str, shares: Sequence[float], settings: str) -> RecallMeasurement:
    mean = round(sum(shares) / len(shares), 3)
    return RecallMeasurement(
        index=index, recall=mean, queries=len(shares), settings=settings, measured_at=datetime.now(UTC)
    )
