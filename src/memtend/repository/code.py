"""Searches the live code, now and in history. Comments, docs and migrations are not live code."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple, TypeVar

from memtend.repository.history import FileChange, FileHistory
from memtend.repository.work_tree import WorkTree
from memtend.text.substrings import searcher
from memtend.text.word_lists import toml_beside

T = TypeVar("T")

_KINDS = toml_beside(__file__, "files.toml")
_NOT_CODE = re.compile("|".join(_KINDS["not_code"]))
_TEST = re.compile("|".join(_KINDS["tests_and_examples"]))
_COMMENT_MARKS = {ending: mark for mark, endings in _KINDS["comments"].items() for ending in endings.split()}
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_COMMENTS = {
    "#": r'(?<!\S)#.*|(?:\A|(?<=:\n))\s*+"""[\s\S]*?"""',
    "//": r"(?<![^\s;{])(?://.*|/\*[\s\S]*?(?:\*/|\Z))",
    "--": r"(?<!\S)--.*",
}
ONLY_WORDS = (
    bytes(byte if chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(128)) + b" " * 128
)
_WORD = re.compile(r"\w+", re.ASCII)
_AROUND = 300  # characters
_MOST_VERSIONS = 40_000


class Needle(NamedTuple):
    """Something to look for in the code."""

    text: str  # whole words that every match has, and that make the search quick
    pattern: str = ""  # a regular expression for a match; by default, the text as whole words
    within: str = ""  # a regular expression for the paths to search; by default, all
    also: str = ""  # a regular expression that the file must match somewhere
    in_tests: bool = True

    def covers(self, path: str) -> bool:
        return bool(_compiled(self.within).search(path)) and (self.in_tests or not is_test(path))

    def matches(self, source: str) -> Iterator[re.Match[str]]:
        """Only the lines around the text are tried, so a slow pattern stays quick in a long file."""
        pattern = _compiled(self.pattern or whole(self.text))
        at = source.find(self.text) if _compiled(self.also).search(source) else -1
        while at >= 0:
            end = max(source.find("\n", at + _AROUND, at + 3 * _AROUND), at + _AROUND)
            yield from pattern.finditer(source, max(at - _AROUND, 0), end)
            at = source.find(self.text, max(at + 1, end - _AROUND // 2))


class Code:
    def __init__(self, work_tree: WorkTree, history: FileHistory) -> None:
        self._work_tree, self._history = work_tree, history

    @cached_property
    def files(self) -> list[str]:
        """Tests come last. What changed lately comes first, since a search most often ends there."""
        lately = (path for path in self._history.by_path if path in self._work_tree.files)
        return sorted(filter(is_code, dict.fromkeys((*lately, *sorted(self._work_tree.files)))), key=is_test)

    def now(self, needles: Iterable[Needle]) -> dict[Needle, str]:
        """For each that the work tree has, the first file with it."""
        return {item: path for item, path, _ in _search(needles, self._read(self.files), once=True)}

    def everywhere(self, needles: Iterable[Needle]) -> Iterator[tuple[Needle, str, str]]:
        """Each with every file of the work tree that has it, and that file's code."""
        return _search(needles, self._read(self.files), once=False)

    def then(self, needles: Iterable[Needle], age: int) -> dict[Needle, str]:
        """For each that the code had at that age of `FileHistory`, the first file with it."""
        since = {c.path: c for c in self._history.changes if c.commit.age < age and is_code(c.path)}
        old = ((change.path, change.path, data) for change, data in self._history.versions(since.values()))
        same = self._read(path for path in self.files if path not in since)
        files = (file for part in (old, same) for file in part)
        return {item: path for item, path, _ in _search(needles, files, once=True)}

    def removals(self, needles: Iterable[Needle], age: int = sys.maxsize) -> dict[Needle, FileChange]:
        """For each, the last change since that age to a file that had it. If it is gone, that removed it."""
        changes = (
            c for c in self._history.changes if c.commit.age < age and c.status != "A" and is_code(c.path)
        )
        versions = self._history.versions(islice(changes, _MOST_VERSIONS))
        files = ((change, change.path, data) for change, data in versions)
        return {item: change for item, change, _ in _search(needles, files, once=True)}

    def _read(self, paths: Iterable[str]) -> Iterator[tuple[str, str, bytes]]:
        return ((path, path, data) for path, data in self._work_tree.read(paths))


@lru_cache(maxsize=100_000)
def is_code(path: str) -> bool:
    return not _NOT_CODE.search(f"/{path.lower()}")


def is_test(path: str) -> bool:
    """Tests and examples use a name, but do not say what its value is."""
    return bool(_TEST.search(f"/{path.lower()}"))


def whole(text: str) -> str:
    """A pattern for a text that is no part of a longer word. It starts with the text, which is quicker."""
    escaped = re.escape(text)
    return (
        escaped
        + (rf"(?<!\w{escaped})" if _WORD.match(text) else "")
        + (r"(?!\w)" if _WORD.match(text[-1]) else "")
    )


def without_comments(path: str, source: str) -> str:
    mark = _COMMENT_MARKS.get(re.split(r"[./]", path)[-1].lower())
    parts = _compiled(f"{_COMMENTS[mark]}|({_STRING})").split(source) if mark else [source]
    return "".join(filter(None, parts))


@lru_cache(maxsize=10_000)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)


def _search(
    needles: Iterable[Needle], files: Iterable[tuple[T, str, bytes]], *, once: bool
) -> Iterator[tuple[Needle, T, str]]:
    """One pass of Aho-Corasick picks the files that are worth a regular expression."""
    by_words: defaultdict[bytes, list[Needle]] = defaultdict(list)
    for item in dict.fromkeys(needles):
        by_words[b" %s " % item.text.encode(errors="replace").translate(ONLY_WORDS).strip()].append(item)
    words: list[bytes] = []
    for key, path, data in files if by_words else ():
        if not words or 2 * len(by_words) <= len(words):
            find = searcher(words := list(by_words), overlapping=True)
        if b"\0" in data[:1000]:
            continue
        hits = find(b" %s " % data.translate(ONLY_WORDS))
        raw = source = None
        for word in {words[hit[0]] for hit in hits} & by_words.keys():
            for item in [item for item in by_words[word] if item.covers(path)]:
                if any(item.matches(raw := raw or data.decode(errors="replace"))):
                    source = source or without_comments(path, raw)
                    if any(item.matches(source)):
                        yield item, key, source
                        if once:
                            by_words[word].remove(item)
            if not by_words[word]:
                del by_words[word]
        if not by_words:
            return
