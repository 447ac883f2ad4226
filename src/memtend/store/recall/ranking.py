"""Scoring an index for a query: cosine, plus BM25, plus a little for being recent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from memtend.store.recall.index import Mask, RecallIndex
from memtend.text.embedders.protocol import Vectors

KEYWORD_WEIGHT = 0.5  # what matching all the query's terms is worth, in cosine
RECENCY_WEIGHT = 0.02
RELATED = 0.22  # the least cosine, plus keywords, of a memory that has to do with the query
_HALF_LIFE_SECONDS = 180 * 86400
_K1, _B = 1.2, 0.75  # BM25's parameters
_RANK_OFFSET = 60  # of reciprocal rank fusion

Scores = NDArray[np.float32]


@dataclass(frozen=True)
class TermStatistics:
    """Of all the memories searched, where an index holds only the likely ones."""

    count: int
    frequencies: Mapping[int, int]


@dataclass(frozen=True)
class RankingQuery:
    terms: Sequence[int]
    vectors: Mapping[str, Vectors]  # by model
    now: datetime
    min_score: float | None = None  # in place of RELATED


def rank(
    index: RecallIndex,
    query: RankingQuery,
    searched: Mask,
    allowed: Mask,
    limit: int,
    known: TermStatistics | None = None,
) -> list[tuple[str, float]]:
    """Give the best of `allowed`. How rare a term is, is judged among `searched`."""
    if not allowed.any():
        return []
    keyword, known_share = _keyword_scores(index, query.terms, searched, known)
    cosines = [
        (stored.positions.values, stored.cosines(query.vectors[model]))
        for model, stored in index.vectors_by_model.items()
        if model in query.vectors and len(query.vectors[model]) == stored.width
    ]
    depth = 2 * limit + 100  # leaves recency room to reorder
    least = RELATED if query.min_score is None else -np.inf
    if len(cosines) > 1:
        scores = _fused_by_rank(keyword, cosines, allowed, depth, least)
    else:
        scores = _summed(keyword, *cosines)
    best = _best(scores, allowed, depth)
    # One word in common is little, if the store has never seen the query's other words.
    best = best[scores[best] - KEYWORD_WEIGHT * (1 - known_share) * keyword[best] >= least]
    if len(best) > limit:  # of the rest, only those that recency could lift are worth ordering
        best = best[scores[best] >= scores[best[limit - 1]] - RECENCY_WEIGHT]
    ages = np.maximum(query.now.timestamp() - index.stated.values[best], 0)
    final = scores[best] + RECENCY_WEIGHT * 0.5 ** (ages / _HALF_LIFE_SECONDS)
    ranked = sorted(zip(final.tolist(), map(index.ids.__getitem__, best.tolist()), strict=True), reverse=True)
    return [
        (id, score)
        for score, id in ranked[:limit]
        if query.min_score is None or round(score, 4) >= query.min_score
    ]


def inverse_document_frequency(frequencies: ArrayLike, count: int) -> NDArray[np.float64]:
    held = np.asarray(frequencies, np.float64)
    return np.log1p((np.maximum(count - held, 0) + 0.5) / (held + 0.5))


def _keyword_scores(
    index: RecallIndex, terms: Sequence[int], searched: Mask, known: TermStatistics | None
) -> tuple[Scores, float]:
    """BM25 as a share of what the query could score, so that it weighs alike in stores of any size.

    With it comes the share of the query's weight that is in terms which some memory has.
    """
    lengths = index.lengths.values
    count = int(np.count_nonzero(searched))
    usual_length = max(float((lengths * searched).sum()) / count, 1)
    which, positions, times = index.postings.find(terms)
    if known:
        frequencies = np.array([known.frequencies[term] for term in terms])
    else:
        frequencies = np.bincount(which[searched[positions]], minlength=len(terms))
    weights = inverse_document_frequency(frequencies, known.count if known else count)
    known_share = float((present := weights @ (frequencies > 0)) / (weights.sum() or 1))
    weights /= present or 1
    damping = _K1 * (1 - _B) + _K1 * _B / usual_length * lengths[positions]
    gains = (weights * (_K1 + 1))[which] * times / (times + damping)
    return np.bincount(positions, gains, len(lengths)).astype(np.float32), known_share


def _summed(keyword: Scores, dense: tuple[NDArray[np.int64], Scores] | None = None) -> Scores:
    if dense and len(dense[0]) == len(keyword):
        return dense[1] + np.float32(KEYWORD_WEIGHT) * keyword
    # Where there is no cosine, keywords stand in for it.
    scores = _matches(keyword) * np.float32(1 + KEYWORD_WEIGHT)
    if dense:
        positions, cosines = dense
        scores[positions] = cosines + np.float32(KEYWORD_WEIGHT) * keyword[positions]
    return scores


def _fused_by_rank(
    keyword: Scores,
    cosines: Sequence[tuple[NDArray[np.int64], Scores]],
    allowed: Mask,
    depth: int,
    least: float,
) -> Scores:
    """Different models' cosines cannot be compared; their ranks can."""
    rankings = [_best(_matches(keyword), allowed, depth)]
    rankings += [
        positions[_best(scores, allowed[positions] & (scores >= least), depth)]
        for positions, scores in cosines
    ]
    fused = np.zeros_like(keyword)
    for ranking in rankings:
        fused[ranking] += _RANK_OFFSET / (_RANK_OFFSET + np.arange(len(ranking), dtype=np.float32))
    return _matches(fused)


def _matches(scores: Scores) -> Scores:
    return np.where(scores > 0, scores, np.float32(-np.inf))


def _best(scores: Scores, allowed: Mask, count: int) -> NDArray[np.int64]:
    """The positions of the highest scores, in order."""
    candidates = np.flatnonzero(allowed & (scores > -np.inf))
    if len(candidates) > count:
        values = scores if len(candidates) == len(scores) else scores[candidates]
        candidates = candidates[values >= np.partition(values, -count)[-count]]
    return candidates[np.argsort(scores[candidates], kind="stable")[::-1][:count]]
