"""Named locks on PostgreSQL. Each belongs to a transaction, so none can stay on a pooler's connection."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sqlalchemy import Engine

from memtend.model.digest import digest

_RETRY_SECONDS = 0.05
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT set_config(name, '0', true) FROM"
    " unnest(ARRAY['idle_in_transaction_session_timeout', 'transaction_timeout']) AS name"
    " WHERE current_setting(name, true) <> '0'"
)


def key_of(name: str) -> int:
    return int(digest("memtend", name)[:15], 16)


class AdvisoryLocks(threading.local):
    """A thread's locks share one transaction that does nothing else, with a savepoint for each."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._driver: Any = None
        self.held: list[str] = []

    @contextmanager
    def taking(self, name: str, wait: bool) -> Iterator[bool]:
        """Yield whether the lock was had. It polls, since a blocked query would occupy a connection."""
        while True:
            with ExitStack() as release:
                if (taken := self._take(name, release)) or not wait:
                    yield taken
                    return
            time.sleep(_RETRY_SECONDS)

    def _take(self, name: str, release: ExitStack) -> bool:
        if name in self.held:  # the server would grant it again
            return False
        if not self.held:
            self._driver = release.enter_context(self._engine.connect()).connection.driver_connection
            self._driver.execute(_BEGIN, prepare=False)
        # Without parameters a query keeps no snapshot, which CREATE INDEX CONCURRENTLY would wait for.
        attempt = f"SAVEPOINT nested; SELECT pg_try_advisory_xact_lock({key_of(name)})"
        cursor = self._driver.execute(attempt, prepare=False)
        release.callback(self._driver.execute, "ROLLBACK TO nested; RELEASE nested", prepare=False)
        self.held.append(name)
        release.callback(self.held.pop)
        cursor.nextset()
        return bool(cursor.fetchone()[0])
