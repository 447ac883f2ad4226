"""Plans, diffs and outcomes as text."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from memtend.cli.terminal import note, print_error, say, style, write
from memtend.model.finding import Finding
from memtend.model.run import Outcome, Plan
from memtend.text.display import counted

if TYPE_CHECKING:
    from memtend.engine.diff import DiffLine

_COLOURS = {"-": "red", "+": "green", "=": None}
FIRST_FIXES = 50
FIRST_MEMORIES = 10
_FIRST_LINES = 24
_FIRST_SKIPPED = 20


def print_plan(plan: Plan, *, everything: bool) -> None:
    shown = plan.findings if everything else plan.findings[:FIRST_FIXES]
    for finding in shown:
        print_fix(finding, everything=everything)
        say()
    if len(shown) < len(plan.findings):
        say(f"… and {len(plan.findings) - len(shown):,} more: --dry-run shows them all.\n", dim=True)


def print_fix(finding: Finding, *, everything: bool = False) -> None:
    """A finding with no fix is shown by its memories."""
    from memtend.engine.diff import DiffLine, fix_diff

    if finding.fix is None:
        say(f"  {finding.message}", dim=True)
        print_diff(DiffLine("=", m.location, m.text) for m in finding.memories[:FIRST_MEMORIES])
        return
    label = f"{finding.check}, {finding.fix.tier}, {finding.id}"
    write(f"{style(finding.fix.summary, bold=True)}  {style(label, dim=True)}")
    say(f"  {finding.message}", dim=True)
    lines = fix_diff(finding)
    print_diff(lines if everything else islice(lines, _FIRST_LINES))
    if rest := sum(1 for _ in lines):
        say(f"  … and {rest:,} more", dim=True)


def print_diff(lines: "Iterable[DiffLine]") -> None:
    place = None
    for sign, location, text in lines:
        if location != place:
            say(f"  {(place := location)}", "cyan")
        for row in text.splitlines() or [""]:
            say(f"  {sign} {row}", _COLOURS[sign])


def warn_of_redaction() -> None:
    note("Redaction destroys the values and cannot be undone. Rotate any credentials all the same.", "red")


def print_problems(outcome: Outcome) -> None:
    """What was skipped, what failed, and where redacted secrets still are."""
    for skipped in outcome.skipped[:_FIRST_SKIPPED]:
        print_error(f"Skipped {skipped.fix}: {skipped.reason}", "yellow", err=False)
    if rest := outcome.skipped[_FIRST_SKIPPED:]:
        say(f"… and {counted(len(rest), 'more fix')}.", "yellow")
    for copy in outcome.unreachable:
        say(f"Out of reach: {copy}", "yellow")
    for failure in outcome.failures:
        print_error(f"memtend: {failure}")
