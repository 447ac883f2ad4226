"""Plans, and what came of carrying them out."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from msgspec import Struct

from memtend.model.errors import NotFoundError, UsageError
from memtend.model.finding import Finding
from memtend.model.fix import Fix
from memtend.model.source import Address, Skipped

AnyRun = TypeVar("AnyRun")


class Plan(Struct, frozen=True):
    """The findings whose fixes are to be made. No two of the fixes get in each other's way."""

    findings: Sequence[Finding]
    deferred: Sequence[Skipped] = ()  # wanted too, but they need a memory that an earlier fix takes

    @property
    def destroys(self) -> bool:
        return any(finding.fix and finding.fix.destroys for finding in self.findings)

    def fixes_by_source(self) -> dict[str, list[Fix]]:
        fixes: dict[str, list[Fix]] = {}
        for finding in self.findings:
            if finding.fix:
                fixes.setdefault(finding.source, []).append(finding.fix)
        return fixes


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


class Outcome(Struct, kw_only=True):
    """What applying a plan, or undoing a run, did."""

    run: str | None = None  # None if nothing was written
    done: list[str] = []  # finding ids
    skipped: list[Skipped] = []
    failures: list[str] = []  # sources that could not be written, with the cause
    unreachable: list[str] = []  # copies of redacted secrets that memtend cannot clear

    @property
    def exit_code(self) -> int:
        if self.failures and not self.done:
            return 2
        return 3 if self.failures or self.skipped else 0


def only_run(matches: Sequence[AnyRun], prefix: str, lister: str) -> AnyRun:
    """The one run whose id starts so. `lister` is the command that shows them all."""
    if len(matches) > 1:
        raise UsageError(f"{len(matches)} runs start with {prefix}. Give more of the id.")
    if not matches:
        raise NotFoundError(f"There is no run {prefix}. `memtend {lister}` lists them.")
    return matches[0]


def new_run_id() -> str:
    return os.urandom(5).hex()
