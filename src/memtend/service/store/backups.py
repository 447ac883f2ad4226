"""Taking, listing, rotating and restoring backups. An export is a backup at a path that the user names."""

import os
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path

from sqlalchemy import func, select

from memtend.history.erasure import after_restore
from memtend.model.digest import digest
from memtend.model.errors import NotFoundError, SourceError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.upkeep import Backup, Restored, RestorePreview
from memtend.service.store.handle import StoreHandle
from memtend.store.lifecycle import RETIRED
from memtend.store.migrations import whole_schema
from memtend.store.rows import Row, duplicate_key, read_by
from memtend.store.schema.memories import memories, revisions
from memtend.store.upkeep import dump, export_file, log
from memtend.store.upkeep.deleted_texts import deleted_among
from memtend.store.upkeep.loading import Loader, is_unused
from memtend.store.writer import writing

_SUFFIX = ".memtend"
_LOCK = "backups"
_COMPARED: dict[str, Callable[[Row], object]] = {
    "edited": itemgetter(
        "text", "context", "type", "memory_class", "tags", "metadata", "observed_at", "expires_at"
    ),
    "confirmations": lambda row: bool(row["confirmed_at"]),
    "retirements": lambda row: (row["status"] in RETIRED, bool(row["archived_at"])),
}


def take_backup(store: StoreHandle, progress: Progress = silent) -> Backup:
    """Write and verify a backup, then drop the oldest beyond the setting `backups_kept`."""
    store.require_admin("backup")
    return write_and_rotate(store, "on request", progress)


def write_and_rotate(store: StoreHandle, reason: str, progress: Progress) -> Backup:
    with store.database.lock(_LOCK):
        taken = _write_backup(store, reason, progress)
        others = [backup for backup in list_backups(store) if backup.path != taken.path]
        for old in others[store.settings.backups_kept - 1 :]:
            Path(old.path).unlink(missing_ok=True)
    return taken


def list_backups(store: StoreHandle) -> list[Backup]:
    """The newest first. A file that is no whole backup is left out, and never rotated away."""
    store.require_admin("backup")
    found = []
    for path in sorted(_folder(store).glob(f"*{_SUFFIX}"), reverse=True):
        with suppress(SourceError, OSError):
            found.append(export_file.describe(path))
    return found


def preview_restore(store: StoreHandle, backup: str | Path) -> RestorePreview:
    """Verify a backup, and say what restoring it would change."""
    path = _backup_path(store, backup)
    counts = Counter(dict.fromkeys(("revived", *_COMPARED), 0))
    with store.database.reading() as connection:
        present = lost = connection.execute(select(func.count()).select_from(memories)).scalar_one()
        for name, rows in export_file.read(path, unedited=True):
            if name == "memories":
                shown = {duplicate_key(row) for row in rows if not row["deleted_at"]}
                counts["revived"] += len(deleted_among(connection, shown))
                then = {row["id"]: row for row in rows}
                for now in read_by(connection, "id", then):
                    lost -= 1
                    counts.update(kind for kind, of in _COMPARED.items() if of(now) != of(then[now["id"]]))
    return RestorePreview(backup=export_file.describe(path), replaced=present, lost=lost, **counts)


def restore_backup(store: StoreHandle, backup: str | Path, progress: Progress = silent) -> Restored:
    """Put a backup's memories in place of the store's, in one transaction, after backing those up.

    A string is one of the names that `backups` gives. Only the owner may pass a Path to any file.
    Accounts and history stay, less what quotes a text that the backup lacks.
    """
    path, database, started = _backup_path(store, backup), store.database, datetime.now(UTC)
    batches = export_file.read(path, unedited=True)
    restored = {(row["id"], row["content"]) for name, rows in batches if name == "memories" for row in rows}
    with database.lock(_LOCK), writing(database, store.actor, all_rows=True) as writer:
        connection = writer.connection
        if database.dialect == "postgresql":  # every writer starts with this table
            connection.exec_driver_sql("LOCK TABLE revisions IN EXCLUSIVE MODE")
        whole = is_unused(writer)
        previous = None if whole else _write_backup(store, "before a restore", progress)
        writer.invalidate_caches(connection.scalars(select(revisions.c.owner)).all())
        held = connection.execute(select(memories.c.id, memories.c.content))
        lost = read_by(connection, "id", [id for id, content in held if (id, content) not in restored])
        for name, table in whole_schema().tables.items():
            if name in (*dump.CONTENT, *dump.DERIVED) and name not in ("revisions", "models"):
                connection.execute(table.delete())
        loader = Loader(writer, store.models.default, origin=export_file.header_of(path).source, whole=whole)
        batches = export_file.read(path, unedited=True)
        added = loader.load(dump.with_progress(batches, progress, "Restoring", len(restored))).added
        after_restore(database, lost, loader.findings)
        log.record(database, store.actor, "restore-backup", started, name=path.name, memories=added)
    database.analyse()
    return Restored(memories=added, previous=previous)


def export(store: StoreHandle, file: str | os.PathLike[str], progress: Progress = silent) -> Backup:
    """Write the whole store, every user's text included, to a file. So it is for the owner alone."""
    store.require_owner("export")
    path = Path(file).expanduser().resolve()
    replaceable = path.is_file() and (not path.stat().st_size or export_file.is_export(path))
    if str(path) == store.database.location or (path.exists() and not replaceable):
        raise UsageError(f"{path} exists and is no memtend export. Name another file.")
    return _write(store, "export", "export", path, progress)


def _write_backup(store: StoreHandle, reason: str, progress: Progress) -> Backup:
    folder = _folder(store)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for killed in folder.glob(".*.partial"):
            killed.unlink()
    except OSError as error:
        raise SourceError(f"Cannot write a backup in {folder}: {error.strerror}.") from error
    return _write(
        store, "backup", reason, folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}{_SUFFIX}", progress
    )


def _write(store: StoreHandle, action: str, reason: str, path: Path, progress: Progress) -> Backup:
    database, started = store.database, datetime.now(UTC)
    # Logged first, so that a later purge names the file even if this process is killed.
    log.record(database, None, log.WRITING, started, kind=action, path=str(path))
    with database.reading() as connection:
        by_owner = connection.execute(select(memories.c.owner, func.count()).group_by(memories.c.owner))
        counts = {owner: count for owner, count in by_owner}  # noqa: C416
        batches = dump.with_progress(dump.dump(connection), progress, "Writing", sum(counts.values()))
        written = export_file.write(path, database.location, reason, batches, counts)
    log.record(database, store.actor, action, started, name=path.name, memories=sum(counts.values()))
    return written


def _folder(store: StoreHandle) -> Path:
    readable = re.sub(r"\W+", "-", Path(store.database.location).stem)[:40]
    return Path(store.settings.home, "backups", f"{readable}-{digest(store.database.location)[:8]}")


def _backup_path(store: StoreHandle, backup: str | Path) -> Path:
    if isinstance(backup, Path):
        store.require_owner("restore-backup")
        return backup.expanduser().resolve()
    store.require_admin("restore-backup")
    for path in _folder(store).glob("*"):
        if backup in (path.name, path.stem):
            return path
    raise NotFoundError(f"There is no backup {backup}. `memtend db backup --list` names them.")
