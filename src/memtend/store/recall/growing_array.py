"""An array that grows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class GrowingArray:
    def __init__(self, kind: type[np.generic], *width: int) -> None:
        self._room: NDArray[Any] = np.empty((0, *width), kind)
        self.values = self._room

    def extend(self, added: Any) -> None:
        start = len(self.values)
        end = start + len(added)
        if end > len(self._room):
            self._room = np.empty((max(end, start * 2), *self._room.shape[1:]), self._room.dtype)
            self._room[:start] = self.values
        self._room[start:end] = added
        self.values = self._room[:end]
