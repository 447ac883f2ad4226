"""Fixes that several checks offer."""

from collections.abc import Sequence

from memtend.model.errors import UsageError
from memtend.model.fix import Archive, Fix, Retire, Rewrite, Safety, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.display import counted


def _which(memories: Sequence[Memory]) -> str:
    return "this memory" if len(memories) == 1 else counted(len(memories), "memory")


def retiring(snapshot: Snapshot, memories: Sequence[Memory], reason: str, safety: Safety = "review") -> Fix:
    verb = "Retire" if snapshot.capabilities.retires_softly else "Remove"
    changes = tuple(Retire(Target.of(memory), reason) for memory in memories)
    return Fix(safety, f"{verb} {_which(memories)}", changes)


def can_archive(snapshot: Snapshot) -> bool:
    return "archive" in snapshot.capabilities.changes


def archiving(
    snapshot: Snapshot, memories: Sequence[Memory], reason: str, safety: Safety = "review", summary: str = ""
) -> Fix:
    """Archive the memories. Removing them is never a substitute."""
    if not can_archive(snapshot):
        raise UsageError(f"{snapshot.source} has no archive, so its memories cannot be archived.")
    changes = tuple(Archive(Target.of(memory), reason) for memory in memories)
    return Fix(safety, summary or f"Archive {_which(memories)}", changes)


def rewriting(memory: Memory, text: str, summary: str, context: str | None = None) -> Fix:
    return Fix("review", summary, (Rewrite(Target.of(memory), text, context),))
