"""Finding the facts that rewrites of Markdown memory dropped."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from pathlib import Path

from msgspec import Struct

from memtend.engine.workspace import Workspace
from memtend.history.file_versions import FileVersions
from memtend.model.digest import digest
from memtend.model.errors import UsageError
from memtend.model.snapshot import FINDING_ID_LENGTH
from memtend.repository.git import Commit, Git
from memtend.repository.rewrites import FileRewrite, commit_named, rewrites, tracked_texts
from memtend.service.file_history import files_of, secrets_of
from memtend.sources.files import archive, disk
from memtend.sources.files.listing import MARKDOWN_SUFFIXES
from memtend.sources.files.markdown.source import MarkdownSource
from memtend.text.dates import parse_time
from memtend.text.dropped_facts import Statement, Statements, dropped, statements
from memtend.text.injection import injection_reasons
from memtend.text.secrets import MARK, redact

RECENT_COMMITS = 20  # when no start is named
_AGO = re.compile(r"(\d{1,4}) ?(h|d|w)[a-z]*(?: ago)?")
_HOURS = {"h": 1, "d": 24, "w": 168}


class LostFact(Struct, frozen=True):
    """A statement that memory held, masked."""

    id: str
    location: str  # in the version that last held it
    text: str
    missing: list[str]  # its names, numbers and rules that are gone, if the rest is still there
    under: tuple[str, ...]
    lost_at: datetime
    commit: str | None
    source: str
    file: str  # inside the source


def find_lost(
    workspace: Workspace,
    sources: Sequence[MarkdownSource],
    since: str | None = None,
    *,
    with_git: bool = True,
) -> list[LostFact]:
    """Newest first."""
    present = Statements(each for source in sources for text in _present(source) for each in statements(text))
    found: dict[str, LostFact] = {}
    rewritten = [_rewrites_of(workspace, source, since, with_git) for source in sources]
    commits = {
        (change.commit.at, change.commit.id) for each in rewritten for change in each if change.commit.id
    }
    too_old = {id for _, id in sorted(commits)[:-RECENT_COMMITS] if since is None}
    for source, every in zip(sources, rewritten, strict=True):
        changes = [change for change in every if change.commit.id not in too_old]
        own = _own_removals(workspace, source) if changes else set()
        files = _own_files(source, (change.path for change in changes))
        for _, group in groupby(changes, lambda change: change.commit):
            together = list(group)
            moved = Statements(each for change in together for each in _added(change))
            for change in (each for each in together if each.path in files):
                gone = dropped(change.before, change.after, present, moved)
                by_others = [(each, missing) for each, missing in gone if each.text not in own]
                for fact in _facts(workspace, source, change, by_others) if by_others else ():
                    found.setdefault(fact.id, fact)
    return sorted(found.values(), key=lambda fact: fact.lost_at, reverse=True)


def _present(source: MarkdownSource) -> Iterator[str]:
    """What is archived, or has become an instruction, is not lost."""
    for snapshot in source.read(source.namespaces()):
        yield from (instructions.text for instructions in snapshot.instructions)
    for document in source.documents([]):
        yield document.text
        yield from (entry.memory.text for entry in document.entries if entry.memory.role == "summary")
    for file in archive.archived_files(source.root):
        yield from (entry.memory.text for entry in archive.read(archive.archive_of(file))[1])


def _added(change: FileRewrite) -> list[Statement]:
    known = {each.text for each in statements(change.before)}
    return [each for each in statements(change.after) if each.text not in known]


def _own_files(source: MarkdownSource, paths: Iterable[Path]) -> set[Path]:
    """The paths that belong to the source. One that is gone does if it lay beside one that is there."""
    files = {source.file(name).path for name in source.parsed}
    folders = {file.parent for file in files}
    return {
        path
        for path in files_of(source, set(paths))
        if not disk.is_archive(path)
        and (path in files or (not path.exists() and (not files or path.parent in folders)))
    }


def _rewrites_of(
    workspace: Workspace, source: MarkdownSource, since: str | None, with_git: bool
) -> list[FileRewrite]:
    git = Git(source.folder.resolve())
    start, limits = _start(since, git) if since is not None else (None, [f"--max-count={RECENT_COMMITS}"])
    committed = []
    with closing(FileVersions(workspace.settings.home)) as versions:
        kept = {path: versions.of(path) for path in files_of(source, versions.files())}
    changes = [
        FileRewrite(Commit("", datetime.fromtimestamp(at, UTC)), path, before, after)
        for path, texts in kept.items()
        for (_, before), (at, after) in pairwise(texts)
    ]
    latest = [(path, texts[-1][1]) for path, texts in kept.items() if texts]
    if with_git and git.head:
        name = "." if source.is_folder else source.root.name
        committed = list(rewrites(git, name, limits))
        latest += tracked_texts(git, name)
    files = _own_files(source, (path for path, _ in latest))
    for path, before in latest:
        if path in files and before != (after := disk.text_of(disk.read_image(path))):
            at = disk.File(path, "", "").last_written() or datetime.now(UTC)
            changes.append(FileRewrite(Commit("", at), path, before, after))
    recent = [change for change in changes if not start or change.commit.at >= start]
    return [*committed, *sorted(recent, key=lambda change: change.commit.at, reverse=True)]


def _start(since: str, git: Git) -> tuple[datetime, list[str]]:
    """The time, and the same for `git log`."""
    if ago := _AGO.fullmatch(since):
        start = datetime.now(UTC) - timedelta(hours=int(ago[1]) * _HOURS[ago[2]])
    elif git.head and (commit := commit_named(git, since)):
        return commit.at, [f"{commit.id}..HEAD"]
    elif not (start := parse_time(since)):  # type: ignore[assignment]
        raise UsageError(f"--since takes a date, an age such as 7d, or a commit, and not '{since}'.")
    return start, [f"--max-age={max(int(start.timestamp()), 0)}"]


def _own_removals(workspace: Workspace, source: MarkdownSource) -> set[str]:
    """The statements that memtend's fixes removed or reworded, and those that an undo took out again."""
    images = [
        (entry.edit.before, entry.edit.after)
        for journal in workspace.journals.existing()
        for run in journal.runs()
        for address in run.sources
        if source.root.is_relative_to(address.location) or Path(address.location).is_relative_to(source.root)
        for entry in journal.undoable(run.id, address.key)
        if address.kind != "memtend" and entry.edit.unit.lower().endswith(tuple(MARKDOWN_SUFFIXES))
    ]
    texts = [[{each.text for each in statements(disk.text_of(image))} for image in pair] for pair in images]
    return set().union(*(before - after for before, after in texts))


def _facts(
    workspace: Workspace, source: MarkdownSource, change: FileRewrite, gone: list[tuple[Statement, list[str]]]
) -> Iterator[LostFact]:
    """It is no loss when a credential or an injection goes."""
    file = source.file(
        change.path.relative_to(source.folder.resolve()).as_posix() if source.is_folder else source.root.name
    )
    secrets = secrets_of(workspace, [source.parse(file, change.before)])
    for (each, missing), planted in zip(gone, injection_reasons([s.passage for s, _ in gone]), strict=True):
        if not planted and MARK not in redact(each.text, secrets):
            yield LostFact(
                id=digest(str(change.path), each.text)[:FINDING_ID_LENGTH],
                location=f"{file.location}:{each.line}",
                text=each.text,
                missing=missing,
                under=redact(each.under, secrets),
                lost_at=change.commit.at,
                commit=change.commit.id or None,
                source=source.address.key,
                file=file.name,
            )
