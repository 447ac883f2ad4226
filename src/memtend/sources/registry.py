"""Every kind of source, and opening the sources at a path or URL."""

from collections.abc import Callable
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from memtend.model.errors import SourceError
from memtend.model.source import Address, SourceOptions
from memtend.sources.corruption import explaining_corruption
from memtend.sources.protocol import Source
from memtend.sources.signatures import SourceLocation, databases_below, identify


class SourceKind(NamedTuple):
    """The module is imported only for a location that `matches`.

    Its `open_sources(location)` returns the sources there, or none to let the next kind try.
    """

    module: str
    matches: Callable[[SourceLocation], bool]


SOURCE_KINDS = [
    SourceKind("memtend.sources.store.source", lambda at: at.may_be_store),
    SourceKind("memtend.sources.databases.oak", lambda at: at.format == "oak" and at.options.table is None),
    SourceKind("memtend.sources.databases.vector_databases", lambda at: at.is_vector_database),
    SourceKind("memtend.sources.databases.sql_databases", lambda at: at.is_sql_database),
    SourceKind("memtend.sources.files.discovery", lambda at: at.format == "files"),
]


def detect(path_or_url: str, options: SourceOptions) -> list[Source]:
    """Open the sources at a path or URL. A folder may hold both files and databases."""
    location = identify(path_or_url, options)
    if options.map:
        from memtend.sources.fields import Fields

        Fields(options.map)  # refuses an unknown key, even for a source that has no fields
    is_folder = location.format == "files" and location.path.is_dir()
    try:
        found = _open(location)
    except SourceError:
        if is_folder and (found := _open_below(location, any_collection=True)):
            return found
        raise
    if not found:
        raise SourceError(f"{location.path} holds no collection.")
    return found + _open_below(location, any_collection=False) if is_folder else found


def reopen(address: Address) -> Source:
    """Open the one source that a journal or a finding names."""
    if "://" not in address.location and Path(address.location).is_dir():
        from memtend.sources.files.discovery import reopen_folder

        if folder := reopen_folder(address):
            return folder
    found = detect(address.location, address.options)
    wanted = next((source for source in found if source.address.key == address.key), None)
    for source in found:
        if source is not wanted:
            source.close()
    if wanted is None:
        raise SourceError(f"{address.key} no longer holds a {address.kind} store.")
    return wanted


def _open(location: SourceLocation) -> list[Source]:
    is_database_on_disk = location.format not in ("url", "files")
    with explaining_corruption(location.path) if is_database_on_disk else nullcontext():
        modules = (import_module(kind.module) for kind in SOURCE_KINDS if kind.matches(location))
        return next(filter(None, (module.open_sources(location) for module in modules)), [])


def _open_below(folder: SourceLocation, *, any_collection: bool) -> list[Source]:
    """The databases inside a folder.

    A collection of no known tool may be a search index rather than a memory, so it counts only with
    `any_collection` or by name.
    """
    table = folder.options.table
    found = [s for at in databases_below(folder) if table is None or _has(at, table) for s in _open(at)]
    known = [source for source in found if source.address.kind not in ("chroma", "qdrant")]
    return found if table or (any_collection and not known) else known


def _has(location: SourceLocation, table: str) -> bool:
    from memtend.sources.databases.vector_databases import host_on_disk

    return table.lower() in map(str.lower, host_on_disk(location).collections())
