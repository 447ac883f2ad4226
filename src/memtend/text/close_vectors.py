"""Finds the pairs that a source's own vectors put close together."""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]

_CELL = 2048
_FLOOR = 0.7


class Vectors(NamedTuple):
    """Stored vectors, which are too large to copy, and each text's row among them."""

    matrix: Floats
    rows: Integers


def close_vectors(vectors: Vectors, wanted: NDArray[np.bool_]) -> tuple[Integers, Integers, Floats]:
    """Each wanted text with its nearest in every cell that holds it."""
    found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))]
    for cell in _cells(vectors):
        if not len(asking := np.flatnonzero(wanted[cell])):
            continue
        units = unit_length(vectors.matrix[vectors.rows[cell]])
        cosines = (units[asking] if len(asking) < len(cell) else units) @ units.T
        cosines[np.arange(len(asking)), asking] = -1
        one, another, best = cell[asking], cell[cosines.argmax(axis=1)], cosines.max(axis=1)
        close = best >= _FLOOR
        found.append((np.minimum(one, another)[close], np.maximum(one, another)[close], best[close]))
    first, second, likeness = (np.concatenate(column) for column in zip(*found, strict=True))
    return first, second, likeness


def unit_length(vectors: Floats) -> Floats:
    """Rows of length one, or of zeros where a row has no finite length."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    if not (sound := np.isfinite(lengths)).all():
        return unit_length(np.where(sound[:, None], vectors, 0))
    units: Floats = vectors / np.maximum(lengths, 1e-12)[:, None]
    return units


def _cells(vectors: Vectors) -> list[Integers]:
    """Overlapping sets of texts: each joins the two nearest of some evenly spaced ones."""
    matrix, rows = vectors
    if len(rows) <= _CELL:
        return [np.arange(len(rows))]
    centres, nearest_two = unit_length(matrix[rows[:: max(isqrt(len(rows)), 200)]]), []
    for block in np.array_split(rows, len(rows) // _CELL):
        with np.errstate(invalid="ignore", over="ignore"):
            scores = matrix[block] @ centres.T
        scores[np.arange(len(block)), (best := scores.argmax(axis=1))] = -np.inf
        nearest_two.append(np.column_stack((best, scores.argmax(axis=1))))
    chosen = np.concatenate(nearest_two).ravel()
    cells = np.split(np.argsort(chosen, kind="stable") // 2, np.cumsum(np.bincount(chosen)))
    return [cell[start : start + _CELL] for cell in cells for start in range(0, len(cell), _CELL)]
