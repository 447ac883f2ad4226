"""From a file or folder to the sources in it. A reader is imported only when its kind is found."""

import os
from collections.abc import Iterator
from pathlib import Path

from memtend.model.errors import NotFoundError, SourceError
from memtend.model.source import SourceOptions
from memtend.sources.files.disk import read_start
from memtend.sources.files.project import absolute, is_slug_folder
from memtend.sources.files.walk import (
    MARKDOWN_SUFFIXES,
    RECORD_SUFFIXES,
    REPORT_MARK,
    files_in,
    folders_in,
    is_inner_folder,
    is_own_folder,
)
from memtend.sources.protocol import Source

_KINDS = "Markdown, JSON Lines, JSON or CSV"
_DEEPEST = 6  # folders to look through for stores


def detect(path: Path, options: SourceOptions) -> list[Source]:
    """The sources at a path. Each is found again, perhaps among others, at its own address."""
    if not path.exists():
        raise NotFoundError(f"There is no file or folder at {path}.")
    if not path.is_dir():
        return [_file(path, options)]
    if is_own_folder(path):
        raise SourceError(f"{path} is memtend's own folder, not an agent's memory.")
    found = {source.address.key: source for source in _folder(path, options, 0)}
    if not found:
        raise SourceError(f"Found no memory in {path}. Name a memory folder, or a {_KINDS} file.")
    return list(found.values())


def _file(path: Path, options: SourceOptions) -> Source:
    if not path.is_file():
        raise SourceError(f"{path} is not a regular file.")
    start, suffix = read_start(path, 200).lstrip(), path.suffix.lower()
    if start.startswith(REPORT_MARK):
        raise SourceError(f"{path} is a report of memtend's, not memory.")
    if "\0" in start[:8] or (suffix not in RECORD_SUFFIXES and "\0" in start):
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
    from memtend.sources.files import usual
    from memtend.sources.files.markdown.agents import agent_of
    from memtend.sources.files.markdown.folders import is_brief, stands_alone

    def sources_at(places: list[Path]) -> Iterator[Source]:
        for place in places:
            if not place.resolve().is_relative_to(folder.resolve()):
                continue
            if place == folder:
                yield _markdown(folder, options)
            elif place.is_dir():
                yield from _folder(place, options, depth + 1) if depth < _DEEPEST else ()
            elif place.suffix.lower() in MARKDOWN_SUFFIXES:
                yield from () if is_brief(place) else [_markdown(place, options)]
            elif _holds_records(place, options):
                yield _records(place, options)

    full = absolute(folder)
    agent = agent_of(full)
    homes = [
        folder / name for name in usual.IN_AGENT_HOME if name != ".claude" and is_inner_folder(folder / name)
    ]
    if full.name in usual.IN_AGENT_HOME:
        yield from sources_at(usual.matching(folder, usual.IN_AGENT_HOME[full.name]))
    elif is_slug_folder(full):
        yield from sources_at(usual.matching(folder, ["memory"]))
    elif agent in ("codex", "hermes"):
        yield _markdown(folder, options)
    elif (
        agent == "openclaw"
        or usual.is_project(folder)
        or full == Path.home().resolve()
        or _is_agents_root(folder)
    ):
        yield from sources_at(
            [*usual.places_in_project(folder), *homes, *usual.matching(folder, [".claude/projects/*/memory"])]
        )
    else:
        has_notes = agent == "claude-code" or any(
            not is_brief(p) for p in files_in(folder, MARKDOWN_SUFFIXES)
        )
        records = [path for path in files_in(folder, RECORD_SUFFIXES) if _holds_records(path, options)]
        if has_notes:
            yield _markdown(folder, options)
        if has_notes or len(records) == 1:
            yield from sources_at(records)
        elif records:
            yield _records(folder, options)
        inner = folders_in(folder)
        while inner:
            subfolder = inner.pop(0)
            if not has_notes or stands_alone(subfolder):
                yield from sources_at([subfolder])
            else:
                yield from sources_at(files_in(subfolder, RECORD_SUFFIXES))
                inner += folders_in(subfolder)
        hidden = [
            place for place in usual.places_in_project(folder) if place.relative_to(folder).parts[0][0] == "."
        ]
        yield from sources_at([*hidden, *homes, *usual.matching(folder, [".claude/projects/*/memory"])])


def _is_agents_root(folder: Path) -> bool:
    """Whether agents keep their memory in folders inside this one, so that the rest is their work."""
    marks = (".claude/agent-memory", ".mulch", "memory-bank")
    instructed = os.path.lexists(folder / ".git") and any(
        (folder / n).exists() for n in ("CLAUDE.md", "AGENTS.md")
    )
    return not (folder / "MEMORY.md").exists() and (
        instructed or any((folder / mark).is_dir() for mark in marks)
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
