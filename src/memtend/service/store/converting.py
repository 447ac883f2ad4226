"""Another tool's memories as rows of the store."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any, get_args

import numpy as np

from memtend.engine.scan import batched
from memtend.model import limits
from memtend.model.access import Actor
from memtend.model.chunking import chunks
from memtend.model.digest import digest
from memtend.model.errors import UsageError
from memtend.model.memory import KEY_MARK, STATEMENT_ROLES, Memory
from memtend.model.records import MemoryClass
from memtend.model.snapshot import Snapshot
from memtend.model.source import DEFAULT_NAMESPACE, SourceOptions
from memtend.model.verification import setting_of
from memtend.service.store import inputs
from memtend.sources.protocol import Source
from memtend.sources.record_keys import key_mark
from memtend.store.rows import Row, new_ids, new_row
from memtend.store.upkeep.dump import BATCH_ROWS, TableBatch
from memtend.text.embedders import model_name
from memtend.text.embedders.protocol import unit_rows
from memtend.text.sentence_kinds import is_personal

_USABLE_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_OPENS_WITH_LINK = re.compile(r"[*_`]{0,3}(?:\[(?![ xX]\])|[\w./-]+\.md\b)")
_MARK_DIGITS = 8
_CLASSES = get_args(MemoryClass)
_COPIED = (
    "type",
    "session",
    "status",
    "successor",
    "observed_at",
    "expires_at",
    "used_at",
    "status_changed_at",
)


def prefixes_of(sources: Sequence[Source], prefix: str | None) -> list[str | None]:
    """Several sources were never compared with each other, so each goes below a name of its own."""
    if len(sources) < 2:
        return [prefix] * len(sources)
    paths = [re.split(r"[/\\#]+", source.address.key) for source in sources]
    columns = list(zip(*paths, strict=False))
    shared = next((n for n, parts in enumerate(columns) if len(set(parts)) > 1), len(columns) - 1)
    names = [_plain("/".join(path[shared:])) for path in paths]
    counts = Counter(names)
    return [
        ".".join(filter(None, (prefix, name if name and counts[name] == 1 else f"{name}-{digest(path)[:8]}")))
        for name, path in zip(names, paths, strict=True)
    ]


def _plain(name: str) -> str:
    return re.sub(r"[^\w/=@-]+", "-", name).strip("-")[-limits.NAME_CHARACTERS // 4 :]


class Converter:
    """What has no column of its own goes to the metadata, and what cannot be stored is named in `unread`."""

    def __init__(
        self,
        source: Source,
        actor: Actor,
        user: str | None,
        prefix: str | None,
        options: SourceOptions,
        unread: list[str],
    ) -> None:
        self._source, self._prefix, self._unread = source, prefix, unread
        self._actor = Actor(user, "member") if user else actor
        self._model = options.embedder and model_name(options.embedder, options.embedder_url)
        self._taken: set[str] = set()
        self._now = datetime.now(UTC)

    def batches(self) -> Iterator[TableBatch]:
        for namespaces in batched(self._source.namespaces()):
            tables: dict[str, list[Row]] = {
                n: [] for n in ("models", "namespaces", "memories", "vectors", "sessions")
            }
            for snapshot in self._source.read(namespaces):
                self._convert(snapshot, tables)
            yield from (
                (name, list(part)) for name, rows in tables.items() for part in chunks(rows, BATCH_ROWS)
            )

    def _convert(self, snapshot: Snapshot, tables: dict[str, list[Row]]) -> None:
        self._unread += [f"{item.location}: {item.reason}" for item in snapshot.unreadable]
        name = self._namespace(snapshot)
        owner = self._actor.owner_in(name)
        rows: dict[int, Row] = {}
        by_id: dict[str, Row] = {}
        places: dict[object, tuple[str, str]] = {}
        for number, (memory, fresh) in enumerate(
            zip(snapshot.memories, new_ids(len(snapshot.memories)), strict=True)
        ):
            if _is_content(memory):
                first = places.setdefault(
                    (memory.file, memory.heading, memory.text), (memory.section, memory.depends_on)
                )
                try:
                    rows[number] = by_id[memory.id] = self._row(
                        memory, fresh, owner, name, is_repeated=(memory.section, memory.depends_on) != first
                    )
                except UsageError as error:
                    self._unread.append(f"{memory.location}: {error}")
        for row in rows.values():
            if row["successor"] or row["status"] == "superseded":
                _link(row, by_id.get(row["successor"]))
        tables["memories"] += rows.values()
        tables["sessions"] += [
            {"owner": owner, "id": s.id, "title": s.title, "summary": s.summary, "agent": s.agent}
            | {"started_at": s.started_at or self._now}
            for s in snapshot.sessions
        ]
        if self._model and snapshot.vectors is not None:
            tables["models"].append({"name": self._model, "width": snapshot.vectors.shape[1]})
            tables["namespaces"].append(
                {"owner": owner, "name": name, "model": self._model, "pending_model": None}
            )
            tables["vectors"] += self._vectors(snapshot.vectors, rows)

    def _namespace(self, snapshot: Snapshot) -> str:
        """A name that has to be altered gets a hash, so that two never fall together."""
        given = ".".join(filter(None, (snapshot.owner, snapshot.namespace)))
        if self._prefix and given in ("", DEFAULT_NAMESPACE):
            return self._prefix
        name = ".".join(filter(None, (self._prefix, given))) or DEFAULT_NAMESPACE
        try:
            if inputs.namespace(name) == name:
                return name
        except UsageError:
            pass
        return ".".join(filter(None, (self._prefix, f"{_plain(given)}-{digest(given)[:8]}")))

    def _row(self, memory: Memory, fresh: str, owner: str, namespace: str, *, is_repeated: bool) -> Row:
        keeps_id = memory.id not in self._taken and _USABLE_ID.fullmatch(memory.id)
        place = " > ".join(filter(None, setting_of(memory)))
        memory_class = memory.memory_class or ("episodic" if memory.role == "log" else None)
        extra: dict[str, Any] = {
            "source_id": not keeps_id
            and memory.role == "note"
            and memory.id not in memory.location
            and memory.id,
            "heading": memory.context and place,
            "class": memory_class not in _CLASSES and memory_class,
        }
        metadata = {name: value for name, value in extra.items() if value} | dict(memory.metadata)
        marks = _marks_of(memory, is_repeated=is_repeated)
        context = memory.context or place
        for part in filter(None, (context, memory.type, memory.session, *memory.tags)):
            inputs.text(part.strip() or "-", "record")
        created = memory.created_at or memory.updated_at or self._now
        changed = memory.status_changed_at or self._now
        row = new_row(
            memory.id if keeps_id else fresh,
            owner,
            namespace,
            inputs.text(memory.text),
            created,
            **{name: getattr(memory, name) for name in _COPIED},
            memory_class=memory_class if memory_class in _CLASSES else None,
            tags=list(memory.tags),
            context=context or None,
            metadata=inputs.metadata(marks | metadata) if marks or metadata else {},
            marks=marks.keys() - metadata.keys(),
            is_dated=created is not self._now,  # or else a second import would look like a second event
            updated_at=memory.updated_at or created,
            confirmed_at=changed if memory.status == "confirmed" else None,
            deleted_at=changed if memory.deleted else None,
            archived_at=changed if memory.archived else None,
        )
        self._taken.add(row["id"])
        return row

    def _vectors(self, matrix: Any, rows: dict[int, Row]) -> list[Row]:
        usable = np.isfinite(matrix).all(axis=1) & matrix.any(axis=1)
        numbers = [number for number, row in rows.items() if usable[number] and not row["archived_at"]]
        return [
            {name: rows[number][name] for name in ("owner", "namespace", "content")}
            | {"memory": rows[number]["id"], "model": self._model, "vector": vector.tobytes()}
            for number, vector in zip(numbers, unit_rows(matrix[numbers]), strict=True)
        ]


def _marks_of(memory: Memory, *, is_repeated: bool) -> dict[str, str]:
    """What keeps a memory apart from its copies in its source and has no column here, as metadata.

    `is_repeated`: its text stands in another place of its file too.
    """
    file, in_markdown, _ = memory.section.partition("#")
    if in_markdown and memory.file and PurePath(memory.file).name == PurePath(file).name:
        # A section's number changes with edits above it, so it is kept only where it is needed.
        part = digest(memory.section, memory.depends_on)[:_MARK_DIGITS]
        return {"source_file": file} | ({"source_section": part} if is_repeated else {})
    run, _, key = memory.section.partition(KEY_MARK)
    is_named = memory.depends_on == key_mark(memory.id)
    is_hidden = not is_named and (key or memory.depends_on)
    marks = {
        "source_id": is_named and memory.id,
        "source_run": run,
        "source_section": is_hidden and digest(key, memory.depends_on)[:_MARK_DIGITS],
        "source_session": memory.anonymous and is_personal(memory.text) and memory.session,
    }
    return {name: value for name, value in marks.items() if value}


def _is_content(memory: Memory) -> bool:
    """Headings live on as context. Descriptions, and lines that open with a link, only point at the notes."""
    if memory.role == "summary":
        return not (memory.section.endswith("#frontmatter") or _OPENS_WITH_LINK.match(memory.text))
    return memory.role in STATEMENT_ROLES or (
        memory.role == "markup" and memory.text.lstrip().startswith(("```", "~~~"))
    )


def _link(row: Row, successor: Row | None) -> None:
    if successor and successor is not row and row["status"] == "superseded":
        row["successor"] = successor["id"]
        return
    if row["successor"]:
        row["metadata"] = {"superseded_by": row["successor"]} | row["metadata"]
    if row["status"] == "superseded":
        row.update(status="resolved", reason="superseded in its source, by a memory that is not there")
    row["successor"] = None
