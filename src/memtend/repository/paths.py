"""What became of the paths that memories mention in one repository."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memtend.repository.git import Commit, Git
from memtend.text import probes

_NOT_SOURCE = frozenset({".git", ".venv", "venv", "node_modules", "__pycache__", "target", "dist"})
_MOST_FILES = 200_000
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")


class Loss(NamedTuple):
    """Git's proof that a path is gone."""

    path: str
    commit: Commit
    renamed_to: str = ""
    certain: bool = False  # the mention can mean no other file, and nothing like it is left


class Paths:
    """Files and their folders, found by how they end."""

    def __init__(self, files: Iterable[str]) -> None:
        self.all = {path for file in files for path in _with_folders(file)}
        self._by_name: dict[str, list[str]] = {}
        for path in self.all:
            self._by_name.setdefault(posixpath.basename(path), []).append(path)

    def ending(self, suffix: str) -> list[str]:
        if suffix in self.all:
            return [suffix]
        return [
            path for path in self._by_name.get(posixpath.basename(suffix), ()) if path.endswith(f"/{suffix}")
        ]


class Tree:
    def __init__(self, git: Git) -> None:
        self.git = git
        self._losses: dict[str, Loss | None] = {}
        self._places: dict[str, list[str]] = {}

    @cached_property
    def _present(self) -> Paths:
        return Paths(self.git.blobs or _walk(self.git.root))

    @cached_property
    def _gone(self) -> Paths:
        return Paths(path for path in self.git.changes if path not in self.git.blobs)

    def relative(self, mention: str) -> str | None:
        """A mention without its absolute prefix, which may be that of a clone on another machine."""
        if not _ABSOLUTE.match(mention):
            return mention
        root = self.git.root
        if mention.startswith(prefix := f"{root.as_posix()}/"):
            return mention.removeprefix(prefix)
        if probes.exists(Path(mention)):
            return None
        if f"/{root.name}/" in mention:
            return mention.partition(f"/{root.name}/")[2]
        parts = mention.split("/")
        tails = ("/".join(parts[start:]) for start in range(1, max(len(parts) - 2, 2)))
        return next((tail for tail in tails if tail in self._present.all or tail in self._gone.all), None)

    def is_surely_here(self, mention: str) -> bool:
        """An absolute path that only ends like one of this repository's may be another project's."""
        return not _ABSOLUTE.match(mention) or f"/{self.git.root.name}/" in mention

    def places(self, path: str) -> list[str]:
        """The existing paths that a relative mention may mean."""
        if path not in self._places:
            self._places[path] = self._present.ending(path) or [path] * probes.exists(self.git.root / path)
        return self._places[path]

    def loss(self, path: str) -> Loss | None:
        """For a relative mention with no place: how it went, if git ever tracked it."""
        if path not in self._losses:
            meant = self._gone.ending(path)
            ignored_now = any(probes.exists(self.git.root / place) for place in meant)
            losses = [] if ignored_now else [loss for place in meant if (loss := self._loss_at(place))]
            self._losses[path] = _agreed(losses, exact=meant == [path])
        return self._losses[path]

    def _loss_at(self, path: str) -> Loss | None:
        if path not in self.git.changes:
            return self._loss_of_folder(path)
        place, seen, first = path, set(), self.git.changes[path][0]
        while place not in self.git.blobs and place not in seen:
            seen.add(place)
            last = self.git.changes[place][0]
            if last.status == "D":
                return Loss(path, last.commit, certain=not self._has_heir(place))
            place = last.renamed_to or place
        return Loss(path, first.commit, place) if place in self.git.blobs else None

    def _has_heir(self, path: str) -> bool:
        """Git misses a move that changes much, and a file that became a package or changed language."""
        stem = posixpath.splitext(path)[0]
        return bool(self.places(posixpath.basename(path))) or stem in self._stems

    @cached_property
    def _stems(self) -> set[str]:
        return {posixpath.splitext(path)[0] for path in self._present.all}

    def _loss_of_folder(self, folder: str) -> Loss | None:
        inside = (path for path in self.git.changes if path.startswith(f"{folder}/"))
        losses = [loss for path in inside if (loss := self._loss_at(path))]
        if not losses:
            return None
        moved = [loss for loss in losses if loss.renamed_to]
        homes = {loss.renamed_to.removesuffix(loss.path.removeprefix(folder)) for loss in moved}
        whole = len(homes) == 1 and 2 * len(moved) > len(losses) and not homes & self.git.blobs.keys()
        return Loss(
            folder, max((loss.commit for loss in losses), key=lambda c: c.at), homes.pop() if whole else ""
        )


def _agreed(losses: list[Loss], *, exact: bool) -> Loss | None:
    if not losses:
        return None
    latest = max(losses, key=lambda loss: (loss.commit.at, loss.path))
    one_fate = len({loss.renamed_to for loss in losses}) == 1
    return Loss(latest.path, latest.commit, latest.renamed_to if one_fate else "", latest.certain and exact)


def _with_folders(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _walk(root: Path) -> Iterator[str]:
    count = 0
    probes.note_listing(root)
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in _NOT_SOURCE]
        for name in folders:
            probes.note_listing(Path(folder, name))
        inside = Path(folder).relative_to(root)
        yield from ((inside / name).as_posix() for name in files)
        count += len(files)
        if count > _MOST_FILES:
            return
