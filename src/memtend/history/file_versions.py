"""Earlier versions of memory files, from which `memtend lost` learns what a rewrite dropped."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from memtend.text.cache import Cache

MOST_VERSIONS = 30  # of one file
MOST_DAYS = 90
MOST_BYTES = 50_000_000

# A file's newest version is not too old: it is the one that the next rewrite is compared with.
_TRIM = """DELETE FROM entries WHERE rowid IN (SELECT id FROM (
    SELECT rowid AS id, key, row_number() OVER (PARTITION BY section ORDER BY key DESC) AS age,
           sum(length(value)) OVER (ORDER BY key DESC) AS total FROM entries
) WHERE age > ? OR (age > 1 AND key < ?) OR total > ?)"""


class FileVersions(Cache):
    """A section is a file's absolute path, and a key is when the text was first seen."""

    def __init__(self, home: str) -> None:
        super().__init__(Path(home) / "versions.db")

    def files(self) -> list[Path]:
        return list(
            map(Path, self._execute(lambda db: db.execute("SELECT DISTINCT section, '' FROM entries")))
        )

    def of(self, path: Path) -> list[tuple[float, str]]:
        """Oldest first. A file that was deleted has an empty text."""
        return [(float(key), text.decode()) for key, text in sorted(self.get_all(str(path)).items())]

    def latest(self, path: Path) -> tuple[str, str]:
        """The key and the text."""
        query = "SELECT key, value FROM entries WHERE section = ? ORDER BY key DESC LIMIT 1"
        found = self._execute(lambda db: db.execute(query, [str(path)]))
        return next(((key, text.decode()) for key, text in found.items()), ("", ""))

    def add(self, texts: Mapping[Path, str]) -> None:
        """The texts must be masked. One that only adds lines takes the place of the version before it."""
        now = time.time()
        for path, text in texts.items():
            key, last = self.latest(path)
            if text != last:
                only_adds = last and set(last.splitlines()) <= set(text.splitlines())
                self.put(str(path), {key if only_adds else f"{now:018.6f}": text.encode()})
        limits = (MOST_VERSIONS, f"{now - MOST_DAYS * 86_400:018.6f}", MOST_BYTES)
        self._execute(lambda db: db.execute(_TRIM, limits))

    def redact(self, redactor: Callable[[str], str]) -> None:
        """For a secret that was not known as one when its version was kept."""
        for path in map(str, self.files()):
            texts = {key: text.decode() for key, text in self.get_all(path).items()}
            self.put(
                path, {key: safe.encode() for key, text in texts.items() if (safe := redactor(text)) != text}
            )
