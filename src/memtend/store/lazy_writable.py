"""A database that is opened for writing only when something is written."""

from contextlib import AbstractContextManager

from sqlalchemy import Connection

from memtend.model.access import Actor
from memtend.model.errors import SourceError
from memtend.store import migrations
from memtend.store.database import Database


class NoStoreError(SourceError):
    """The database is there, but memtend has made nothing in it."""


class LazyWritableDatabase(Database):
    """For one thread at a time. Until the first write, no byte changes."""

    def __init__(self, location: str) -> None:
        self._given = location
        super().__init__(location, read_only=True)

    def transaction(self, actor: Actor | None = None) -> AbstractContextManager[Connection]:
        self._reopen()
        return super().transaction(actor)

    def scrub(self) -> list[str]:
        self._reopen()
        return super().scrub()

    def _reopen(self) -> None:
        if self.read_only:
            self.close()
            super().__init__(self._given)

    def _migrate(self) -> None:
        with self.reading() as connection:
            if not migrations.stored_version(connection, self.location):
                raise NoStoreError(f"{self.location} is no memtend store.")
        super()._migrate()
