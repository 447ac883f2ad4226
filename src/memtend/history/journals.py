"""Which journal holds what. Nothing here imports SQLAlchemy until a journal is opened."""

import sqlite3
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memtend.model.errors import NotFoundError
from memtend.model.run import Run, only_run
from memtend.model.settings import JOURNAL_FILE, Settings
from memtend.model.source import Address
from memtend.store.existence import may_exist

if TYPE_CHECKING:
    from memtend.history.journal import Journal
    from memtend.store.database import Database


class Journals(ExitStack):
    """A memtend store journals its own edits, and methods take that journal as `own`.

    All other edits go to the `main` journal, which also lists every run. That is the one under
    MEMTEND_HOME, or the store's if it is `shared` with workers on other machines.
    """

    def __init__(self, settings: Settings, store: "Database | None" = None, *, shared: bool = False) -> None:
        """`store` keeps the review queue and the tasks' history. By default it is the configured one."""
        super().__init__()
        self.settings, self.given_store, self._shared = settings, store, shared
        self.local_path = Path(settings.home) / JOURNAL_FILE

    @cached_property
    def local(self) -> "Journal":
        return self._open(str(self.local_path))

    @cached_property
    def configured(self) -> "Journal | None":
        return self._open(self.settings.db) if may_exist(self.settings.db) else None

    @cached_property
    def store(self) -> "Journal | None":
        from memtend.history.journal import Journal

        return Journal(self.given_store) if self.given_store else self.configured

    @property
    def shared(self) -> "Journal | None":
        return self.store if self._shared else None

    @property
    def main(self) -> "Journal":
        return self.shared or self.local

    def local_rows(self, table: str, columns: str, **equal: str) -> list[Any]:
        """Every `check` reads the local journal, and importing SQLAlchemy takes longer than a small check."""
        if not self.local_path.exists():
            return []
        query = f"SELECT {columns} FROM {table} WHERE {' AND '.join(f'{name} = :{name}' for name in equal)}"
        uri = f"{self.local_path.resolve().as_uri()}?mode=rw"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as database:
            known = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchall()
            return known and database.execute(query, equal).fetchall()  # an older journal may lack it
        with self.local.database.reading() as connection:  # opening it in full names the fault
            return list(connection.exec_driver_sql(query, equal))

    def existing(self, own: "Journal | None" = None, *, with_store: bool = False) -> "list[Journal]":
        """Those that may hold a source's edits. None is created."""
        local = self.local if self.local_path.exists() else None
        return distinct([own, local, self.store if with_store or self._shared else None])

    def of(self, own: "Journal | None") -> "Journal":
        """Where a source's edits are journalled."""
        return own or self.main

    def own(self, address: Address) -> "Journal | None":
        """The journal of a memtend store that is not open as a source. It is None for any other source."""
        from memtend.history.journal import Journal
        from memtend.store.lazy_writable import LazyWritableDatabase

        if address.kind != "memtend" or not may_exist(address.location):
            return None
        if self.store and self.store.database.location == address.location:
            return self.store
        return Journal(self.enter_context(LazyWritableDatabase(address.location)))

    def runs(self, prefix: str = "", limit: int | None = None) -> list[Run]:
        """Runs whose id starts with `prefix`, newest first."""
        merged: dict[str, Run] = {}
        for journal in self.existing(with_store=True):
            for run in journal.runs(prefix, limit):
                # A store lists only its own part of a run, but may know of an undo made elsewhere.
                known = merged.setdefault(run.id, run)
                if run.undone_at and len(run.sources) >= len(known.sources):
                    merged[run.id] = run
        return sorted(merged.values(), key=lambda run: run.started_at, reverse=True)[:limit]

    def find(self, prefix: str | None) -> Run:
        """The run whose id starts so, or else the latest that can still be undone."""
        if prefix:
            return only_run(self.runs(prefix.strip().lower()), prefix, "history")
        for run in self.runs():
            if not run.undone_at and not run.only_redacted:
                return run
        raise NotFoundError("There is no run to undo.")

    def select(self, id: str) -> Run | None:
        """Give a run, if it changed anything, and make the journal that lists all of it the main one."""
        self._shared = not (self.local_path.exists() and self.local.runs(id))
        return next((run for run in self.runs(id) if run.id == id), None)

    def _open(self, location: str) -> "Journal":
        from memtend.history.journal import Journal
        from memtend.store.database import Database

        return Journal(self.enter_context(Database(location)))


def distinct(journals: "Iterable[Journal | None]") -> "list[Journal]":
    """The first for each database, since a source's own handle may be holding its lock."""
    found: dict[str, Journal] = {}
    for journal in filter(None, journals):
        found.setdefault(journal.database.location, journal)
    return list(found.values())
