"""Which files each commit changed, and so when a line of memory was written.

Time is counted as an age: 0 for the uncommitted changes, 1 for the newest commit, and so on. A change
came after a line if its age is the smaller. Commits of one second stay in order that way.
"""

import os
import posixpath
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from memtend.model.chunking import chunks
from memtend.model.digest import digest
from memtend.model.memory import Memory
from memtend.repository.git import LOG, Commit, Git, GitError, fields
from memtend.repository.work_tree import LARGEST_FILE, RAW, WorkTree
from memtend.text.cache import Cache

_WORTH_CACHING = 4_000_000  # bytes of log
_BLOBS_AT_ONCE = 2000
_MOST_VERSIONS = 1000  # of one memory file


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
        self._lines: dict[str, dict[str, FileChange]] = {}
        self._first_seen: dict[str, datetime] = {}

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

    def age_of(self, memory: Memory, line: str) -> int:
        """The age of one line of a memory's text. A change with a smaller age came after it.

        A committed line dates from the first commit that has it. Any other has the memory's own date,
        or else the time that `note_seen` kept, or else its file's.
        """
        added = self.added_by(memory, line)
        return added.commit.age if added else self._age_at(self._written(memory))

    def earliest_age(self, memory: Memory, line: str) -> int:
        """As `age_of`, but for the earliest time at which a committed line may have been written.

        Memory is committed in lumps, so that is just after the commit before it in its folder.
        """
        if not (added := self.added_by(memory, line)):
            return self.age_of(memory, line)
        ages = self._folder_ages.get(posixpath.dirname(added.path), ())
        return next((age for age in ages if age > added.commit.age), sys.maxsize)

    def is_dated(self, memory: Memory, line: str) -> bool:
        """If not, the line may be much older than its age says."""
        return bool(memory.stated_at or self.added_by(memory, line))

    def added_by(self, memory: Memory, line: str) -> FileChange | None:
        """The first commit of this line. It is what `git blame` says, without running a filter."""
        if memory.file is None or not (line := line.strip()):
            return None
        if memory.file not in self._lines:
            self._lines[memory.file] = self._committed_lines(memory.file)
        # A memory's text lacks its bullet, or the rest of its JSON record.
        having = (change for whole, change in self._lines[memory.file].items() if line in whole)
        return max(having, key=lambda change: change.commit.age, default=None)

    def note_seen(self, memories: Sequence[Memory], now: datetime) -> None:
        """Keep when each undated memory was first seen, as its file's time moves with every other edit."""
        undated = {digest(m.file, m.text): m for m in memories if m.file and not m.stated_at}
        known = self._cache.get("first seen", undated)
        new = {
            k: min(m.used_at or now, now).isoformat().encode() for k, m in undated.items() if k not in known
        }
        if new:
            self._cache.put("first seen", new)
        self._first_seen |= {key: datetime.fromisoformat(at.decode()) for key, at in (known | new).items()}

    def _written(self, memory: Memory) -> datetime | None:
        if stated := memory.stated_at:  # a bare date may mean the end of that day
            return stated + timedelta(days=1) if stated.time() == time() else stated
        return self._first_seen.get(digest(memory.file, memory.text), memory.used_at)

    def _age_at(self, moment: datetime | None) -> int:
        return 1 + (bisect_left(self._seconds, -moment.timestamp()) if moment else 0)

    @cached_property
    def _seconds(self) -> list[float]:
        """Minus the time of each age from 1, made to rise even where a clock was wrong."""
        times = {change.commit.age: -change.commit.at.timestamp() for change in self.changes}
        return list(accumulate((times.get(age, -1e18) for age in range(1, max(times, default=0) + 1)), max))

    @cached_property
    def _folder_ages(self) -> dict[str, list[int]]:
        """The ages of the commits that changed notes in each folder."""
        found = defaultdict[str, list[int]](list)
        for change in self.changes:
            if change.path.endswith((".md", ".jsonl")):
                found[posixpath.dirname(change.path)].append(change.commit.age)
        return found

    def _committed_lines(self, file: str) -> dict[str, FileChange]:
        """Each line that a file ever had, under this path or an earlier one, with its first commit."""
        path = Path(file).resolve().as_posix().removeprefix(f"{self._git.root.resolve().as_posix()}/")
        changes, age = list[FileChange](), 0
        while older := [change for change in self.by_path.get(path, ()) if change.commit.age > age]:
            changes, age = changes + older, older[-1].commit.age
            path = self._moved_from.get((age, older[-1].after), "")
        contents = self._git.contents(c.after for c in changes[:_MOST_VERSIONS] if c.status != "D")
        texts = ((change, contents.get(change.after, b"").decode(errors="replace")) for change in changes)
        return {line: change for change, text in texts for line in text.splitlines()}

    @cached_property
    def _moved_from(self) -> dict[tuple[int, str], str]:
        return {(c.commit.age, c.before): c.path for c in self.changes if c.status == "D"}

    def _moves(self, commit: Commit) -> dict[str, str]:
        """A file that leaves one folder as its namesake enters another has moved, however much it changed."""
        by_name = defaultdict[str, list[FileChange]](list)
        for change in self.changes_in(commit):
            by_name[posixpath.basename(change.path)] += [change] * (change.status != "M")
        pairs = (sorted(alike, key=lambda c: c.status) for alike in by_name.values() if len(alike) == 2)
        return {old.path: new.path for new, old in pairs if (new.status, old.status) == ("A", "D")}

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
