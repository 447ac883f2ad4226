"""From a path or URL to the sources that are there."""

import os
from pathlib import Path

from memtend.model.errors import NotFoundError, SourceError
from memtend.model.locations import refuse_unclear_password
from memtend.model.source import Address, SourceOptions
from memtend.sources.databases import detect as databases
from memtend.sources.protocol import Source
from memtend.sources.store import detect as store


def detect(location: str, options: SourceOptions) -> list[Source]:
    if location.lower().startswith("sqlite") and ":///" in location:
        location = location.partition(":///")[2].partition("?")[0]
    refuse_unclear_password(location)
    if options.map:
        from memtend.sources.fields import Fields

        Fields(options.map)  # refuses an unknown key, even for a source that has no fields
    if "://" in location:
        return store.detect(location, options) or databases.at_url(location, options)
    path = Path(os.path.expanduser(location))  # noqa: PTH111  Path.expanduser raises for "~draft.md"
    if not path.exists():
        raise NotFoundError(f"There is no file or folder at {location}.")
    return store.detect(location, options) or databases.at_path(path, options) or _within(path, options)


def _within(path: Path, options: SourceOptions) -> list[Source]:
    """A folder may hold both files and databases."""
    from memtend.sources.files import detect as files

    try:
        found = files.detect(path, options)
    except SourceError:
        if path.is_dir() and (found := databases.below(path, options, any_collection=True)):
            return found
        raise
    return found + (databases.below(path, options, any_collection=False) if path.is_dir() else [])


def reopen(address: Address) -> Source:
    if "://" not in address.location and Path(address.location).is_dir():
        from memtend.sources.files.detect import reopen_folder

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
