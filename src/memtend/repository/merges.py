"""The pull requests, branches and issues that commit messages show to be merged or closed."""

import re
from collections.abc import Sequence

from memtend.repository.git import Commit

_MERGE = re.compile(
    r"\AMerge pull request (#\d+)(?: from [^/\s]+/(\S+))?"
    r"|\AMerge branch '([^']+)'(?: into '?(?:main|master|trunk|develop)'?)?$"
    r"|\AMerged in (\S+) \(pull request (#\d+)\)|\AMerged PR (\d+):"  # Bitbucket, Azure DevOps
    r"|\A[^\n]*\((#\d+)\)$|^See merge request \S*(!\d+)"
    r"|(?i:\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)):? (#\d+|[A-Z]{2,10}-\d+)\b",
    re.MULTILINE,
)
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40})")


def unreverted(commits: Sequence[Commit]) -> list[Commit]:
    reverted = {name for commit in commits for name in _REVERTED.findall(commit.message)}
    return [c for c in commits if c.id not in reverted and not c.message.startswith("Revert ")]


def merged_by(commits: Sequence[Commit]) -> dict[str, Commit]:
    """The newest commit that merges or closes each "#12", "ABC-12" or branch name."""
    return {
        (f"#{name}" if name.isdigit() else name.replace("!", "#")): commit
        for commit in reversed(commits)
        for match in _MERGE.finditer(commit.message)
        for name in filter(None, match.groups())
    }
