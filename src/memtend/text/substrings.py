"""Finds many byte strings in one pass."""

from collections.abc import Callable, Sequence
from functools import partial

Search = Callable[[bytes], list[tuple[int, int, int]]]  # each match's needle, start and end


def searcher(needles: Sequence[bytes], *, overlapping: bool) -> Search:
    """Without `overlapping`, a match inside another may be left out, which is quicker."""
    try:
        from ahocorasick_rs import BytesAhoCorasick, MatchKind
    except ImportError:  # it has no wheel for Windows on Arm
        return partial(_one_by_one, needles)
    # Only a leftmost search uses the processor's vector instructions.
    automaton = BytesAhoCorasick(needles, MatchKind.Standard if overlapping else MatchKind.LeftmostFirst)
    return partial(automaton.find_matches_as_indexes, overlapping=overlapping)


def _one_by_one(needles: Sequence[bytes], data: bytes) -> list[tuple[int, int, int]]:
    found = []
    for index, needle in enumerate(needles):
        start = -1
        while (start := data.find(needle, start + 1)) >= 0:
            found.append((index, start, start + len(needle)))
    return found
