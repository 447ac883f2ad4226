"""Stored vectors: what the checks see of them, and making new ones with the user's model."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from memtend.model.errors import ProviderError, SourceError
from memtend.model.index import IndexEntry
from memtend.sources.vector_matrix import usual_width
from memtend.text.embedders import Embedder
from memtend.text.embedders.protocol import Vectors, unit_rows, unscaled
from memtend.text.secrets import mask

SAMPLE = 8
NAME_THE_EMBEDDER = "Name the model behind its vectors with --embedder, and memtend can repair this."
_SAME_MODEL = 0.9  # a quantised model varies a little with its batch; two models are near 0
_LENGTH_ERROR = 0.005  # half precision keeps a length only so well

Embed = Callable[[Sequence[str]], Vectors]


def entry(id: str, vector: Any, content: str | None = None) -> IndexEntry:
    return IndexEntry(id, content, width=len(vector), zero=not np.count_nonzero(vector))


def is_same_model(fresh: Any, stored: Any) -> bool:
    """Whether one model made a stored and a fresh vector of the same text."""
    lengths = np.linalg.norm(fresh) * np.linalg.norm(stored)
    return len(fresh) == len(stored) and bool(fresh @ stored >= _SAME_MODEL * lengths > 0)


def scaled_like(embedder: Embedder, stored: Iterable[Any]) -> Embed:
    """Under L2 or an inner product, a vector of another length than its neighbours is ranked wrongly."""
    lengths = [np.linalg.norm(vector) for vector in stored if np.any(vector)]
    if all(abs(length - 1) < _LENGTH_ERROR for length in lengths) and lengths:
        return lambda texts: unit_rows(unscaled(embedder, texts))
    return lambda texts: unscaled(embedder, texts)


def _times(embed: Embed, ratio: Any) -> Embed:
    return embed if abs(ratio - 1) < _LENGTH_ERROR else lambda texts: embed(texts) * np.float32(ratio)


def as_stored(embedder: Embedder, store: str, sample: Sequence[tuple[str, Any]]) -> Embed:
    """Embed as the store's application does. Raise SourceError unless this model made the sample."""
    sample = [(text, vector) for text, vector in sample if np.any(vector)]
    embed, texts = scaled_like(embedder, (vector for _, vector in sample)), [text for text, _ in sample]
    if not sample:
        return embed
    fresh, width = embed(texts), usual_width(vector for _, vector in sample)
    if width and width < fresh.shape[1] and hasattr(embedder, "dimensions"):
        embedder.dimensions = width
        with suppress(ProviderError):  # then it is no model that shortens its vectors
            fresh = embed(texts)
    # An endpoint is sent no secret, so a text that holds one can show only the width.
    unmasked = [mask(text) == text for text in texts]
    for new, (_, stored), is_unmasked in zip(fresh, sample, unmasked, strict=True):
        if is_same_model(new, stored) if is_unmasked else len(new) == len(stored) and not any(unmasked):
            # The lengths differ if the application has the model served in another way.
            return _times(embed, np.linalg.norm(stored) / np.linalg.norm(new) if is_unmasked else 1)
    raise SourceError(
        f"{embedder.name} did not make the vectors in {store}: it gives other ones for the"
        " same texts. Name the model that did, or change models with `memtend reembed`."
    )
