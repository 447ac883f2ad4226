"""Backups, exports and imports."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.model.errors import NotFoundError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.source import SourceOptions
from memtend.model.upkeep import Backup, Imported, Restored, RestorePreview
from memtend.service.store import inputs
from memtend.service.store.reembedding import Reembedding
from memtend.store.upkeep import dump, export_file, log
from memtend.store.upkeep.backups import Backups, export, reporting
from memtend.store.upkeep.dump import Batch
from memtend.store.upkeep.loading import Loader, is_unused
from memtend.store.writer import writing

if TYPE_CHECKING:
    from memtend.service.sources import Where


class Moving(Reembedding):
    def backup(self, progress: Progress = silent) -> Backup:
        """Write and verify a backup, then drop the oldest beyond the setting `backups_kept`."""
        self.require_admin("backup")
        return self._backups().take(self.actor, "on request", progress)

    def backups(self) -> list[Backup]:
        """The newest first."""
        self.require_admin("backup")
        return self._backups().all()

    def preview_restore(self, backup: str | Path) -> RestorePreview:
        """Verify a backup, and say what restoring it would change."""
        return self._backups().preview(self._backup_path(backup))

    def restore_backup(self, backup: str | Path, progress: Progress = silent) -> Restored:
        """Put a backup's memories in place of the store's, after backing those up.

        A string is one of the names that `backups` gives. Only the owner may pass a Path to any file.
        """
        return self._backups().restore(self.actor, self._backup_path(backup), self.models.default, progress)

    def export(self, file: str | os.PathLike[str], progress: Progress = silent) -> Backup:
        """Write the whole store, every user's text included, to a file. So it is for the owner alone."""
        self._require_owner("export")
        path = Path(file).expanduser().resolve()
        if str(path) == self.database.location or (path.exists() and not _may_replace(path)):
            raise UsageError(f"{path} exists and is no memtend export. Name another file.")
        return export(self.database, self.actor, path, progress)

    def import_from(
        self,
        *sources: "Where",
        namespace: str | None = None,
        user: str | None = None,
        options: SourceOptions | None = None,
        embed: bool = True,
        progress: Progress = silent,
    ) -> Imported:
        """Add the memories of exports, other memtend stores, or any source; each all or not at all.

        Another tool's memories become `user`'s, below `namespace`. Their vectors are taken over if
        `options.embedder` names their model. The rest are made afterwards, or only queued without `embed`.
        """
        from memtend.service.sources import open_named
        from memtend.service.store.converting import Converter, prefixes_of
        from memtend.sources.store.source import StoreSource

        self._require_owner("import")
        prefix, user = namespace and inputs.namespace(namespace), user and inputs.name(user, "user")
        options, total = options or SourceOptions(), Imported()
        with ExitStack() as opened:
            exports = [path for where in sources if (path := _export_at(where))]
            found = open_named([where for where in sources if not _export_at(where)], options, opened)
            stores = [source.database for source in found if isinstance(source, StoreSource)]
            if (exports or stores) and (prefix or user):
                raise UsageError("A memtend store or export keeps its own namespaces and users.")
            if any(store.location == self.database.location for store in stores):
                raise UsageError("A store cannot be imported into itself.")
            for path in exports:
                self._load(export_file.read(path), export_file.header_of(path).source, total, progress)
            for store in stores:
                with store.reading() as connection:
                    self._load(dump.dump(connection), store.location, total, progress)
            others = [source for source in found if not isinstance(source, StoreSource)]
            for source, below in zip(others, prefixes_of(others, prefix), strict=True):
                converter = Converter(source, self.actor, user, below, options, total.unread)
                self._load(converter.batches(), None, total, progress)
        self.database.analyse()
        if embed:
            total.unembedded = self.run_embedding_jobs(progress=progress, patient=False).errors
        return total

    def _load(
        self, batches: Iterable[Batch], origin: str | None, total: Imported, progress: Progress
    ) -> None:
        started = datetime.now(UTC)
        with writing(self.database, self.actor, all_rows=True) as writer:
            loader = Loader(
                writer, self.models.default, origin=origin, whole=bool(origin) and is_unused(writer)
            )
            loaded = loader.load(reporting(batches, progress, "Importing", 0))
            counts = {name: getattr(loaded, name) for name in ("added", "present", "deleted", "vectors")}
            log.record(self.database, self.actor, "import", started, **counts)
        for name, count in counts.items():
            setattr(total, name, getattr(total, name) + count)

    def _backups(self) -> Backups:
        return Backups(self.database, Path(self.settings.home), self.settings.backups_kept)

    def _backup_path(self, backup: str | Path) -> Path:
        if isinstance(backup, Path):
            self._require_owner("restore-backup")
            return backup.expanduser().resolve()
        self.require_admin("restore-backup")
        for path in self._backups().folder.glob("*"):
            if backup in (path.name, path.stem):
                return path
        raise NotFoundError(f"There is no backup {backup}. `memtend db backup --list` names them.")

    def _require_owner(self, action: str) -> None:
        if self.actor.role != "owner":
            self.refuse(action, "Only the owner may do this.")


def _export_at(where: "Where") -> Path | None:
    from memtend.sources.store.detect import is_store

    path = (
        Path(where).expanduser() if isinstance(where, str | os.PathLike) and "://" not in str(where) else None
    )
    return path if path and not is_store(path) and export_file.is_export(path) else None


def _may_replace(path: Path) -> bool:
    return path.is_file() and (not path.stat().st_size or export_file.is_export(path))
