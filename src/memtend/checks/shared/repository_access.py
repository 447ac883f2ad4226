"""How a check reaches the repository that its memories are about."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.checks.context import Context
from memtend.model.finding import Unchecked
from memtend.model.snapshot import Repository
from memtend.repository.git import Git, GitError
from memtend.text import probes

if TYPE_CHECKING:
    from memtend.repository.codebase import Codebase


def git_at(root: str, context: Context) -> Git:
    return context.shared(f"git {root}", lambda: Git(root))


def codebase_at(root: str, context: Context) -> "Codebase":
    from memtend.repository.codebase import Codebase

    if (key := f"codebase {root}") not in context.repositories:
        context.repositories[key] = Codebase(git_at(root, context), context.cache)
    codebase: Codebase = context.repositories[key]
    return codebase


def is_tracked(path: str, context: Context) -> bool | None:
    """Whether git tracks the file. None if git could not say."""
    from memtend.repository.work_tree import WorkTree

    file = Path(path).resolve()

    def tracked() -> set[str] | None:
        git = git_at(str(file.parent), context)
        try:
            if git.in_repository:
                probes.note("work tree", git.root, WorkTree(git).stamp)
            return git.tracked_here()
        except GitError:
            return None

    names = context.shared(f"tracked in {file.parent}", tracked)
    return None if names is None else file.name in names


def absence(repository: Repository | None) -> Iterator[Unchecked]:
    """A repository that the user named and that is not there proves nothing about its files."""
    if repository and repository.named and not is_present(repository):
        yield Unchecked(
            repository.root, "cannot verify memories against this repository: it is missing or empty"
        )


def is_present(repository: Repository) -> bool:
    """An unmounted drive leaves an empty folder."""
    probes.note_listing(repository.root)
    try:
        return any(Path(repository.root).iterdir())
    except OSError:
        return False
