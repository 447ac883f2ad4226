"""The fixes that a person may choose in place of the one proposed."""

from msgspec.structs import replace

from memtend.model.finding import Finding
from memtend.model.fix import Change, Fix, Retire, Target
from memtend.model.memory import Memory

# The checks whose memories are rivals, so that keeping one of them settles the finding.
RIVALRIES = frozenset({"duplicate", "conflict", "overlap"})


def keep_only(finding: Finding, kept: Memory) -> Finding:
    others = (memory for memory in finding.memories if memory.ref != kept.ref)
    changes = tuple(Retire(Target.of(memory), finding.check, Target.of(kept)) for memory in others)
    return with_changes(finding, f"Keep only {kept.location}", changes)


def with_changes(finding: Finding, summary: str, changes: tuple[Change, ...]) -> Finding:
    fix = Fix("review", summary, changes, id=finding.id, namespace=finding.namespace, owner=finding.owner)
    return replace(finding, fix=fix)
