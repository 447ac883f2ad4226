"""The Markdown and record sources in a file or folder. A reader is imported only when it is needed."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from memtend.model.archive import WHOLE_FILE, Excerpt
from memtend.model.errors import SourceError
from memtend.model.source import Address, SourceOptions
from memtend.sources.files.disk import ARCHIVE_FOLDER, is_wide_or_binary, read_start
from memtend.sources.files.instructions import is_instruction_file
from memtend.sources.files.listing import (
    MARKDOWN_SUFFIXES,
    RECORD_SUFFIXES,
    REPORT_START,
    files_in,
    folders_in,
    is_own_folder,
)
from memtend.sources.files.project import absolute, is_slug_folder
from memtend.sources.protocol import Source
from memtend.sources.signatures import SourceLocation

_KINDS = "Markdown, JSON Lines, JSON or CSV"
_MAX_DEPTH = 6  # folders to look through for stores
_MEMORY_WORD = re.compile(
    r"mem0|memor|observation|knowledge|expertise|lesson|learning|(?<![a-z])(?:facts?|notes?|graph)(?![a-z])"
    r"|\.jsonl$",
    re.IGNORECASE,
)


def open_sources(location: SourceLocation) -> list[Source]:
    """The sources at a path. Each is found again, perhaps among others, at its own address."""
    path, options = location.path, location.options
    if ARCHIVE_FOLDER in path.resolve().parts:
        raise SourceError(f"{path} is an archive, not memory. `memtend archive list` shows what it holds.")
    if not path.is_dir():
        return [_file(path, options)]
    if is_own_folder(path):
        raise SourceError(f"{path} is memtend's own folder, not an agent's memory.")
    found = {source.address.key: source for source in _folder(path, options, 0)}
    if not found:
        raise SourceError(f"Found no memory in {path}. Name a memory folder, or a {_KINDS} file.")
    return list(found.values())


def reopen_folder(address: Address) -> Source | None:
    """A folder stays the source that it was while it holds or has archived such files."""
    from memtend.sources.files.markdown.agents import Agent
    from memtend.sources.files.markdown.source import MarkdownSource
    from memtend.sources.files.records.formats import KINDS
    from memtend.sources.files.records.source import RecordSource

    agents = set(get_args(Agent)) - {"openclaw"}  # most of a workspace is not memory
    if address.kind not in {*agents, *KINDS, "records"}:
        return None
    kind = MarkdownSource if address.kind in agents else RecordSource
    source = kind(Path(address.location), address.options)
    return source if source.names() or any(source.root.rglob(ARCHIVE_FOLDER)) else None


def source_for(root: Path, excerpt: Excerpt) -> Source:
    """The source to restore into. Archiving may have left too little to detect what the file is."""
    is_markdown = excerpt.format in (WHOLE_FILE, "markdown", "hermes")
    return (_markdown if is_markdown else _records)(root, SourceOptions(map=excerpt.map))


def _file(path: Path, options: SourceOptions) -> Source:
    if not path.is_file():
        raise SourceError(f"{path} is not a regular file.")
    start, suffix = read_start(path, 200).lstrip(), path.suffix.lower()
    if REPORT_START.match(start):
        raise SourceError(f"{path} is a report of memtend's, not memory.")
    if is_wide_or_binary(start):
        raise SourceError(f"{path} is not UTF-8 text. memtend reads {_KINDS} saved as UTF-8.")
    is_json = start.startswith(("{", "[{", "[\n", "[\r", '["'))
    if suffix in MARKDOWN_SUFFIXES or (suffix in (".txt", "") and not is_json):
        return _markdown(path, options)
    if suffix not in RECORD_SUFFIXES and not is_json:
        raise SourceError(f"{path} is not a kind of file that memtend reads: {_KINDS}.")
    from memtend.sources.files.records.formats import is_report

    if is_report(path):
        raise SourceError(f"{path} is a report of memtend's, not memory.")
    return _records(path, options)


def _folder(folder: Path, options: SourceOptions, depth: int) -> Iterator[Source]:
    from memtend.sources.files import default_locations
    from memtend.sources.files.markdown.agents import agent_of

    full = absolute(folder)
    agent = agent_of(full)
    if agent in ("codex", "hermes"):
        places = [folder]
    elif agent != "openclaw" and (own := default_locations.places_in_own_folder(folder)) is not None:
        places = own
    elif is_slug_folder(full):
        places = default_locations.matching(folder, ["memory"])
    else:
        places = default_locations.places_in_project(folder) + default_locations.places_in_home(folder)
        if not (agent == "openclaw" or default_locations.is_project(folder) or _is_agents_root(full)):
            yield from _plain_folder(folder, options, depth, is_indexed=agent == "claude-code")
            places = [place for place in places if str(place.relative_to(folder)).startswith(".")]
    for place in places:
        if place == folder:
            yield _markdown(folder, options)
        elif place.resolve().is_relative_to(folder.resolve()):
            yield from _unnamed_sources(place, options, depth)


def _plain_folder(folder: Path, options: SourceOptions, depth: int, *, is_indexed: bool) -> Iterator[Source]:
    """Its Markdown is one source. Its records, and the stores in its subfolders, are others."""
    from memtend.sources.files.markdown.folders import is_saved_report, is_separate_store

    has_notes = is_indexed or not all(map(is_saved_report, files_in(folder, MARKDOWN_SUFFIXES)))
    if has_notes:
        yield _markdown(folder, options)
    records = [path for path in files_in(folder, RECORD_SUFFIXES) if _holds_records(path, options)]
    meant = records if depth == 0 and not has_notes else list(filter(_is_named_like_memory, records))
    if len(records) == len(meant) > 1 and not has_notes:
        yield _records(folder, options)
    else:
        yield from (_records(path, options) for path in meant)
    subfolders = folders_in(folder)
    for subfolder in subfolders:  # grows as it goes
        if has_notes and not is_separate_store(subfolder):
            subfolders += folders_in(subfolder)
            for path in filter(_is_named_like_memory, files_in(subfolder, RECORD_SUFFIXES)):
                yield from _unnamed_sources(path, options, depth)
        else:
            yield from _unnamed_sources(subfolder, options, depth)


def _unnamed_sources(place: Path, options: SourceOptions, depth: int) -> Iterator[Source]:
    """The sources at a place that the user did not name, so that finding none is no error."""
    from memtend.sources.files.markdown.folders import is_saved_report

    if place.is_dir():
        if depth < _MAX_DEPTH:
            yield from _folder(place, options, depth + 1)
    elif place.suffix.lower() in MARKDOWN_SUFFIXES or is_instruction_file(place):
        if not is_saved_report(place):
            yield _markdown(place, options)
    elif _holds_records(place, options):
        yield _records(place, options)


def _is_named_like_memory(path: Path) -> bool:
    """A table of payments has descriptions too, and its repeated rows must not be taken for rot."""
    return _MEMORY_WORD.search(f"{path.parent.name}/{path.name}") is not None


def _is_agents_root(folder: Path) -> bool:
    """Whether agents keep their memory in folders inside this one, so that the rest is their work."""
    if folder == Path.home().resolve():
        return True
    instructed = any((folder / name).exists() for name in ("CLAUDE.md", "AGENTS.md"))
    return not (folder / "MEMORY.md").exists() and (
        (instructed and os.path.lexists(folder / ".git"))
        or any((folder / mark).is_dir() for mark in (".claude/agent-memory", ".mulch", "memory-bank"))
    )


def _holds_records(path: Path, options: SourceOptions) -> bool:
    from memtend.sources.files.records.formats import holds_memory

    return holds_memory(path, options)


def _markdown(path: Path, options: SourceOptions) -> Source:
    from memtend.sources.files.markdown.source import MarkdownSource

    return MarkdownSource(path, options)


def _records(path: Path, options: SourceOptions) -> Source:
    from memtend.sources.files.records.source import RecordSource

    return RecordSource(path, options)
