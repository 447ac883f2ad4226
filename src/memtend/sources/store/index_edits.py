"""The edits to index entries: those that follow from a new text, and those that repair drift."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace
from sqlalchemy import Connection

from memtend.model.errors import ProviderError
from memtend.model.fix import Fix, RepairIndex
from memtend.model.source import Capture, Edit, Image, Skipped
from memtend.sources.store.images import entries_image, row_of
from memtend.sources.store.sessions import is_session
from memtend.store.embedding import Models, models_of
from memtend.store.rows import Row
from memtend.store.terms import terms_of
from memtend.store.upkeep.journal_units import KEYWORDS, VECTORS, entry_unit, split


@dataclass
class _PendingEntry:
    owner: str
    namespace: str
    fixes: list[str] = field(default_factory=list)


def with_entries(
    capture: Capture,
    fixes: Sequence[Fix],
    connection: Connection,
    models: Models,
    images: Callable[[Collection[str]], Mapping[str, Image]],
) -> Capture:
    """Each entry is made anew from its memory as that will be, so a repair needs no version."""
    wanted = _wanted(capture, fixes)
    if not wanted:
        return capture
    stored = images({*wanted, *(split(unit)[1] for unit in wanted)})
    coming = {**stored, **{edit.unit: edit.after for edit in capture.edits}}
    rows = {
        unit: row_of(image)
        for unit in wanted
        if (image := coming.get(split(unit)[1])) and not image["archived_at"]
    }
    entries, failures = _vectors(
        {u: row for u, row in rows.items() if split(u)[0] == VECTORS}, connection, models
    )
    for unit, row in rows.items():
        if split(unit)[0] == KEYWORDS:
            entries[unit].append(_entry(row) | {"terms": terms_of(row["text"])})
    # A new text is written without its vector and queued, but a repair that cannot embed is no repair.
    text_changes = {fix for edit in capture.edits for fix in edit.fixes}
    failed = {
        fix: cause
        for unit, cause in failures.items()
        for fix in wanted[unit].fixes
        if fix not in text_changes
    }
    edits = [
        Edit(unit, stored.get(unit), entries_image(entries[unit]), by, pending.namespace, pending.owner)
        for unit, pending in wanted.items()
        if (by := tuple(fix for fix in pending.fixes if fix not in failed))
    ]
    return replace(
        capture,
        edits=[*capture.edits, *(edit for edit in edits if edit.before != edit.after)],
        skipped=[*capture.skipped, *(Skipped(fix, cause) for fix, cause in failed.items())],
    )


def _wanted(capture: Capture, fixes: Sequence[Fix]) -> dict[str, _PendingEntry]:
    wanted = {
        entry_unit(VECTORS, edit.unit): _PendingEntry(edit.owner, edit.after["namespace"], list(edit.fixes))
        for edit in capture.edits
        if not is_session(edit.unit)
        if not edit.before or any(edit.before[name] != edit.after[name] for name in ("text", "archived_at"))
    }
    skipped = {skipped.fix for skipped in capture.skipped}
    for fix in fixes:
        for change in fix.changes:
            if isinstance(change, RepairIndex) and fix.id not in skipped:
                unit = entry_unit(change.index, change.entry)
                wanted.setdefault(unit, _PendingEntry(fix.owner, fix.namespace)).fixes.append(fix.id)
    return wanted


def _vectors(
    rows: Mapping[str, Row], connection: Connection, models: Models
) -> tuple[dict[str, list[Row]], dict[str, str]]:
    """Give each unit's entries, and why some have none of the serving model."""
    serving = models_of(connection, {(row["owner"], row["namespace"]) for row in rows.values()})
    by_model = defaultdict(list)
    for unit, row in rows.items():
        for rank, model in enumerate(serving.get((row["owner"], row["namespace"]), (models.default,))):
            by_model[model, rank].append(unit)
    entries: dict[str, list[Row]] = defaultdict(list)
    failures: dict[str, str] = {}
    for (model, rank), units in by_model.items():
        try:
            vectors = models.embed(model, [rows[unit]["text"] for unit in units])
            for unit, vector in zip(units, vectors, strict=True):
                embedding = {"model": model, "vector": vector.tobytes(), "indexed": True}
                entries[unit].append(_entry(rows[unit]) | embedding)
        except ProviderError as error:
            failures |= {} if rank else dict.fromkeys(units, str(error))
    return entries, failures


def _entry(row: Row) -> Row:
    return {"memory": row["id"], **{name: row[name] for name in ("owner", "namespace", "content")}}
