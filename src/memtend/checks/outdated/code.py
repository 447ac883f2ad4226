"""The repository as evidence that pending work is done: merges, later commits, new names and new files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from memtend.checks.outdated.claims import OPEN_MARKS, Claim, Stage
from memtend.checks.outdated.notes import is_about_topic
from memtend.checks.outdated.subjects import Subject, roots_in, subject_of
from memtend.repository.code import Needle, is_code, is_test
from memtend.repository.codebase import Codebase
from memtend.repository.git import Commit
from memtend.repository.merges import merged_by, unreverted
from memtend.text.display import one_line
from memtend.text.secrets import mask

_NAME = re.compile(
    r"(?<![\w/.-])(?:(?P<path>[\w./-]*\w\w\.[a-z]{1,5})\b(?![(/.]\w?)|--[a-z][\w-]{2,}"
    r"|[A-Za-z][a-z\d]+(?:[A-Z][A-Za-z\d]+)+|[A-Za-z]\w*_\w+|(?<=`)\w{6,}(?=`|\(\)))"
)
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])")
_UNFINISHED = re.compile(
    r"(?i)\b(?:wip|revert|draft|start|begin|prepare|partial|todo|note|memory|plan|stub)\b"
)
_COMMIT_TYPE = re.compile(r"^(?:(feat|fix)|[a-z]+)(?:\([^)]*\))?!?:")
_RECENT_COMMITS = 2000
_HEAD_LINES, _HEAD_LENGTH = 10, 100
_MOST = 0.6


class Proof(NamedTuple):
    reason: str  # follows "but"
    is_sure: bool = True  # otherwise it counts only in a list of which most is done


class DoneInCode:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase

    def proofs(self, pending: Sequence[Claim], bodies: Mapping[str, str]) -> dict[int, Proof]:
        """The best proof for each claim, by its position. `bodies` has each file's text."""
        history = self._codebase.history
        claims = {at: claim for at, claim in enumerate(pending) if claim.stage < Stage.RELEASED}
        # A plan is often committed together with the work that it calls pending.
        ages = {
            at: (history.earliest_age if _heads_file(c) else history.age_of)(c.memory, _line_of(c))
            for at, c in claims.items()
        }
        texts = {
            at: bodies.get(c.memory.about or c.memory.file or "", "") if _heads_file(c) else c.words
            for at, c in claims.items()
            if c.stage < Stage.MERGED
        }
        found = dict(self._new_names(texts, ages))
        for at, claim in claims.items():
            proofs = [*self._commits(claim, ages[at]), *self._new_files(claim, ages[at])]
            if at not in found and proofs:
                found[at] = max(proofs, key=lambda proof: proof.is_sure)
        return found

    def _new_names(self, texts: Mapping[int, str], ages: Mapping[int, int]) -> Iterator[tuple[int, Proof]]:
        """Most of the names and files that the code lacked when the text was written are there now."""
        code, paths = self._codebase.code, self._codebase.paths
        named = {at: {m[0]: bool(m["path"]) for m in _NAME.finditer(text)} for at, text in texts.items()}
        needles = {at: {Needle(name) for name in names if not names[name]} for at, names in named.items()}
        now = code.now(needle for some in needles.values() for needle in some)
        by_age = defaultdict[int, set[Needle]](set)
        for at, some in needles.items():
            by_age[ages[at]] |= {n for n in some if n in now and self._has_changed(now[n], ages[at])}
        new = {age: some - code.then(some, age).keys() for age, some in by_age.items() if some}
        for at, names in named.items():
            come = {needle.text: now[needle] for needle in needles[at] & new.get(ages[at], set())}
            missing = len(needles[at] - now.keys())
            for name in filter(names.get, names):
                places = paths.present.ending(name)
                missing += not places
                if places and not any(
                    paths.existed(p, ages[at]) for p in (*places, *paths.past.ending(name))
                ):
                    come[name] = places[0]
            if len(come) > missing:
                name, place = min(come.items())
                where = f"{place} has been added" if names[name] else f"`{name}` has been added to {place}"
                yield at, Proof(f"{where} since")

    def _has_changed(self, path: str, age: int) -> bool:
        return any(change.commit.age < age for change in self._codebase.history.by_path.get(path, ())[:1])

    def _commits(self, claim: Claim, age: int) -> Iterator[Proof]:
        subject, written = claim.subject, claim.memory.observed_at or claim.memory.created_at
        for name in sorted(subject.ids & self._merged.keys()):
            commit = self._merged[name]
            if subject.may_be(Subject()) and (written is None or (written - commit.at).days < 1):
                yield _saying(commit)
        if len(subject.telling) < 2 or claim.stage == Stage.MERGED:
            return
        is_dated = self._codebase.history.is_dated(claim.memory, _line_of(claim))
        for done, commit, its_age in self._titles:
            shared = subject.telling & done.words
            if len(shared) >= max(2, len(subject.telling) * _MOST) and (its_age < age or not is_dated):
                is_sure = (
                    subject.words <= done.words and len(done.core) <= 2 * len(shared) and subject.may_be(done)
                )
                if is_sure or _makes_something(claim):
                    yield _saying(commit, is_sure=is_sure and (is_dated or claim.is_task or len(shared) > 2))

    def _new_files(self, claim: Claim, age: int) -> Iterator[Proof]:
        """A file has come that is named after a task, and none was before."""
        for word in sorted(claim.subject.telling) if _makes_something(claim) else ():
            first, paths = self._first_named.get(word, (age, []))
            words = claim.subject.words
            fitting = (path for path in paths if len(_words_of(path) & words) >= len(_words_of(path) - words))
            if first < age and (path := min(fitting, key=len, default="")):
                yield Proof(f"{path} has been added since", is_sure=False)

    @cached_property
    def _first_named(self) -> dict[str, tuple[int, list[str]]]:
        """For each word in a file's name, the age at which the first such file came, and today's files."""
        found: dict[str, tuple[int, list[str]]] = {}
        for path, changes in self._codebase.history.by_path.items():
            for word in _words_of(path) if is_code(path) and not is_test(path) else ():
                age, paths = found.get(word, (0, []))
                paths += [path] * (path in self._codebase.work_tree.files)
                found[word] = max(age, changes[-1].commit.age), paths
        return found

    @cached_property
    def _log(self) -> list[Commit]:
        return unreverted(self._codebase.git.commits)

    @cached_property
    def _merged(self) -> dict[str, Commit]:
        return merged_by(self._log)

    @cached_property
    def _titles(self) -> list[tuple[Subject, Commit, int]]:
        """The recent commits that changed more than notes, each with its age."""
        ages = {c.commit.id: c.commit.age for c in self._codebase.history.changes if c.path[-3:] != ".md"}
        titles = (
            (c.message.partition("\n")[0][:200], c) for c in self._log[:_RECENT_COMMITS] if c.id in ages
        )
        return [
            (subject_of(_COMMIT_TYPE.sub(r"\1", title))._replace(verb=""), commit, ages[commit.id])
            for title, commit in titles
            if not _UNFINISHED.search(title)
        ]


def _makes_something(claim: Claim) -> bool:
    """Only such a task has an end. "Improve the scraper" is not done because the scraper has changed."""
    return claim.is_task and (claim.subject.action == "make" or claim.sentence.startswith(OPEN_MARKS))


def _words_of(path: str) -> frozenset[str]:
    return roots_in(_HUMP.sub(" ", PurePosixPath(path).stem))


def _heads_file(claim: Claim) -> bool:
    is_status_line = (claim.memory.line or 0) <= _HEAD_LINES and len(claim.sentence) <= _HEAD_LENGTH
    return (claim.memory.role == "summary" or is_status_line) and is_about_topic(claim)


def _line_of(claim: Claim) -> str:
    """The line of the memory in which the claim starts."""
    lines = claim.memory.text.splitlines()
    return next((line for line in lines if claim.words[:20] in line.replace("*", "")), lines[0])


def _saying(commit: Commit, *, is_sure: bool = True) -> Proof:
    return Proof(f'{commit} says "{one_line(mask(commit.message.partition(chr(10))[0]), 120)}"', is_sure)
