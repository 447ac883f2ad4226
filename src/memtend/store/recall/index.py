"""Memories' index entries in arrays, where a scan of 100,000 takes milliseconds."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import cache, reduce
from operator import add
from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Float, Select, and_, case, cast, extract, func, select

from memtend.store.conditions import hidden, stated_at
from memtend.store.recall.growing_array import GrowingArray
from memtend.store.recall.postings import Postings
from memtend.store.schema.memories import memories
from memtend.store.schema.search import keywords, namespaces, vectors
from memtend.store.terms import terms_of
from memtend.text.embedders.protocol import Vectors

Mask = NDArray[np.bool_]

_FLAGS = {"deleted": 1, "superseded": 2, "resolved": 4, "archived": 8, "quarantined": 16}
_OUTDATED = 32  # a later entry stands for the same memory
_FAR_FUTURE = 1e12


@cache  # building it takes as long as a recall
def entries(dialect: str) -> Select[Any]:
    """The query whose rows an index takes."""

    def seconds(moment: ColumnElement[Any]) -> ColumnElement[Any]:
        if dialect == "sqlite":
            return (func.julianday(moment) - 2440587.5) * 86400
        return cast(extract("epoch", moment), Float)

    states: Any = hidden(datetime.now(UTC))  # only "expired" depends on the time, and `visible` decides that
    of_namespace = and_(namespaces.c.owner == memories.c.owner, namespaces.c.name == memories.c.namespace)
    current = and_(
        vectors.c.memory == memories.c.id,
        vectors.c.model == namespaces.c.model,
        vectors.c.content == memories.c.content,
    )
    return select(
        memories.c.id,
        reduce(add, (case((states[state], flag), else_=0) for state, flag in _FLAGS.items())),
        func.coalesce(seconds(memories.c.expires_at), _FAR_FUTURE),
        seconds(stated_at),
        keywords.c.terms,
        case((states["archived"], memories.c.text)),  # they are in no index
        namespaces.c.model,
        vectors.c.vector,
    ).select_from(
        memories.outerjoin(namespaces, of_namespace)
        .outerjoin(keywords, keywords.c.memory == memories.c.id)
        .outerjoin(vectors, current)
    )


class QuantisedVectors:
    """One model's vectors, a byte to a number. That moves a cosine by about 0.001."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.positions = GrowingArray(np.int64)
        self._codes = GrowingArray(np.int8, width)
        self._scales = GrowingArray(np.float32)

    def extend(self, positions: Sequence[int], given: Sequence[bytes]) -> None:
        codes, scales = _quantised(np.frombuffer(b"".join(given), np.float32).reshape(-1, self.width))
        self.positions.extend(positions)
        self._codes.extend(codes)
        self._scales.extend(scales)

    def cosines(self, query: Vectors) -> Vectors:
        code, scale = _quantised(query[None])
        products = simsimd.cdist(code, self._codes.values, metric="dot", out_dtype="float32")
        cosines: Vectors = np.asarray(products)[0] * self._scales.values * scale
        return cosines


def _quantised(rows: Vectors) -> tuple[NDArray[np.int8], Vectors]:
    scaled = np.abs(rows)
    scales = np.maximum(scaled.max(axis=1), 1e-9) / 127
    np.multiply(rows, 1 / scales[:, None], out=scaled)
    return np.rint(scaled, out=scaled).astype(np.int8), scales


class RecallIndex:
    """A changed memory is added again, and its earlier entry is marked as outdated."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.positions: dict[str, int] = {}
        self.vectors_by_model: dict[str, QuantisedVectors] = {}
        self.stated = GrowingArray(np.float64)
        self.lengths = GrowingArray(np.float32)
        self._flags = GrowingArray(np.uint8)
        self._expiries = GrowingArray(np.float64)
        self.postings = Postings()

    def extend(self, rows: Sequence[Sequence[Any]]) -> None:
        ids, flags, expiries, stated, terms, texts, models, given = zip(*rows, strict=True)
        positions = range(len(self.ids), len(self.ids) + len(ids))
        self._flags.values[[self.positions[id] for id in ids if id in self.positions]] = _OUTDATED
        self.ids += ids
        self.positions.update(zip(ids, positions, strict=True))
        self._flags.extend(flags)
        self._expiries.extend(expiries)
        self.stated.extend(stated)
        all_terms = [
            terms_of(text) if text else known or b"" for known, text in zip(terms, texts, strict=True)
        ]
        lengths = [len(some) // 4 for some in all_terms]
        self.lengths.extend(lengths)
        positions_of_terms = np.repeat(np.arange(positions.start, positions.stop), lengths)
        self.postings.extend(np.frombuffer(b"".join(all_terms), np.int32), positions_of_terms)
        for model in set(models):
            self._add_vectors(
                model, [(positions[n], v) for n, v in enumerate(given) if v and models[n] == model]
            )

    def visible(self, include: Collection[str], now: datetime) -> Mask:
        left_out = _OUTDATED + sum(flag for state, flag in _FLAGS.items() if state not in include)
        shown: Mask = self._flags.values & left_out == 0
        return shown if "expired" in include else shown & (self._expiries.values > now.timestamp())

    def mask_of(self, ids: Collection[str]) -> Mask:
        mask = np.zeros(len(self.ids), np.bool_)
        mask[[self.positions[id] for id in ids if id in self.positions]] = True
        return mask

    def _add_vectors(self, model: str, found: list[tuple[int, bytes]]) -> None:
        if found and model not in self.vectors_by_model:
            self.vectors_by_model[model] = QuantisedVectors(len(found[0][1]) // 4)
        # A vector of another width is drift, which the check of that name reports.
        if fitting := [pair for pair in found if len(pair[1]) == self.vectors_by_model[model].width * 4]:
            self.vectors_by_model[model].extend(*zip(*fitting, strict=True))
