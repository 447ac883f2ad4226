"""What an embedder is."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vectors: TypeAlias = NDArray[np.float32]


class Embedder(Protocol):
    name: str  # vectors are compared only with those of the same name

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Give a row of length one for each text, or raise ProviderError."""


def unscaled(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    """The vectors at the lengths that the model gives them, if the embedder can tell."""
    rows: Vectors = getattr(embedder, "unscaled", embedder.embed)(texts)
    return rows


def unpacked(vector: Any) -> Any:
    """Bytes are little-endian float32, as embedding APIs send them in base64."""
    return np.frombuffer(vector, "<f4") if isinstance(vector, bytes) else vector


def unit_rows(numbers: Any) -> Vectors:
    """Scale each row to length one. Raise ValueError unless all are usable vectors of one width."""
    try:
        with np.errstate(over="ignore"):  # what is too large becomes infinite, and is refused below
            rows = np.asarray(numbers, np.float32)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("vectors must be lists of numbers, all of one length") from None
    if rows.ndim != 2:
        raise ValueError("a vector must be a flat list of numbers")
    squares = np.einsum("ij,ij->i", rows, rows)
    if all(abs(square - 1) < 2e-5 for square in squares.tolist()):
        return rows  # the usual case, and every array operation shows in the time of one recall
    lengths = np.sqrt(squares)
    if not np.all(np.isfinite(lengths) & (lengths > 0)):
        raise ValueError("a vector must be finite, and not all zeros")
    lengths[np.abs(lengths - 1) < 1e-5] = 1  # so that a copy keeps every bit
    scaled: Vectors = rows / lengths[:, None]
    return scaled
