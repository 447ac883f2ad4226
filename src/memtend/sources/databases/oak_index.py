"""Open Agent Kit's Chroma index: how it stores an observation, and where the two have drifted."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePath
from typing import Any

from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.index import Index
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import DEFAULT_NAMESPACE
from memtend.sources.databases import vectors
from memtend.sources.databases.chroma_api import DOCUMENT
from memtend.sources.databases.chroma_folder import ChromaFolder
from memtend.sources.databases.collection import Collection, Json, StoredRecord, unit
from memtend.sources.databases.reading import version_of
from memtend.sources.vector_matrix import stacked
from memtend.text.secrets import mask

INDEX = "oak_memory"
_NOT_OBSERVATIONS = ("plan", "session_summary")
_KEPT_INDEXED = timedelta(days=30)  # after an observation is retired
_CHARACTERS_PER_TOKEN = 4


def with_index(
    snapshot: Snapshot, records: Mapping[str, StoredRecord], index: Collection, known: set[str]
) -> Snapshot:
    """Add the index's vectors, and what it should hold. `known` has every observation's id."""

    def is_orphan(id: str, fields: Json) -> bool:
        is_observation = fields.get("memory_type") not in _NOT_OBSERVATIONS
        return is_observation and id not in known and snapshot.namespace == DEFAULT_NAMESPACE

    indexed = index.get([id for id, fields in index.scan() if id in records or is_orphan(id, fields)])
    rows = {id: record.fields for id, record in records.items()}
    # A repair would journal such an entry's secret and leave it in Chroma's queue; a redaction will not.
    leaks = {
        id: entry
        for id, entry in indexed.items()
        if (text := entry.fields.get(DOCUMENT, "")) != rows.get(id, {}).get("observation")
        and mask(text) != text
    }
    memories = [
        replace(m, archived=True) if m.id in indexed and indexed[m.id].fields.get("archived") else m
        for m in snapshot.memories
    ]
    memories += [as_markup(id, entry.fields) for id, entry in leaks.items()]
    active = {id for id, row in rows.items() if status_of(row) == "active"}
    waiting = {id for id in active if id not in indexed and not rows[id]["embedded"]}
    cutoff = datetime.now(UTC) - _KEPT_INDEXED
    recent = {m.id for m in memories if (m.status_changed_at or m.created_at or cutoff) > cutoff}
    expected_ids = (active | (recent & indexed.keys())) - waiting - leaks.keys()
    stored = {id: entry.vectors[""] for id, entry in indexed.items() if entry.vectors}
    compared = Index(
        name=INDEX,
        entries=[
            vectors.entry(id, stored.get(id, ()), _content(entry.fields, DOCUMENT))
            for id, entry in indexed.items()
            if id not in leaks
        ],
        expected={id: _content(row, "observation") for id, row in rows.items() if id in expected_ids},
        width=index.width,
        repairs=frozenset(["drop", "add", "replace"]),
    )
    queue = Index(
        name=f"{INDEX} (waiting)",
        entries=(),
        expected=dict.fromkeys(sorted(waiting)),
        remedy="Oak's daemon indexes them when it next runs.",
    )
    rows_of_vectors = stacked([stored.get(memory.id) for memory in memories], index.width)
    return replace(snapshot, memories=memories, vectors=rows_of_vectors, indexes=[compared, queue])


def as_markup(id: str, entry: Json) -> Memory:
    """An entry in the form that is searched for secrets."""
    ref, text = unit(INDEX, id), entry.get(DOCUMENT, "")
    return Memory(
        id=id, ref=ref, version=version_of(entry), location=f"{INDEX}:{id}", text=text, role="markup"
    )


def status_of(fields: Json) -> str:
    """Older versions of Oak keep none."""
    return fields.get("status") or "active"


def embeddings_in(index: Collection) -> list[tuple[str, Any]]:
    """A few texts with their stored vectors."""
    return [
        (embedded_text(entry.fields | {"observation": entry.fields.get(DOCUMENT, "")}), entry.vectors[""])
        for entry in index.sample(vectors.SAMPLE)
        if entry.vectors and entry.fields.get("memory_type") not in _NOT_OBSERVATIONS
    ]


def indexes_in(folder: Path) -> dict[str, Collection]:
    if not (folder / "chroma.sqlite3").is_file():
        return {}
    chroma = ChromaFolder(folder)
    return {name: chroma.open(name) for name in chroma.collections() if name.startswith("oak_")}


def _content(fields: Json, text: str) -> str:
    return digest(fields.get(text), status_of(fields))


def embedded_text(row: Json) -> str:
    lines = [row["observation"].strip()]
    if context := (row.get("context") or "").strip():
        lines += [f"file: {name}" for name in [PurePath(context).name] if name] + [f"context: {context}"]
    return "\n".join(lines)


def entry_fields(row: Json) -> Json:
    copied = ("memory_type", "context", "tags", "created_at", "session_origin_type")
    return {name: row.get(name) or "" for name in copied} | {
        DOCUMENT: row["observation"],
        "status": status_of(row),
        "importance": row.get("importance") or 5,
        "token_estimate": len(row["observation"]) // _CHARACTERS_PER_TOKEN,
    }
