"""The top-level blocks of a Markdown text, with each list item as a block, and removing blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from memtend.model.errors import LimitError
from memtend.model.limits import FILE_ITEMS, NESTING_DEPTH
from memtend.sources.files.item_sequences import ItemSequence, Splice

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Kind = Literal["heading", "paragraph", "item", "other"]

_WRAPPER = re.compile(r"(`{3,}|~{3,}) *(?:markdown|md)\s*", re.IGNORECASE)
_PLAIN = re.compile(r"([-*+] | *)(?:[^\W\d_]|(?:`|\*\*)\w)")
_MARKS = re.compile(r"^(?:[ \t]*+(?:>|(?:[-*+]|\d{1,9}[.)])[ \t]))++", re.MULTILINE)
_KEY_LINE = re.compile(r" *[A-Za-z0-9+/]{60,}={0,2} *")
_SENTENCE_ENDS = (".", "!", "。")


class Block(NamedTuple):
    kind: Kind
    first: int  # indexes of lines, both included
    last: int
    level: int = 0  # of a heading; for an item, the same number throughout its list
    title: str = ""


def unfenced(lines: list[str]) -> list[str]:
    """The lines, with a `markdown` fence around the whole file blanked out."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    if not filled or not (wrapper := _WRAPPER.fullmatch(lines[filled[0]])):
        return lines
    fences = [index for index in filled[1:] if lines[index].lstrip().startswith(wrapper[1])]
    fence_lines = {filled[0]}
    if len(fences) % 2:
        if fences[-1] != filled[-1]:
            return lines  # an example at the top of an ordinary file
        fence_lines.add(fences[-1])
    return ["" if index in fence_lines else line for index, line in enumerate(lines)]


def blocks_of(
    lines: Sequence[str], first: int, location: str, *, parse_every_line: bool = False
) -> list[Block]:
    lines = [f"-{line[1:]}" if line.startswith("• ") else line for line in lines]
    shown = [*(range(first, len(lines)) if parse_every_line else _lines_to_parse(lines, first)), len(lines)]
    text = "\n".join([lines[index] for index in shown[:-1]])
    if len(text) > FILE_ITEMS and _count_marks(text) > FILE_ITEMS:
        raise LimitError(f"{location} has more list and quote marks than the limit of {FILE_ITEMS:,}.")
    tokens = _parser().parse(text)
    blocks = []
    list_number = 0
    for index, token in enumerate(tokens):
        if token.level >= NESTING_DEPTH and token.type in ("list_item_open", "blockquote_open"):
            raise LimitError(f"{location} has lists or quotes nested more than {NESTING_DEPTH // 2} deep.")
        if token.map is None or token.level > (token.type == "list_item_open"):
            continue
        start, last = shown[token.map[0]], shown[token.map[1]] - 1
        while last > start and not lines[last].strip():
            last -= 1
        if token.type.endswith("list_open"):
            list_number += 1
        elif token.type == "list_item_open":
            while start + 1 < shown[token.map[0] + 1] and lines[start + 1][0] in "-*+":
                blocks.append(Block("item", start, start, list_number))
                start += 1
            blocks.append(Block("item", start, last, list_number))
        elif token.type == "heading_open":
            is_atx = token.markup.startswith("#")
            title = tokens[index + 1].content if is_atx else "\n".join(lines[start:last]).strip()
            if token.markup == "-" and ("\n" in title or title.endswith(_SENTENCE_ENDS)):
                blocks.append(Block("paragraph", start, last - 1))  # a note with a rule right below it
            else:
                blocks.append(Block("heading", start, last, int(token.tag[1]), title))
        else:
            is_prose = token.type in ("paragraph_open", "blockquote_open")
            blocks.append(Block("paragraph" if is_prose else "other", start, last))
    return _join_private_keys(blocks, lines)


def affects_next_block(lines: Sequence[str], location: str) -> bool:
    """Whether these lines would change how a paragraph below them is read."""
    blocks = blocks_of([*lines, "", "next"], 0, location)
    return blocks[-1].first < len(lines) or any(block.kind == "heading" for block in blocks)


def _join_private_keys(blocks: list[Block], lines: Sequence[str]) -> list[Block]:
    """PGP keys and encrypted PEM keys have a blank line in them, and neither half looks like a key."""
    whole = blocks[:1]
    for block in blocks[1:]:
        above = whole[-1]
        if _KEY_LINE.fullmatch(lines[block.first]) and any(
            "PRIVATE KEY" in line for line in lines[max(above.first, above.last - 3) : above.last + 1]
        ):
            whole[-1] = above._replace(last=block.last)
        else:
            whole.append(block)
    return whole


def _count_marks(text: str) -> int:
    """One line can open fifty lists, and the parser holds each."""
    return sum(len(marks.replace(">", " > ").split()) for marks in _MARKS.findall(text))


def _lines_to_parse(lines: Sequence[str], first: int) -> Iterator[int]:
    """The parser is slow, so it is not shown a line of plain words that starts like the one above."""
    above = None
    for index in range(first, len(lines)):
        line = lines[index]
        start = plain[1] if ">" not in line and (plain := _PLAIN.match(line)) else None
        if start is None or start != above:
            yield index
        # A link's definition can go on in the next two lines.
        above = None if "]:" in line or (index and "]:" in lines[index - 1]) else start


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": NESTING_DEPTH + 2}).disable(["inline", "text_join"])


def cut_out(blocks: Iterable[Block], lines: Sequence[str], sequence: ItemSequence) -> list[Splice]:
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
            ends_file = below >= final and not opens_list
            while ends_file and above >= 0 and (above in gone or not lines[above].strip()):
                gone.add(above)
                above -= 1
        elif below < final and lines[below].startswith(("---", "===")):
            gone.remove(block.last)  # or the line above would become a heading
            emptied.append((*sequence.items[block.last], ""))
    return [*sequence.cuts({sequence.items[index][0] for index in gone}), *emptied]
