"""The store's rows as JSON images, and back."""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from itertools import filterfalse

from sqlalchemy import Connection, select

from memtend.model.chunking import chunks
from memtend.model.source import Image
from memtend.sources.store import sessions
from memtend.store import forgetting
from memtend.store.rows import VERSIONED, Row, among, content_of, read_by
from memtend.store.schema.search import keywords, vectors
from memtend.store.upkeep.journal_units import KEYWORDS, VECTORS, entry_unit, split

TABLES = {VECTORS: vectors, KEYWORDS: keywords}

# The hash follows from the text, which a redaction may mask in the journal.
_PLAIN = tuple(name for name in VERSIONED if name != "content" and not name.endswith("_at"))
_TIMES = tuple(name for name in VERSIONED if name.endswith("_at"))
_BLOBS = ("vector", "terms")


def image_of(row: Row) -> Image:
    times = {name: row[name] and row[name].isoformat() for name in _TIMES}
    return {name: row[name] for name in _PLAIN} | times | {"derived_from": sorted(row["derived_from"])}


def row_of(image: Image) -> Row:
    times = {name: image[name] and datetime.fromisoformat(image[name]) for name in _TIMES}
    return {**image, **times, "content": content_of(image["text"])}


def entries_image(entries: Collection[Row]) -> Image:
    encoded = [{k: b64encode(v).decode() if k in _BLOBS else v for k, v in e.items()} for e in entries]
    return sorted(encoded, key=lambda entry: entry.get("model", "")) or None


def entries_of(image: Image) -> list[Row]:
    return [{k: b64decode(v) if k in _BLOBS else v for k, v in entry.items()} for entry in image or ()]


def owner_of(image: Image) -> str:
    return str((image[0] if isinstance(image, list) else image)["owner"])


def read_images(connection: Connection, units: Collection[str]) -> dict[str, Image]:
    """The images of those units that exist."""
    wanted = defaultdict(list)
    for index, memory in map(split, filterfalse(sessions.is_session, units)):
        wanted[index].append(memory)
    ids = wanted.pop("", [])
    origins = defaultdict(list)
    for memory, origin, _ in forgetting.links(connection, "memory", ids):
        origins[memory].append(origin)
    rows = read_by(connection, "id", ids)
    images = {row["id"]: image_of(row | {"derived_from": origins[row["id"]]}) for row in rows}
    for index, ids in wanted.items():
        query, found = select(TABLES[index]).where(among(TABLES[index].c.memory)), defaultdict(list)
        for part in chunks(ids):
            for entry in connection.execute(query, {"values": part}).mappings():
                found[entry["memory"]].append({str(name): value for name, value in entry.items()})
        images.update((entry_unit(index, id), entries_image(entries)) for id, entries in found.items())
    return images | sessions.read(connection, filter(sessions.is_session, units))
