"""Which of two memories was written first, by their own dates or else by git."""

from contextlib import suppress
from datetime import time
from typing import Literal

from memtend.checks.context import Context
from memtend.checks.shared.pairing.headings import together
from memtend.checks.shared.repository_access import codebase_at, is_present
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.repository.git import GitError

Order = Literal["before", "after", "together", "unknown"]


def order(one: Memory, other: Memory, snapshot: Snapshot, context: Context) -> Order:
    """ "together" means one commit, one instant, or one list of one day."""
    first, second = one.stated_at, other.stated_at
    if first and second and first != second:
        return "before" if first < second else "after"
    if ages := _commit_ages(one, other, snapshot, context):
        return "together" if ages[0] == ages[1] else "before" if ages[0] > ages[1] else "after"
    at_once = first and first == second and (first.time() != time() or (one.heading and together(one, other)))
    return "together" if at_once else "unknown"


def _commit_ages(one: Memory, other: Memory, snapshot: Snapshot, context: Context) -> list[int]:
    """How many commits ago each was last edited, with 0 for an uncommitted one. Empty if git has neither."""
    repository = snapshot.repository
    # A record's text is escaped in its file, so only Markdown lines can be looked up.
    if not (repository and snapshot.layout and is_present(repository)):
        return []
    history = codebase_at(repository.root, context).history
    with suppress(GitError):
        added = [
            [history.added_by(m, line) for line in m.text.splitlines() if line.strip()] for m in (one, other)
        ]
        ages = [min(change.commit.age if change else 0 for change in changes) for changes in added]
        # In a file that git does not track, a line may be of any age.
        if all(ages) or (any(ages) and one.file == other.file):
            return ages
    return []
