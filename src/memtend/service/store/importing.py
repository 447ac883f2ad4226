"""Importing exports, other stores and other tools' memories."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.model.errors import UsageError
from memtend.model.progress import Progress, silent
from memtend.model.source import SourceOptions
from memtend.model.upkeep import Imported
from memtend.service.store import inputs, screening
from memtend.service.store.handle import StoreHandle
from memtend.service.store.reembedding import run_embedding_jobs
from memtend.store.upkeep import dump, export_file, log
from memtend.store.upkeep.dump import TableBatch
from memtend.store.upkeep.loading import Loader, is_unused
from memtend.store.writer import writing

if TYPE_CHECKING:
    from memtend.service.sources import Where


def import_from(
    store: StoreHandle,
    *sources: "Where",
    namespace: str | None = None,
    user: str | None = None,
    options: SourceOptions | None = None,
    embed: bool = True,
    screen: bool = True,
    progress: Progress = silent,
) -> Imported:
    """Add the memories of exports, other memtend stores, or any source; each all or not at all.

    Another tool's memories become `user`'s, below `namespace`. Their vectors are taken over if
    `options.embedder` names their model. The rest are made afterwards, or only queued without `embed`.
    With `screen`, credentials are masked and injections quarantined.
    """
    from memtend.service.sources import open_named
    from memtend.service.store.converting import Converter, prefixes_of
    from memtend.sources.store.source import StoreSource

    store.require_owner("import")
    prefix, user = namespace and inputs.namespace(namespace), user and inputs.name(user, "user")
    options, total = options or SourceOptions(), Imported()
    with ExitStack() as opened:
        exports = [path for where in sources if (path := _export_at(where))]
        found = open_named([where for where in sources if not _export_at(where)], options, opened)
        stores = [source.database for source in found if isinstance(source, StoreSource)]
        if (exports or stores) and (prefix or user):
            raise UsageError("A memtend store or export keeps its own namespaces and users.")
        if any(other.location == store.database.location for other in stores):
            raise UsageError("A store cannot be imported into itself.")
        for path in exports:
            _load(
                store,
                export_file.read(path),
                export_file.header_of(path).source,
                total,
                progress,
                screen=screen,
            )
        for other in stores:
            with other.reading() as connection:
                _load(store, dump.dump(connection), other.location, total, progress, screen=screen)
        others = [source for source in found if not isinstance(source, StoreSource)]
        for source, below in zip(others, prefixes_of(others, prefix), strict=True):
            converter = Converter(source, store.actor, user, below, options, total.unread)
            _load(store, converter.batches(), None, total, progress, screen=screen)
    store.database.analyse()
    if embed:
        total.unembedded = run_embedding_jobs(store, progress=progress, patient=False).errors
    return total


def _load(
    store: StoreHandle,
    batches: Iterable[TableBatch],
    origin: str | None,
    total: Imported,
    progress: Progress,
    *,
    screen: bool,
) -> None:
    started, flagged = datetime.now(UTC), set[str]()

    def screened() -> Iterator[TableBatch]:
        for name, rows in batches:
            if name in ("memories", "wordings", "sessions"):
                found = screening.mask_credentials(rows)
            if name == "memories":
                total.masked += sum(bool(each.masked) for each in found)
                unvouched = {r["id"]: r for r in rows if not r["released_at"] and r["status"] != "confirmed"}
                for id in screening.injected(unvouched.values()):
                    flagged.add(id)
                    unvouched[id]["quarantined_at"] = unvouched[id]["quarantined_at"] or started
            yield name, rows

    with writing(store.database, store.actor, all_rows=True) as writer:
        loader = Loader(writer, store.models.default, origin=origin, whole=bool(origin) and is_unused(writer))
        loaded = loader.load(dump.with_progress(screened() if screen else batches, progress, "Importing", 0))
        held = [row for row in writer.get(flagged).values() if row["quarantined_at"]]
        screening.quarantine(writer, held)
        total.quarantined += len(held)
        counts = {name: getattr(loaded, name) for name in ("added", "present", "deleted", "vectors")}
        log.record(store.database, store.actor, "import", started, **counts)
    for name, count in counts.items():
        setattr(total, name, getattr(total, name) + count)


def _export_at(where: "Where") -> Path | None:
    from memtend.sources.signatures import is_store

    path = (
        Path(where).expanduser() if isinstance(where, str | os.PathLike) and "://" not in str(where) else None
    )
    return path if path and not is_store(path) and export_file.is_export(path) else None
