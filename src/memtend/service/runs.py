"""History, undo and dismissal, with the rights of the user who runs the process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING

from memtend.engine.diff import DiffLine, run_diff
from memtend.engine.dismiss import set_dismissed
from memtend.engine.workspace import Workspace
from memtend.model.errors import MemtendError, NotFoundError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.run import MadeFix, Outcome, Run, only_run
from memtend.model.source import Address
from memtend.service.settings import load_settings
from memtend.service.sources import Where, open_named
from memtend.sources.detect import reopen
from memtend.sources.protocol import Source
from memtend.store.existence import may_exist

if TYPE_CHECKING:
    from memtend.history.journal import Journal


def history(limit: int | None = None) -> list[Run]:
    """The runs that changed something, newest first."""
    with _Journals() as journals:
        return journals.runs(limit=limit)


def find_run(run: str | None = None) -> Run:
    """The run whose id starts so, or else the latest that can still be undone."""
    with _Journals() as journals:
        return journals.find(run)


def undo(
    run: str | None = None,
    *,
    fixes: str | Sequence[str] = (),
    sources: Sequence[Where] = (),
    progress: Progress = silent,
) -> Outcome:
    """Take back a run, by default the latest, or only the `fixes` of it that are named by finding.

    Pass the `sources` that memtend cannot reopen alone, or that have moved.
    """
    from memtend.engine.moves import following
    from memtend.engine.undo import undo as undo_run
    from memtend.history import erasure

    with _Journals() as journals, ExitStack() as opened:
        found = journals.find(run)
        found.require_undoable()
        given = _open_for(found, sources, opened)
        workspace = opened.enter_context(journals.workspace_of(found))
        stores = opened.enter_context(erasure.keeping_history(workspace.settings.db))
        with following(workspace, found, given) as moved:
            named = [fixes] if isinstance(fixes, str) else fixes
            return undo_run(workspace, moved, given, progress, named, stores)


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


def changes(run: str, listing: Callable[[list[MadeFix]], object] = len) -> Iterator[DiffLine]:
    """What a run changed, as far as its journal still holds it, with secrets masked.

    `listing` is given each source's fixes before their lines.
    """
    with _Journals() as journals:
        found = journals.find(run)
        for address, journal in journals.holding(found):
            with ExitStack() as opened:
                source = None
                if address.kind == "memtend" or "://" not in address.location:  # no other server is contacted
                    with suppress(MemtendError, OSError):
                        source = opened.enter_context(closing(reopen(address)))
                entries = list(journal.standing(found.id, address.key))
                made, diff = run_diff(journals.workspace, address, entries, source)
                listing(made)
                yield from diff


def purge_history(run: str | None = None, *, namespace: str | None = None) -> int:
    """Destroy the text that the journal holds for a run or a namespace, which then cannot be undone."""
    from memtend.history import erasure

    if run is None and namespace is None:
        raise UsageError("Name the run or the namespace whose journal entries are to be destroyed.")
    with _Journals() as journals:
        purged = 0
        runs = [journals.find(run)] if run else journals.runs()
        for found in runs:
            for source, journal in journals.holding(found):
                purged += journal.purge(source, run=found.id, namespace=namespace)
        with erasure.keeping_history(journals.workspace.settings.db) as stores:
            keys: Sequence[str | None]
            keys = [address.key for address in journals.find(run).sources] if run else [None]
            for store in stores:
                for key in keys:
                    erasure.purge(store, key, namespace=namespace)
        journals.workspace.cache.clear()
        # Even if nothing was left to purge: an earlier try may have been killed just before this.
        journals.scrub(runs)
        return purged


def dismiss(finding: str, *, undo: bool = False) -> str:
    """Keep a finding quiet until its text changes, or with `undo` show it again. Gives its whole id."""
    with Workspace(load_settings()) as workspace:
        return set_dismissed(workspace, finding, dismissed=not undo)


class _Journals(ExitStack):
    """This machine's journal, and that of the configured store, where servers and workers list runs."""

    def __init__(self) -> None:
        super().__init__()
        settings = load_settings()
        self.workspace = self.enter_context(Workspace(settings))
        self._journals = self.workspace.journals()
        if may_exist(settings.db):
            from memtend.history.journal import Journal
            from memtend.store.database import Database

            self._journals.append(Journal(self.enter_context(Database(settings.db))))

    def runs(self, prefix: str = "", limit: int | None = None) -> list[Run]:
        merged: dict[str, Run] = {}
        for journal in self._journals:
            for run in journal.runs(prefix, limit):
                # A store lists only its own part of a run, but may know of an undo made elsewhere.
                known = merged.setdefault(run.id, run)
                if run.undone_at and len(run.sources) >= len(known.sources):
                    merged[run.id] = run
        return sorted(merged.values(), key=lambda run: run.started_at, reverse=True)[:limit]

    def find(self, prefix: str | None) -> Run:
        if not prefix:
            for run in self.runs():
                if not run.undone_at and not run.only_redacted:
                    return run
            raise NotFoundError("There is no run to undo.")
        return only_run(self.runs(prefix.strip().lower()), prefix, "history")

    @contextmanager
    def workspace_of(self, run: Run) -> Iterator[Workspace]:
        listing = self._listing(run)
        with Workspace(self.workspace.settings, listing) as workspace:
            yield workspace

    def holding(self, run: Run) -> "Iterator[tuple[Address, Journal]]":
        """Each source of a run, with the journal that holds its edits."""
        for address in run.sources:
            if address.kind != "memtend":
                yield address, self._listing(run)
            elif may_exist(address.location):  # a store that is gone took its journal along
                with closing(reopen(address)) as source:
                    yield address, self.workspace.journal_of(source)

    def scrub(self, runs: Sequence[Run]) -> None:
        """Clear the free pages of these journals, and of the other stores that the runs changed."""
        for journal in self._journals:
            journal.database.scrub()
        stores = {each.location: each for run in runs for each in run.sources if each.kind == "memtend"}
        for location in stores.keys() - {journal.database.location for journal in self._journals}:
            if may_exist(location):
                with closing(reopen(stores[location])) as source:
                    self.workspace.journal_of(source).database.scrub()

    def _listing(self, run: Run) -> "Journal":
        return next(journal for journal in self._journals if journal.runs(run.id))
