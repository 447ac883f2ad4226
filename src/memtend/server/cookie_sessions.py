"""Cookie sessions and failed sign-ins. Both are kept in memory, and end with the process."""

import secrets
import time
from collections import Counter
from dataclasses import dataclass, field
from threading import Lock

from starlette.exceptions import HTTPException

SESSION_SECONDS = 7 * 24 * 3600
_MOST_SESSIONS = 10_000
_MINUTE = 60


@dataclass(frozen=True)
class CookieSession:
    token: str | None = field(repr=False)  # None if the owner's link began it
    id: str = field(default_factory=secrets.token_urlsafe, repr=False)
    csrf: str = field(default_factory=secrets.token_urlsafe, repr=False)
    began: float = field(default_factory=time.time)


class CookieSessions:
    def __init__(self) -> None:
        self._open: dict[str, CookieSession] = {}
        self._lock = Lock()

    def begin(self, token: str | None) -> CookieSession:
        session = CookieSession(token)
        with self._lock:
            self._open[session.id] = session
            if len(self._open) > _MOST_SESSIONS:
                del self._open[next(iter(self._open))]
        return session

    def find(self, id: str) -> CookieSession | None:
        session = self._open.get(id)
        return session if session and time.time() - session.began < SESSION_SECONDS else None

    def end(self, id: str) -> None:
        with self._lock:
            self._open.pop(id, None)


class FailedSignIns:
    """Allows each client so many failures a minute."""

    def __init__(self, allowed: int) -> None:
        self._allowed = allowed
        self._counts: Counter[str] = Counter()
        self._since = 0.0
        self._lock = Lock()

    def count(self, client: str) -> None:
        with self._lock:
            if time.monotonic() - self._since > _MINUTE:
                self._counts.clear()
                self._since = time.monotonic()
            self._counts[client] += 1
            if self._counts[client] > self._allowed:
                wait = {"Retry-After": str(_MINUTE)}
                raise HTTPException(429, "Too many sign-ins have failed. Try again in a minute.", wait)
