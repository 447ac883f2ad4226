"""Reads a repository's history, in a way that its own settings cannot turn against the reader."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memtend.model.digest import digest
from memtend.model.errors import MemtendError
from memtend.text import probes
from memtend.text.cache import Cache

_MOST_COMMITS = 20_000
_TIMEOUT_SECONDS = 120
# A repository can name programs to run: to watch files, show or compare them, check signatures,
# or fetch what a partial clone lacks.
_GIT = ("--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.follow=false")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
_LOG = (
    *("log", "-z", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-notes", "--no-color"),
    *("--encoding=UTF-8", f"--max-count={_MOST_COMMITS}"),
)
_CHANGES = (
    "--raw",
    "--root",
    "--no-abbrev",
    "--relative",
    "--no-merges",
    "--topo-order",
    "--ignore-submodules",
)


class GitError(MemtendError):
    """Git could not read a repository."""


class Commit(NamedTuple):
    id: str
    at: datetime
    message: str = ""

    def __str__(self) -> str:
        return f"commit {self.id[:7]} of {self.at:%Y-%m-%d}"


class FileChange(NamedTuple):
    """What a commit did to a path: (A)dded, (M)odified, (D)eleted or (R)enamed it."""

    commit: Commit
    status: str
    blob_before: str
    renamed_to: str = ""


class Git:
    """One working tree. Each kind of evidence costs one call, made when it is first needed."""

    def __init__(self, root: str, cache: Cache) -> None:
        self.root = Path(root).absolute()
        self._cache = cache
        self._in_repository = any(
            probes.exists(folder / ".git") for folder in (self.root, *self.root.parents)
        )

    @cached_property
    def head(self) -> str:
        """Empty for a folder with no history."""
        return "".join(self.stamp.split()[1:])

    @cached_property
    def stamp(self) -> str:
        """It changes with the history. A shallow clone can be deepened, so its stamp is never the same."""
        if not self._in_repository:
            return ""
        stamp = self._run("rev-parse", "--is-shallow-repository", "--revs-only", "HEAD").decode()
        stamp = stamp.replace("true", os.urandom(8).hex())
        probes.note("history", self.root, stamp)
        return stamp

    @cached_property
    def blobs(self) -> dict[str, str]:
        """The files of the last commit, with the id of each one's content."""
        entries = _fields(self._run("ls-tree", "-r", "-z", self.head)) if self.head else []
        return {path: about.split()[2] for about, _, path in (entry.partition("\t") for entry in entries)}

    @cached_property
    def changes(self) -> dict[str, list[FileChange]]:
        """Each path's history, newest first."""
        history: dict[str, list[FileChange]] = {}
        for path, change in _changes(iter(_fields(self._raw_changes()))) if self.blobs else ():
            history.setdefault(path, []).append(change)
        return history

    @cached_property
    def commits(self) -> list[Commit]:
        """Newest first."""
        if not self.blobs:
            return []
        entries = _fields(self._run(*_LOG, "--format=%H %ct %B", self.head, "--"))
        return [_commit(*entry.split(" ", 2)) for entry in entries]

    def tracked_here(self) -> set[str]:
        """The committed or staged files that lie directly in the root folder."""
        return set(_fields(self._run("ls-files", "-z", "--", ":(glob)*"))) if self._in_repository else set()

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        wanted = sorted(set(blobs))
        output = self._run("cat-file", "--batch", given="\n".join(wanted).encode()) if wanted else b""
        found, position = {}, 0
        for blob in wanted:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            position = start + int(size) + 1 if size.isdigit() else start
            found[blob] = output[start : max(start, position - 1)]
        return found

    def _raw_changes(self) -> bytes:
        from memtend.text.secrets import may_be_cached

        key, head = digest(os.fsencode(self.root)), self.head.encode()
        stored = self._cache.get("git changes", [key]).get(key, b"")
        if stored.startswith(head):
            return stored.removeprefix(head)
        output = self._run(*_LOG, *_CHANGES, "-M", "-l2000", "--format=%H %ct", self.head, "--")
        if may_be_cached({path for path, _ in _changes(iter(_fields(output)))}, self._cache):
            self._cache.put("git changes", {key: head + output})
        return output

    def _run(self, *arguments: str, given: bytes = b"") -> bytes:
        return run_git(self.root, *arguments, given=given)


def run_git(root: Path, *arguments: str, given: bytes = b"") -> bytes:
    program = shutil.which("git")
    if program is None:
        raise GitError("git is not installed")
    # Inside a git hook, GIT_DIR and its kin would point every call at the hook's repository.
    inherited = {k: v for k, v in os.environ.items() if k.startswith("GIT_CONFIG") or k[:4] != "GIT_"}
    try:
        done = subprocess.run(
            [program, "-C", root, *_GIT, *arguments],
            input=given,
            capture_output=True,
            env=inherited | _ENVIRONMENT,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git did not finish ({type(error).__name__})") from error
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git cannot read this repository: {complaint}")
    return done.stdout


def history_stamp(root: str, cache: Cache) -> str:
    try:
        return Git(root, cache).stamp
    except GitError:
        return ""


def _fields(output: bytes) -> list[str]:
    return [field for field in output.decode(errors="replace").split("\0") if field]


def _commit(commit_id: str, seconds: str = "", message: str = "") -> Commit:
    stamp = min(int(seconds), 1 << 34) if seconds.isdigit() else 0
    return Commit(commit_id, datetime.fromtimestamp(stamp, UTC), message)


def _changes(fields: Iterator[str]) -> Iterator[tuple[str, FileChange]]:
    commit = _commit("")
    for field in fields:
        parts = field.split()
        if not parts[0].startswith(":"):
            commit = _commit(*parts)
            continue
        status, path = parts[4][0], next(fields)
        renamed_to = next(fields) if status == "R" else ""
        yield path, FileChange(commit, status, parts[2], renamed_to)
        if renamed_to:
            yield renamed_to, FileChange(commit, "A", "")
