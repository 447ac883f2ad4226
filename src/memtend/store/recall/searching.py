"""One recall, from the query to the rows."""

from array import array
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select

from memtend.model.access import Actor
from memtend.model.chunking import chunks
from memtend.model.errors import ProviderError, UsageError
from memtend.model.records import Filter, Hit, Hits
from memtend.store import wordings
from memtend.store.conditions import filter_conditions, included, owned_within, scope_of
from memtend.store.database import Database
from memtend.store.embedding import Models
from memtend.store.recall import ranking
from memtend.store.recall.index import RecallIndex, entries
from memtend.store.recall.index_cache import CachedIndex, IndexCache, fill
from memtend.store.recall.ranking import RankingQuery
from memtend.store.relations import Relations
from memtend.store.rows import BY, Row, as_rows, hidden_states, read_where, record_as
from memtend.store.schema.memories import memories
from memtend.store.terms import terms_of
from memtend.text.log import log

_QUERY_TERMS = 64
# Loading an index costs as much as many recalls through PostgreSQL's, so a short-lived process loads none.
_RECALLS_BEFORE_LOADING = 3
_LARGEST_LOADED = 1_000_000
_SPARE_CANDIDATES = 200


class HybridSearch:
    def __init__(
        self,
        database: Database,
        models: Models,
        actor: Actor,
        query: str,
        vector: Any,
        wanted: Filter,
        limit: int,
        min_score: float | None = None,
        vector_model: str | None = None,
    ) -> None:
        """Given the `vector_model` that made the vector, it embeds the query for any other model."""
        self._vector_model = vector_model
        self._database, self._models, self._actor = database, models, actor
        self._query, self._vector, self._wanted, self._limit = query, vector, wanted, limit
        self._now = datetime.now(UTC)
        self._include = included(wanted)
        self._conditions = filter_conditions(wanted, self._now)
        self._depth = limit + _SPARE_CANDIDATES if self._conditions else 2 * limit
        self._scope, self._min_score = scope_of(wanted), min_score
        self._degraded: str | None = None

    def run(self, cache: IndexCache) -> Hits:
        cached = cache.of(self._actor.user, self._scope)
        if (hits := self._in_postgres(cached)) is None:
            hits = self._in_memory(cached)
        hits.degraded = self._degraded
        return hits

    def _in_memory(self, cached: CachedIndex) -> Hits:
        with cached.lock:
            cached.refresh(self._database, self._actor)
            models = list(cached.index.vectors_by_model)
        query = self._ranking_query(models)
        with cached.lock:
            shown = cached.index.visible(self._include, self._now)
            ranked = ranking.rank(cached.index, query, shown, shown, self._depth)
        hits = self._fetch(ranked)
        if len(hits) == self._limit or len(ranked) < self._depth:
            return hits
        # Few memories pass the filter, so list them all and rank those.
        passing = select(memories.c.id).where(owned_within(self._actor.reads, self._scope), *self._conditions)
        with self._database.reading(self._actor) as connection:
            ids = connection.scalars(passing).all()
        with cached.lock:
            shown = cached.index.visible(self._include, self._now)
            ranked = ranking.rank(cached.index, query, shown, shown & cached.index.mask_of(ids), self._depth)
        return self._fetch(ranked)

    def _in_postgres(self, cached: CachedIndex) -> Hits | None:
        if self._database.dialect != "postgresql" or cached.index.ids or "archived" in self._include:
            return None
        from memtend.store.recall import candidates

        scope = (self._actor.reads, self._scope)
        with self._database.reading(self._actor) as connection:
            model, size = candidates.indexed_model(connection, *scope) or ("", 0)
        cached.recalls += 1
        if not model or (cached.recalls > _RECALLS_BEFORE_LOADING and size <= _LARGEST_LOADED):
            return None
        query = self._ranking_query([model])
        with self._database.reading(self._actor) as connection:
            ids, statistics = candidates.find_candidates(connection, *scope, query, size, self._depth)
            index = fill(RecallIndex(), connection, entries("postgresql").where(memories.c.id.in_(ids)))
        shown = index.visible(self._include, self._now)
        ranked = ranking.rank(index, query, shown, shown, self._depth, statistics)
        hits = self._fetch(ranked)
        rest_is_unrelated = len(ranked) < min(self._depth, shown.sum())
        return hits if len(hits) == self._limit or rest_is_unrelated else None

    def _ranking_query(self, models: Sequence[str]) -> RankingQuery:
        terms = list(dict.fromkeys(array("i", terms_of(self._query, as_query=True))))[:_QUERY_TERMS]
        if self._vector is not None and not self._vector_model and len(models) > 1:
            raise UsageError("These namespaces use several models, so one vector cannot search them.")
        return RankingQuery(terms, dict(self._vectors(models)), self._now, self._min_score)

    def _vectors(self, models: Sequence[str]) -> Iterable[tuple[str, Any]]:
        for model in models:
            if self._vector is not None and self._vector_model in (None, model):
                yield model, self._models.accept(model, [self._vector])[0]
                continue
            try:
                yield model, self._models.embed(model, [self._query])[0]
            except ProviderError as error:
                self._degraded = str(error)
                log.warning("%s Recall used keywords alone.", error)

    def _fetch(self, ranked: Sequence[tuple[str, float]]) -> Hits:
        """A hit that takes another's place takes its score too."""
        scores, relations, best = dict(ranked), Relations(self._read), dict[str, float]()
        for part in chunks(list(scores), self._depth if self._conditions else self._limit):
            for id, place in relations.arranged(part):
                best.setdefault(id, round(scores[place], 4))
            if len(best) >= self._limit:
                break
        return Hits(
            record_as(Hit, relations.rows[id], score=score, conflicts=relations.conflicts(id))
            for id, score in list(best.items())[: self._limit]
        )

    def _read(self, ids: Sequence[str]) -> dict[str, Row]:
        """The rows are checked again, so nothing forgotten a moment ago is given."""
        if self._conditions:
            with self._database.reading(self._actor) as connection:
                found = read_where(connection, memories.c.id.in_(ids), *self._conditions)
                found = wordings.as_of(connection, found, self._wanted.as_of)
        else:
            found = as_rows(self._database.query(BY["id"], {"values": list(ids)}, self._actor))
        return {
            row["id"]: row
            for row in found
            if hidden_states(row, self._now) <= self._include and row["owner"] in self._actor.reads
        }
