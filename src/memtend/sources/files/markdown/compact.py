"""Making an index fit what its agent loads, with every word kept."""

from itertools import pairwise

from memtend.sources.files.item_sequences import Splice, lines_of, spliced
from memtend.sources.files.markdown.agents import Budget
from memtend.sources.files.markdown.notes import Notes

_POINTER = "- [More memories]({}) — the rest of this index; read it too"


def compacted(index: Notes, budget: Budget, spare_name: str) -> tuple[str, str] | None:
    """The shorter index and, if pairing up lines is not enough, the text of a file for its tail."""
    body_line = index.frontmatter.end
    surplus = len(budget.counted(index.text, body_line)) - (budget.lines or 0)
    paired = spliced(index.exact, _joins(index)[-surplus:])
    if surplus > 0 and not budget.overflow(paired, body_line):
        return paired, ""
    return _spilled(index, budget, spare_name)


def _joins(index: Notes) -> list[Splice]:
    """Splices that each put two neighbouring index lines on one."""
    joins, taken = [], None
    notes = [entry for entry in index.entries if entry.memory.ref in index.extent]
    for one, other in pairwise(notes):
        listings = all(
            entry.memory.role == "summary"
            and index.extent[entry.memory.ref].kind == "item"
            and "\n" not in entry.memory.text
            and not entry.memory.metadata
            for entry in (one, other)
        )
        if listings and one is not taken and not index.text[one.end : other.start].strip():
            joins.append((one.end, index.text.index(other.memory.text, other.start), " · "))
            taken = other
    return joins


def _spilled(index: Notes, budget: Budget, spare_name: str) -> tuple[str, str] | None:
    overflow = budget.overflow(index.exact, index.frontmatter.end)
    run = lines_of(index.text)
    newline = run.separator
    blocks = index.blocks
    for position in reversed(range(1, len(blocks))):
        block, previous = blocks[position], blocks[position - 1]
        stays_with_next = previous.kind == "heading" or index.lines[previous.last].rstrip("*_ ").endswith(":")
        if not overflow or block.first >= overflow[0] or stays_with_next:
            continue
        cut = run.items[block.first][0]
        head = index.exact[:cut] + _POINTER.format(spare_name) + newline
        if not budget.overflow(head, index.frontmatter.end):
            moved = next((entry.memory for entry in index.entries if entry.start == cut), None)
            titles = enumerate(moved.heading if moved else (), 1)
            headings = "".join(
                f"{'#' * min(level, 6)} {' '.join(title.split())}{newline * 2}" for level, title in titles
            )
            return head, headings + index.exact[cut:]
    return None
