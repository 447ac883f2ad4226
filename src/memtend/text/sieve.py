"""Picks out, from very many texts, the few that are worth a closer look."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

_BETWEEN = b"\n"


def _folded(text: str) -> bytes:
    return text.encode(errors="replace").lower()


def cues(listed: str) -> tuple[str, ...]:
    """Cues from a list that commas divide, since a cue may hold spaces."""
    return tuple(listed.split(","))


class Sieve:
    """Searches all the texts as one run of bytes, which is far quicker than one by one."""

    def __init__(self, texts: Sequence[str]) -> None:
        parts = [_folded(text) for text in texts]
        self._starts = [0, *accumulate(len(part) + len(_BETWEEN) for part in parts)]
        self._all = _BETWEEN.join(parts)

    def containing(self, wanted: Iterable[str]) -> set[int]:
        """The positions of the texts that hold any cue. The case of ASCII letters is ignored."""
        return {index for cue in wanted for index in self._holding(self._all, _folded(cue))}

    def with_run(self, characters: bytes, length: int) -> set[int]:
        """The positions of the texts in which so many of these characters stand in a row."""
        table = bytes(byte in characters for byte in range(256))
        return set(self._holding(self._all.translate(table), b"\1" * length))

    def matching(self, pattern: re.Pattern[bytes]) -> set[int]:
        """The positions of the texts that match. A pattern is quick if it starts with a literal."""
        found, position = set(), 0
        while match := pattern.search(self._all, position):
            index = bisect_right(self._starts, match.start()) - 1
            found.add(index)
            position = self._starts[index + 1]
        return found

    def _holding(self, everything: bytes, needle: bytes) -> Iterable[int]:
        position = everything.find(needle)
        while position >= 0:
            index = bisect_right(self._starts, position) - 1
            yield index
            position = everything.find(needle, self._starts[index + 1])
