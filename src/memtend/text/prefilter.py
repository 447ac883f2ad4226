"""Picks out, from very many texts, the few that are worth a closer look."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick, MatchKind

_BETWEEN = b"\n"
_STRETCH = 1 << 18  # bytes searched at once, which bounds the list of matches


def _folded(text: str) -> bytes:
    return text.encode(errors="replace").lower()


def cues(listed: str) -> tuple[str, ...]:
    """Cues from a list that commas divide, since a cue may hold spaces."""
    return tuple(listed.split(","))


@lru_cache
def _searcher(wanted: tuple[str, ...]) -> tuple[Callable[[bytes], list[tuple[int, int, int]]], int]:
    """Give the search and its longest cue's length. Building it takes longer than searching a few texts."""
    needles = [_folded(cue) for cue in wanted]
    # Only a leftmost search uses the processor's vector instructions.
    search = BytesAhoCorasick(needles, MatchKind.LeftmostFirst).find_matches_as_indexes
    return search, max(map(len, needles), default=0)


@lru_cache
def _marks(characters: bytes) -> bytes:
    return bytes(byte in characters for byte in range(256))


class Prefilter:
    """Searches all the texts as one run of bytes, which is far quicker than one by one."""

    def __init__(self, texts: Sequence[str]) -> None:
        parts = [_folded(text) for text in texts]
        self._starts = [0, *accumulate(len(part) + len(_BETWEEN) for part in parts)]
        self._all = _BETWEEN.join(parts)

    def containing(self, wanted: Iterable[str]) -> set[int]:
        """The positions of the texts that hold any cue. The case of ASCII letters is ignored."""
        search, overlap = _searcher(tuple(wanted))
        return {
            bisect_right(self._starts, start + offset) - 1
            for start in range(0, len(self._all), _STRETCH)
            for _, offset, _ in search(self._all[start : start + _STRETCH + overlap])
        }

    def with_run(self, characters: bytes, length: int) -> set[int]:
        """The positions of the texts in which so many of these characters stand in a row."""
        marked, run = self._all.translate(_marks(characters)), b"\1" * length
        found, position = set(), 0
        while (position := marked.find(run, position)) >= 0:
            found.add(index := bisect_right(self._starts, position) - 1)
            position = self._starts[index + 1]
        return found
