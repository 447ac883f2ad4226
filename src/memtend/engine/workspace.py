"""What the engine keeps under MEMTEND_HOME: the cache, and the journal for other tools' stores."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from memtend.history import dismissals
from memtend.model.settings import JOURNAL_FILE, Settings
from memtend.sources.protocol import Source
from memtend.text.cache import Cache

if TYPE_CHECKING:
    from memtend.history.journal import Journal


class Clean(NamedTuple):
    """Where a scan found no credential, so that a fix need not search again."""

    at: float
    namespaces: set[tuple[str, str]]  # each with its owner
    whole: bool  # in all of the source


class Workspace:
    """Use one per thread. A server whose workers share its sources passes their common journal."""

    def __init__(self, settings: Settings, shared_journal: "Journal | None" = None) -> None:
        self.settings = settings
        self._home = Path(settings.home)
        self._shared = shared_journal
        self._local: Journal | None = None
        # Looking needs no home folder. Writing will name the cause when it opens the journal.
        with suppress(OSError):
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.cache = Cache(self._home / "cache.db")
        self.clean: dict[str, Clean] = {}  # by source

    @property
    def journal(self) -> "Journal":
        """Where runs are listed, whichever journal holds their edits."""
        return self._shared or self._local_journal()

    def journal_of(self, source: Source) -> "Journal":
        """Where this source's edits are journalled."""
        return source.journal() or self.journal

    def journals(self, source: Source | None = None) -> "list[Journal]":
        """The journals that exist, the source's own first. None is made."""
        local = self._local_journal() if (self._home / JOURNAL_FILE).exists() else None
        found: dict[str, Journal] = {}
        for journal in filter(None, (source.journal() if source else None, self._shared, local)):
            found.setdefault(journal.database.location, journal)
        return list(found.values())

    def quiet(self, source: Source, reason: str = "dismissed") -> set[str]:
        """`Journal.quiet`, of all the source's journals."""
        key = source.address.key
        if (found := dismissals.quiet(self._home / JOURNAL_FILE, key, reason)) is None:
            found = self._local_journal().quiet(key, reason)
        return found.union(*(each.quiet(key, reason) for each in (source.journal(), self._shared) if each))

    def close(self) -> None:
        self.cache.close()
        if self._local:
            self._local.database.close()
            self._local = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _local_journal(self) -> "Journal":
        if self._local is None:
            from memtend.history.journal import Journal
            from memtend.store.database import Database

            self._local = Journal(Database(str(self._home / JOURNAL_FILE)))
        return self._local
