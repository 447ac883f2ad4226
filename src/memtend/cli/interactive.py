"""`memtend fix --interactive`: stepping through review fixes at one key each."""

import typer

from memtend.checks.registry import has_rivals
from memtend.cli.changes import print_fix
from memtend.cli.report import print_heading
from memtend.cli.terminal import say
from memtend.engine.chosen_fixes import keep_only
from memtend.engine.plan import ReservedMemories, plan_of
from memtend.model.finding import Finding
from memtend.model.report import Report
from memtend.model.run import Plan

_MOST_RIVALS = 9


def step_through(report: Report, planned: Plan, writable: set[str]) -> tuple[Plan, list[Finding]]:
    """Give the plan with the accepted fixes added, and the findings to dismiss."""
    claims = ReservedMemories()
    for finding in planned.findings:
        claims.add(finding)
    chosen = list(planned.findings)
    settled = {finding.id for finding in chosen}
    waiting = [f for f in report.findings if f.id not in settled and (f.fix or _rivals(f, writable))]
    dismissed = []
    for number, finding in enumerate(waiting, 1):
        if claims.rival(finding):
            continue
        answers = {"y": finding} if finding.fix else {}
        for digit, memory in enumerate(finding.memories[: _rivals(finding, writable)], 1):
            if not claims.rival(kept := keep_only(finding, memory)):
                answers[str(digit)] = kept
        if not answers:
            continue
        say(f"\n{number} of {len(waiting)}", dim=True)
        key = _ask(finding, answers)
        if key == "q":
            break
        if key == "d":
            dismissed.append(finding)
        elif key in answers:
            claims.add(answers[key])
            chosen.append(answers[key])
    return plan_of(chosen), dismissed


def _rivals(finding: Finding, writable: set[str]) -> int:
    """How many memories the person may choose between."""
    open_to_choice = has_rivals(finding) and finding.source in writable
    return len(finding.memories) if open_to_choice and len(finding.memories) <= _MOST_RIVALS else 0


def _ask(finding: Finding, answers: dict[str, Finding]) -> str:
    print_heading(finding)
    digits = [key for key in answers if key.isdigit()]
    print_fix(finding)
    for digit in digits:
        say(f"  [{digit}] keep only {finding.memories[int(digit) - 1].location}", bold=True)
    accept = "" if not finding.fix else "[y] destroy the secret  " if finding.fix.destroys else "[y] accept  "
    say(f"  {accept}[n] skip  [d] dismiss  [q] finish", bold=True)
    while (key := typer.getchar().lower()) not in {*answers, "n", "d", "q"}:
        pass
    say(f"  {key}", dim=True)
    return key
