"""Asking PostgreSQL's indexes for the likely memories, which spares loading a large namespace."""

from collections.abc import Sequence

from sqlalchemy import (
    ARRAY,
    Connection,
    Executable,
    Integer,
    any_,
    column,
    func,
    literal,
    select,
    table,
    union_all,
)
from sqlalchemy.dialects.postgresql import aggregate_order_by, array

from memtend.store import vector_index
from memtend.store.backends.protocol import set_local
from memtend.store.conditions import within
from memtend.store.recall.ranking import RankingQuery, TermStatistics, inverse_document_frequency
from memtend.store.schema.search import keywords, namespaces, vectors
from memtend.store.schema.types import Key, Vector

LARGE = 5_000  # fewer memories load in about a tenth of a second
_CANDIDATES = 100
_matches = table(
    "keyword_matches", column("memory", Key), column("namespace", Key), column("terms", ARRAY(Integer))
)


def indexed_model(
    connection: Connection, owners: Sequence[str], names: Sequence[str]
) -> tuple[str, int] | None:
    """If these namespaces are large and one index serves them all, give its model and their size."""
    serving = select(namespaces.c.model).where(
        namespaces.c.owner.in_(owners), within(namespaces.c.name, names)
    )
    models = connection.scalars(serving.distinct()).all()
    counting = select(func.count()).where(keywords.c.owner.in_(owners), within(keywords.c.namespace, names))
    if len(models) != 1 or not vector_index.exists(connection, models[0]):
        return None
    size = connection.execute(counting).scalar_one()
    return (models[0], size) if size >= LARGE else None


def find_candidates(
    connection: Connection,
    owners: Sequence[str],
    names: Sequence[str],
    query: RankingQuery,
    size: int,
    limit: int,
) -> tuple[set[str], TermStatistics]:
    count = _CANDIDATES + limit
    configure_search(connection, query.terms, count)
    ids: set[str] = set()
    for model, vector in query.vectors.items():
        ids.update(connection.scalars(nearest(owners, names, model, vector.tobytes(), count)))
    groups = connection.execute(matching(names, query.terms, count)).all() if query.terms else []
    frequencies = {
        term: sum(group.size for group in groups if group.pattern[n]) for n, term in enumerate(query.terms)
    }
    weights = inverse_document_frequency(list(frequencies.values()), size).tolist()
    ranked = sorted(
        groups, key=lambda group: -sum(w for w, has in zip(weights, group.pattern, strict=True) if has)
    )
    ids.update([id for group in ranked for id in group.ids][:count])
    return ids, TermStatistics(size, frequencies)


def configure_search(connection: Connection, terms: Sequence[int], count: int) -> None:
    settings = {
        "memtend.terms": f"{{{','.join(map(str, terms))}}}",
        "hnsw.ef_search": str(min(count, 1000)),
        "hnsw.iterative_scan": "relaxed_order",  # goes on until a filter has let enough through
        "plan_cache_mode": "force_custom_plan",
        "jit": "off",
    }
    set_local(connection, settings)


def nearest(owners: Sequence[str], names: Sequence[str], model: str, vector: bytes, count: int) -> Executable:
    """The nearest by the index, and the nearest of those that wait outside it."""
    query = select(vectors.c.memory).where(vectors.c.owner.in_(owners), within(vectors.c.namespace, names))
    query = query.where(vector_index.of_model(model)).limit(count)
    return union_all(
        query.where(vectors.c.indexed).order_by(vector_index.distance(vector)),
        query.where(~vectors.c.indexed).order_by(vectors.c.vector.op("<#>")(literal(vector, Vector()))),
    )


def matching(names: Sequence[str], terms: Sequence[int], count: int) -> Executable:
    """Group the matches by which terms they have. One pass gives the terms' frequencies and the best."""
    pattern = array([literal(term) == any_(_matches.c.terms) for term in terms]).label("pattern")
    by_length = aggregate_order_by(_matches.c.memory, func.cardinality(_matches.c.terms))
    shortest_first = func.array_agg(by_length, type_=ARRAY(Key))
    query = select(pattern, func.count().label("size"), shortest_first[1:count].label("ids"))
    return query.where(within(_matches.c.namespace, names)).group_by("pattern")
