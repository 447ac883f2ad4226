"""Which files each commit changed.

Time is counted as an age: 0 for the uncommitted changes, 1 for the newest commit, and so on. Commits of
one second stay in order that way.
"""

import os
import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from memtend.model.chunking import chunks
from memtend.model.digest import digest
from memtend.repository.git import LOG, Commit, Git, GitError, fields
from memtend.repository.work_tree import LARGEST_FILE, RAW, WorkTree
from memtend.text.cache import Cache

_WORTH_CACHING = 4_000_000  # bytes of log
_BLOBS_AT_ONCE = 2000
_STOCK_NAME = re.compile(r"/(?:\.|(?:README|index|main|mod|lib|__init__|package|Cargo)\.)[^/]*$")


class FileChange(NamedTuple):
    """What a commit did to a path: (A)dded, (M)odified or (D)eleted it."""

    commit: Commit
    path: str
    status: str
    before: str  # the ids of its content
    after: str


class FileHistory:
    def __init__(self, git: Git, work_tree: WorkTree, cache: Cache) -> None:
        self._git, self._work_tree, self._cache = git, work_tree, cache
        self._renames: dict[str, dict[str, str]] = {}

    @cached_property
    def changes(self) -> list[FileChange]:
        """Newest first, from the uncommitted ones. Merges are left out, and so is what a clone lacks."""
        if not self._git.head:
            return []
        commit = Commit("", datetime.now(UTC))
        found = [FileChange(commit, path, "A", "", "") for path in self._work_tree.untracked]
        parts = iter(fields(self._work_tree.difference + self._log()))
        for part in parts:
            if part.lstrip().startswith(":"):
                *_, before, after, status = part.split()
                found.append(FileChange(commit, next(parts, ""), status, before, after))
            else:
                commit = Commit.parse(part, commit.age + 1)
        return found

    @cached_property
    def by_path(self) -> dict[str, list[FileChange]]:
        """Each path's changes, newest first."""
        found = defaultdict(list)
        for change in self.changes:
            found[change.path].append(change)
        return dict(found)

    def changes_in(self, commit: Commit) -> list[FileChange]:
        start, end = (bisect_left(self.changes, commit.age + n, key=lambda c: c.commit.age) for n in (0, 1))
        return self.changes[start:end]

    def versions(self, changes: Iterable[FileChange]) -> Iterator[tuple[FileChange, bytes]]:
        """Each change with the content that it replaced, where the clone has that."""
        for batch in chunks((change for change in changes if change.status != "A"), _BLOBS_AT_ONCE):
            contents = self._git.contents(change.before for change in batch)
            for change in batch:
                if 0 < len(content := contents.get(change.before, b"")) <= LARGEST_FILE:
                    yield change, content

    def renames(self, commit: Commit) -> dict[str, str]:
        """The new path of each file that a commit renamed or moved."""
        if commit.id not in self._renames:
            diff = f"diff-tree -r --no-commit-id {commit.id}" if commit.id else "diff-index --cached HEAD"
            command = (*diff.split(), *RAW, "--diff-filter=R")
            try:
                parts = fields(self._git.run(*command, "-M", "-l2000", "--"))
            except GitError:  # a blob is missing, and only equal files can be paired without reading them
                parts = fields(self._git.run(*command, "-M100%", "--", partial=True))
            self._renames[commit.id] = self._moves(commit) | dict(zip(parts[1::3], parts[2::3], strict=False))
        return self._renames[commit.id]

    def _moves(self, commit: Commit) -> dict[str, str]:
        """A file that leaves one folder as its namesake enters another has moved, however much it changed.

        A name that any folder may have proves nothing, unless the two folders are namesakes too.
        """
        by_name = defaultdict[str, list[FileChange]](list)
        for change in self.changes_in(commit):
            by_name[posixpath.basename(change.path)] += [change] * (change.status != "M")
        pairs = (sorted(alike, key=lambda c: c.status) for alike in by_name.values() if len(alike) == 2)
        return {
            old.path: new.path
            for new, old in pairs
            if (new.status, old.status) == ("A", "D")
            and (not _STOCK_NAME.search(old.path) or old.path.split("/")[-2:] == new.path.split("/")[-2:])
        }

    def _log(self) -> bytes:
        from memtend.text.secrets import may_be_cached

        git = self._git
        key, stamp = digest(os.fsencode(git.root)), git.stamp.encode()
        stored = self._cache.get("git changes", [key]).get(key, b"")
        if stored.startswith(stamp):
            return stored.removeprefix(stamp)
        # A clone without old trees ends the log early.
        options = (*RAW, "--root", "--no-merges", "--no-renames", "--format=%H %ct")
        output = git.run(*LOG, *options, git.head, "--", partial=True)
        if len(output) > _WORTH_CACHING:
            paths = {path for about, path in pairwise(fields(output)) if about.lstrip()[:1] == ":"}
            if may_be_cached(paths, self._cache):
                self._cache.put("git changes", {key: stamp + output})
        return output
