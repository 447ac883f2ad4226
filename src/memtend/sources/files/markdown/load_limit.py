"""Whether a file fits in what its agent loads, and how an index can be made to."""

from itertools import count, pairwise
from pathlib import Path

from memtend.model.layout import LoadedFile, Overflow
from memtend.sources.files.document import Document
from memtend.sources.files.item_sequences import Splice, lines_of, spliced
from memtend.sources.files.markdown.agents import Agent, Budget, Excess, budget_of, is_always_loaded
from memtend.sources.files.markdown.notes import Notes
from memtend.text import probes

_POINTER = "- [More memories]({}) — the rest of this index; read it too"


class LoadLimit:
    def __init__(self, agent: Agent, folder: Path, *, may_add_files: bool) -> None:
        self._agent, self._folder, self._may_add_files = agent, folder, may_add_files

    def budget(self, name: str) -> Budget | None:
        return budget_of(self._agent, self._folder, name)

    def loaded(self, document: Document) -> LoadedFile | None:
        path, budget = str(document.file.path), self.budget(document.file.name)
        if budget is None:
            is_loaded = is_always_loaded(self._agent, document.file, document.text)
            return LoadedFile(path, len(document.text)) if is_loaded else None
        lines = budget.counted(document.text, document.frontmatter.end if isinstance(document, Notes) else 0)
        lost = range(excess.first, excess.last + 1) if (excess := self.excess(document)) else ()
        characters = sum(len(line) + 1 for at, line in lines if at not in lost)
        return LoadedFile(path, characters, budget.fullness(lines))

    def excess(self, document: Document) -> Excess | None:
        budget = self.budget(document.file.name)
        body_line = document.frontmatter.end if isinstance(document, Notes) else 0
        return budget.overflow(document.text, body_line) if budget else None

    def overflow(self, document: Document) -> Overflow | None:
        if not (excess := self.excess(document)):
            return None
        file, (line, last, reason) = document.file, excess
        compactable = self.compacted(document) is not None
        location = f"{file.location}:{line}"
        return Overflow(
            file=str(file.path),
            location=location,
            line=line,
            last_line=last,
            reason=reason,
            compactable=compactable,
        )

    def compacted(self, index: Document) -> tuple[str, str] | None:
        """The shorter index, losing no word, and if joining lines is not enough a file for its end."""
        budget = self.budget(index.file.name)
        if not (isinstance(index, Notes) and index.file_kind.is_index and budget and self.excess(index)):
            return None
        surplus = len(budget.counted(index.text, index.frontmatter.end)) - (budget.lines or 0)
        joined = spliced(index.exact, _joins(index)[-surplus:])
        if surplus > 0 and not budget.overflow(joined, index.frontmatter.end):
            return joined, ""
        return _split_index(index, budget, self.overflow_file()) if self._may_add_files else None

    def overflow_file(self) -> str:
        names = (f"MEMORY-more{f'-{number}' if number > 1 else ''}.md" for number in count(1))
        return next(name for name in names if not probes.exists(self._folder / name))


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


def _split_index(index: Notes, budget: Budget, overflow_file: str) -> tuple[str, str] | None:
    overflow = budget.overflow(index.exact, index.frontmatter.end)
    sequence = lines_of(index.text)
    newline = sequence.separator
    blocks = index.blocks
    for position in reversed(range(1, len(blocks))):
        block, previous = blocks[position], blocks[position - 1]
        stays_with_next = previous.kind == "heading" or index.lines[previous.last].rstrip("*_ ").endswith(":")
        if not overflow or block.first >= overflow[0] or stays_with_next:
            continue
        cut = sequence.items[block.first][0]
        head = index.exact[:cut] + _POINTER.format(overflow_file) + newline
        if not budget.overflow(head, index.frontmatter.end):
            moved = next((entry.memory for entry in index.entries if entry.start == cut), None)
            titles = enumerate(moved.heading if moved else (), 1)
            headings = "".join(
                f"{'#' * min(level, 6)} {' '.join(title.split())}{newline * 2}" for level, title in titles
            )
            return head, headings + index.exact[cut:]
    return None
