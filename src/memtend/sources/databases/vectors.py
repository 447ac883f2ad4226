"""Stored vectors: what the checks see of them, and making new ones with the user's model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from memtend.model.errors import SourceError
from memtend.model.index import IndexEntry
from memtend.text.embedders import Embedder
from memtend.text.secrets import mask

SAMPLE = 8
NAME_THE_EMBEDDER = "Name the model behind its vectors with --embedder, and memtend can repair this."
_SAME_MODEL = 0.9  # a quantised model varies a little with its batch; two models are near 0


def entry(id: str, vector: Any, content: str | None = None) -> IndexEntry:
    return IndexEntry(id, content, width=len(vector), zero=not np.count_nonzero(vector))


def is_same_model(fresh: Any, stored: Any) -> bool:
    """Whether one model made a stored vector and a fresh unit vector of the same text."""
    return len(fresh) == len(stored) and bool(fresh @ stored >= _SAME_MODEL * np.linalg.norm(stored) > 0)


def require_same_model(embedder: Embedder, store: str, sample: Sequence[tuple[str, Any]]) -> None:
    """Raise SourceError unless this model made the vectors of these texts."""
    if not (sample := [(text, vector) for text, vector in sample if np.any(vector)]):
        return
    fresh = embedder.embed([text for text, _ in sample])
    # An endpoint is sent no secret, so a text that holds one can show only the width.
    unmasked = [mask(text) == text for text, _ in sample]
    for new, (_, stored), is_unmasked in zip(fresh, sample, unmasked, strict=True):
        if is_same_model(new, stored) if is_unmasked else len(new) == len(stored) and not any(unmasked):
            return
    raise SourceError(
        f"{embedder.name} did not make the vectors in {store}: it gives other ones for the"
        " same texts. Name the model that did, or change models with `memtend reembed`."
    )
