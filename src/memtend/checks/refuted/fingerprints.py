"""The code that a verdict rests on, and its fingerprints, which tell when the verdict is out of date.

| Kind | Its fingerprint |
|---|---|
| quote | the definition around the quoted lines |
| name | the name's definitions, or else whether it is used |
| absent | the first file that has the name |
| path | what a folder holds, or the names that a file defines |

A fingerprint is empty for what is not there.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set

from memtend.checks.shared.code_claims.mentions import mentions_in
from memtend.model.digest import digest
from memtend.model.verification import Basis, Citation
from memtend.repository.code import Needle, is_test, whole
from memtend.repository.codebase import Codebase

_NAME = re.compile(r"(?<=`)[A-Za-z_]\w{2,}(?=[`(])|\b(?=\w*(?:[a-z\d][A-Z]|[^\W_]_))[A-Za-z_]\w+", re.ASCII)
_KEYWORD = (
    r"\b(?:def|function\*?|fn|func|fun|class|struct|enum|trait|type|interface|protocol|module|record|model)"
    r" +(?:self\.|\([^)\n]*\) )?"
)
_DEFINITION = rf"{_KEYWORD}{{0}}|^[ \t]*(?:\w+ )*{{0}} *(?::[^=\n]*)?(?:=(?!=)|\(.*\{{{{$)"
_DEFINED = re.compile(rf"{_KEYWORD}(\w+)|^(?:export )?(?:const )?\"?(\w+)\"? *[=:]", re.MULTILINE)
_OPENS_DEFINITION = re.compile(rf"{_KEYWORD}\w|=> *[{{(]$")
_MOST_DEFINITIONS = 3  # a name with more is a common word
_MOST_LINES = 80  # of a definition; of a longer one, only the part around the quote counts
_LENGTH = 8


def bases_of(text: str, evidence: Sequence[Citation]) -> list[Basis]:
    found = [Basis("quote", each.path, each.quote) for each in evidence if each.path and each.quote]
    found += [Basis("absent", each.absent) for each in evidence if each.absent]
    found += [Basis("path", mention.parents + mention.path) for mention in mentions_in(text)]
    found += [Basis("name", name) for name in _NAME.findall(text)]
    return list(dict.fromkeys(found))


class Fingerprints:
    """Of one work tree. The files that hold the memory are no part of it."""

    def __init__(self, codebase: Codebase, memory_files: Set[str]) -> None:
        self.codebase, self.memory_files = codebase, memory_files
        self._known: dict[Basis, str] = {}

    def of(self, bases: Iterable[Basis]) -> dict[Basis, str]:
        """Ask for many at once: all the new names take one pass over the code."""
        wanted = set(bases)
        new = wanted - self._known.keys()
        self._known |= self._names(each for each in new if each.kind in ("name", "absent"))
        self._known |= {each: self._quote(each) for each in new if each.kind == "quote"}
        self._known |= {each: self._path(each.subject) for each in new if each.kind == "path"}
        return {each: self._known.get(each, "") for each in wanted}

    def at(self, basis: Basis) -> str:
        return self.of([basis])[basis]

    def read(self, path: str) -> str:
        work_tree = self.codebase.work_tree
        files = work_tree.read([path] if path in work_tree.files else [])
        return "".join(data.decode(errors="replace") for _, data in files)

    def _quote(self, basis: Basis) -> str:
        source = self.read(basis.subject)
        matches = re.finditer(r"\s+".join(map(re.escape, basis.quote.split())), source)
        return _hash({_definition_around(source, *match.span()) for match in matches})

    def places(self, mention: str) -> list[str]:
        paths = self.codebase.paths
        found = paths.present.ending(paths.relative(mention) or mention)
        return [place for place in found if place not in self.memory_files]

    def _path(self, mention: str) -> str:
        places = self.places(mention)
        if len(places) != 1:
            return "several" if places else ""
        inside = f"{places[0]}/"
        held = {f for f in self.codebase.work_tree.files if f.startswith(inside)} - self.memory_files
        parts = {file.removeprefix(inside).partition("/")[0] for file in held}
        return _hash({inside, *parts, *map("".join, _DEFINED.findall(self.read(places[0])))})

    def _names(self, bases: Iterable[Basis]) -> dict[Basis, str]:
        needles = {each: set(_spellings(each)) for each in bases}
        files, definitions = defaultdict[Needle, list[str]](list), defaultdict[Needle, set[str]](set)
        for needle, path, source in self.codebase.code.everywhere(set().union(*needles.values())):
            if path not in self.memory_files:
                files[needle].append(path)
                if not is_test(path) and len(definitions[needle]) <= _MOST_DEFINITIONS:
                    matches = Needle(needle.text, _DEFINITION.format(whole(needle.text))).matches(source)
                    definitions[needle] |= {_definition_around(source, m.end(), m.end()) for m in matches}
        found = {}
        for each, spellings in needles.items():
            if each.kind == "absent":
                holders = [path for needle in spellings for path in files[needle]]
                found[each] = min(holders or self.places(each.subject.rstrip("/")), default="")
            else:
                defined = definitions[needle := Needle(each.subject)]
                is_own = 0 < len(defined) <= _MOST_DEFINITIONS
                found[each] = _hash(defined) if is_own else "used" if files[needle] else ""
        return found


def _spellings(basis: Basis) -> Iterator[Needle]:
    """Redis is not absent from code that imports redis."""
    name = basis.subject
    yield Needle(name)
    if basis.kind == "absent" and name.isalpha():
        yield from map(Needle, (name.lower(), name.upper(), name.title()))


def _definition_around(source: str, start: int, end: int) -> str:
    """Indentation shows a definition's extent in nearly any language. Its layout does not count."""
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
        if _OPENS_DEFINITION.search(lines[around.start]):
            break
        if depth(head) < depth(around.start):
            if len(extent(head)) > _MOST_LINES:
                break
            around = extent(head)
    return "".join("".join(lines[around.start : around.stop]).split())


def _hash(parts: Set[str]) -> str:
    return digest(sorted(parts))[:_LENGTH] if parts else ""
