"""The files as they are now, uncommitted and untracked ones included."""

import os
import stat
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from memtend.model.digest import digest
from memtend.repository.git import Git, fields
from memtend.text import probes

RAW = ("-z", "--raw", "--no-abbrev", "--relative", "--ignore-submodules")
LARGEST_FILE = 1_000_000  # bytes; a larger one is data, or generated
_NOT_WALKED = frozenset({".git", ".venv", "venv", "node_modules", "__pycache__", "target", "dist"})
_MOST_WALKED = 200_000


class WorkTree:
    def __init__(self, git: Git) -> None:
        self._git = git

    @cached_property
    def files(self) -> set[str]:
        """All that git does not ignore, also those that a sparse checkout leaves out."""
        if not self._git.in_repository:
            return set(islice(self._walk(), _MOST_WALKED))
        probes.note("work tree", self._git.root, self.stamp)
        deleted = {path for about, path in self._changed if about.endswith("D") and not self._state(path)}
        return {entry[2:].rstrip("/") for entry in fields(self._listing)} - deleted

    @cached_property
    def untracked(self) -> list[str]:
        return [entry[2:] for entry in fields(self._listing) if entry[0] == "?"]

    @cached_property
    def difference(self) -> bytes:
        """Git's raw diff from the last commit. It lists a file whose time alone has changed, too."""
        git = self._git
        if not git.head:
            return b""
        return git.run("diff-index", *RAW, "--no-renames", git.head, "--", env=git.without_filters())

    @cached_property
    def stamp(self) -> str:
        """It changes with any file that git does not ignore."""
        changed = [*(path for _, path in self._changed), *self.untracked] if self._git.head else self._listed
        return digest(self._listing, self.difference, [self._state(path) for path in changed])

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The content of those that are plain files of a usual size. No link is followed."""
        elsewhere, root = set(), os.fspath(self._git.root)
        for path in paths:
            if not self._git.in_repository:
                probes.note_change(self._git.root / path)
            try:
                about = os.lstat(whole := f"{root}/{path}")
                if stat.S_ISREG(about.st_mode) and about.st_size <= LARGEST_FILE:
                    with open(whole, "rb", buffering=0) as file:  # noqa: PTH123  paths are slow to make
                        yield path, file.read()
            except OSError:
                elsewhere.add(path)
        if elsewhere and self._git.head:  # a sparse checkout, or no permission
            entries = (entry.split("\t", 1) for entry in fields(self._git.run("ls-files", "-z", "--stage")))
            blobs = {path: about.split()[1] for about, path in entries if path in elsewhere}
            contents = self._git.contents(blobs.values())
            yield from ((path, contents[blob]) for path, blob in blobs.items() if blob in contents)

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those that git is told to ignore, as a file or as a folder."""
        asked = b"".join(os.fsencode(f"./{path}\0./{path}/\0") for path in paths)
        if not asked or not self._git.in_repository:
            return set()
        found = self._git.run("check-ignore", "-z", "--no-index", "--stdin", given=asked, partial=True)
        return {path[2:].rstrip("/") for path in fields(found)}

    @cached_property
    def _listing(self) -> bytes:
        return self._git.run("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")

    @property
    def _listed(self) -> list[str]:
        return [entry[2:] for entry in fields(self._listing)]

    @property
    def _changed(self) -> Iterator[tuple[str, str]]:
        parts = fields(self.difference)
        return zip(parts[::2], parts[1::2], strict=True)

    def _state(self, path: str) -> str:
        return probes.answer("change", f"{self._git.root}/{path}")

    def _walk(self) -> Iterator[str]:
        root = self._git.root
        probes.note_listing(root)
        for folder, folders, files in os.walk(root):
            folders[:] = [name for name in folders if name not in _NOT_WALKED]
            for name in folders:
                probes.note_listing(root / folder / name)
            inside = (root / folder).relative_to(root)
            yield from ((inside / name).as_posix() for name in files)
