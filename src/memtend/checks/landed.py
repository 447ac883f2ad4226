"""The work that a git log shows to be done."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from memtend.checks.git import Commit
from memtend.checks.subjects import Subject, subject_of
from memtend.checks.work import Claim, Progress
from memtend.text.secrets import mask

_MERGE = re.compile(
    r"\AMerge pull request (#\d+)(?: from [^/\s]+/(\S+))?"
    r"|\AMerge branch '([^']+)'(?: into '?(?:main|master|trunk|develop)'?)?$"
    r"|\AMerged in (\S+) \(pull request (#\d+)\)|\AMerged PR (\d+):"  # Bitbucket, Azure DevOps
    r"|\A[^\n]*\((#\d+)\)$|^See merge request \S*(!\d+)"
    r"|(?i:\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)):? (#\d+|[A-Z]{2,10}-\d+)\b",
    re.MULTILINE,
)
_UNFINISHED = re.compile(
    r"\b(?:wip|revert|draft|start|begin|prepare|partial|todo|note|memory|plan|stub)\b", re.IGNORECASE
)
_CONVENTIONAL_SCOPE = re.compile(
    r"^(?:chore|refactor|perf|style|ci|build)(?:\([^)]*\))?!?: |(?<=^feat)\([^)]*\)|(?<=^fix)\([^)]*\)"
)
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40})")
_RECENT_COMMITS = 2000
_FEWEST_WORDS = 3


class Landed:
    def __init__(self, commits: Sequence[Commit]) -> None:
        reverted = {name for commit in commits for name in _REVERTED.findall(commit.message)}
        self._commits = [c for c in commits if c.id not in reverted and not c.message.startswith("Revert ")]

    @cached_property
    def _by_id(self) -> dict[str, Commit]:
        return {
            (f"#{name}" if name.isdigit() else name.replace("!", "#")): commit
            for commit in reversed(self._commits)
            for match in _MERGE.finditer(commit.message)
            for name in filter(None, match.groups())
        }

    @cached_property
    def _by_word(self) -> dict[str, list[tuple[Subject, Commit]]]:
        index: dict[str, list[tuple[Subject, Commit]]] = {}
        for commit in self._commits[:_RECENT_COMMITS]:
            title = commit.message.partition("\n")[0][:200]
            if not _UNFINISHED.search(title):
                subject = subject_of(_CONVENTIONAL_SCOPE.sub("", title), item=True)
                for word in subject.telling:
                    index.setdefault(word, []).append((subject, commit))
        return index

    def against(self, pending: Claim) -> Commit | None:
        provable = self._commits and pending.progress < Progress.RELEASED
        commit = next(self._finishing(pending), None) if provable else None
        return commit and commit._replace(message=mask(commit.message))

    def _finishing(self, pending: Claim) -> Iterator[Commit]:
        subject, written = pending.subject, pending.memory.observed_at or pending.memory.created_at
        for name in sorted(subject.ids & self._by_id.keys()):
            commit = self._by_id[name]
            # A bare "#2" is as often an item of a list.
            is_sure = (
                len(name) > 2 or pending.progress == Progress.MERGED or "issue" in pending.sentence.lower()
            )
            if (
                is_sure
                and subject.is_same_stage(Subject())
                and (written is None or (written - commit.at).days < 1)
            ):
                yield commit
        if len(subject.telling) >= (2 if pending.listed or written else _FEWEST_WORDS):
            rarest = min((self._by_word.get(word, []) for word in sorted(subject.telling)), key=len)
            for done, commit in rarest:
                if subject.is_worded_as(done) and (written is None or written <= commit.at):
                    yield commit
