"""Reading the pickles in other tools' stores without running anything that they name."""

import io
import pickle
from collections.abc import Mapping
from typing import Any

# What the pickle machine raises on bytes that are not a pickle.
_MALFORMED = (
    pickle.UnpicklingError,
    EOFError,
    AttributeError,
    LookupError,
    TypeError,
    ArithmeticError,
    MemoryError,
)


class _Unpickler(pickle.Unpickler):
    allowed: Mapping[tuple[str, str], Any]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in self.allowed:
            raise ValueError(f"it is a pickle that names {module}.{name}, which memtend will not load")
        return self.allowed[module, name]


def load_pickle(data: bytes, allowed: Mapping[tuple[str, str], Any]) -> Any:
    """`allowed` gives what stands in for each module and name. Anything else is a ValueError."""
    unpickler = _Unpickler(io.BytesIO(data))
    unpickler.allowed = allowed
    try:
        return unpickler.load()
    except _MALFORMED:
        raise ValueError("it is not a whole pickle") from None


class Inert:
    """Stands in for an object, and keeps the state that it was saved with."""

    state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state
