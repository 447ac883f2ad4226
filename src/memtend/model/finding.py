"""What a check reports."""

from typing import Literal, NamedTuple

from msgspec import UNSET, Struct
from msgspec.structs import astuple

from memtend.model.digest import digest
from memtend.model.fix import Fix, Target
from memtend.model.memory import Memory

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
VERSION_LENGTH = 12
# Starts the journal's key of an undone finding, so that dismissing and restoring it leaves it undone.
UNDONE = "undone:"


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
    other_id: str = ""  # its id at another tier; a dismissal under that id holds too
    evidence: tuple[str, ...] = ()  # a reader's, piece by piece; the message has it too

    @property
    def version(self) -> str:
        """Changes with what the fix does and with any field of the memories, but not when lines move."""
        fix = self.fix and _without_lines((self.fix.changes, self.fix.keeps))
        return digest(fix, [(memory.ref, memory.version) for memory in self.memories])[:VERSION_LENGTH]

    @property
    def altered(self) -> list[Memory]:
        """The memories that its fix changes."""
        refs = {target.ref for target in self.fix.alters} if self.fix else ()
        return [memory for memory in self.memories if memory.ref in refs]

    @property
    def versioned_id(self) -> str:
        """How a decision names the finding exactly as it was shown."""
        return f"{self.id}@{self.version}"


def _without_lines(part: object) -> object:
    """A target's id may be its line number, so its ref and version stand for it."""
    if isinstance(part, Target):
        return part.ref, part.version
    if isinstance(part, Struct):
        return type(part).__name__, _without_lines(astuple(part))
    return [_without_lines(each) for each in part if each is not UNSET] if isinstance(part, tuple) else part


class QueuedFinding(Finding, frozen=True, kw_only=True):
    """A finding in the review queue. Decide on it as ID@VERSION."""

    version: str  # stored, so that it is the same for a reader who is not given the text
    revised: bool = False  # it has had another version, so its id alone does not say what was shown
    can_archive: bool = False  # its source can


class FindingKey(NamedTuple):
    """As much of a finding as dismissing it takes."""

    id: str
    source: str
    owner: str
    other_id: str = ""


class Unchecked(Struct, frozen=True):
    """Something that could not be checked, which is not the same as healthy."""

    location: str
    reason: str
