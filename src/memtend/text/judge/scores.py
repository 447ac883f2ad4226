"""The model's probabilities for pairs of texts, each computed once."""

from collections.abc import Callable, Sequence
from functools import cached_property
from struct import Struct
from typing import NamedTuple

from memtend.model.digest import digest
from memtend.text import classifier
from memtend.text.cache import Cache
from memtend.text.judge.language import is_english
from memtend.text.words import EMOJI

Texts = tuple[str, str]
Progress = Callable[[int, int], None]

_PACKED = Struct("<6f")
_CHARACTERS_PER_STEP = 100_000
_LONGEST_PAIR = 5000  # characters; far more than the model's tokens can hold


class Scores(NamedTuple):
    same: float
    covers: float
    covered: float
    conflict: float
    overlap: float
    distinct: float

    @property
    def merge(self) -> float:
        """The probability that one of the texts can stand for both."""
        return self.same + max(self.covers, self.covered)

    def mirrored(self) -> "Scores":
        return self._replace(covers=self.covered, covered=self.covers)


class Scorer:
    """Loads the model only for a pair that the cache does not hold."""

    def __init__(self, cache: Cache, quick: bool) -> None:
        self._cache, self._quick = cache, quick

    @cached_property
    def _model(self) -> classifier.Classifier:
        return classifier.load()

    def scores(self, pairs: Sequence[Texts], progress: Progress | None = None) -> dict[Texts, Scores]:
        """Scores for those of the pairs that the model can read whole."""
        if not pairs:
            return {}
        section = f"scores-{classifier.version()}{'-quick' * self._quick}"
        keys = {pair: digest(*pair) for pair in pairs}
        packed = self._cache.get(section, keys.values())
        missing = sorted((pair for pair, key in keys.items() if key not in packed), key=_length)
        done = 0
        while done < len(missing):
            step = missing[done : done + 1 + _CHARACTERS_PER_STEP // max(_length(missing[done]), 80)]
            # The model knows no emoji. They are anchors, so the veto minds them.
            shown = {(a, b): (EMOJI.sub(" ", a), EMOJI.sub(" ", b)) for a, b in step}
            readable = {pair: texts for pair, texts in shown.items() if self._reads(*texts)}
            computed = dict.fromkeys((keys[pair] for pair in step), b"")
            for pair, row in zip(
                readable, self._model.scores(list(readable.values()), self._quick), strict=True
            ):
                computed[keys[pair]] = _PACKED.pack(*row)
            self._cache.put(section, computed)
            packed |= computed
            done += len(step)
            if progress:
                progress(done, len(missing))
        return {
            pair: Scores(*_PACKED.unpack(packed[key]))
            for pair, key in keys.items()
            if len(packed[key]) == _PACKED.size
        }

    def _reads(self, a: str, b: str) -> bool:
        return (
            len(a) + len(b) <= _LONGEST_PAIR
            and all(is_english(text, self._model.knows) for text in (a, b))
            and self._model.fits(a, b)
        )


def _length(pair: Texts) -> int:
    return len(pair[0]) + len(pair[1])
