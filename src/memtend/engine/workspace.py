"""What the engine keeps beside the sources: the journals, the cache, and what was last shown."""

from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.history.journals import Journals
from memtend.history.shown import ShownFindings
from memtend.model.settings import CACHE_FILE, Settings
from memtend.text.cache import Cache

if TYPE_CHECKING:
    from memtend.store.database import Database


@dataclass
class SecretFree:
    """Where a scan found no credential, so that a fix need not search again."""

    at: float
    namespaces: set[tuple[str, str]]  # each with its owner
    whole: bool  # in all of the source


class Workspace(ExitStack):
    """Use one per thread. `store` and `shared` are those of `Journals`."""

    def __init__(self, settings: Settings, store: "Database | None" = None, *, shared: bool = False) -> None:
        super().__init__()
        self.settings, home = settings, Path(settings.home)
        # Looking needs no home folder. Writing will name the cause when it opens the journal.
        with suppress(OSError):
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.journals = self.enter_context(Journals(settings, store, shared=shared))
        self.cache = self.enter_context(closing(Cache(home / CACHE_FILE)))
        self.shown = self.enter_context(closing(ShownFindings(home)))
        self.secret_free: dict[str, SecretFree] = {}  # by source
