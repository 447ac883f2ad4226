"""Where the code defines each name, and how far a definition reaches, in nearly any language."""

import re
from collections import defaultdict

from memtend.repository.code import ONLY_WORDS, is_test
from memtend.repository.codebase import Codebase

_KEYWORD = (
    r"\b(?:def|function\*?|fn|func|fun|class|struct|enum|trait|type|interface|protocol|module|record|model)"
    r" +(?:self\.|\([^)\n]*\) )?"
)
# After its keyword, or before the sign that assigns to it, or as a method with its body.
_DEFINED = re.compile(
    rf"\n[ \t]*+(?:[\w()]++ ){{0,4}}?(?:{_KEYWORD}(\w+)"
    rf"|(\w++) *+(?::[^=\n]{{0,80}}+)?(?:=(?![=>])|\([^\n]{{0,200}}\{{$))",
    re.MULTILINE | re.ASCII,
)
_OPENS = re.compile(rf"{_KEYWORD}\w|=> *[{{(]$")
_MOST_LINES = 80  # of a definition; of a longer one, only the part around the place counts


class Definitions:
    """It is made in one pass over the code."""

    def __init__(self, codebase: Codebase) -> None:
        self._words, self.places = set[bytes](), defaultdict[str, list[tuple[str, int]]](list)
        for path, data in codebase.work_tree.read(codebase.code.files):
            if b"\0" not in data[:1000]:
                self._words.update(data.translate(ONLY_WORDS).split())
                for match in () if is_test(path) else _DEFINED.finditer("\n" + data.decode(errors="replace")):
                    self.places[match[1] or match[2]].append((path, match.end() - 1))

    def may_have(self, text: str) -> bool:
        """Whether each of its words is somewhere in the code, comments included."""
        return self._words.issuperset(text.encode(errors="replace").translate(ONLY_WORDS).split())


def definition_around(source: str, start: int, end: int) -> str:
    """The definition that holds these characters, going by indentation, without its white space."""
    lines = source.split("\n")
    first, last = source.count("\n", 0, start), source.count("\n", 0, end)

    def depth(number: int) -> int:
        text = lines[number].lstrip()
        if not text:
            return 1000
        return len(lines[number]) - len(text) + (text[0] in ")]}{")  # a bracket belongs to the line above

    def extent(head: int) -> range:
        after = range(max(head, last) + 1, min(len(lines), head + _MOST_LINES + 2))
        return range(head, next((n for n in after if depth(n) <= depth(head)), max(after.start, after.stop)))

    around = extent(first)
    for head in reversed(range(max(first - _MOST_LINES, 0), first)):
        if _OPENS.search(lines[around.start]):
            break
        if depth(head) < depth(around.start):
            if len(extent(head)) > _MOST_LINES:
                break
            around = extent(head)
    return "".join("".join(lines[around.start : around.stop]).split())
