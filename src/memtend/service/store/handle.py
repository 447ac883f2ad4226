"""Opening a store."""

import os
from typing import Self

from memtend.model.access import OWNER
from memtend.model.settings import Settings
from memtend.service.settings import load_settings
from memtend.service.store.accounts import Accounts
from memtend.service.store.changing import Changing
from memtend.service.store.purging import Purging
from memtend.service.store.remembering import Remembering
from memtend.store.database import Database
from memtend.store.embedding import Models
from memtend.text.embedders import Embedder, Embedders


class Store(Remembering, Changing, Purging, Accounts):
    """An open store, acting as one user or agent. Threads may share it."""

    def close(self) -> None:
        """Close the connections, which every handle made from this one shares."""
        try:
            self._answers.flush()
        finally:
            self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_store(
    location: str | os.PathLike[str] | None = None,
    *,
    embedder: Embedder | None = None,
    settings: Settings | None = None,
) -> Store:
    """Open a file or a PostgreSQL URL as its owner, making the store if need be.

    The location defaults to the setting `db`. `embedder` stands in for the one that the settings name.
    """
    settings = settings or load_settings()
    database = Database(os.fspath(location or settings.db))
    embedders = Embedders(settings.embedder, *([embedder] if embedder else []))
    return Store(database, Models(database, embedders), settings, OWNER)
