"""Whether a file fits in what its agent loads, and how an index can be made to."""

from itertools import count
from pathlib import Path

from memtend.model.layout import Overflow
from memtend.sources.files.document import Document
from memtend.sources.files.markdown.agents import Agent, Budget, budget_of
from memtend.sources.files.markdown.compact import compacted
from memtend.sources.files.markdown.notes import Notes
from memtend.text import probes


class LoadLimit:
    def __init__(self, agent: Agent, folder: Path, *, may_add_files: bool) -> None:
        self._agent, self._folder, self._may_add_files = agent, folder, may_add_files

    def budget(self, name: str) -> Budget | None:
        return budget_of(self._agent, self._folder, name)

    def excess(self, document: Document) -> tuple[int, str] | None:
        budget = self.budget(document.file.name)
        body_line = document.frontmatter.end if isinstance(document, Notes) else 0
        return budget.overflow(document.text, body_line) if budget else None

    def overflow(self, document: Document) -> Overflow | None:
        if not (excess := self.excess(document)):
            return None
        file, (line, reason) = document.file, excess
        compactable = self.compacted(document) is not None
        location = f"{file.location}:{line}"
        return Overflow(
            file=str(file.path), location=location, line=line, reason=reason, compactable=compactable
        )

    def compacted(self, index: Document) -> tuple[str, str] | None:
        budget = self.budget(index.file.name)
        if not (isinstance(index, Notes) and index.purpose.is_index and budget and self.excess(index)):
            return None
        result = compacted(index, budget, self.spare_name())
        return result if result and (self._may_add_files or not result[1]) else None

    def spare_name(self) -> str:
        names = (f"MEMORY-more{f'-{number}' if number > 1 else ''}.md" for number in count(1))
        return next(name for name in names if not probes.exists(self._folder / name))
