"""The fixes that a person may choose in place of the one proposed."""

from collections.abc import Sequence

from msgspec.structs import replace

from memtend.checks.fixes import shelving
from memtend.model.errors import UsageError
from memtend.model.finding import Finding
from memtend.model.fix import Add, Change, Fix, Retire, Rewrite, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import Capabilities

# The checks whose memories are rivals, so that keeping one of them settles the finding.
RIVALRIES = frozenset({"duplicate", "conflict", "overlap"})


def keep_only(finding: Finding, kept: Memory) -> Finding:
    others = (memory for memory in finding.memories if memory.ref != kept.ref)
    changes = tuple(Retire(Target.of(memory), finding.check, Target.of(kept)) for memory in others)
    return with_changes(finding, f"Keep only {kept.location}", changes)


def shelved(finding: Finding, memories: Sequence[Memory], capabilities: Capabilities) -> Finding:
    fix = shelving(_place(finding, capabilities), memories, finding.check)
    return with_changes(finding, fix.summary, fix.changes)


def reworded(finding: Finding, text: str, capabilities: Capabilities) -> Finding:
    """Put a person's own words in the fix. Where it writes no text, they replace its memories."""
    changes = finding.fix.changes if finding.fix else ()
    if any(isinstance(change, Add | Rewrite) for change in changes):
        changes = tuple(replace(c, text=text) if isinstance(c, Add | Rewrite) else c for c in changes)
    elif len(finding.memories) == 1 or (finding.memories and finding.check in RIVALRIES):
        changes = _place(finding, capabilities).merge(finding.memories[0], finding.memories[1:], text)
    else:
        raise UsageError(f"Finding {finding.id} has no text to edit.")
    return with_changes(finding, "Write the edited note", changes)


def _place(finding: Finding, capabilities: Capabilities) -> Snapshot:
    return Snapshot(
        source=finding.source, namespace=finding.namespace, capabilities=capabilities, memories=()
    )


def with_changes(finding: Finding, summary: str, changes: tuple[Change, ...]) -> Finding:
    fix = Fix("review", summary, changes, id=finding.id, namespace=finding.namespace, owner=finding.owner)
    return replace(finding, fix=fix)
