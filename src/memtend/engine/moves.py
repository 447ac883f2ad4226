"""Following a run's source to the place that it has been moved to."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace as replace_entry
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memtend.engine.new_places import holds_run
from memtend.engine.workspace import Workspace
from memtend.history.journal import Journal, JournalEntry
from memtend.model.errors import UsageError
from memtend.model.run import EditDetail, Run
from memtend.model.source import Address
from memtend.sources.files.source import FileSource
from memtend.sources.protocol import Source

_Renames = dict[Path, Path]  # the first that a path lies within applies


@contextmanager
def follow_moves(workspace: Workspace, run: Run, given: Sequence[Source]) -> Iterator[Run]:
    """The run with its sources at their new places. If nothing is undone there, the journal forgets them."""
    keys = {source.address.key for source in given}
    left = [a for a in run.sources if a.key not in keys and "://" not in a.location]
    unknown = [s for s in given if s.address.key not in {address.key for address in run.sources}]
    with ExitStack() as moves:
        gone = [address for address in left if not Path(address.location).exists()]
        moved = {}
        for address in gone or (left if len(run.sources) == 1 else ()):
            if source := _new_place_of(address, unknown, is_alone=len(gone) < 2):
                moved[address.key] = moves.enter_context(_moving(workspace, run.id, address, source))
        yield replace(run, sources=tuple(moved.get(address.key, address) for address in run.sources))


def _new_place_of(address: Address, sources: Sequence[Source], *, is_alone: bool) -> Source | None:
    """Where several sources are gone, each is known by its name, or by being in a folder that was named."""
    name = Path(address.location).name
    local = {Path(s.address.location): s for s in sources if "://" not in s.address.location}
    local = {path: s for path, s in local.items() if s.address.options.table == address.options.table}
    named = [s for path, s in local.items() if path.name == name or (path / name).is_file()]
    found = named or list(local.values())
    found = [source for source in found if source.address.kind == address.kind] or found
    if len(found) > 1 and (named or is_alone):
        raise UsageError(f"It is not clear which source is the new place of {address.key}. Name only that.")
    return found[0] if found and (named or is_alone) else None


@contextmanager
def _moving(workspace: Workspace, run: str, old: Address, source: Source) -> Iterator[Address]:
    journal = workspace.journals.of(source.journal())
    entries = list(journal.undoable(run, old.key))
    new, renames = source.address, _Renames()
    if isinstance(source, FileSource):
        new, renames = _destination(old, source, [Path(e.edit.unit) for e in entries if e.edit.after])
    if not holds_run(source, new, [_moved(entry, renames) for entry in entries]):
        raise UsageError(
            f"{source.address.key} does not hold what the run left in {old.key}, so it is not its new place."
            " Nothing was changed, and the run can still be undone."
        )
    journals = workspace.journals.existing(source.journal())
    _move(journals, run, old, new, renames)
    try:
        yield new
    finally:
        if [entry.id for entry in journal.undoable(run, new.key)] == [entry.id for entry in entries]:
            _move(journals, run, new, old, {after: before for before, after in renames.items()})


def _destination(old: Address, source: FileSource, files: Sequence[Path]) -> tuple[Address, _Renames]:
    """`files` are those that the run left in the source."""
    before, after = Path(old.location).resolve(), source.root.resolve()
    was_file = before in files
    if was_file and source.is_folder:  # the file's folder was named
        after /= before.name
        return replace(old, location=str(source.root / before.name)), {before.parent: after.parent}
    if not was_file and not source.is_folder:  # one file of the folder was renamed
        if len(gone := {file for file in files if not file.exists()}) != 1:
            raise UsageError(f"The run changed the folder {old.location}. Name the folder's new place.")
        return old, {gone.pop(): after}
    # What a fix wrote beside the source, such as an archive, has moved with it unless it is still there.
    beside = {file for file in files if not file.is_relative_to(before) and not file.exists()}
    along = {
        f: after.parent / f.relative_to(before.parent) for f in beside if f.is_relative_to(before.parent)
    }
    return source.address, {before: after} | along


def _move(journals: Sequence[Journal], run: str, old: Address, new: Address, renames: _Renames) -> None:
    for journal in journals:
        journal.move(run, old, new, partial(_moved, renames=renames))


def _moved(entry: JournalEntry, renames: _Renames) -> JournalEntry:
    unit, detail = Path(entry.edit.unit), msgspec.json.encode(entry.detail).decode()
    for before, after in renames.items():
        if unit.is_relative_to(before):
            entry = replace_entry(entry, edit=replace(entry.edit, unit=str(after / unit.relative_to(before))))
        # A fix names an index by its path, and a memory by a ref that ends in its file's name.
        detail = detail.replace(f'"{_quoted(before)}', f'"{_quoted(after)}')
        detail = detail.replace(f':{_quoted(before.name)}"', f':{_quoted(after.name)}"')
    return replace_entry(entry, detail=msgspec.json.decode(detail, type=EditDetail))


def _quoted(path: Path | str) -> str:
    return json.dumps(str(path), ensure_ascii=False)[1:-1]
