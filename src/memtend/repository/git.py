"""Runs git in a way that a repository's own settings cannot turn against the reader."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memtend.model.errors import MemtendError
from memtend.text import probes

_MOST_COMMITS = 20_000
_TIMEOUT_SECONDS = 120
# A repository can name programs to run: to watch files, filter, show or compare them, check
# signatures, or fetch what a partial clone lacks.
_GIT = ("--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.follow=false")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
LOG = (
    *("log", "-z", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-notes", "--no-color"),
    *("--encoding=UTF-8", "--date-order", f"--max-count={_MOST_COMMITS}"),
)


class GitError(MemtendError):
    """Git could not read a repository."""


class Commit(NamedTuple):
    id: str  # empty for the uncommitted changes
    at: datetime
    message: str = ""
    age: int = 0  # its place in `FileHistory`: 0 for the uncommitted changes, 1 for the newest commit

    @classmethod
    def parse(cls, entry: str, age: int = 0) -> "Commit":
        """From an id, a time in seconds and perhaps a message."""
        commit_id, seconds, message, *_ = *entry.lstrip().split(" ", 2), "", ""
        stamp = min(int(seconds), 1 << 34) if seconds.isdigit() else 0
        return cls(commit_id, datetime.fromtimestamp(stamp, UTC), message, age)

    def __str__(self) -> str:
        return f"commit {self.id[:7]} of {self.at:%Y-%m-%d}" if self.id else "the uncommitted changes"


class Git:
    """One folder, which may be inside a repository. Each answer is fetched when it is first needed."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).absolute()
        self.in_repository = any(probes.exists(folder / ".git") for folder in (self.root, *self.root.parents))

    @cached_property
    def head(self) -> str:
        """Empty for a folder with no history."""
        return "".join(self.stamp.split()[1:2])

    @cached_property
    def stamp(self) -> str:
        """It changes with the history, also when a shallow clone is deepened."""
        if not self.in_repository:
            return ""
        stamp = self.run("rev-parse", "--is-shallow-repository", "--revs-only", "HEAD").decode()
        if stamp.startswith("true"):
            stamp += self.run("rev-list", "--count", "HEAD", "--").decode()
        probes.note("history", self.root, stamp)
        return stamp

    @property
    def has_whole_history(self) -> bool:
        return bool(self.head) and not self.stamp.startswith("true")

    @cached_property
    def commits(self) -> list[Commit]:
        """Newest first, with their messages, merges included."""
        output = self.run(*LOG, "--format=%H %ct %B", self.head, "--") if self.head else b""
        return [Commit.parse(entry) for entry in fields(output)]

    def tracked_here(self) -> set[str]:
        """The committed or staged files that lie directly in the root folder."""
        return set(fields(self.run("ls-files", "-z", "--", ":(glob)*"))) if self.in_repository else set()

    def contents(self, objects: Iterable[str]) -> dict[str, bytes]:
        """The content of each blob, by its id. One that the clone lacks is left out."""
        wanted = "\n".join(dict.fromkeys(objects)).encode()
        try:
            output = self.run("cat-file", "--batch", given=wanted) if wanted else b""
        except GitError:  # in a partial clone, it stops at the first blob that it may not fetch
            listing = (
                "rev-list",
                "--objects",
                "--no-object-names",
                "--ignore-missing",
                "--missing=allow-any",
            )
            held = self.run(*listing, "--stdin", given=wanted, partial=True)
            output = self.run("cat-file", "--batch", given=held, partial=True)
        found, position = {}, 0
        while (start := output.find(b"\n", position) + 1) > 0:
            blob, *_, size = output[position:start].decode().split()
            position = start + int(size) + 1 if size.isdigit() else start
            if position > start:
                found[blob] = output[start : position - 1]
        return found

    def without_filters(self) -> dict[str, str]:
        """The environment for a command that compares the work tree, which would run them."""
        names = fields(self.run("config", "-z", "--name-only", "--get-regexp", r"^filter\.", partial=True))
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        environment = {"GIT_CONFIG_COUNT": str(first + len(names))}
        for number, name in enumerate(names, first):
            environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": ""}
        return environment

    def run(
        self, *arguments: str, given: bytes = b"", partial: bool = False, env: dict[str, str] | None = None
    ) -> bytes:
        """With `partial`, a command that fails gives what it had printed by then."""
        program = shutil.which("git")
        if program is None:
            raise GitError("git is not installed")
        # Inside a git hook, GIT_DIR and its kin would point every call at the hook's repository.
        inherited = {k: v for k, v in os.environ.items() if k.startswith("GIT_CONFIG_") or k[:4] != "GIT_"}
        try:
            done = subprocess.run(
                [program, "-C", self.root, *_GIT, *arguments],
                input=given,
                capture_output=True,
                env=inherited | _ENVIRONMENT | (env or {}),
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(f"git did not finish ({type(error).__name__})") from error
        if done.returncode and not partial:
            complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GitError(f"git cannot read this repository: {complaint}")
        return done.stdout


def fields(output: bytes) -> list[str]:
    """The parts of what a command printed with `-z`."""
    return [field for field in output.decode(errors="replace").split("\0") if field]
