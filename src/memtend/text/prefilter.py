"""Picks out, from very many texts, the few that are worth a closer look."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from re import _parser  # type: ignore[attr-defined]  # no public module parses a pattern
from typing import Any

from memtend.text.substrings import Search, searcher

_BETWEEN = b"\n"
_STRETCH = 1 << 18  # bytes searched at once, which bounds the list of matches


def _folded(text: str) -> bytes:
    return text.encode(errors="replace").lower()


def cues(listed: str) -> tuple[str, ...]:
    """Cues from a list that commas divide, since a cue may hold spaces."""
    return tuple(listed.split(","))


@lru_cache
def cues_of(pattern: re.Pattern[str]) -> tuple[str, ...]:
    """Strings of which every match of the pattern holds one, so that a prefilter cannot drift from it."""
    if not (found := _required(_parser.parse(pattern.pattern, pattern.flags))):
        raise ValueError(f"No literal text is part of every match of {pattern.pattern}")
    return tuple(sorted(found))


def _required(sequence: Any) -> set[str]:
    """Of the parts that a match must have, the one whose shortest alternative is longest."""
    options, run = [], ""
    for code, value in [*sequence, ("END", sequence)]:
        if (name := str(code)) == "LITERAL":
            run += chr(value)
            continue
        options.append({run} if run else set())
        run = ""
        if name == "BRANCH" and all(branches := [_required(branch) for branch in value[1]]):
            options.append(set().union(*branches))
        elif name == "SUBPATTERN" or (name.endswith("_REPEAT") and value[0]):
            options.append(_required(value[-1]))
    return max(options, key=lambda option: min(map(len, option), default=0))


@lru_cache
def _searcher(wanted: tuple[str, ...]) -> tuple[Search, int]:
    """Give the search and its longest cue's length. Building it takes longer than searching a few texts."""
    needles = [_folded(cue) for cue in wanted]
    return searcher(needles, overlapping=False), max(map(len, needles), default=0)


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
