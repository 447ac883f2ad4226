"""The limits that hold for every fix, whichever check or agent proposed it."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.finding import Finding
from memtend.model.fix import Change, Retire, targets_of
from memtend.model.memory import MASKED_REF, Memory
from memtend.model.snapshot import FINDING_ID_LENGTH, Snapshot

_UNTIL_RENAMED = "There is no fix until the file or id that holds a credential is renamed."


def apply_fix_policy(findings: Iterable[Finding], snapshot: Snapshot) -> Iterator[Finding]:
    """Drop the fixes that the source cannot make, and leave to a person those that need one."""
    by_ref: dict[str, Memory] = {}
    taken: set[str] = set()
    last_derived: dict[str, str] = {}
    for finding in findings:
        by_ref = by_ref or {memory.ref: memory for memory in snapshot.memories}
        # Equal texts give equal ids; each copy after the first gets an id derived from the one before.
        unique = finding.id
        if unique in taken:
            unique = last_derived[finding.id] = digest(last_derived.get(unique, unique))[:FINDING_ID_LENGTH]
        taken.add(unique)
        yield _limit(replace(finding, id=unique), snapshot, by_ref)


def _limit(finding: Finding, snapshot: Snapshot, by_ref: Mapping[str, Memory]) -> Finding:
    fix, capabilities = finding.fix, snapshot.capabilities
    if fix is None:
        return finding
    if not capabilities.allow(fix):
        return replace(
            finding, fix=None, message=f"{finding.message} {capabilities.read_only_because}".strip()
        )
    if any(target.ref.startswith(MASKED_REF) for target in (*fix.alters, *fix.relies_on)):
        return replace(finding, fix=None, message=f"{finding.message} {_UNTIL_RENAMED}")
    needs_person = (
        bool(snapshot.doubt) or fix.destroys or any(_changes_human_text(c, by_ref) for c in fix.changes)
    )
    doubted = snapshot.doubt and fix.tier != "review"
    return replace(
        finding,
        message=f"{finding.message} {snapshot.doubt}" if doubted else finding.message,
        fix=replace(
            fix,
            id=finding.id,
            needs_person=needs_person,
            safety="review" if needs_person else fix.safety,
            likely=fix.likely and not needs_person,
        ),
    )


def _changes_human_text(change: Change, by_ref: Mapping[str, Memory]) -> bool:
    for target in targets_of(change):
        memory = by_ref[target.ref]
        if memory.role == "instruction":
            return True
        if memory.status == "confirmed":
            survivor = (
                by_ref[change.successor.ref] if isinstance(change, Retire) and change.successor else None
            )
            if survivor is None or survivor.status != "confirmed" or survivor.text != memory.text:
                return True
    return False
