"""The top-level blocks of a Markdown text, with each list taken apart into its items."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from memtend.model.errors import LimitError
from memtend.model.limits import NESTING_DEPTH

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Kind = Literal["heading", "paragraph", "item", "other"]

_WRAPPER = re.compile(r"(`{3,}|~{3,}) *(?:markdown|md)\s*", re.IGNORECASE)
_SENTENCE_ENDS = (".", "!", "。")


class Block(NamedTuple):
    kind: Kind
    first: int  # indexes of lines, both included
    last: int
    level: int = 0  # of a heading; for an item, the same number throughout its list
    title: str = ""


def unwrapped(lines: list[str]) -> list[str]:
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


def blocks_of(lines: Sequence[str], first: int, location: str) -> list[Block]:
    tokens = _parser().parse("\n".join(lines[first:]))
    blocks = []
    list_number = 0
    for index, token in enumerate(tokens):
        if token.level >= NESTING_DEPTH - 1:
            raise LimitError(f"{location} has lists or quotes nested more than {NESTING_DEPTH // 2} deep.")
        if token.map is None or token.level > (token.type == "list_item_open"):
            continue
        start, last = first + token.map[0], first + token.map[1] - 1
        while last > start and not lines[last].strip():
            last -= 1
        if token.type.endswith("list_open"):
            list_number += 1
        elif token.type == "list_item_open":
            blocks.append(Block("item", start, last, list_number))
        elif token.type == "heading_open":
            title = tokens[index + 1].content
            if token.markup == "-" and ("\n" in title or title.endswith(_SENTENCE_ENDS)):
                blocks.append(Block("paragraph", start, last - 1))  # a note with a rule right below it
            else:
                blocks.append(Block("heading", start, last, int(token.tag[1]), title))
        else:
            is_prose = token.type in ("paragraph_open", "blockquote_open")
            blocks.append(Block("paragraph" if is_prose else "other", start, last))
    return blocks


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": NESTING_DEPTH}).disable(["inline", "text_join"])
