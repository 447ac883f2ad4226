"""Choosing the fixes to make, so that no two conflict."""

from collections.abc import Collection, Iterable, Sequence
from typing import get_args

from memtend.checks.registry import NAMES, load
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.finding import Finding
from memtend.model.fix import Tier
from memtend.model.report import Report
from memtend.model.run import Plan
from memtend.model.source import Skipped
from memtend.model.suggestions import unknown

_SHORTEST_PREFIX = 4


def plan(report: Report, include: Sequence[str] = (), *, likely: bool = False) -> Plan:
    """Plan the safe fixes, the likely ones if asked, and those of the checks and findings in `include`."""
    checks = {name for name in include if name in NAMES}
    # Naming a finding outranks having dismissed it.
    named = [_named(name, [*report.findings, *report.dismissed]) for name in include if name not in checks]
    wanted = [finding for finding in report.findings if is_wanted(finding, checks, likely=likely)]
    wanted.sort(key=lambda finding: (tier_order(finding), load(finding.check).order))
    return plan_of({finding.id: finding for finding in (*named, *wanted)}.values())


def is_wanted(finding: Finding, checks: Collection[str], *, likely: bool) -> bool:
    fix = finding.fix
    if fix is None or fix.one_by_one:
        return False
    return fix.safety == "safe" or (likely and fix.likely) or finding.check in checks


def tier_order(finding: Finding) -> int:
    return get_args(Tier).index(finding.fix.tier if finding.fix else "review")


def plan_of(findings: Iterable[Finding]) -> Plan:
    """Plan these findings' fixes. Where two need one memory, a redaction wins, then the earlier."""
    reserved = ReservedMemories()
    planned, deferred = [], []
    for finding in sorted(_not_subsumed(list(findings)), key=lambda f: not (f.fix and f.fix.destroys)):
        if rival := reserved.rival(finding):
            deferred.append(Skipped(finding.id, f"it needs a memory that the fix of {rival} takes first"))
        elif finding.fix:
            reserved.add(finding)
            planned.append(finding)
    return Plan(planned, deferred)


def _not_subsumed(findings: list[Finding]) -> list[Finding]:
    """Leave out a fix if one of a later tier retires its survivor together with all its copies."""
    retired = {
        (f.source, t.ref): tier_order(f)
        for f in sorted(findings, key=tier_order)
        if f.fix
        for t in f.fix.retires
    }

    def is_subsumed(finding: Finding) -> bool:
        fix, tier = finding.fix, tier_order(finding)
        needed = [*fix.alters, *fix.relies_on] if fix and fix.relies_on else []
        return bool(needed) and all(retired.get((finding.source, target.ref), 0) > tier for target in needed)

    return [finding for finding in findings if not is_subsumed(finding)]


class ReservedMemories:
    """The memories that the fixes chosen so far alter or rely on."""

    def __init__(self) -> None:
        self._altered: dict[tuple[str, str], str] = {}
        self._relied_on: dict[tuple[str, str], str] = {}

    def rival(self, finding: Finding) -> str | None:
        """The id of a chosen finding whose fix rules this one out."""
        if finding.fix:
            altered = [(finding.source, target.ref) for target in finding.fix.alters]
            for key in (*altered, *((finding.source, target.ref) for target in finding.fix.relies_on)):
                if key in self._altered:
                    return self._altered[key]
            return next((self._relied_on[key] for key in altered if key in self._relied_on), None)
        return None

    def add(self, finding: Finding) -> None:
        if finding.fix:
            self._altered.update(((finding.source, t.ref), finding.id) for t in finding.fix.alters)
            self._relied_on.update(((finding.source, t.ref), finding.id) for t in finding.fix.relies_on)


def id_prefix(given: str) -> str:
    if not _is_id(prefix := given.strip().lower()):
        raise UsageError(f"'{prefix}' is no finding's id. Give at least its first four digits.")
    return prefix


def match_id(prefix: str, ids: Iterable[str], missing: str = "") -> str:
    """The one finding id that starts with `prefix`. `missing` is the error where none does."""
    prefix = id_prefix(prefix)
    matches = {candidate for candidate in ids if candidate.startswith(prefix)}
    if len(matches) > 1:
        raise UsageError(f"{len(matches)} findings start with {prefix}. Give more of the id.")
    if not matches:
        raise NotFoundError(
            missing or f"There is no finding {prefix}. `memtend check` lists the current ones."
        )
    return matches.pop()


def _is_id(prefix: str) -> bool:
    return len(prefix) >= _SHORTEST_PREFIX and not prefix.strip("0123456789abcdef")


def _named(prefix: str, findings: Sequence[Finding]) -> Finding:
    if not _is_id(prefix):
        raise unknown("check or finding", prefix, NAMES)
    by_id = {finding.id: finding for finding in findings}
    finding = by_id[match_id(prefix, by_id)]
    if finding.fix is None:
        raise UsageError(f"Finding {finding.id} has no fix: {finding.message}")
    return finding
