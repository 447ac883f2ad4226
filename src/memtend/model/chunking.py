"""Splitting an iterable into chunks."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

_DEFAULT_SIZE = 10_000  # well within what either database takes in one statement


def chunks(items: Iterable[Item], size: int = _DEFAULT_SIZE) -> Iterator[list[Item]]:
    rest = iter(items)
    while part := list(islice(rest, size)):
        yield part
