"""Results that are costly to compute and safe to lose, by content hash."""

import json
import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from memtend.model.digest import digest

_BUSY_SECONDS = 5


class Cache:
    """Bytes by section and key. A cache that cannot be used acts as an empty one."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()  # checks on two threads share the connection

    def get(self, section: str, keys: Iterable[str]) -> dict[str, bytes]:
        query = (
            "SELECT e.key, e.value FROM json_each(?) AS wanted"
            " CROSS JOIN entries AS e ON e.section = ? AND e.key = wanted.value"
        )
        return self._execute(lambda db: db.execute(query, (json.dumps(list(keys)), section)))

    def get_all(self, section: str) -> dict[str, bytes]:
        return self._execute(
            lambda db: db.execute("SELECT key, value FROM entries WHERE section = ?", [section])
        )

    def put(self, section: str, values: Mapping[str, bytes]) -> None:
        rows = ((section, key, values[key]) for key in sorted(values))
        self._execute(lambda db: db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows))

    def clear(self) -> None:
        """Destroy everything, as a purge or a redaction must."""
        try:
            with self._open() as connection:
                connection.execute("DELETE FROM entries")
            connection.execute("VACUUM")
        except sqlite3.Error:
            self._discard()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(
                self._path or ":memory:", timeout=_BUSY_SECONDS, check_same_thread=False
            )
            self._connection.executescript(
                "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
                "CREATE TABLE IF NOT EXISTS entries"
                " (section TEXT, key TEXT, value BLOB, PRIMARY KEY (section, key))"
            )
        return self._connection

    def _execute(self, statement: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> dict[str, bytes]:
        with self._lock:
            try:
                with self._open() as connection:
                    return dict(statement(connection))
            except sqlite3.OperationalError:  # it passes: the file is busy, or the disk is full
                pass
            except sqlite3.Error:  # the file is damaged
                with suppress(OSError):
                    self._discard()
        return {}

    def _discard(self) -> None:
        self.close()
        if self._path:
            self._path.unlink(missing_ok=True)


@cache
def code_stamp() -> str:
    """Changes with the checks' code or the judge's weights, even where the version number does not."""
    package = Path(__file__).parents[1]
    stamps = []
    for top in ("checks", "engine", "model", "repository", "sources", "text"):
        for folder, children, files in os.walk(package / top):
            children[:] = [child for child in children if child != "__pycache__"]
            stamps += [(name, os.stat(f"{folder}/{name}").st_mtime_ns) for name in files]  # noqa: PTH116
    return digest(sorted(stamps))
