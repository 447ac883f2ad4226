"""Opening the sources that a caller named, or those in the usual places."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from memtend.model.errors import MemtendError, NotFoundError, UsageError
from memtend.model.finding import Unchecked
from memtend.model.settings import Settings
from memtend.model.source import SourceOptions
from memtend.service.settings import project_root
from memtend.sources.protocol import Source
from memtend.sources.registry import detect
from memtend.store.existence import may_exist

Where = str | os.PathLike[str] | Source


def open_named(named: Sequence[Where], options: SourceOptions, opened: ExitStack) -> list[Source]:
    """A Source that the caller passed stays the caller's to close."""
    sources: dict[str, Source] = {}
    for where in named:
        if where == "":  # an unset variable must not stand for the working folder
            raise UsageError("The name of a source is empty. For the working folder, write a dot.")
        if isinstance(where, str | os.PathLike):
            found = [opened.enter_context(closing(source)) for source in detect(os.fspath(where), options)]
        elif isinstance(where, list | tuple):
            found = open_named(where, options, opened)
        elif hasattr(where, "address"):
            found = [where]
        else:
            raise UsageError(f"A source is a path, a URL or a Source, not {type(where).__name__}.")
        for source in found:
            sources.setdefault(source.address.key, source)
    return list(sources.values())


def open_usual(
    settings: Settings, options: SourceOptions, opened: ExitStack, *, everywhere: bool
) -> tuple[list[Source], list[Unchecked]]:
    """Nobody named these places, so one that cannot be opened does not stop the rest."""
    unchecked: list[Unchecked] = []
    places = project_places(unchecked, everywhere=everywhere)
    if everywhere and may_exist(settings.db):
        places.append(settings.db)
    sources: list[Where] = []
    for place in places:
        try:
            sources += open_named([place], options, opened)
        except (MemtendError, OSError) as error:
            unchecked.append(Unchecked("the database" if "://" in place else place, str(error)))
    if not sources:
        where = "the usual places" if everywhere else "this project"
        reasons = "".join(f" {item.reason}" for item in unchecked)
        advice = "Name a file, folder or URL, or try `memtend demo`."
        if "://" not in settings.db and Path(settings.db).exists() and not everywhere:
            advice = f"Name a file, folder or URL. Your own store is {settings.db}"
        raise NotFoundError(f"No agent memory was found in {where}.{reasons} {advice}")
    return open_named(sources, options, opened), unchecked


def project_places(refused: list[Unchecked], *, everywhere: bool) -> list[str]:
    """Where agents keep this project's memory, or `everywhere` that they keep any."""
    from memtend.sources.files.default_locations import usual_places

    places = list(map(str, usual_places(project_root(), everywhere=everywhere, refused=refused)))
    oak = project_root().resolve() / ".oak" / "ci" / "activities.db"
    if oak.is_file() and oak.resolve() == oak:
        places.append(str(oak))
    return places
