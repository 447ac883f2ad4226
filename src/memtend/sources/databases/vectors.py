"""Stored vectors: what the checks see of them, and making new ones with the user's model."""

from collections.abc import Callable, Sequence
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


def by_one_model(fresh: Any, stored: Any) -> bool:
    """Whether a stored vector is what gave this fresh one, of length one, for the same text."""
    return len(fresh) == len(stored) and bool(fresh @ stored >= _SAME_MODEL * np.linalg.norm(stored) > 0)


class Reembedder:
    """Embeds with the model that the user named, once it has proved to be the store's own."""

    def __init__(
        self, embedder: Embedder, store: str, sample: Callable[[], Sequence[tuple[str, Any]]]
    ) -> None:
        self._embedder, self._store, self._sample = embedder, store, sample
        self._proved = False

    def __call__(self, text: str) -> Any:
        if not self._proved:
            self._prove([(text, vector) for text, vector in self._sample() if np.any(vector)])
            self._proved = True
        return self._embedder.embed([text])[0]

    def _prove(self, sample: Sequence[tuple[str, Any]]) -> None:
        if not sample:
            return
        fresh = self._embedder.embed([text for text, _ in sample])
        # An endpoint is sent no secret, so a text that holds one can show only the width.
        telling = [mask(text) == text for text, _ in sample]
        for new, (_, stored), tells in zip(fresh, sample, telling, strict=True):
            if by_one_model(new, stored) if tells else len(new) == len(stored) and not any(telling):
                return
        raise SourceError(
            f"{self._embedder.name} did not make the vectors in {self._store}: it gives other ones for the"
            " same texts. Name the model that did, or change models with `memtend reembed`."
        )
