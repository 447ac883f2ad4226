"""The progress callback of long operations."""

from collections.abc import Callable

# Given what is being done, how much is done, and the total (0 if unknown). It raises to cancel.
Progress = Callable[[str, int, int], None]


def silent(doing: str, done: int, total: int) -> None:
    pass
