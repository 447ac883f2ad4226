"""Dropping and repointing links, without touching what else stands on their lines."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from memtend.sources.files.document import MemorySpan
from memtend.sources.files.item_sequences import Splice, spliced
from memtend.sources.files.markdown.links import Link
from memtend.sources.files.markdown.notes import Notes

_SEPARATOR_AFTER = re.compile(r" *[,;·|•/] *")
_SEPARATOR_BEFORE = re.compile(r" *[,;·|•/] *\Z")
_LONGEST_SEPARATOR = 5


def relinked(page: Notes, decide: Callable[[Link], str | None]) -> str:
    """`decide` gives a link's new target, an empty one to drop it, or None to leave it."""
    by_entry: defaultdict[str, list[tuple[Link, str | None]]] = defaultdict(list)
    for entry, link in page.links:
        by_entry[entry.memory.ref].append((link, decide(link)))
    splices: list[Splice] = []
    emptied = []
    for ref, decided in by_entry.items():
        entry = page.by_ref[ref]
        if all(target == "" for _, target in decided) and is_only_a_listing(page, entry, decided[0][0]):
            emptied.append(entry)
        else:
            splices += _edits(page, entry, decided)
    return spliced(page.exact, [*splices, *(page.cuts(emptied) if emptied else ())])


def is_only_a_listing(page: Notes, entry: MemorySpan, link: Link) -> bool:
    block = page.extent[entry.memory.ref]
    before = page.text[entry.start : link.span[0]]
    has_children = any(
        line.lstrip().startswith(("- ", "* ")) for line in page.lines[block.first + 1 : block.last + 1]
    )
    is_listing = block.kind == "item" or (block.kind == "paragraph" and block.first == block.last)
    return (
        entry.memory.role == "summary"
        and is_listing
        and not has_children
        and not any(map(str.isalpha, before))
    )


def _edits(page: Notes, entry: MemorySpan, decided: list[tuple[Link, str | None]]) -> Iterator[Splice]:
    starts, ends = ({link.span[side] for link, _ in decided} for side in (0, 1))
    for link, target in decided:
        start, end = link.span
        if target:
            yield *link.target_span, target
        elif target is not None:
            after = _SEPARATOR_AFTER.match(page.text, end, entry.end)
            before = _SEPARATOR_BEFORE.search(page.text, max(start - _LONGEST_SEPARATOR, entry.start), start)
            if after and after.end() in starts:
                yield start, after.end(), ""
            elif before and before.start() in ends:
                yield before.start(), end, ""
            else:  # words lean on it, so its label stays
                yield start, end, link.label.removesuffix(".md")
