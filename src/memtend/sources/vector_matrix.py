"""Stored vectors as the one array of a snapshot."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

_MOST_EMPTY_CELLS = 1 << 26


def usual_width(vectors: Iterable[Any]) -> int | None:
    widths = Counter(len(vector) for vector in vectors if vector is not None and len(vector))
    return widths.most_common(1)[0][0] if widths else None


def stacked(vectors: Sequence[Any], width: int | None = None) -> Any:
    """Snapshot.vectors, from each memory's vector or None. One of another width becomes zeros."""
    if not (width := width or usual_width(vectors)):
        return None
    is_large = width * len(vectors) > _MOST_EMPTY_CELLS
    if is_large and 2 * sum(v is None or not len(v) for v in vectors) > len(vectors):
        return None  # a few long vectors must not claim a row for every memory
    import numpy as np

    rows = np.zeros((len(vectors), width), np.float32)
    for row, vector in enumerate(vectors):
        if vector is not None and len(vector) == width:
            rows[row] = vector
    rows[~np.isfinite(rows).all(axis=1)] = 0
    return rows
