"""The work that a git log shows to be done."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from memtend.checks.outdated.claims import Claim, WorkStatus
from memtend.checks.outdated.subjects import Subject, subject_of
from memtend.repository.git import Commit
from memtend.repository.merges import merged_by, unreverted
from memtend.text.secrets import mask

_UNFINISHED = re.compile(
    r"\b(?:wip|revert|draft|start|begin|prepare|partial|todo|note|memory|plan|stub)\b", re.IGNORECASE
)
_CONVENTIONAL_SCOPE = re.compile(
    r"^(?:chore|refactor|perf|style|ci|build)(?:\([^)]*\))?!?: |(?<=^feat)\([^)]*\)|(?<=^fix)\([^)]*\)"
)
_RECENT_COMMITS = 2000
_FEWEST_WORDS = 3


class Landed:
    def __init__(self, commits: Sequence[Commit]) -> None:
        self._commits = unreverted(commits)

    @cached_property
    def _by_id(self) -> dict[str, Commit]:
        return merged_by(self._commits)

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
        provable = self._commits and pending.progress < WorkStatus.RELEASED
        commit = next(self._finishing(pending), None) if provable else None
        return commit and commit._replace(message=mask(commit.message))

    def _finishing(self, pending: Claim) -> Iterator[Commit]:
        subject, written = pending.subject, pending.memory.observed_at or pending.memory.created_at
        for name in sorted(subject.ids & self._by_id.keys()):
            commit = self._by_id[name]
            # A bare "#2" is as often an item of a list.
            is_sure = (
                len(name) > 2 or pending.progress == WorkStatus.MERGED or "issue" in pending.sentence.lower()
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
