"""A collection as a source that can be fixed. mem0, LangGraph and Oak subclass it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Collection as Many
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from memtend.model.errors import ChangedError, SourceError
from memtend.model.fix import Change, ChangeKind, Fix, Redact, RepairIndex, Retire, Rewrite
from memtend.model.memory import Memory
from memtend.model.source import Address, Capabilities, Capture, Edit, Image
from memtend.sources.databases import vectors
from memtend.sources.databases.collection import (
    MEMORY,
    Collection,
    Host,
    Json,
    StoredRecord,
    Write,
    id_in,
    image_of,
    packed,
    part_of,
    record_of,
    unit,
)
from memtend.sources.databases.reading import CollectionReader, version_of
from memtend.sources.draft import Draft
from memtend.text.embedders import load_embedder
from memtend.text.secrets import Redactor

_BATCH, _EMBEDDING_BATCH = 1000, 100


class UnembeddableError(ChangedError):
    """A record's new text would be left with an old vector."""


class CollectionSource(CollectionReader):
    """Its parts are collections: that of the memories, then those that must change with it."""

    def __init__(
        self,
        address: Address,
        memories: Collection,
        side_collections: Mapping[str, Collection | None] | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(address, memories, mapping)
        self.parts = {MEMORY: memories, **{part: c for part, c in (side_collections or {}).items() if c}}
        self.capabilities = self._capabilities()
        self._redactors: dict[Redact, Redactor] = {}

    def embedded_collections(self) -> list[tuple[str, Collection, Callable[[str, Json], str]]]:
        """What a copy must take along: what each adds to the memories' name, and how to get its texts."""
        return [("", self.memories, self._text)]

    @property
    def _has_vectors(self) -> bool:
        return self.memories.vector is not None

    def _capabilities(self) -> Capabilities:
        named = self.address.options.embedder is not None
        changes: set[ChangeKind] = {"retire", "redact", "repair-index"}
        if named or not self._has_vectors:
            changes.add("rewrite")
        return Capabilities(
            changes=frozenset(changes),
            redacts_by_retiring="rewrite" not in changes,
            batch_size=_EMBEDDING_BATCH if named else _BATCH,
            read_only_because="" if "rewrite" in changes else vectors.NAME_THE_EMBEDDER,
        )

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        draft = Draft(self.images)
        altered = [target.ref for fix in fixes for target in fix.alters]
        draft.load([*altered, *self._related_units([id_in(ref) for ref in altered])])
        self._redactors = draft.redactors(fixes, lambda ref, image: self._as_checked(ref, image["fields"]))
        capture = draft.capture(
            fixes, lambda _, image: version_of(image["fields"]), lambda _, change: self._stage(draft, change)
        )
        skipped = {skip.fix for skip in capture.skipped}
        made = [fix for fix in fixes if fix.destroys and fix.id not in skipped]
        redactors = (self._redactors[c] for fix in made for c in fix.changes if isinstance(c, Redact))
        if found := frozenset(secret for redactor in redactors for secret in redactor.secrets):
            return self._redact_copies(capture, found, made)
        return capture

    def _related_units(self, ids: Sequence[str]) -> Iterable[str]:
        """The units that a change to these memories touches too, so that one round trip reads them."""
        return ()

    def _stage(self, draft: Draft, change: Change) -> None:
        match change:
            case Retire():
                self._retire(draft, id_in(change.target.ref), change)
            case Rewrite():
                self._rewrite(draft, id_in(change.target.ref), change)
            case Redact():
                self._redact(draft, id_in(change.target.ref), self._redactors[change])
            case RepairIndex():
                self._repair(draft, change)
            case _:
                raise ChangedError(f"{self.name} cannot take this kind of change")

    def _retire(self, draft: Draft, id: str, change: Retire) -> None:
        if self.memories.needs_vector and not self._existing_image(draft, id)["vectors"]:
            raise ChangedError(f"memory {id} has lost its vector, so it could not be put back")
        self._remove(draft, id)

    def _remove(self, draft: Draft, id: str) -> None:
        draft[unit(MEMORY, id)] = None

    def _rewrite(self, draft: Draft, id: str, change: Rewrite) -> None:
        stored = self._existing_image(draft, id)["fields"]
        decoded = self.memories.decoded(stored)
        values = self.fields.rewritten(self._readable_fields(stored), change.text, change.context)
        for path, value in values.items():
            decoded = _with_value(decoded, path, value)
        self._replace(draft, id, self.memories.encoded(decoded, stored))

    def _redact(self, draft: Draft, id: str, redact: Redactor) -> None:
        stored = self._existing_image(draft, id)["fields"]
        fields = self.memories.encoded(redact(self.memories.decoded(stored)), stored)
        try:
            self._replace(draft, id, fields)
        except UnembeddableError:
            if not self.capabilities.redacts_by_retiring:
                raise
            self._remove(draft, id)

    def _replace(self, draft: Draft, id: str, fields: Json) -> None:
        """Give a memory new fields, and new vectors if its text is new."""
        image = self._existing_image(draft, id)
        text = self._text(id, fields)
        if image["vectors"] and text != self._text(id, image["fields"]):
            image = image | {"vectors": self._vectors_for(text, image["vectors"])}
        draft[unit(MEMORY, id)] = image | {"fields": fields}

    def _repair(self, draft: Draft, change: RepairIndex) -> None:
        if (image := draft[unit(MEMORY, change.entry)]) is None:
            return  # another fix has retired it
        fresh = self._embedded(self.memories, self._text(change.entry, image["fields"]))
        draft[unit(MEMORY, change.entry)] = image | {"vectors": image["vectors"] | fresh}

    def _vectors_for(self, text: str, old: Json) -> Json:
        fresh = self._embedded(self.memories, text)
        if "vector" in self.address.options.map:  # then the other dense ones are of something else
            fresh = {name: old[name] for name in old if name in self.memories.dense} | fresh
        if others := old.keys() - fresh.keys():
            raise UnembeddableError(f"memtend cannot make its vector '{min(others)}' for a new text")
        return fresh

    def _embedded(self, collection: Collection, text: str) -> Json:
        """The `vectors` of an image of this text."""
        if self.address.options.embedder is None or collection.vector is None:
            raise UnembeddableError("a new text needs a new vector: name the store's model with --embedder")
        return {collection.vector: packed(collection.storable(self._embed([text])[0]))}

    @cached_property
    def _embed(self) -> vectors.Embed:
        options = self.address.options
        embedder = load_embedder(options.embedder or "", options.embedder_url)
        return vectors.as_stored(embedder, self.name, self._embeddings())

    def _embeddings(self) -> list[tuple[str, Any]]:
        """A few texts with their stored vectors."""
        sample = [(self._text("", r.fields), self._vector(r)) for r in self.memories.sample(vectors.SAMPLE)]
        return [(text, vector) for text, vector in sample if text and vector is not None]

    def _existing_image(self, draft: Draft, id: str) -> Json:
        image: Json | None = draft[unit(MEMORY, id)]
        if image is None:
            raise ChangedError(f"memory {id} is gone")
        return image

    def _set(self, draft: Draft, id: str, /, **values: Any) -> Json:
        """Change some of a memory's fields, and give them all."""
        image = self._existing_image(draft, id)
        fields: Json = image["fields"] | values
        draft[unit(MEMORY, id)] = image | {"fields": fields}
        return fields

    def _as_checked(self, ref: str, fields: Json) -> Memory:
        """A unit as the `secret` check saw it."""
        return self._read(id_in(ref), fields)[0] or self._as_markup(id_in(ref), fields)

    def _redact_copies(self, capture: Capture, secrets: frozenset[str], fixes: Sequence[Fix]) -> Capture:
        """Add the edits that clear the secrets from the logs and indexes beside the memories."""
        redact = Redactor(secrets)
        ids = tuple(fix.id for fix in fixes)
        edits = {edit.unit: edit for edit in capture.edits}
        sides = {part: collection for part, collection in self.parts.items() if part != MEMORY}
        holders = [
            unit(part, id)
            for part, collection in sides.items()
            for id, fields in collection.scan()
            if redact(fields) != fields
        ]
        for name, image in self.images(holders).items():
            edits.setdefault(name, Edit(name, image, image, ids))
        for name, edit in edits.items():
            if part_of(name) != MEMORY and edit.after:
                fields = redact(edit.after["fields"])
                if fields != edit.after["fields"]:
                    # An index entry goes whole, since its vector was made from the secret.
                    after = None if edit.after["vectors"] else edit.after | {"fields": fields}
                    edits[name] = replace(edit, after=after)
        return Capture([e for e in edits.values() if e.before != e.after], capture.skipped, secrets)

    @contextmanager
    def lock(self) -> Iterator[None]:
        with ExitStack() as locks:
            for host in self._hosts():
                locks.enter_context(host.lock())
            yield

    def images(self, units: Many[str]) -> Mapping[str, Image]:
        found = self._records(units)
        return {name: image_of(found.get(name)) for name in units}

    def apply(self, edits: Sequence[Edit]) -> None:
        current = self._records([edit.unit for edit in edits])
        writes: dict[str, list[Write]] = {part: [] for part in self.parts}
        for edit in edits:
            if (image := image_of(current.get(edit.unit))) == edit.after:
                continue
            if image != edit.before:
                raise ChangedError(f"{edit.unit} has changed since it was read")
            write = Write(id_in(edit.unit), current.get(edit.unit), record_of(edit.after))
            writes[part_of(edit.unit)].append(write)
        # Rows that point at a memory go before it and come after it.
        steps = [(part, [w for w in writes[part] if w.new is None]) for part in reversed(writes)]
        steps += [(part, [w for w in writes[part] if w.new is not None]) for part in writes]
        for part, some in steps:
            if some:
                self.parts[part].put(some)
        self._members = None

    def scrub(self, secrets: Many[str]) -> Sequence[str]:
        return [left for host in self._hosts() for left in host.scrub()]

    def close(self) -> None:
        for host in self._hosts():
            host.close()

    def _hosts(self) -> list[Host]:
        return list({id(part.host): part.host for part in self.parts.values()}.values())

    def _records(self, units: Iterable[str]) -> dict[str, StoredRecord]:
        wanted = defaultdict(list)
        for name in units:
            wanted[part_of(name)].append(id_in(name))
        for part in wanted.keys() - self.parts.keys():
            raise SourceError(f"{self.name} no longer has its {part} beside it.")
        return {
            unit(part, id): r for part, ids in wanted.items() for id, r in self.parts[part].get(ids).items()
        }


def _with_value(fields: Json, path: Sequence[str], value: Any) -> Json:
    key, *inner = path
    return fields | {key: _with_value(fields[key], inner, value) if inner else value}
