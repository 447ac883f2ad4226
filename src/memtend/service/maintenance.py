"""A store together with the other sources that it looks after."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.engine.diff import DiffLine, made_in, run_diff
from memtend.history.journal import Journal, JournalEntry
from memtend.history.journals import Journals
from memtend.model.access import Actor
from memtend.model.errors import MemtendError, NotFoundError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.records import Page
from memtend.model.run import MadeFix, Outcome, Run
from memtend.model.source import Address, SourceOptions
from memtend.service.settings import project_root
from memtend.service.sources import Where, open_named
from memtend.service.store import Store
from memtend.sources.protocol import Source
from memtend.sources.registry import reopen
from memtend.sources.store.source import KIND, StoreSource
from memtend.store.task_history import TaskHistory
from memtend.tasks.run_context import RunContext, has_users

if TYPE_CHECKING:
    from memtend.tasks.worker import Worker


class Maintenance:
    """Make one for a process, and give it to Tasks and Reviews. Threads may share it.

    A path or URL is opened afresh for each piece of work; a Source is used as it is. `share_journal` keeps
    the other sources' journals in the store, where workers on other machines find them. That is the default
    on PostgreSQL.
    """

    def __init__(
        self,
        store: Store,
        sources: Sequence[Where] = (),
        *,
        options: SourceOptions | None = None,
        repo: str | os.PathLike[str] | None = None,
        share_journal: bool | None = None,
    ) -> None:
        self.store = store
        self.own = Address(KIND, store.database.location)
        self.repo = str(Path(repo).expanduser().resolve()) if repo else None
        self.project = project_root()
        self._options = options or SourceOptions()
        self._given: dict[str, Where] = {}
        self.attached: dict[str, Address] = {}  # by key; the store is among them only if it was named
        for where in sources:
            with ExitStack() as opened:
                for source in open_named([where], self._options, opened):
                    self._given.setdefault(source.address.key, where)
                    self.attached.setdefault(source.address.key, source.address)
        shared = store.database.dialect == "postgresql" if share_journal is None else share_journal
        self.context = RunContext(store.settings, store.database, self.open, shared)

    @property
    def sources(self) -> dict[str, Address]:
        """By key, the store first."""
        return {self.own.key: self.own} | self.attached

    def open(self, address: Address, actor: Actor, opened: ExitStack) -> Source:
        if address.key == self.own.key:
            owner = None if actor.is_admin else actor.user
            return StoreSource(self.store.database, self.store.models, actor=actor, owner=owner)
        where = self._given.get(address.key)
        # A URL may hold a password, which an address does not.
        if where is not None and (not isinstance(where, str | os.PathLike) or "://" in os.fspath(where)):
            for source in open_named([where], address.options, opened):
                if source.address.key == address.key:
                    return source
        return opened.enter_context(closing(reopen(address)))

    def own_journal(self, address: Address, actor: Actor, opened: ExitStack) -> Journal | None:
        """Only a memtend store keeps one, so no other source is opened."""
        return self.open(address, actor, opened).journal() if has_users(address) else None

    def worker(self, *, beat: float = 1, patience: float = 30) -> "Worker":
        """It looks for work every `beat` seconds. A worker that is silent for `patience` counts as dead."""
        from memtend.tasks.runner import Runner
        from memtend.tasks.worker import Worker

        return Worker(Runner(self.context), self._upkeep, beat=beat, patience=patience)

    def history(self, store: Store, *, limit: int, offset: int = 0) -> Page[tuple[Run, MadeFix | None]]:
        """The runs that changed a source and that the caller may undo, each with its first readable fix."""
        store.require_person("history")
        with self.context.workspace() as workspace:
            journals, known = workspace.journals, self.sources.keys()
            runs = [
                r for r in journals.runs() if _may_undo(store.actor, r) and known & {a.key for a in r.sources}
            ]
            items = []
            for run in runs[offset : offset + limit]:
                journals.select(run.id)
                entries = (e for at in run.sources for e in _readable(journals, run.id, at, store.actor))
                items.append((run, next((made for entry in entries for made in made_in(entry)), None)))
        return Page(items, len(runs), offset, limit)

    def run(self, store: Store, id: str, action: str = "history") -> Run:
        """An admin may see and undo any run, and a member their own."""
        store.require_person(action)
        with self.context.workspace() as workspace:
            if not (run := workspace.journals.select(id)):
                raise NotFoundError(f"There is no run {id} that changed anything.")
        if not _may_undo(store.actor, run):
            store.refuse(action, "Only an admin or the owner may see or undo another's run.")
        return run

    def changes(self, store: Store, id: str) -> tuple[list[MadeFix], Iterable[DiffLine]]:
        """A run's fixes that can still be undone, and their lines, without other users' memories."""
        fixes, diffs = [], []
        with self.context.workspace() as workspace, ExitStack() as opened:
            run = workspace.journals.select(id) and self.run(store, id)
            for address in run.sources if run else ():
                source = None
                if address.key in self.sources or "://" not in address.location:
                    with suppress(MemtendError, OSError):
                        source = self.open(address, store.actor, opened)
                entries = list(_readable(workspace.journals, id, address, store.actor))
                made, diff = run_diff(workspace, address, entries, source)
                fixes += made
                diffs.append(diff)
        return fixes, chain(*diffs)

    def undo(self, store: Store, id: str, progress: Progress = silent, fixes: Sequence[str] = ()) -> Outcome:
        """Undo a run, or only the `fixes` of it."""
        from memtend.engine.undo import undo

        tasks = TaskHistory(store.database)
        tasks.reap()
        for task in tasks.starting_with(id) if store.actor.is_admin else ():
            if not task.finished:
                raise UsageError(f"Run {id} is still {task.status}. Cancel it first.")
        run = self.run(store, id, "undo")
        run.require_undoable()
        with self.context.workspace() as workspace, ExitStack() as opened:
            workspace.journals.select(id)
            known = (address for address in run.sources if address.key in self.sources)
            sources = [self.open(address, store.actor, opened) for address in known]
            return undo(workspace, run, sources, progress, fixes)

    def _upkeep(self, progress: Progress) -> None:
        self.store.finish_killed_purge()
        self.store.run_periodic_upkeep()
        self.store.run_embedding_jobs(progress=progress)


def _may_undo(actor: Actor, run: Run) -> bool:
    return actor.is_admin or (run.owner, run.kind) == (actor.user, "review")


def _readable(journals: Journals, run: str, address: Address, actor: Actor) -> Iterator[JournalEntry]:
    entries = journals.of(journals.own(address)).undoable(run, address.key)
    return (entry for entry in entries if not has_users(address) or entry.edit.owner in actor.reads)
