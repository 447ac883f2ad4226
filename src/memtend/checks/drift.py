"""Finds indexes that are out of step with their records.

A memory with no entry is never found by search. An entry with no memory brings back what was deleted,
and one made from an older text or by another model is found by the wrong questions. Entries are
compared with records by id, content hash, model and width, so one missing and one orphaned entry
are both reported although the counts match. A vector of zeros counts as broken.

Adding and replacing entries is safe, and so is dropping one whose memory is gone. Where no record at
all is left beside 100 entries or more, dropping needs review: the index may be the last copy.
A source that cannot make a repair says what you can do instead.

A model that was swapped for another of the same name and width leaves no trace in an index. In
memtend's own store, `memtend db health` and `memtend reembed` find it by embedding a sample again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.model.chunking import chunks
from memtend.model.finding import Finding
from memtend.model.fix import Fix, IndexAction, RepairIndex
from memtend.model.index import Index, IndexEntry
from memtend.model.snapshot import Snapshot
from memtend.text.display import counted

_ENTRIES = 100  # in one finding, and so in one fix
_NAMED = 3

_FAULTS: dict[str, tuple[IndexAction, str]] = {
    "missing": ("add", "lacks {entries}, so search misses the memory"),
    "orphaned": ("drop", "holds {entries} of no current memory"),
    "stale": ("replace", "holds {entries} made from an older text"),
    "model": ("replace", "holds {entries} made by another model than {index.model}"),
    "width": ("replace", "holds {entries} of another width than {index.width}"),
    "zero": ("replace", "holds {entries} of zeros only"),
}


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    for snapshot in snapshots:
        for index in snapshot.indexes:
            yield from _findings(snapshot, index)


def _findings(snapshot: Snapshot, index: Index) -> Iterator[Finding]:
    faulty: dict[str, set[str]] = defaultdict(set)
    faulty["missing"] = index.expected.keys() - {entry.id for entry in index.entries}
    for entry in index.entries:
        if fault := _fault(entry, index):
            faulty[fault].add(entry.id)
    by_id = {memory.id: memory for memory in snapshot.memories} if any(faulty.values()) else {}
    for fault, (action, wording) in _FAULTS.items():
        for ids in chunks(sorted(faulty[fault]), _ENTRIES):
            named = ", ".join(ids[:_NAMED]) + (", …" if len(ids) > _NAMED else "")
            what = wording.format(entries=counted(len(ids), "entry"), index=index)
            fix = _repair(snapshot, index, action, ids)
            message = f"The index '{index.name}' {what} ({named}). {'' if fix else index.remedy}".strip()
            shown = [by_id[id] for id in ids if id in by_id]
            yield snapshot.finding("drift", "warning", message, shown, fix, key=f"{index.name} {fault} {ids}")


def _fault(entry: IndexEntry, index: Index) -> str | None:
    if entry.id not in index.expected:
        return "orphaned"
    if _differ(entry.model, index.model):
        return "model"
    if _differ(entry.width, index.width):
        return "width"
    if _differ(entry.content, index.expected[entry.id]):
        return "stale"
    return "zero" if entry.zero else None


def _differ(found: object, wanted: object) -> bool:
    return found is not None and wanted is not None and found != wanted


def _repair(snapshot: Snapshot, index: Index, action: IndexAction, ids: Sequence[str]) -> Fix | None:
    if action not in index.repairs:
        return None
    last_copy = action == "drop" and not snapshot.memories and len(index.entries) >= _ENTRIES
    summary = f"{action.capitalize()} {counted(len(ids), 'index entry')}"
    return Fix(
        "review" if last_copy else "safe", summary, tuple(RepairIndex(index.name, id, action) for id in ids)
    )


CHECK = Check(
    find=find,
    group="other",
    severity="warning",
    order=140,
    task="hygiene",
    editable=False,
    advice="An index is still out of step ({}). `memtend check --only drift` names the remedy.",
)
