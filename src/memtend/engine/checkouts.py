"""Telling a fixed file that was edited since from another version of it, which never had the fix."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from memtend.model.errors import ChangedError
from memtend.model.run import Checkout
from memtend.model.source import Edit, Image
from memtend.repository.git import Git, GitError
from memtend.sources.files import disk
from memtend.sources.files.project import git_root

_TIME_SLACK = 2  # seconds: archives and some file systems round a file's time


def checkouts(units: Sequence[str]) -> list[Checkout]:
    """The present branch, commit and time of each of these files."""
    root_of, head_of = cache(git_root), cache(_head)
    return [Checkout(*head_of(root_of(path.parent)), _modified(path)) for path in map(Path, units)]


def require_same_file(edit: Edit, now: Image, then: Checkout, here: Checkout) -> None:
    """Raise ChangedError if the file has been put back to an earlier version, or is another branch's."""
    path = Path(edit.unit)
    if now and here.modified < then.modified - _TIME_SLACK:
        raise ChangedError(f"{path.name} is older than the file that was fixed: is it a restored backup?")
    if not (then.commit and here.commit and (root := git_root(path.parent))):
        return
    with suppress(GitError):  # it is another repository now, so only the text can tell
        history = _FileHistory(root, path)
        if here.branch != then.branch and not history.inherits(edit.after, then):
            raise ChangedError(
                f"the fix was made on {then.branch}, and {path.name} on {here.branch} does not come from it"
            )
        if now and now != edit.after and history.blob(now) in history.blobs(then.commit):
            raise ChangedError(
                f"{path.name} is as git had it before the fix: was the fix stashed, or checked out over?"
            )


class _FileHistory:
    def __init__(self, root: Path, path: Path) -> None:
        self._root, self._path = root, f":(literal){path.relative_to(root).as_posix()}"

    def inherits(self, fixed: Image, then: Checkout) -> bool:
        """Whether the branch that is checked out took the file over from the one that was fixed."""
        tip = self._git("rev-parse", "--revs-only", f"refs/heads/{then.branch}") or then.commit
        old, theirs, ours = (self._git("ls-tree", at, "--", self._path) for at in (then.commit, tip, "HEAD"))
        if not (theirs or ours) and not old:
            return True  # git does not track it
        if self._descends_from(tip) and (theirs == ours or theirs != old):
            return True
        return self._descends_from(then.commit) and self.blob(fixed) in self.blobs(f"{then.commit}..HEAD")

    def blob(self, image: Image) -> str:
        """Empty for a file that does not exist."""
        if image is None:
            return ""
        return self._git("hash-object", "--stdin", given=disk.encode(disk.exact_text_of(image)))

    def blobs(self, commits: str) -> set[str]:
        """The versions that these commits gave the file."""
        options = ("--raw", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "--format=")
        rows = (row.split() for row in self._git("log", *options, commits, "--", self._path).splitlines())
        return {row[3] if row[3].strip("0") else "" for row in rows if row and row[0].startswith(":")}

    def _descends_from(self, commit: str) -> bool:
        return not self._git("rev-list", "--max-count=1", f"HEAD..{commit}")

    def _git(self, *arguments: str, given: bytes = b"") -> str:
        return Git(self._root).run(*arguments, given=given).decode(errors="replace").strip()


def _head(root: Path | None) -> tuple[str, str]:
    """The branch and the commit. Without a branch, the commit is its name."""
    if root:
        with suppress(GitError):
            answer = Git(root).run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
            commit, branch = answer.decode(errors="replace").splitlines()
            return commit[:12] if branch == "HEAD" else branch.removeprefix("refs/heads/"), commit
    return "", ""


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
