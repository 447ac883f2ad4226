"""The code that a verdict rests on, and its fingerprints, which tell when the verdict is out of date.

| Kind | Its fingerprint |
|---|---|
| quote | the definition around the quoted lines |
| name | the name's definitions, or else whether it is used |
| absent | the first file that has the name |
| path | what a file or a folder holds |
| commits | whether the history has reached this length |
| topic, work | the last commit whose subject has the memory's words; fewer do for pending work |

A fingerprint is empty for what is not there.
"""

import re
from collections.abc import Sequence, Set
from functools import cached_property
from itertools import chain
from pathlib import Path

from memtend.checks.context import Context
from memtend.checks.outdated.claims import OPEN_MARKS, claims_of
from memtend.checks.outdated.status import status_under
from memtend.checks.shared.code_claims.mentions import mentions_in
from memtend.checks.shared.repository_access import codebase_at
from memtend.model.digest import digest
from memtend.model.memory import Memory
from memtend.model.verification import Basis, Citation
from memtend.repository.code import Needle
from memtend.repository.definitions import Definitions, definition_around
from memtend.text.words import FUNCTION_WORDS, content, stem

_NAME = re.compile(r"(?<=`)[A-Za-z_]\w{2,}(?=[`(])|\b(?=\w*(?:[a-z\d][A-Z]|[^\W_]_))[A-Za-z_]\w+", re.ASCII)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_ROUTINE = re.compile(
    r"(?i)\b(?:checklists?|workflow|template|definition of done)$"
    r"|\b(?:before|after|when|for) (?:each|every|any|you|\w+ing)\b"
)
_ANY_TOPIC = content(
    "add all branch chore docs feat fix implement merge new not pull refactor remove request test update use"
)
_WORK_COMMITS = 20  # after which pending work may be done, under whatever name
_RECENT_COMMITS = 2000
_MOST_DEFINITIONS = 3  # a name with more is a common word
_LENGTH = 8


class Fingerprints:
    """Of one work tree. The files that hold the memory are no part of it."""

    def __init__(self, root: str, memory_files: Set[str], context: Context) -> None:
        self.codebase, self.memory_files, self._context = codebase_at(root, context), memory_files, context
        self._known: dict[Basis, str] = {}

    def rests_on(self, memory: Memory, evidence: Sequence[Citation]) -> dict[Basis, str]:
        """What a verdict with this evidence rests on."""
        quotes = [Basis("quote", each.path, each.quote) for each in evidence if each.path and each.quote]
        quoted = {each.subject for each in quotes}
        found = [*quotes, *(Basis("absent", each.absent) for each in evidence if each.absent)]
        paths = (mention.parents + mention.path for mention in mentions_in(memory.text))
        found += [Basis("path", path) for path in paths if quoted.isdisjoint(self.places(path))]
        is_work = is_pending(memory)
        if is_work:
            found.append(Basis("commits", str(self._commits + _WORK_COMMITS)))
        found.append(Basis("work" if is_work else "topic", " ".join(sorted(_topic(memory.text)))))
        found += [Basis("name", name) for name in _NAME.findall(memory.text)]
        return {basis: self.at(basis) for basis in found}

    def at(self, basis: Basis) -> str:
        if basis not in self._known:
            self._known[basis] = self._fingerprint(basis)
        return self._known[basis]

    def read(self, path: str) -> str:
        work_tree = self.codebase.work_tree
        files = work_tree.read([path] if path in work_tree.files else [])
        return "".join(data.decode(errors="replace") for _, data in files)

    def _fingerprint(self, basis: Basis) -> str:
        if basis.kind in ("topic", "work"):
            return self._subject(set(basis.subject.split()), loosely=basis.kind == "work")
        if basis.kind == "commits":
            return "reached" if self._commits >= int(basis.subject) else ""
        if basis.kind == "quote":
            return self._quote(basis)
        return {"name": self._name, "absent": self._holder, "path": self._path}[basis.kind](basis.subject)

    def _quote(self, basis: Basis) -> str:
        source = self.read(basis.subject)
        matches = re.finditer(r"\s+".join(map(re.escape, basis.quote.split())), source)
        return _hash({definition_around(source, *match.span()) for match in matches})

    def places(self, mention: str) -> list[str]:
        paths = self.codebase.paths
        found = paths.present.ending(paths.relative(mention) or mention)
        return [place for place in found if place not in self.memory_files]

    def _path(self, mention: str) -> str:
        places = self.places(mention)
        if len(places) != 1:
            return "several" if places else ""
        inside, files = f"{places[0]}/", self.codebase.work_tree.files
        held = set() if places[0] in files else {f for f in files if f.startswith(inside)} - self.memory_files
        parts = {file.removeprefix(inside).partition("/")[0] for file in held}
        return _hash({inside, *parts, "".join(self.read(places[0]).split())})

    def _subject(self, words: set[str], *, loosely: bool) -> str:
        """The last with two of these words, which unless `loosely` are half of its own or of these."""
        for subject, own in self._subjects:
            if (shared := len(own & words)) > 1 and (loosely or 2 * shared >= min(len(own), len(words))):
                return _hash({subject})
        return ""

    @cached_property
    def _commits(self) -> int:
        git = self.codebase.git
        return int(git.run("rev-list", "--count", git.head, "--")) if git.head else 0

    @cached_property
    def _subjects(self) -> list[tuple[str, set[str]]]:
        subjects = (
            commit.message.partition("\n")[0] for commit in self.codebase.git.commits[:_RECENT_COMMITS]
        )
        return [(subject, _topic(subject)) for subject in subjects]

    def _name(self, name: str) -> str:
        places = [
            place for place in self._definitions.places.get(name, ()) if place[0] not in self.memory_files
        ]
        if 0 < len(places) <= _MOST_DEFINITIONS:
            return _hash({definition_around(self.read(path), at, at) for path, at in places})
        return "used" if self._definitions.may_have(name) else ""

    def _holder(self, name: str) -> str:
        """Redis is not absent from code that imports redis."""
        spellings = {name, name.lower(), name.upper(), name.title()} if name.isalpha() else {name}
        found = self.codebase.code.everywhere(map(Needle, filter(self._definitions.may_have, spellings)))
        holders = chain(self.places(name.rstrip("/")), (path for _, path, _ in found))
        return next((path for path in holders if path not in self.memory_files), "")

    @property
    def _definitions(self) -> Definitions:
        return self._context.shared(
            f"definitions {self.codebase.git.root}", lambda: Definitions(self.codebase)
        )


def is_pending(memory: Memory) -> bool:
    """The boxes of a checklist that is gone through again and again stay empty."""
    if memory.text.startswith(OPEN_MARKS):
        titles = (Path(memory.file or "").stem.replace("_", " "), *memory.heading)
        if any(map(_ROUTINE.search, titles)) and not status_under(memory.heading):
            return False
    return any(claim.state == "pending" for claim in claims_of(memory))


def _topic(text: str) -> set[str]:
    return {
        stem(word) for word in map(str.lower, _WORD.findall(text)) if word not in FUNCTION_WORDS
    } - _ANY_TOPIC


def _hash(parts: Set[str]) -> str:
    return digest(sorted(parts))[:_LENGTH] if parts else ""
