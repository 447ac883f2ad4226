"""Turning the errors that a corrupt database causes into a SourceError."""

from collections.abc import Iterator
from contextlib import contextmanager

from memtend.model.errors import SourceError


@contextmanager
def explaining_corruption(name: object) -> Iterator[None]:
    """Any cell of a SQLite file may hold a value of any type, and checking each would slow every read."""
    try:
        yield
    except (TypeError, ValueError) as error:
        message = f"{name} holds a value of an unexpected kind, and may be damaged: {error}."
        raise SourceError(message) from error
