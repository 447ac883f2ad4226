"""From a path or URL to the sources in other tools' databases. Readers are imported only when needed."""

from pathlib import Path

from memtend.model.errors import SourceError
from memtend.model.source import SourceOptions
from memtend.sources.damage import explaining_damage
from memtend.sources.databases.sniff import DetectedDatabase, database_at, databases_below
from memtend.sources.protocol import Source


def at_url(url: str, options: SourceOptions) -> list[Source]:
    from memtend.sources.databases.opening import open_url

    return list(open_url(url, options))


def at_path(path: Path, options: SourceOptions) -> list[Source]:
    """The sources of the database that this path is, if it is one."""
    sighting = database_at(path.resolve())
    if sighting is None:
        return []
    if not (found := _open(sighting, options)):
        raise SourceError(f"{path} holds no collection.")
    return found


def below(folder: Path, options: SourceOptions, *, any_collection: bool) -> list[Source]:
    """The stores inside a folder.

    A collection of no known tool may be a search index rather than a memory, so it counts only with
    `any_collection` or by name.
    """
    sightings = list(databases_below(folder.resolve()))
    histories = [path for kind, path in sightings if kind == "history"]
    found = []
    for sighting in sightings:
        if sighting.kind != "history" and _has(sighting, options.table):
            found += _open(sighting, options, histories)
    known = [source for source in found if source.address.kind not in ("chroma", "qdrant")]
    return found if options.table or (any_collection and not known) else known


def _has(sighting: DetectedDatabase, table: str | None) -> bool:
    from memtend.sources.databases.opening import host_of

    return table is None or table.lower() in map(str.lower, host_of(sighting).collections())


def _open(
    sighting: DetectedDatabase, options: SourceOptions, histories: list[Path] | None = None
) -> list[Source]:
    from memtend.sources.databases.opening import open_sighting

    with explaining_damage(sighting.path):
        return list(open_sighting(sighting, options, histories or ()))
