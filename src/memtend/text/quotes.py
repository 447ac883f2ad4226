"""Telling whether a text quotes any of some others."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from memtend.text.words import UNSPACED

_QUOTED_WORDS = 5
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


class Quotes:
    """A quote is five words in a row, or the whole of a shorter text, in any case and punctuation."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts

    def any_in(self, text: str | None) -> bool:
        words = _WORD.findall((text or "").casefold())
        lengths = range(1, min(len(words), _QUOTED_WORDS) + 1)
        return any(not self._known.isdisjoint(_runs(words, length)) for length in lengths)

    @cached_property
    def _known(self) -> set[int]:
        worded = filter(None, (_WORD.findall(text.casefold()) for text in self._texts))
        return {run for words in worded for run in _runs(words, min(len(words), _QUOTED_WORDS))}


def _runs(words: list[str], length: int) -> Iterator[int]:
    """As hashes, since a large purge has millions."""
    return (hash(tuple(words[start : start + length])) for start in range(len(words) - length + 1))
