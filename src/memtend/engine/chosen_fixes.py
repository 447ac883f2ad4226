"""The fixes that a person may choose in place of the one proposed."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from memtend.checks.registry import check_of, has_rivals
from memtend.model.errors import UsageError
from memtend.model.finding import Finding
from memtend.model.fix import Add, Archive, Change, Fix, Retire, Rewrite, Target, targets_of
from memtend.model.memory import MASKED_REF, Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import Capabilities
from memtend.text.display import counted
from memtend.text.secrets import MARK


def keep_only(finding: Finding, kept: Memory) -> Finding:
    others = (memory for memory in finding.memories if memory.ref != kept.ref)
    changes = tuple(Retire(Target.of(memory), finding.check, Target.of(kept)) for memory in others)
    return with_changes(finding, f"Keep only {kept.location}", changes)


def archived(finding: Finding, memories: Sequence[Memory]) -> Finding:
    changes = tuple(Archive(Target.of(memory), finding.check) for memory in memories)
    return with_changes(finding, f"Archive {counted(len(memories), 'memory')}", changes)


def reworded(finding: Finding, text: str, capabilities: Capabilities) -> Finding:
    """Put a person's own words in the fix. Where it writes no text, they replace its memories."""
    changes = finding.fix.changes if finding.fix else ()
    if any(isinstance(change, Add | Rewrite) for change in changes):
        changes = tuple(replace(c, text=text) if isinstance(c, Add | Rewrite) else c for c in changes)
    elif can_merge(finding):
        place = Snapshot(source="", namespace="", capabilities=capabilities, memories=())
        changes = place.merge(finding.memories[0], finding.memories[1:], text)
    elif is_rewritable(finding):
        return rewritten(finding, text)
    else:
        raise UsageError(f"Finding {finding.id} has no text to edit.")
    return with_changes(finding, "Write the edited note", changes)


def can_merge(finding: Finding) -> bool:
    """Whether one text can replace all its memories. A whole file is no note."""
    is_one_matter = len(finding.memories) == 1 or has_rivals(finding)
    return is_one_matter and all(memory.role != "file" for memory in finding.memories)


def is_rewritable(finding: Finding) -> bool:
    """Whether new words for its first memory can settle it. A mask must not be written over its secret."""
    memory, check = next(iter(finding.memories), None), check_of(finding)
    is_text = memory and memory.role in ("note", "summary", "instruction") and MARK not in memory.text
    return bool(is_text and check and check.editable)


def rewritten(finding: Finding, text: str) -> Finding:
    return with_changes(finding, "Write the edited note", (Rewrite(Target.of(finding.memories[0]), text),))


def with_changes(finding: Finding, summary: str, changes: tuple[Change, ...]) -> Finding:
    """The person chose in view of all the finding's memories, so none of them may have changed."""
    altered = {target.ref for change in changes for target in targets_of(change)}
    others = (m for m in finding.memories if m.ref not in altered and not m.ref.startswith(MASKED_REF))
    place: dict[str, Any] = {"id": finding.id, "namespace": finding.namespace, "owner": finding.owner}
    return replace(finding, fix=Fix("review", summary, changes, tuple(map(Target.of, others)), **place))
