"""What a check reports."""

from typing import Literal

from msgspec import Struct

from memtend.model.digest import digest
from memtend.model.fix import Fix
from memtend.model.memory import Memory

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
VERSION_LENGTH = 12


class Finding(Struct, frozen=True, kw_only=True):
    """What is wrong, where and why. Its id lasts until the text that it is about changes."""

    id: str
    check: str
    severity: Severity
    message: str
    location: str
    memories: tuple[Memory, ...]
    fix: Fix | None
    source: str  # the source's key
    namespace: str
    owner: str = ""

    @property
    def version(self) -> str:
        """Changes with what the fix does and with any field of the memories, but not when lines move."""
        fix = self.fix and (self.fix.tier, self.fix.changes, self.fix.keeps)
        return digest(fix, [(memory.ref, memory.version) for memory in self.memories])[:VERSION_LENGTH]


class Unchecked(Struct, frozen=True):
    """Something that could not be checked, which is not the same as healthy."""

    location: str
    reason: str
