"""Plans, runs and their outcomes."""

import os
from collections.abc import Mapping, Sequence, Set
from datetime import datetime
from typing import Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.finding import Finding
from memtend.model.fix import Fix
from memtend.model.source import Address, Skipped

AnyRun = TypeVar("AnyRun")


class Plan(Struct, frozen=True):
    """The findings whose fixes are to be made. No two of the fixes conflict."""

    findings: Sequence[Finding]
    deferred: Sequence[Skipped] = ()  # wanted too, but they need a memory that an earlier fix takes

    @property
    def destroys(self) -> bool:
        return any(finding.fix and finding.fix.destroys for finding in self.findings)


class Run(Struct, frozen=True, kw_only=True):
    """One execution: the unit of history and of undo."""

    id: str
    kind: str = "fix"  # or a task's name
    owner: str = ""  # who started it
    started_at: datetime
    undone_at: datetime | None = None
    sources: tuple[Address, ...] = ()
    fixes: int = 0
    redactions: int = 0  # among the fixes; they cannot be undone

    @property
    def only_redacted(self) -> bool:
        return 0 < self.fixes == self.redactions

    def require_undoable(self) -> None:
        if self.undone_at:
            raise UsageError(f"Run {self.id} has been undone already.")
        if self.only_redacted:
            raise UsageError(f"Run {self.id} only redacted secrets, which cannot be undone.")


class MadeFix(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """The journal's record of one fix of a run."""

    id: str  # its finding's
    check: str = ""
    summary: str = ""
    location: str = ""  # of the first memory that it alters
    text: str = ""  # of that memory, masked
    subjects: tuple[str, ...] = ()  # see `subjects_of`
    position: int = 0  # in its plan
    fix: Fix | None = None  # for making it again, when another fix to its file is undone

    @classmethod
    def of(cls, finding: Finding, position: int) -> Self:
        altered = finding.altered
        return cls(
            id=finding.fix.id if finding.fix else finding.id,
            check=finding.check,
            summary=finding.fix.summary if finding.fix else "",
            location=altered[0].location if altered else finding.location,
            text=altered[0].text if altered else "",
            subjects=subjects_of(finding),
            position=position,
            fix=finding.fix,
        )


def subjects_of(finding: Finding) -> tuple[str, ...]:
    """Hashes of the altered texts, by which an undone fix is known when it comes under another id."""
    return tuple({digest(finding.owner, finding.namespace, memory.text) for memory in finding.altered})


def was_undone(finding: Finding, undone: Set[str]) -> bool:
    """`undone` holds the ids and the subjects of the fixes that were taken back."""
    return bool(undone) and not undone.isdisjoint((finding.id, *subjects_of(finding)))


def needing_person(finding: Finding) -> Finding:
    return replace(finding, fix=finding.fix and replace(finding.fix, needs_person=True))


class Checkout(Struct, frozen=True):
    """Which version of a file a fix was made to. Outside git, only the time is known."""

    branch: str
    commit: str
    modified: float


class Placeholder(Struct, frozen=True):
    """What the journal keeps of a credential."""

    length: int
    check: str  # the start of a salted hash; may be empty
    mask: str  # what is restored if the source no longer holds it


class EditDetail(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What is journalled beside an edit."""

    made: Sequence[MadeFix] = ()  # the fixes whose first edit it is
    checkout: Checkout | None = None
    placeholders: Mapping[str, Placeholder] = {}
    remade: frozenset[str] = frozenset()  # in an undo, the fixes that are to be made again


class Outcome(Struct, kw_only=True):
    """What applying a plan, or undoing a run, did."""

    run: str | None = None  # None if nothing was written
    done: list[str] = []  # finding ids
    skipped: list[Skipped] = []
    failures: list[str] = []  # sources that could not be written, with the cause
    unreachable: list[str] = []  # copies of redacted secrets that memtend cannot clear
    masked: list[str] = []  # undone fixes whose text came back with a mask for a credential

    @property
    def exit_code(self) -> int:
        if self.failures and not self.done:
            return 2
        return 3 if self.failures or self.skipped else 0


def only_run(matches: Sequence[AnyRun], prefix: str, command: str) -> AnyRun:
    """The one run whose id starts so. `command` is the command that shows them all."""
    if len(matches) > 1:
        raise UsageError(f"{len(matches)} runs start with {prefix}. Give more of the id.")
    if not matches:
        raise NotFoundError(f"There is no run {prefix}. `memtend {command}` lists them.")
    return matches[0]


def new_run_id() -> str:
    return os.urandom(5).hex()
