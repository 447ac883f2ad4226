"""Clearing a redacted secret from all that memtend keeps beside the source."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

from memtend.engine.workspace import Workspace
from memtend.history import erasure
from memtend.sources.protocol import Source
from memtend.store.database import Database
from memtend.text.secrets import Redactor


def mask_copies(workspace: Workspace, source: Source, secrets: Collection[str]) -> None:
    """Call it before the source is written: after a kill, nobody knows the secrets any more."""
    redactor, here = Redactor(secrets), source.address.location
    for journal in workspace.journals(source):
        related = {earlier.key for earlier in journal.sources() if _may_overlap(earlier.location, here)}
        journal.rewrite_images(related, redactor)
    with _databases(workspace, source) as databases:
        for database in databases:
            erasure.redact(database, redactor)


def clear_remnants(workspace: Workspace, source: Source, secrets: Collection[str]) -> Sequence[str]:
    """Clear what a redaction leaves in free pages and caches, and name what is out of reach."""
    workspace.cache.clear()
    with _databases(workspace, source) as databases:
        for database in databases:
            if secrets:  # a task may have stored more meanwhile
                erasure.redact(database, Redactor(secrets))
            database.scrub()
    return source.scrub(secrets)


@contextmanager
def _databases(workspace: Workspace, source: Source) -> Iterator[Collection[Database]]:
    """Each once, and a source's own through the handle that holds its lock."""
    with erasure.keeping_history(workspace.settings.db) as stores:
        journalling = (journal.database for journal in workspace.journals(source))
        yield {database.location: database for database in (*stores, *journalling)}.values()


def _may_overlap(earlier: str, here: str) -> bool:
    """An earlier run may have reached the same files from above or below, by a link, or before a move."""
    if "://" in earlier or "://" in here:
        return PurePath(earlier).is_relative_to(here) or PurePath(here).is_relative_to(earlier)
    one, other = Path(earlier).resolve(), Path(here).resolve()
    return one.is_relative_to(other) or other.is_relative_to(one) or not one.exists()
