"""The agent's writes. They change nothing: they are checked, gathered, and turned into findings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from memtend.engine.fix_policy import apply_fix_policy
from memtend.model.errors import UsageError
from memtend.model.finding import Finding
from memtend.model.fix import Add, Archive, Change, ChangeKind, Fix, Retire, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.tasks.agent.view import MemoryView, VisibleMemory
from memtend.tasks.note_validation import (
    faults_of_merge,
    merge_obstacle,
    note_faults,
    replacement_obstacle,
    unsupported_claims,
)
from memtend.tasks.retirement_limit import place_of
from memtend.text import anchors, neighbours
from memtend.text.display import counted, one_line
from memtend.text.judge import Judge, merge_faults
from memtend.text.normalise import canonical
from memtend.text.secrets import MARK, mask

CHECK = "proposal"
_LONGEST_REASON = 500


@dataclass
class _Note:
    id: str
    add: Add
    snapshot: Snapshot
    replaces: list[VisibleMemory] = field(default_factory=list)
    reason: str = ""


class Proposals:
    """A proposal is likely, so that write access applies it, unless it might lose a fact."""

    def __init__(self, view: MemoryView, judge: Judge, task: str) -> None:
        self._view, self._judge, self._task = view, judge, task
        self._notes: dict[str, _Note] = {}
        self._findings: list[tuple[Finding, Snapshot]] = []
        self._changed: set[str] = set()
        self._successors: set[str] = set()
        self._known: dict[str, dict[str, str]] = {}

    def remember(self, add: Add, namespace: str | None, supersedes: Sequence[str]) -> str:
        originals = [self._changeable(id) for id in dict.fromkeys(supersedes)]
        name, snapshot = self._target_namespace(namespace, originals)
        if not {"add", "rewrite"} & snapshot.capabilities.changes:
            raise UsageError("This source cannot take new memories.")
        texts = [entry.memory.text for entry in originals]
        faults = faults_of_merge(add.text, texts, self._judge) if originals else note_faults(add.text)
        if labels := " ".join(filter(None, (add.type, add.context))):
            faults += note_faults(labels)
        if faults:
            raise UsageError(f"The note is refused: {'; '.join(faults)}.")
        if name not in self._known:
            self._known[name] = {canonical(memory.text): memory.id for memory in snapshot.memories}
        if duplicate := self._known[name].get(canonical(add.text)):
            raise UsageError(f"Memory {duplicate} says that already, or did until it was retired.")
        note = _Note(f"new-{len(self._notes) + 1}", add, snapshot)
        self._notes[note.id], self._known[name][canonical(add.text)] = note, note.id
        self._view.execute(
            "INSERT OR IGNORE INTO memory_observations (id, observation, memory_type, context, namespace,"
            " status, confirmed, archived, embedded, created_at)"
            " VALUES (?, ?, ?, ?, ?, 'active', 0, 0, 0, strftime('%Y-%m-%dT%H:%M:%S'))",
            *(note.id, add.text, add.type, add.context, name),
        )
        for entry in originals:
            note.replaces.append(entry)
            self._mark_retired(entry, "superseded", note.id)
        return note.id

    def resolve(self, id: str, reason: str) -> None:
        entry = self._changeable(id, "retire")
        self._propose(entry, "Resolve this memory", Retire(Target.of(entry.memory), "resolved"), reason)
        self._mark_retired(entry, "resolved")

    def supersede(self, id: str, successor: str | None, reason: str) -> str:
        """Return why it needs review, if it does."""
        entry = self._changeable(id, "retire")
        successor = successor or self._guess_successor(entry, reason)
        if successor is None:
            raise UsageError("Name the memory that replaces it in superseded_by.")
        if note := self._notes.get(successor):
            self._require_same_namespace(entry, note.snapshot)
            if losses := self._losses(note.add.text, entry.memory.text):
                raise UsageError(f"{successor} cannot replace it: {'; '.join(losses)}.")
            note.replaces.append(entry)
            note.reason = reason
            doubt = ""
        else:
            kept = self._view.entry(successor)
            self._require_same_namespace(entry, kept.snapshot)
            if kept is entry or kept.memory.retired or kept.id in self._changed:
                raise UsageError("The successor must be another memory that stays active.")
            doubt = self._why_review(entry.snapshot, kept.memory, entry.memory)
            change = Retire(Target.of(entry.memory), "superseded", Target.of(kept.memory))
            self._propose(
                entry, f"Supersede it by {kept.memory.location}", change, reason, doubt, kept.memory
            )
            self._successors.add(successor)
        self._mark_retired(entry, "superseded", successor)
        return doubt

    def archive(self, ids: Sequence[str], *, dry_run: bool) -> int:
        entries = [self._changeable(id, "archive") for id in dict.fromkeys(ids)]
        for entry in () if dry_run else entries:
            self._propose(entry, "Archive this memory", Archive(Target.of(entry.memory)), "")
            self._changed.add(entry.id)
            self._view.execute(
                "UPDATE memory_observations SET archived = 1, embedded = 0 WHERE id = ?", entry.id
            )
        return len(entries)

    def is_changed(self, id: str) -> bool:
        return id in self._changed

    def findings(self) -> Iterator[Finding]:
        by_place = defaultdict(list)
        for finding, snapshot in (
            *self._findings,
            *((self._note_finding(n), n.snapshot) for n in self._notes.values()),
        ):
            by_place[place_of(snapshot)].append(finding)
        for snapshot in self._view.namespaces.values():
            yield from apply_fix_policy(by_place[place_of(snapshot)], snapshot)

    def _changeable(self, id: str, change: ChangeKind = "retire") -> VisibleMemory:
        if id in self._notes:
            raise UsageError(f"{id} was only just proposed, and cannot be changed in the same run.")
        entry = self._view.entry(id)
        memory, capabilities = entry.memory, entry.snapshot.capabilities
        if memory.status == "confirmed" or memory.role == "instruction":
            raise UsageError(f"A person confirmed or wrote memory {id}, so only a person may change it.")
        if change not in capabilities.changes:
            raise UsageError(
                f"This source cannot {change} a memory. {capabilities.read_only_because}".strip()
            )
        if id in self._changed or memory.archived or (memory.retired and change == "retire"):
            raise UsageError(f"Memory {id} is out of use already.")
        if id in self._successors:
            raise UsageError(f"Memory {id} replaces another in this run, so it has to stay.")
        return entry

    def _mark_retired(self, entry: VisibleMemory, status: str, successor: str | None = None) -> None:
        self._changed.add(entry.id)
        update = "UPDATE memory_observations SET status = ?, superseded_by = ? WHERE id = ?"
        self._view.execute(update, status, successor, entry.id)

    def _target_namespace(
        self, namespace: str | None, originals: Sequence[VisibleMemory]
    ) -> tuple[str, Snapshot]:
        choices = self._view.namespaces
        if originals:
            for entry in originals:
                self._require_same_namespace(entry, originals[0].snapshot)
            return next(choice for choice in choices.items() if choice[1] is originals[0].snapshot)
        if namespace is not None and namespace in choices:
            return namespace, choices[namespace]
        if len(choices) == 1:
            return next(iter(choices.items()))
        raise UsageError(f"Name the namespace, one of: {one_line(', '.join(choices), 2_000)}")

    def _require_same_namespace(self, entry: VisibleMemory, snapshot: Snapshot) -> None:
        if entry.snapshot is not snapshot:
            raise UsageError("Memories in different namespaces never replace each other.")

    def _guess_successor(self, entry: VisibleMemory, reason: str) -> str | None:
        """Open Agent Kit's tool takes no successor: its tasks name one in the reason, if anywhere."""
        candidates = {
            id: note.add.text for id, note in self._notes.items() if note.snapshot is entry.snapshot
        }
        candidates |= {
            id: other.memory.text
            for id, other in self._view.entries.items()
            if other.snapshot is entry.snapshot and id != entry.id and id not in self._changed
            if not other.memory.retired
        }
        words = (word.strip(".:") for word in re.split(r"[\s,;()\[\]'\"`]+", reason))
        if named := next((word for word in words if word in candidates), None):
            return named
        near = neighbours.nearest([entry.memory.text], list(candidates.values()))
        nearest = [list(candidates)[pair.second] for pair in near]
        return next(iter(sorted(nearest, key=lambda id: id not in self._notes)), None)

    def _losses(self, text: str, original: str) -> list[str]:
        # What the note adds may come from originals that are yet to be named.
        faults = merge_faults(text, [original], self._judge)
        return faults[:-1] if anchors.lost(original, text) else faults

    def _why_review(self, snapshot: Snapshot, kept: Memory, dropped: Memory) -> str:
        verdict = self._judge.compare(kept.text, dropped.text)
        if not verdict.first_suffices or anchors.lost(kept.text, dropped.text):
            return f"the successor does not say all that it does ({verdict.label}: {verdict.reason})"
        return replacement_obstacle(snapshot, kept, dropped)

    def _propose(
        self, entry: VisibleMemory, summary: str, change: Change, reason: str, doubt: str = "", *kept: Memory
    ) -> None:
        fix = Fix("review", summary, (change,), likely=not doubt)
        key = f"{type(change).__name__} {entry.memory.id}"
        finding = entry.snapshot.finding(
            CHECK, "info", self._message(reason, doubt), [entry.memory, *kept], fix, key=key
        )
        self._findings.append((finding, entry.snapshot))

    def _note_finding(self, note: _Note) -> Finding:
        snapshot, add = note.snapshot, note.add
        originals = sorted((entry.memory for entry in note.replaces), key=lambda memory: -len(memory.text))
        if not originals:
            fix = Fix("review", "Remember a new note", (add,), likely=True)
            return snapshot.finding(
                CHECK, "info", self._message(f'"{add.text}"'), (), fix, key=canonical(add.text)
            )
        fullest, *others = originals
        doubt = "; ".join(unsupported_claims(add.text, [memory.text for memory in originals]))
        doubt = doubt or merge_obstacle(snapshot, fullest, others)
        changes = tuple(
            replace(c, type=c.type or add.type, context=c.context or add.context) if isinstance(c, Add) else c
            for c in snapshot.merge(fullest, others, add.text)
        )
        summary = f"Replace {counted(len(originals), 'memory')} by one note"
        # Text made from a masked memory must not be written over the real one.
        masked = any(MARK in text for memory in originals for text in memory.strings())
        merge = None if masked else Fix("review", summary, changes, likely=not doubt)
        return snapshot.finding(
            CHECK, "info", self._message(note.reason, doubt), originals, merge, key="merge"
        )

    def _message(self, reason: str, doubt: str = "") -> str:
        why = f": {one_line(mask(reason), _LONGEST_REASON).rstrip('.')}" if reason.strip() else ""
        return f"The task {self._task} proposes it{why}." + (
            f" A person must agree: {doubt}." if doubt else ""
        )
