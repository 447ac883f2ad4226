"""Listing and restoring the memories that were archived from files."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from memtend.engine.workspace import Workspace
from memtend.model.archive import ArchiveEntry
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.finding import Finding
from memtend.model.run import Outcome, Plan
from memtend.service.settings import load_settings, project_root
from memtend.sources.files import archive
from memtend.sources.files.default_locations import usual_places
from memtend.sources.protocol import Source
from memtend.text.secrets import mask

PathLike = str | os.PathLike[str]
_SHORTEST_PREFIX = 4


class ArchivedMemory(Struct, frozen=True):
    """An archive's entry as it is shown, with secrets masked."""

    id: str
    file: str  # the absolute path that it came from
    archived_at: datetime
    reason: str
    under: tuple[str, ...]
    text: str


def archived(*sources: PathLike) -> list[ArchivedMemory]:
    """What was archived from these files and folders, or from those in the usual places."""
    return [
        ArchivedMemory(
            e.id, str(file), e.archived_at, e.reason, tuple(map(mask, e.memory.under)), mask(e.memory.text)
        )
        for file, e, _ in _entries(sources)
    ]


def unarchive(ids: str | Sequence[str], *sources: PathLike) -> Outcome:
    """Put archived memories back where they stood, as one run that can be undone."""
    from memtend.engine.apply import apply
    from memtend.sources.files.discovery import source_for
    from memtend.sources.files.restoring import restoration

    by_start = defaultdict(list)
    for found in _entries(sources):
        by_start[found[1].id[:_SHORTEST_PREFIX]].append(found)
    opened: dict[Path, Source] = {}
    findings = {}
    for prefix in [ids] if isinstance(ids, str) else ids:
        if len(prefix) < _SHORTEST_PREFIX:
            raise UsageError(f"'{prefix}' is no archived memory's id. Give at least its first four digits.")
        alike = by_start[prefix.lower()[:_SHORTEST_PREFIX]]
        if not (matches := [found for found in alike if found[1].id.startswith(prefix.lower())]):
            raise NotFoundError(f"There is no archived memory {prefix}. `memtend archive list` shows them.")
        if len(matches) > 1:
            raise UsageError(f"{len(matches)} archived memories start with {prefix}. Name one, or its file.")
        file, entry, _ = matches[0]
        root, fix = restoration(*matches[0])
        if root not in opened:
            opened[root] = source_for(root, entry.memory)
        findings[fix.id] = Finding(
            id=fix.id,
            check="archive",
            severity="info",
            message="It is archived.",
            location=str(file),
            memories=(),
            fix=fix,
            source=opened[root].address.key,
            namespace="",
        )
    with Workspace(load_settings()) as workspace:
        return apply(workspace, Plan(list(findings.values())), list(opened.values()))


def _entries(named: Sequence[PathLike]) -> Iterator[tuple[Path, ArchiveEntry, Path]]:
    """Each entry, with the file that it came from and the folder in which it was looked for."""
    places = named or [name for name in load_settings().sources if "://" not in name]
    within: dict[Path, Path] = {}
    for where in places or usual_places(project_root(), everywhere=True):
        if where == "" or "://" in os.fspath(where):
            raise UsageError("Name a file or a folder. In memtend's own store, use `memtend restore`.")
        place = Path(os.path.expanduser(where)).resolve()  # noqa: PTH111  Path's raises for "~draft.md"
        if not (files := archive.archived_files(place)) and not place.exists():
            raise NotFoundError(f"There is no file or folder at {os.fspath(where)}.")
        within |= dict.fromkeys(files, place if place.is_dir() else place.parent)
    for file, folder in within.items():
        yield from ((file, entry, folder) for entry in archive.read(archive.archive_of(file))[1])
