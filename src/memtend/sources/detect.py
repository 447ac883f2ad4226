"""From a path or URL to the sources that are there."""

from pathlib import Path

from memtend.model.errors import NotFoundError, SourceError
from memtend.model.source import Address, SourceOptions
from memtend.sources.protocol import Source


def detect(location: str, options: SourceOptions) -> list[Source]:
    if "://" not in location and not Path(location).expanduser().exists():
        raise NotFoundError(f"There is no file or folder at {location}.")
    from memtend.sources.files import detect as files

    return files.detect(Path(location).expanduser(), options)


def reopen(address: Address) -> Source:
    found = detect(address.location, address.options)
    wanted = next((source for source in found if source.address.key == address.key), None)
    for source in found:
        if source is not wanted:
            source.close()
    if wanted is None:
        raise SourceError(f"{address.key} no longer holds a {address.kind} store.")
    return wanted
