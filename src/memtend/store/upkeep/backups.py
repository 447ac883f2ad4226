"""Backups: taking, listing, rotating and restoring them. An export is one that the user places."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import select

from memtend.model.access import Actor
from memtend.model.digest import digest
from memtend.model.errors import SourceError
from memtend.model.progress import Progress
from memtend.model.upkeep import Backup, Restored, RestorePreview
from memtend.store.database import Database
from memtend.store.migrations import whole_schema
from memtend.store.rows import Row, duplicate_key, read_by
from memtend.store.schema.memories import memories, revisions
from memtend.store.upkeep import dump, export_file, log
from memtend.store.upkeep.deleted_texts import deleted_among
from memtend.store.upkeep.dump import TableBatch
from memtend.store.upkeep.loading import Loader, is_unused
from memtend.store.writer import writing

_SUFFIX = ".memtend"
_LOCK = "backups"


def export(
    database: Database, actor: Actor, path: Path, progress: Progress, reason: str | None = None
) -> Backup:
    """With a `reason`, it is a backup."""
    action, started = "backup" if reason else "export", datetime.now(UTC)
    # Noted first, so that a later purge names the file even if this process is killed.
    log.record(database, None, log.WRITING, started, kind=action, path=str(path))
    with database.reading() as connection:
        counts = dump.counts_by_owner(connection)
        batches = reporting(dump.dump(connection), progress, "Writing", sum(counts.values()))
        written = export_file.write(path, database.location, reason or "export", batches, counts)
    log.record(database, actor, action, started, name=path.name, memories=sum(counts.values()))
    return written


def reporting(
    batches: Iterable[TableBatch], progress: Progress, doing: str, total: int
) -> Iterator[TableBatch]:
    done = {"memories": 0, "vectors": 0}
    for name, rows in batches:
        if name in done:
            progress(f"{doing} {name}", done[name], total and max(total, done[name]))
            done[name] += len(rows)
        yield name, rows


class Backups:
    """One store's backups, in a folder of their own."""

    def __init__(self, database: Database, home: Path, kept: int) -> None:
        self._database, self._kept = database, kept
        readable = re.sub(r"\W+", "-", Path(database.location).stem)[:40]
        self.folder = home / "backups" / f"{readable}-{digest(database.location)[:8]}"

    def all(self) -> list[Backup]:
        """The newest first. A file that is no whole backup is left out, and never rotated away."""
        found = []
        for path in sorted(self.folder.glob(f"*{_SUFFIX}"), reverse=True):
            with suppress(SourceError, OSError):
                found.append(export_file.describe(path))
        return found

    def take(self, actor: Actor, reason: str, progress: Progress) -> Backup:
        with self._database.lock(_LOCK):
            taken = self._write(actor, reason, progress)
            for old in [backup for backup in self.all() if backup.path != taken.path][self._kept - 1 :]:
                Path(old.path).unlink(missing_ok=True)
        return taken

    def preview(self, path: Path) -> RestorePreview:
        revived, restored = 0, set[str]()
        with self._database.reading() as connection:
            for name, rows in export_file.read(path, unedited=True):
                if name == "memories":
                    restored.update(row["id"] for row in rows)
                    revived += len(
                        deleted_among(connection, {duplicate_key(r) for r in rows if not r["deleted_at"]})
                    )
            present = connection.scalars(select(memories.c.id)).all()
        lost = sum(id not in restored for id in present)
        return RestorePreview(
            backup=export_file.describe(path), replaced=len(present), lost=lost, revived=revived
        )

    def restore(
        self,
        actor: Actor,
        path: Path,
        model: str,
        progress: Progress,
        update_history: Callable[[Database, list[Row], list[Row]], None],
    ) -> Restored:
        """Put a backup's memories in place of the store's, in one transaction.

        Accounts and history stay. `update_history` is given the memories that go, and the backup's findings.
        """
        database, started = self._database, datetime.now(UTC)
        restored = {
            (row["id"], row["content"])
            for name, rows in export_file.read(path, unedited=True)
            if name == "memories"
            for row in rows
        }
        total = sum(export_file.describe(path).memories.values())
        with database.lock(_LOCK), writing(database, actor, all_rows=True) as writer:
            connection = writer.connection
            if database.dialect == "postgresql":
                connection.exec_driver_sql(
                    "LOCK TABLE revisions IN EXCLUSIVE MODE"
                )  # every writer starts there
            whole = is_unused(writer)
            previous = None if whole else self._write(actor, "before a restore", progress)
            writer.invalidate_caches(connection.scalars(select(revisions.c.owner)).all())
            held = connection.execute(select(memories.c.id, memories.c.content))
            lost = read_by(connection, "id", [id for id, content in held if (id, content) not in restored])
            for name, table in whole_schema().tables.items():
                if name in (*dump.CONTENT, *dump.DERIVED) and name not in ("revisions", "models"):
                    connection.execute(table.delete())
            loader = Loader(writer, model, origin=export_file.header_of(path).source, whole=whole)
            loaded = loader.load(
                reporting(export_file.read(path, unedited=True), progress, "Restoring", total)
            )
            update_history(database, lost, loader.findings)
            log.record(database, actor, "restore-backup", started, name=path.name, memories=loaded.added)
        database.analyse()
        return Restored(memories=loaded.added, previous=previous)

    def _write(self, actor: Actor, reason: str, progress: Progress) -> Backup:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for killed in self.folder.glob(".*.partial"):
                killed.unlink()
        except OSError as error:
            raise SourceError(f"Cannot write a backup in {self.folder}: {error.strerror}.") from error
        path = self.folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}{_SUFFIX}"
        return export(self._database, actor, path, progress, reason)
