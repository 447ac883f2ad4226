"""A Markdown file as undo sees it: lines, each under its heading."""

from collections.abc import Hashable

from memtend.sources.files.disk import File
from memtend.sources.files.document import Item, Outline
from memtend.sources.files.item_sequences import lines_of


class LineOutline(Outline):
    def __init__(self, file: File, exact: str) -> None:
        super().__init__(file, exact)
        self.sequences[()] = lines_of(exact)

    def items(self, key: Hashable) -> list[Item]:
        items, under = [], ""
        for text, gap in self.sequences[key].pieces(self.exact):
            under = text if text.startswith("#") else under
            items.append(Item(text, gap, text.rstrip(), None, under, continues=text[:1] in (" ", "\t")))
        return items
