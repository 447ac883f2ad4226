"""Which paths exist, and what became of those that do not."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memtend.repository.git import Commit
from memtend.repository.history import FileChange, FileHistory
from memtend.repository.work_tree import WorkTree
from memtend.text import probes

_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
_FILES_SAMPLED = 50  # of a folder, to learn where it went


class Loss(NamedTuple):
    """Git's proof that a file or folder is gone."""

    path: str
    commit: Commit
    moved_to: str = ""  # where it is now
    spread_to: str = ""  # where some of it is now, if it did not move as a whole


class PathIndex:
    """Files and their folders, found by how they end."""

    def __init__(self, files: Iterable[str]) -> None:
        self.all = set(files)
        folders = self.all
        while folders := {path.rpartition("/")[0] for path in folders} - self.all - {""}:
            self.all |= folders
        self._by_stem: dict[str, list[str]] = {}
        for path in self.all:
            self._by_stem.setdefault(_stem(path), []).append(path)

    def ending(self, suffix: str) -> list[str]:
        if suffix in self.all:
            return [suffix]
        return sorted(path for path in self._by_stem.get(_stem(suffix), ()) if path.endswith(f"/{suffix}"))

    def named(self, name: str) -> list[str]:
        """Those whose last part is this, at any depth."""
        return [path for path in self._by_stem.get(_stem(name), ()) if posixpath.basename(path) == name]

    def modules(self, name: str) -> list[str]:
        """Those that end so, but for an extension."""
        alike = self._by_stem.get(_stem(name), ())
        return sorted(path for path in alike if f"/{posixpath.splitext(path)[0]}".endswith(f"/{name}"))


class Paths:
    def __init__(self, root: Path, work_tree: WorkTree, history: FileHistory) -> None:
        self._root, self._work_tree, self._history = root, work_tree, history
        self._losses: dict[str, Loss | None] = {}

    @cached_property
    def present(self) -> PathIndex:
        return PathIndex(self._work_tree.files)

    @cached_property
    def past(self) -> PathIndex:
        """The files that only history has, and their folders, some of which are still there."""
        return PathIndex(self._history.by_path.keys() - self._work_tree.files)

    def relative(self, mention: str) -> str | None:
        """A mention without its absolute prefix, which may be that of a clone on another machine."""
        if not _ABSOLUTE.match(mention):
            return mention
        if mention.startswith(prefix := f"{self._root.as_posix()}/"):
            return mention.removeprefix(prefix)
        if f"/{self._root.name}/" in mention and not probes.exists(mention):
            return mention.partition(f"/{self._root.name}/")[2]
        return mention[1:] if "." in posixpath.basename(mention) and mention[1:] in self.past.all else None

    def places(self, path: str) -> list[str]:
        """The existing paths, ignored ones too, that a whole path or the end of one may mean."""
        return self.present.ending(path) or [path] * probes.exists(self._root / path)

    def existed(self, path: str, age: int) -> bool:
        """Whether a file with this whole path was there at that age."""
        since = [change for change in self._history.by_path.get(path, ()) if change.commit.age < age]
        return since[-1].status != "A" if since else path in self._work_tree.files

    def loss(self, path: str) -> Loss | None:
        """How a whole path went, if git tracked it and it is not there now."""
        if path not in self._losses:
            # A submodule or a link may have taken the place of a folder above it.
            is_file_now = any(place in self._work_tree.files for place in with_folders(path))
            is_gone = path in self.past.all and path not in self.present.all and not is_file_now
            follow = self._follow_file if path in self._history.by_path else self._follow_folder
            self._losses[path] = follow(path) if is_gone and not probes.exists(self._root / path) else None
        return self._losses[path]

    def _follow_file(self, path: str) -> Loss | None:
        place, commits = path, list[Commit]()
        while place and place not in self._work_tree.files:
            commit = next((c.commit for c in self._history.by_path.get(place, ()) if c.status == "D"), None)
            if commit is None or commit in commits:  # it went in a merge, or was renamed in a circle
                return None
            commits.append(commit)
            place = self._history.renames(commit).get(place, "")
        package = posixpath.splitext(path)[0]
        if package != path and package in self.present.all:
            return Loss(path, commits[0], spread_to=package)
        return Loss(path, commits[0] if place else commits[-1], place)

    def _follow_folder(self, folder: str) -> Loss | None:
        deleted = [c for c in self._deletions if c.path.startswith(f"{folder}/")]
        if not deleted:
            return None
        last = [change.path for change in deleted if change.commit.age == deleted[0].commit.age]
        sample = last[:: 1 + len(last) // _FILES_SAMPLED]
        moved = [loss for loss in map(self.loss, sample) if loss and loss.moved_to]
        homes = Counter(_home(loss.moved_to, loss.path.removeprefix(folder)) for loss in moved)
        home, count = homes.most_common(1)[0] if homes else ("", 0)
        is_whole = 2 * count > len(sample) and count >= 0.9 * len(moved)
        return Loss(folder, deleted[0].commit, *((home, "") if is_whole else ("", home)))

    @cached_property
    def _deletions(self) -> list[FileChange]:
        return [change for change in self._history.changes if change.status == "D"]


def with_folders(path: str) -> Iterator[str]:
    """A path, and then each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def _home(new: str, tail: str) -> str:
    """The folder that now holds what lay at `tail` in a moved one."""
    return new.removesuffix(tail) if new.endswith(tail) else posixpath.dirname(new)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
