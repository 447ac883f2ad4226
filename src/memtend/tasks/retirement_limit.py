"""The limit on how much of a namespace a run may retire without review."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from memtend.model.finding import Finding
from memtend.model.fix import Archive, Fix
from memtend.model.memory import STATEMENT_ROLES
from memtend.model.snapshot import Snapshot
from memtend.text.normalise import canonical

Place = tuple[str, str, str]  # source, owner and namespace

OVER_LIMIT = "It waits, because the run would have retired over a quarter of this namespace."
_LARGEST_FRACTION = 0.25


def place_of(item: Snapshot | Finding) -> Place:
    return item.source, item.owner, item.namespace


def for_review(finding: Finding, why: str) -> Finding:
    return replace(
        finding,
        message=f"{finding.message} {why}".strip(),
        fix=finding.fix and replace(finding.fix, safety="review", likely=False),
    )


class RetirementLimit:
    """Counts across all of a shard's plans. Dropping a copy of a text that stays does not count."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self._distinct: dict[Place, int] = {}  # at the start of the run
        self._lost: Counter[Place] = Counter()
        self.warnings: dict[Place, str] = {}

    def blocked(self, findings: Sequence[Finding], snapshots: Iterable[Snapshot]) -> set[str]:
        """The ids of the findings whose fixes must wait for a person. The rest count as made."""
        retiring: defaultdict[Place, list[tuple[str, Fix]]] = defaultdict(list)
        for finding in findings:
            if finding.fix and _retired_refs(finding.fix):
                retiring[place_of(finding)].append((finding.id, finding.fix))
        wanted = (snapshot for snapshot in snapshots if place_of(snapshot) in retiring)
        return {id for snapshot in wanted for id in self._blocked(snapshot, retiring[place_of(snapshot)])}

    def _blocked(self, snapshot: Snapshot, fixes: Sequence[tuple[str, Fix]]) -> list[str]:
        place = place_of(snapshot)
        live = [m for m in snapshot.memories if m.role in STATEMENT_ROLES and m.is_live(self._now)]
        texts = {memory.ref: canonical(memory.text) for memory in live}
        files = {memory.ref: memory.file for memory in snapshot.memories if memory.role == "file"}
        in_file = defaultdict(list)
        for memory in live if files else ():
            in_file[memory.file].append(memory.ref)
        # Retiring a whole file takes its notes with it.
        taken = {
            id: {
                note
                for ref in _retired_refs(fix)
                for note in (in_file[files[ref]] if ref in files else [ref])
            }
            for id, fix in fixes
        }
        gone = set().union(*taken.values())
        lost = set(texts.values()) - {text for ref, text in texts.items() if ref not in gone}
        distinct = self._distinct.setdefault(place, len(set(texts.values())))
        if place not in self.warnings and self._lost[place] + len(lost) <= _LARGEST_FRACTION * distinct:
            self._lost[place] += len(lost)
            return []
        self.warnings.setdefault(
            place,
            f"Stopped for review: the run would retire {self._lost[place] + len(lost):,} of the {distinct:,}"
            f" distinct texts, over a quarter, in namespace '{snapshot.namespace}' of {snapshot.source}.",
        )
        return [id for id, refs in taken.items() if any(texts.get(ref) in lost for ref in refs)]


def _retired_refs(fix: Fix) -> list[str]:
    archived = (change.target for change in fix.changes if isinstance(change, Archive))
    return [target.ref for target in (*fix.retires, *archived)]
