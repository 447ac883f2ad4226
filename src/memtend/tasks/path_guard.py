"""Keeping a run inside the repository. A later pull may turn any of its paths into a link."""

from collections.abc import Sequence
from pathlib import Path

from memtend.model.errors import SourceError
from memtend.model.source import Address
from memtend.model.tasks import RunRequest


def enclosing_folders(addresses: Sequence[Address], folders: Sequence[Path]) -> dict[str, str]:
    """For each source that lies in one of the folders now, the first of those."""
    return {
        address.key: str(folder.resolve())
        for address in addresses
        for folder in reversed(folders)
        if "://" not in address.location and _lies_in(address, folder.resolve())
    }


def require_inside(address: Address, request: RunRequest) -> None:
    if (folder := request.roots.get(address.key)) and not _lies_in(address, Path(folder)):
        raise SourceError(f"{address.location} now leads out of {folder}, so it was not opened.")


def _lies_in(address: Address, folder: Path) -> bool:
    return Path(address.location).resolve().is_relative_to(folder)


def holds_home(root: str) -> bool:
    """A home folder kept in git is no project, and holds every credential that the user has."""
    return Path.home().resolve().is_relative_to(Path(root).resolve())
