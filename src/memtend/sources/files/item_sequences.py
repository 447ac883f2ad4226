"""Sequences of items in a text (lines, array elements, entries), and editing the text by span."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from memtend.model.errors import LimitError
from memtend.model.limits import FILE_ITEMS

Span = tuple[int, int]
Splice = tuple[int, int, str]

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n|\n|\r")
_LINE_FEED = re.compile("\n")  # a lone literal is searched for many times faster


@dataclass(frozen=True, slots=True)
class ItemSequence:
    """Items with nothing but separators between them."""

    items: Sequence[Span]
    empty_at: int  # where a first item would go
    separator: str

    @property
    def span(self) -> Span:
        return (self.items[0][0], self.items[-1][1]) if self.items else (self.empty_at, self.empty_at)

    def cuts(self, starts: Collection[int]) -> Iterator[Splice]:
        """Take out the items that start at these offsets, each with one separator."""
        items = self.items
        kept = len(items)
        while kept and items[kept - 1][0] in starts:
            kept -= 1
        for index in range(kept):
            if items[index][0] in starts:
                yield items[index][0], items[index + 1][0], ""
        if kept < len(items):
            yield items[kept - 1][1] if kept else items[0][0], items[-1][1], ""

    def pieces(self, text: str) -> list[tuple[str, str]]:
        """Each item with the separator after it."""
        following = [start for start, _ in self.items[1:]]
        pieces = [(text[s:e], text[e:gap]) for (s, e), gap in zip(self.items, following, strict=False)]
        return pieces + [(text[start:end], "") for start, end in self.items[-1:]]


def start_of(text: str) -> int:
    return int(text.startswith(BOM))


def newline_of(text: str) -> str:
    found = LINE_END.search(text)
    return found[0] if found else "\n"


def lines_of(text: str) -> ItemSequence:
    """The lines. After a final line end stands an empty one, so that every other keeps its own."""
    if max(text.count("\n"), text.count("\r")) > FILE_ITEMS:
        raise LimitError(f"The file has more lines than the limit of {FILE_ITEMS:,}. Split it.")
    start = first = start_of(text)
    items = []
    for line_end in (LINE_END if "\r" in text else _LINE_FEED).finditer(text):
        items.append((start, line_end.start()))
        start = line_end.end()
    items.append((start, len(text)))
    return ItemSequence(items, first, newline_of(text))


def spliced(text: str, splices: Iterable[Splice]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, new in sorted(splices):
        pieces += text[position:start], new
        position = max(position, end)
    return "".join([*pieces, text[position:]])
