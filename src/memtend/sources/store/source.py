"""memtend's own store, behind the Source protocol."""

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from memtend.history import erasure
from memtend.history.journal import Journal
from memtend.model.access import OWNER, Actor
from memtend.model.fix import Fix
from memtend.model.settings import EmbedderSettings
from memtend.model.snapshot import Snapshot
from memtend.model.source import (
    Address,
    Capabilities,
    Capture,
    Edit,
    Image,
    Namespace,
    Skipped,
    SourceOptions,
)
from memtend.sources.draft import Draft
from memtend.sources.protocol import Source
from memtend.sources.signatures import SourceLocation
from memtend.sources.store import applying, reverting
from memtend.sources.store.images import owner_of, read_images
from memtend.sources.store.index_edits import with_entries
from memtend.sources.store.reading import list_namespaces, read_contents
from memtend.sources.store.staging import StoreStaging
from memtend.store.database import Database
from memtend.store.embedding import Models
from memtend.store.lazy_writable import LazyWritableDatabase, NoStoreError
from memtend.store.writer import Writer, writing
from memtend.text.embedders import Embedders

KIND = "memtend"


class _ThreadState(threading.local):
    writer: Writer | None = None


class StoreSource(Source):
    """Its journal and audit rows are written in the same transaction as its fixes."""

    capabilities = Capabilities(
        changes=frozenset({"retire", "rewrite", "add", "archive", "redact", "repair-index"}),
        retires_softly=True,
        redacts_sessions=True,
        batch_size=1_000,
    )

    def __init__(
        self,
        database: Database,
        models: Models,
        *,
        actor: Actor = OWNER,
        owner: str | None = None,
        name: str | None = None,
        options: SourceOptions | None = None,
        closes: bool = False,
    ) -> None:
        """The audit log names `actor` and its task. With `owner`, no other's memory is read or written."""
        self.database = database
        self.name = name or database.location
        self.address = Address(KIND, database.location, options or SourceOptions())
        self._models, self._actor, self._owner, self._closes = models, actor, owner, closes
        self._reader = None if owner is None else Actor(owner, "member")
        self._thread = _ThreadState()

    def namespaces(self) -> Sequence[Namespace]:
        with self.database.reading(self._reader) as connection:
            return list_namespaces(connection, self._owner)

    def read(self, namespaces: Sequence[Namespace]) -> Iterator[Snapshot]:
        places = [(each.owner, each.name) for each in namespaces if self._allows(each.owner)]
        with self.database.reading(self._reader) as connection:
            contents = list(read_contents(connection, places))
        return (
            Snapshot(source=self.address.key, capabilities=self.capabilities, **found) for found in contents
        )

    @contextmanager
    def lock(self) -> Iterator[Writer]:
        outer = self._thread.writer
        with writing(self.database, self._actor, all_rows=True) as writer:
            self._thread.writer = outer or writer
            try:
                yield self._thread.writer
            finally:
                self._thread.writer = outer

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        foreign = [Skipped(fix.id, "it is another user's") for fix in fixes if not self._allows(fix.owner)]
        fixes = [fix for fix in fixes if self._allows(fix.owner)]
        with self.lock() as writer:
            for owner in sorted({fix.owner for fix in fixes}):
                writer.lock_owner(owner)
            staged = StoreStaging(writer, Draft(self._images)).capture(fixes)
            whole = with_entries(staged, fixes, writer.connection, self._models, self._images)
        return Capture(whole.edits, [*foreign, *whole.skipped], whole.secrets)

    def images(self, units: Collection[str]) -> Mapping[str, Image]:
        found = self._images(units)
        if (writer := self._thread.writer) and self.database.dialect == "postgresql":
            # There, a transaction keeps no writer out until it has locked the owner.
            for owner in sorted(set(map(owner_of, found.values()))):
                writer.lock_owner(owner)
            found = self._images(units)
        return {unit: found.get(unit) for unit in units}

    def apply(self, edits: Sequence[Edit]) -> None:
        allowed = [edit for edit in edits if self._allows(edit.owner)]
        with self.lock() as writer:
            applying.apply(writer, allowed, self._models.default)

    def revert(self, edit: Edit, current: Image) -> Image:
        return reverting.revert(edit, current)

    def scrub(self, secrets: Collection[str]) -> Sequence[str]:
        return erasure.scrub_store(self.database, secrets)

    def journal(self) -> Journal:
        return Journal(self.database, self._owner)

    def close(self) -> None:
        if self._closes:
            self.database.close()

    def _allows(self, owner: str) -> bool:
        return self._owner in (None, owner)

    def _images(self, units: Collection[str]) -> dict[str, Image]:
        with self.database.reading(self._reader) as connection:
            found = read_images(connection, units)
        return {unit: image for unit, image in found.items() if self._allows(owner_of(image))}


def open_sources(location: SourceLocation) -> list[StoreSource]:
    try:
        database = LazyWritableDatabase(location.text)
    except NoStoreError:
        return []
    models = Models(database, Embedders(EmbedderSettings(url=location.options.embedder_url)).offline())
    name = database.location if location.scheme else location.text
    return [StoreSource(database, models, name=name, options=location.options, closes=True)]
