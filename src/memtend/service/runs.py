"""History, undo and dismissal, with the rights of the user who runs the process.

`db` names a store to use in place of the configured one.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress

from memtend.engine.diff import DiffLine, run_diff
from memtend.engine.plan import id_prefix, match_id
from memtend.engine.workspace import Workspace
from memtend.history import dismissals
from memtend.history.journals import Journals
from memtend.model.errors import MemtendError, NotFoundError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.run import MadeFix, Outcome, Run
from memtend.model.settings import Settings
from memtend.service.settings import load_settings
from memtend.service.sources import Where, open_named
from memtend.sources.protocol import Source
from memtend.sources.registry import reopen
from memtend.store.existence import may_exist


def history(limit: int | None = None, *, db: str | None = None) -> list[Run]:
    """The runs that changed something, newest first."""
    with Journals(_settings(db)) as journals:
        return journals.runs(limit=limit)


def find_run(run: str | None = None, *, db: str | None = None) -> Run:
    """The run whose id starts so, or else the latest that can still be undone."""
    with Journals(_settings(db)) as journals:
        return journals.find(run)


def undo(
    run: str | None = None,
    *,
    fixes: str | Sequence[str] = (),
    sources: Sequence[Where] = (),
    progress: Progress = silent,
    db: str | None = None,
) -> Outcome:
    """Undo a run, by default the latest, or only the `fixes` of it that are named by finding.

    Pass the `sources` that memtend cannot reopen alone, or that have moved.
    """
    from memtend.engine.moves import follow_moves
    from memtend.engine.undo import undo as undo_run

    with Workspace(_settings(db)) as workspace:
        found = workspace.journals.find(run)
        found.require_undoable()
        workspace.journals.select(found.id)
        given = _open_for(found, sources, workspace)
        with follow_moves(workspace, found, given) as moved:
            return undo_run(workspace, moved, given, progress, [fixes] if isinstance(fixes, str) else fixes)


def _open_for(run: Run, named: Sequence[Where], opened: ExitStack) -> list[Source]:
    """Each is opened once, and again only for another of its tables that the run changed."""
    given: dict[str, Source] = {}
    for where in named:
        tried, locations = list[object](), set[str]()
        for address in run.sources:
            is_elsewhere = locations and address.location not in locations
            if not (address.key in given or address.options in tried or is_elsewhere):
                tried.append(address.options)
                for source in open_named([where], address.options, opened):
                    given.setdefault(source.address.key, source)
                    locations.add(source.address.location)
    return list(given.values())


def changes(
    run: str, listing: Callable[[list[MadeFix]], object] = len, *, db: str | None = None
) -> Iterator[DiffLine]:
    """What a run changed, as far as its journal still holds it, with secrets masked.

    `listing` is given each source's fixes before their lines.
    """
    with Workspace(_settings(db)) as workspace:
        journals = workspace.journals
        found = journals.find(run)
        journals.select(found.id)
        for address in found.sources:
            source = None
            if address.kind == "memtend" or "://" not in address.location:  # no other server is contacted
                with suppress(MemtendError, OSError):
                    source = workspace.enter_context(closing(reopen(address)))
            entries = list(journals.of(journals.own(address)).undoable(found.id, address.key))
            made, diff = run_diff(workspace, address, entries, source)
            listing(made)
            yield from diff


def purge_history(run: str | None = None, *, namespace: str | None = None, db: str | None = None) -> int:
    """Destroy the text that the journal holds for a run or a namespace, which then cannot be undone."""
    from memtend.history import erasure

    if run is None and namespace is None:
        raise UsageError("Name the run or the namespace whose journal entries are to be destroyed.")
    with Journals(_settings(db)) as journals:
        return erasure.purge_runs(journals, run, namespace)


def dismiss(finding: str, *, undo: bool = False, db: str | None = None) -> str:
    """Hide a finding until its text changes, or with `undo` show it again. Gives its whole id."""
    with Workspace(_settings(db)) as workspace:
        journals, prefix = workspace.journals, id_prefix(finding)
        known = [*workspace.shown.starting_with(prefix), *dismissals.recorded(journals, prefix)]
        id = match_id(prefix, (key.id for key, _ in known))
        own = {key.source: journals.own(address) for key, address in known if address}
        (dismissals.remove if undo else dismissals.add)(journals, [key for key, _ in known], own)
        return id


def _settings(db: str | None) -> Settings:
    settings = load_settings(db=db)
    if db and not may_exist(db):
        raise NotFoundError(f"There is no store at {db}.")
    return settings
