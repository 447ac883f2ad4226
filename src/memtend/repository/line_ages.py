"""When a line of memory was written, as an age of `FileHistory`."""

import posixpath
import re
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from memtend.model.digest import digest
from memtend.model.memory import Memory
from memtend.repository.git import Git
from memtend.repository.history import FileChange, FileHistory
from memtend.repository.work_tree import WorkTree
from memtend.text.cache import Cache

_CODE_OR_PLAIN_WORD = re.compile(r"`[^`\n]*`|(?<![\w/.-])([A-Z]?[a-z]+)(?![\w/-]|\.\w)")
_MOST_VERSIONS = 1000  # of one memory file

# The lines that each commit was the first to have, oldest first; and the first commit of each wording.
_Committed = tuple[dict[FileChange, str], dict[str, FileChange]]


class DatedHistory(FileHistory):
    """It also dates the lines of memory. A change came after a line if its age is the smaller."""

    def __init__(self, git: Git, work_tree: WorkTree, cache: Cache) -> None:
        super().__init__(git, work_tree, cache)
        self._files: dict[str, _Committed] = {}
        self._first_seen: dict[str, datetime] = {}

    def age_of(self, memory: Memory, line: str) -> int:
        """The age of one line of a memory's text.

        A committed line dates from the first commit that has it. Any other has the memory's own date,
        or else the time that `note_seen` kept, or else its file's.
        """
        if added := self.added_by(memory, line):
            return added.commit.age
        return self._age_at(memory.stated_at or self._first_seen.get(_keys(memory)[0], memory.used_at))

    def earliest_age(self, memory: Memory, line: str) -> int:
        """As `age_of`, but for the earliest time at which the line may have been written.

        Memory is committed in lumps, so that is just after the commit before it in its folder. A line
        keeps this age when only a name or a value in it is corrected.
        """
        if not (added := self._first_worded(memory, line)):
            own = memory.observed_at or memory.created_at or memory.updated_at
            return self._age_at(own or self._first_seen.get(_keys(memory)[1], memory.used_at))
        ages = self._folder_ages.get(posixpath.dirname(added.path), ())
        return next((age for age in ages if age > added.commit.age), sys.maxsize)

    def is_dated(self, memory: Memory, line: str) -> bool:
        """If not, the line may be much older than its age says."""
        return bool(memory.stated_at or self._first_worded(memory, line))

    def added_by(self, memory: Memory, line: str) -> FileChange | None:
        """The first commit of this line. It is what `git blame` says, without running a filter."""
        # A memory's text lacks its bullet, or the rest of its JSON record.
        added, line = self._committed(memory.file)[0], line.strip()
        return next((change for change, lines in added.items() if line and line in lines), None)

    def note_seen(self, memories: Sequence[Memory], now: datetime) -> None:
        """Keep when each undated memory was first seen, as its file's time moves with every other edit."""
        undated = {key: m for m in memories if m.file and not m.stated_at for key in _keys(m)}
        known = self._cache.get("first seen", undated)
        new = {key: min(m.used_at or now, now) for key, m in undated.items() if key not in known}
        if new:
            self._cache.put("first seen", {key: at.isoformat().encode() for key, at in new.items()})
        self._first_seen |= new | {key: datetime.fromisoformat(at.decode()) for key, at in known.items()}

    def _first_worded(self, memory: Memory, line: str) -> FileChange | None:
        wording = _wording(line)
        return (wording and self._committed(memory.file)[1].get(wording)) or self.added_by(memory, line)

    def _committed(self, file: str | None) -> _Committed:
        """For a file under any of its paths."""
        if file and file not in self._files:
            path = Path(file).resolve().as_posix().removeprefix(f"{self._git.root.resolve().as_posix()}/")
            changes, age = list[FileChange](), 0
            while older := [c for c in self.by_path.get(path, ()) if c.commit.age > age]:
                changes, age = changes + older, older[-1].commit.age
                sources = (c for c in self.changes_in(older[-1].commit) if c.status == "D")
                path = next((c.path for c in sources if c.before == older[-1].after), "")
            contents = self._git.contents(c.after for c in changes[:_MOST_VERSIONS] if c.status != "D")
            texts = ((change, contents.get(change.after, b"").decode(errors="replace")) for change in changes)
            lines = {line: change for change, text in texts for line in text.splitlines()}
            added, worded = defaultdict[FileChange, list[str]](list), dict[str, FileChange]()
            for line, change in sorted(lines.items(), key=lambda pair: -pair[1].commit.age):
                added[change].append(line)
                worded.setdefault(_wording(line), change)
            self._files[file] = {change: "\n".join(its) for change, its in added.items()}, worded
        return self._files[file] if file else ({}, {})

    def _age_at(self, moment: datetime | None) -> int:
        if moment and moment.time() == time():  # a bare date may mean the end of that day
            return 1 + bisect_left(self._seconds, -moment.timestamp() - timedelta(days=1).total_seconds())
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


def _wording(text: str) -> str:
    """A text without its names, paths and numbers."""
    return " ".join(filter(None, _CODE_OR_PLAIN_WORD.findall(text)))


def _keys(memory: Memory) -> tuple[str, str]:
    return digest(memory.file, memory.text), digest(
        memory.file, _wording(memory.text) or memory.text, "wording"
    )
