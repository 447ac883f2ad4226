"""Recognising memtend's own store at a path or URL."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from memtend.model.settings import EmbedderSettings
from memtend.model.source import SourceOptions
from memtend.sources.protocol import Source

_MARK = "memtend_version"
_SCHEMA_BYTES = 4 << 20


def detect(location: str, options: SourceOptions) -> list[Source]:
    """Naming a table asks for another tool's part of a database."""
    is_url = "://" in location
    path = Path(os.path.expanduser(location))  # noqa: PTH111
    if options.table or not (_is_postgres(location) if is_url else is_store(path)):
        return []
    from memtend.sources.store.source import StoreSource
    from memtend.store.embedding import Models
    from memtend.store.lazy_writable import LazyWritableDatabase, NoStoreError
    from memtend.text.embedders import Embedders

    try:
        database = LazyWritableDatabase(location)
    except NoStoreError:
        return []
    models = Models(database, Embedders(EmbedderSettings(url=options.embedder_url)).offline())
    name = database.location if is_url else location
    return [StoreSource(database, models, name=name, options=options, closes=True)]


def _is_postgres(url: str) -> bool:
    return url.partition("://")[0].lower().partition("+")[0] in ("postgresql", "postgres")


def is_store(path: Path) -> bool:
    """Only SQLite may open the file: closing it any other way drops the locks of this whole process."""
    if not path.is_file():
        return False
    path = path.resolve()
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [_MARK]).fetchone():
                return True
    except sqlite3.DatabaseError:
        pass
    try:
        with Path(f"{path}-wal").open("rb") as log:  # a new store's schema is still in its log
            return f"CREATE TABLE {_MARK}".encode() in log.read(_SCHEMA_BYTES)
    except OSError:
        return False
