"""Backups and exports."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.history.erasure import after_restore
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.upkeep import Backup, Restored, RestorePreview
from memtend.service.store.handle import StoreHandle
from memtend.store.upkeep import export_file
from memtend.store.upkeep.backups import Backups
from memtend.store.upkeep.backups import export as write_export

if TYPE_CHECKING:
    pass


def backup(store: StoreHandle, progress: Progress = silent) -> Backup:
    """Write and verify a backup, then drop the oldest beyond the setting `backups_kept`."""
    store.require_admin("backup")
    return backups_of(store).take(store.actor, "on request", progress)


def backups(store: StoreHandle) -> list[Backup]:
    """The newest first."""
    store.require_admin("backup")
    return backups_of(store).all()


def preview_restore(store: StoreHandle, backup: str | Path) -> RestorePreview:
    """Verify a backup, and say what restoring it would change."""
    return backups_of(store).preview(_backup_path(store, backup))


def restore_backup(store: StoreHandle, backup: str | Path, progress: Progress = silent) -> Restored:
    """Put a backup's memories in place of the store's, after backing those up.

    A string is one of the names that `backups` gives. Only the owner may pass a Path to any file.
    """
    return backups_of(store).restore(
        store.actor, _backup_path(store, backup), store.models.default, progress, after_restore
    )


def export(store: StoreHandle, file: str | os.PathLike[str], progress: Progress = silent) -> Backup:
    """Write the whole store, every user's text included, to a file. So it is for the owner alone."""
    store.require_owner("export")
    path = Path(file).expanduser().resolve()
    if str(path) == store.database.location or (path.exists() and not _may_replace(path)):
        raise UsageError(f"{path} exists and is no memtend export. Name another file.")
    return write_export(store.database, store.actor, path, progress)


def backups_of(store: StoreHandle) -> Backups:
    return Backups(store.database, Path(store.settings.home), store.settings.backups_kept)


def _backup_path(store: StoreHandle, backup: str | Path) -> Path:
    if isinstance(backup, Path):
        store.require_owner("restore-backup")
        return backup.expanduser().resolve()
    store.require_admin("restore-backup")
    for path in backups_of(store).folder.glob("*"):
        if backup in (path.name, path.stem):
            return path
    raise NotFoundError(f"There is no backup {backup}. `memtend db backup --list` names them.")


def _may_replace(path: Path) -> bool:
    return path.is_file() and (not path.stat().st_size or export_file.is_export(path))
