"""What the last check learnt of a large pool, so that the next looks at new texts only."""

import msgspec
from mmh3 import hash64
from msgspec import Struct

from memtend.checks.context import Context
from memtend.checks.shared.pairing.pool import Pool
from memtend.model.digest import digest
from memtend.model.verdict import Verdict
from memtend.text.cache import code_stamp

_SECTION = "pools"
_MOST_NEW = 0.1


class _Learnt(Struct):
    """A text stands as its hash."""

    code: str
    effort: int
    texts: set[int]
    verdicts: list[tuple[int, int, Verdict]]
    unjudged: list[tuple[int, int]]


class PoolCache:
    def __init__(self, pool: Pool, context: Context) -> None:
        self._pool, self._cache = pool, context.cache
        self._key = digest(pool.snapshot.source, pool.snapshot.owner, pool.snapshot.namespace, pool.scope)
        self._hashes = {text: hash64(text.encode(errors="surrogatepass"))[0] for text in pool.holders}

    def recall(self) -> set[str] | None:
        """Tells the pool what is known and gives its new texts, unless it is best to start over."""
        try:
            learnt = msgspec.msgpack.decode(self._cache.get(_SECTION, [self._key])[self._key], type=_Learnt)
        except (KeyError, ValueError):
            return None
        pool = self._pool
        new = {text for text, code in self._hashes.items() if code not in learnt.texts}
        # What a greater effort found stands, so one thorough check is enough.
        if (
            learnt.code != code_stamp()
            or learnt.effort < pool.effort
            or len(new) > _MOST_NEW * len(self._hashes)
        ):
            return None
        texts = {code: text for text, code in self._hashes.items()}
        pool.effort = learnt.effort
        pool.learn({(texts[a], texts[b]): v for a, b, v in learnt.verdicts if a in texts and b in texts})
        pool.unjudged = [(texts[a], texts[b]) for a, b in learnt.unjudged if a in texts and b in texts]
        return new

    def keep(self) -> None:
        pool, hashes = self._pool, self._hashes
        learnt = _Learnt(
            code_stamp(),
            pool.effort,
            set(hashes.values()),
            [(hashes[a], hashes[b], verdict) for (a, b), verdict in pool.verdicts.items()],
            [(hashes[a], hashes[b]) for a, b in pool.unjudged],
        )
        self._cache.put(_SECTION, {self._key: msgspec.msgpack.encode(learnt)})
