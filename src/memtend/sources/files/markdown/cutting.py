"""Taking blocks out of a Markdown text."""

from collections.abc import Iterable, Sequence

from memtend.sources.files.item_sequences import ItemSequence, Splice
from memtend.sources.files.markdown.blocks import Block


def cut_out(blocks: Iterable[Block], lines: Sequence[str], run: ItemSequence) -> list[Splice]:
    """Take out the blocks' lines, and the blank lines that would otherwise pile up."""
    final = len(lines) - (lines[-1] == "")  # the empty item after the last line end must stay
    gone: set[int] = set()
    emptied = []
    above = -1  # the last line that stays
    for block in sorted(blocks, key=lambda block: block.first):
        if block.first - 1 not in gone:
            above = block.first - 1
        gone.update(range(block.first, below := block.last + 1))
        if above < 0 or not lines[above].strip():
            while below < final and not lines[below].strip():
                gone.add(below)
                below += 1
            opens_list = block.kind == "item" and lines[max(above - 1, 0)].startswith("#")
            while (
                below >= final
                and not opens_list
                and above >= 0
                and (above in gone or not lines[above].strip())
            ):
                gone.add(above)
                above -= 1
        elif below < final and lines[below].startswith(("---", "===")):
            gone.remove(block.last)  # or the line above would become a heading
            emptied.append((*run.items[block.last], ""))
    return [*run.cuts({run.items[index][0] for index in gone}), *emptied]
