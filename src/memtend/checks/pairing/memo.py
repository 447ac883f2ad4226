"""What the last check learnt of a large pool, so that the next looks at new texts only."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from memtend.checks.context import Context
from memtend.checks.pairing.pool import Pool, Texts
from memtend.model.digest import digest
from memtend.text import classifier

_SHELF = "pools"
_MOST_NEW = 0.1


class Memo:
    """It stores hashes of texts, and pairs of those hashes."""

    def __init__(self, pool: Pool, context: Context) -> None:
        self._pool, self._cache = pool, context.cache
        place = pool.snapshot.source, pool.snapshot.owner, pool.snapshot.namespace, pool.scope
        self._key = digest(place, classifier.version(), context.settings.effort)
        self._hashes = {
            text: int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=7).digest())
            for text in pool.holders
        }

    def recall(self) -> tuple[set[str], list[Texts]] | None:
        """The new texts and the known related pairs, unless so much is new that it is best to start over."""
        stored = self._cache.get(_SHELF, [self._key]).get(self._key, b"")
        if len(stored) < 16 or len(stored) % 8:
            return None
        numbers: NDArray[np.int64] = np.frombuffer(stored, "<i8")
        count, unjudged, *rest = numbers.tolist()
        seen = set(rest[:count])
        new = {text for text, code in self._hashes.items() if code not in seen}
        if len(new) > _MOST_NEW * len(self._hashes):
            return None
        self._pool.unjudged = unjudged
        texts = {code: text for text, code in self._hashes.items()}
        related = zip(rest[count::2], rest[count + 1 :: 2], strict=False)
        return new, [(texts[a], texts[b]) for a, b in related if a in texts and b in texts]

    def keep(self) -> None:
        related = [self._hashes[text] for pair in self._pool.verdicts for text in pair]
        numbers = [len(self._hashes), self._pool.unjudged, *self._hashes.values(), *related]
        self._cache.put(_SHELF, {self._key: np.array(numbers, "<i8").tobytes()})
