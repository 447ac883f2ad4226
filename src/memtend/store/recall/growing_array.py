"""A NumPy array with amortised appends."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class GrowingArray:
    def __init__(self, kind: type[np.generic], *width: int) -> None:
        self._buffer: NDArray[Any] = np.empty((0, *width), kind)
        self.values = self._buffer

    def extend(self, added: Any) -> None:
        start = len(self.values)
        end = start + len(added)
        if end > len(self._buffer):
            self._buffer = np.empty((max(end, start * 2), *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[:start] = self.values
        self._buffer[start:end] = added
        self.values = self._buffer[:end]
