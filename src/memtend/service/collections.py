"""Moving another tool's collection to a new embedding model, by copying it."""

import re
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct

from memtend.model.digest import digest
from memtend.model.errors import SourceError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.settings import Settings
from memtend.model.source import SourceOptions
from memtend.service.sources import Where, open_named
from memtend.sources.databases.collection import Collection
from memtend.sources.databases.copying import Copier, TextOf
from memtend.sources.databases.source import CollectionSource
from memtend.sources.databases.vectors import SAMPLE, Embed, scaled_like
from memtend.text.embedders import Embedder
from memtend.text.embedders.choice import ENDPOINT_PREFIX
from memtend.text.embedders.protocol import unscaled

_LONGEST_NAME = 54  # PostgreSQL allows 63, and mem0 adds "_entities"
_PASSES = 3  # to catch up with an application that keeps writing


class Copy(Struct, frozen=True, kw_only=True):
    """A verified copy of a collection."""

    old: str
    new: str
    records: int
    embedded: int  # in this run
    without_text: int  # copied with no new vector
    width: int
    setting: str  # what the application must change to use it


def reembed_collection(
    settings: Settings,
    location: Where,
    embedder: Embedder,
    options: SourceOptions = SourceOptions(),  # noqa: B008 (it is frozen)
    progress: Progress = silent,
    batch_size: int = 1000,
) -> list[Copy]:
    """Copy each collection at a path or URL under this model. Run it again to resume."""
    with ExitStack() as opened:
        found = open_named([location], options, opened)
        sources = [s for s in found if isinstance(s, CollectionSource) and s.memories.vector is not None]
        if not sources:
            raise UsageError(f"{found[0].name} is not a Chroma, Qdrant or pgvector collection.")
        for memories in (source.memories for source in sources):
            default = memories.vector if len(memories.dense) < 2 else None
            if options.map.get("vector", default) != memories.vector:
                names = ", ".join(filter(None, memories.dense)) or "one, without a name"
                raise UsageError(
                    f"Name the vector that holds the text of {memories.name} with --map vector=NAME."
                    f" It has: {names}."
                )
        width = len(unscaled(embedder, ["width"])[0])
        copies = {(s.address.location, _new_name(s.memories.name, embedder.name)) for s in sources}
        return [
            _copy_source(Path(settings.home) / "copying", source, embedder, width, progress, batch_size)
            for source in sources
            if (source.address.location, source.memories.name) not in copies
        ]


def _copy_source(
    markers: Path,
    source: CollectionSource,
    embedder: Embedder,
    width: int,
    progress: Progress,
    batch_size: int,
) -> Copy:
    name = _new_name(source.memories.name, embedder.name)
    # It exists while the copy is unfinished. A finished one may be in use, and is never written to again.
    marker = markers / digest(source.address.location, name)
    host = source.memories.host
    if name not in host.collections():
        markers.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.touch()
    is_endpoint = embedder.name.startswith(ENDPOINT_PREFIX)
    stored = [r.vectors.get(source.memories.vector or "") for r in source.memories.sample(SAMPLE)]
    # mem0 keeps what its provider sends, so the old model's lengths say nothing of the new one's.
    embed = scaled_like(embedder, [] if source.address.kind == "mem0" and is_endpoint else stored)
    done = [
        _copy(old, name + suffix, text_of, embedder.name, embed, width, progress, batch_size, marker.exists())
        for suffix, old, text_of in source.embedded_collections()
    ]
    marker.unlink(missing_ok=True)
    copier, embedded = done[0]
    return Copy(
        old=source.memories.name,
        new=name,
        records=len(copier.ids),
        embedded=embedded,
        without_text=copier.without_text,
        width=width,
        setting=_setting(source.address.kind, name, embedder.name, width),
    )


def _copy(
    old: Collection,
    name: str,
    text_of: TextOf,
    model: str,
    embed: Embed,
    width: int,
    progress: Progress,
    batch_size: int,
    may_write: bool,
) -> tuple[Copier, int]:
    taken = UsageError(
        f"{name} exists already and is not a copy of {old.name} as it is now. If nothing uses it, delete it"
        " and try again."
    )
    if name not in old.host.collections():
        if not may_write:
            raise taken
        with old.host.lock():
            old.create_like(name, width)
    copier, written = Copier(old, old.sibling(name), text_of, model, embed, width, batch_size), 0
    for _ in range(_PASSES + 1):
        if not (ids := copier.differences()):
            copier.spot_check()
            return copier, written
        if not may_write:
            raise taken
        total = written + len(ids)
        for count in copier.copy(ids):
            written += count
            progress(f"Embedding {old.name}", written, total)
    raise SourceError(f"{old.name} keeps changing. Stop the application and run this again to finish {name}.")


def _new_name(old: str, model: str) -> str:
    short = re.sub(r"[^a-z0-9]+", "_", re.split(r"[/\\]|^endpoint:", model)[-1].lower()).strip("_")
    name = f"{old}_{short}"
    return (
        name
        if short and len(name) <= _LONGEST_NAME
        else f"{name[: _LONGEST_NAME - 7]}_{digest(old, model)[:6]}"
    )


def _setting(kind: str, name: str, model: str, width: int) -> str:
    model = model.removeprefix("endpoint:")
    if kind == "mem0":
        return (
            f'In mem0\'s config, set vector_store.config.collection_name to "{name}" and'
            f' embedder.config.model to "{model}". On Qdrant and pgvector, set'
            f" vector_store.config.embedding_model_dims to {width} too."
        )
    what, note = (
        ("table", " Grants, policies and triggers are not copied.") if kind == "sql" else ("collection", "")
    )
    return (
        f'Point the application at the {what} "{name}", and embed with "{model}" ({width} dimensions).{note}'
    )
