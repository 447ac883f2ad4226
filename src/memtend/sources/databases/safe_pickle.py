"""Reading the pickles in other tools' stores without running anything that they name."""

import io
import pickle
import pickletools
import re
from collections.abc import Mapping
from functools import cache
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
_EXPANSION = 100


class _Unpickler(pickle.Unpickler):
    allowed: Mapping[tuple[str, str], Any]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in self.allowed:
            raise ValueError(f"it is a pickle that names {module}.{name}, which memtend will not load")
        return self.allowed[module, name]


def load_pickle(data: bytes, allowed: Mapping[tuple[str, str], Any]) -> Any:
    """`allowed` gives the replacement for each module and name. Anything else is a ValueError."""
    _refuse_huge_memo(data)
    unpickler = _Unpickler(io.BytesIO(data))
    unpickler.allowed = allowed
    try:
        return unpickler.load()
    except _MALFORMED:
        raise ValueError("it is not a whole pickle") from None


def _refuse_huge_memo(data: bytes) -> None:
    """The pickle machine fills a table up to any index that it meets, so one bad byte can cost gigabytes."""
    plain, length_bytes = _opcodes()
    at = 0
    while (run := plain.match(data, at)) and (opcode := data[run.end() : run.end() + 1]) != pickle.STOP:
        at = run.end() + 1 + length_bytes.get(opcode, 0)
        number = int.from_bytes(data[run.end() + 1 : at], "little")
        if opcode not in length_bytes or number > len(data):
            raise ValueError("it is not a whole pickle")
        at += 0 if opcode == pickle.LONG_BINPUT else number


@cache
def _opcodes() -> tuple[re.Pattern[bytes], dict[bytes, int]]:
    """A pattern for opcodes that need no check, and the size of the number after each of the others."""
    counted = {
        pickletools.TAKEN_FROM_ARGUMENT1: 1,
        pickletools.TAKEN_FROM_ARGUMENT4: 4,
        pickletools.TAKEN_FROM_ARGUMENT4U: 4,
        pickletools.TAKEN_FROM_ARGUMENT8U: 8,
    }
    length_bytes = {pickle.LONG_BINPUT: 4}
    by_size: dict[int, bytes] = {}
    for opcode in pickletools.opcodes:
        code, size = opcode.code.encode("latin-1"), opcode.arg.n if opcode.arg else 0
        if size in counted:
            length_bytes[code] = counted[size]
        elif size >= 0 and code not in (pickle.STOP, pickle.LONG_BINPUT):
            by_size[size] = by_size.get(size, b"") + re.escape(code)
    forms = [b"[%s].{%d}" % (by_size[size], size) for size in sorted(by_size, reverse=True)]
    return re.compile(rb"(?:%s|c[^\n]*+\n[^\n]*+\n)*+" % b"|".join(forms), re.DOTALL), length_bytes


def refuse_expansion(value: Any, data: bytes) -> None:
    """A pickle may name one list many times over, which would make its JSON huge."""
    budget, pending = _EXPANSION * len(data), [value]
    while pending:
        part = pending.pop()
        if isinstance(part, dict | list | tuple | set | frozenset):
            pending += [*part, *part.values()] if isinstance(part, dict) else part
        if (budget := budget - (len(part) + 1 if isinstance(part, str | bytes) else 1)) < len(pending):
            raise ValueError("it repeats its own parts too often")


class PickledState:
    """Replaces a pickled object, and keeps only its saved state."""

    state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state
