"""An inverted index of terms. Scanning them all would slow a recall among 10,000 by a quarter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memtend.store.recall.growing_array import GrowingArray

_SCANS_TO_A_SORT = 8  # about what sorting costs, so a process that recalls once never pays for it


class Occurrences(NamedTuple):
    """A row for each wanted term and each entry that has it."""

    terms: NDArray[np.int64]  # which of those that were asked for
    positions: NDArray[np.int32]
    times: NDArray[np.float32]


class _Sorted:
    def __init__(self, terms: NDArray[np.int32], positions: NDArray[np.int32]) -> None:
        pairs, times = np.unique(terms.astype(np.int64) << 32 | positions, return_counts=True)
        self._terms, self._positions = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
        self._times = times.astype(np.float32)

    def find(self, wanted: NDArray[np.int32]) -> Occurrences:
        ends = self._terms.searchsorted(wanted, "right")
        counts = ends - self._terms.searchsorted(wanted, "left")
        terms = np.arange(len(wanted)).repeat(counts)
        rows = np.arange(len(terms)) + (ends - counts.cumsum())[terms]
        return Occurrences(terms, self._positions[rows], self._times[rows])


class Postings:
    """The earlier terms are sorted. Those added since are scanned, until that has cost as much as a sort."""

    def __init__(self) -> None:
        self._terms, self._positions = GrowingArray(np.int32), GrowingArray(np.int32)
        self._sort()

    def extend(self, terms: NDArray[np.int32], positions: NDArray[np.int64]) -> None:
        self._terms.extend(terms)
        self._positions.extend(positions)

    def find(self, terms: Sequence[int]) -> Occurrences:
        if self._scanned > _SCANS_TO_A_SORT * len(self._terms.values):
            self._sort()
        wanted = np.array(terms, np.int32)
        found = self._sorted.find(wanted)
        later = self._terms.values[self._sorted_count :]
        if not len(later):
            return found
        self._scanned += len(later)
        matching = np.isin(later, wanted)
        more = _Sorted(later[matching], self._positions.values[self._sorted_count :][matching]).find(wanted)
        return Occurrences(
            np.concatenate((found.terms, more.terms)),
            np.concatenate((found.positions, more.positions)),
            np.concatenate((found.times, more.times)),
        )

    def _sort(self) -> None:
        self._sorted = _Sorted(self._terms.values, self._positions.values)
        self._sorted_count, self._scanned = len(self._terms.values), 0
