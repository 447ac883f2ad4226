"""`memtend fix --interactive`: stepping through findings at one key each."""

from collections.abc import Mapping, Sequence
from typing import Literal

import typer

from memtend.checks.registry import has_rivals
from memtend.cli.changes import print_fix
from memtend.cli.report import print_heading
from memtend.cli.terminal import edit_text, say
from memtend.engine.chosen_fixes import is_rewritable, keep_only, rewritten
from memtend.engine.plan import ReservedMemories, plan_of
from memtend.model.finding import Finding
from memtend.model.report import Report
from memtend.model.run import Plan
from memtend.model.source import Capabilities

_MOST_RIVALS = 9
# What one key decided, by the findings' ids: the finding with the fix to make, or that there is none.
_Step = dict[str, Finding | Literal["skip", "dismiss"]]


def step_through(
    report: Report, planned: Plan, able: Mapping[str, Capabilities]
) -> tuple[Plan, list[Finding]]:
    """Give the plan with the accepted fixes added, and the findings to dismiss. `able` is by source."""
    settled = {finding.id for finding in planned.findings}
    waiting = [
        f for f in report.findings if f.id not in settled and _keys(f, able[f.source], ReservedMemories())
    ]
    waiting.sort(key=lambda finding: not (finding.fix or has_rivals(finding)))
    steps: list[_Step] = []
    while True:
        decided = {id: choice for step in steps for id, choice in step.items()}
        chosen = [*planned.findings, *(choice for choice in decided.values() if isinstance(choice, Finding))]
        reserved = ReservedMemories()
        for finding in chosen:
            reserved.add(finding)
        left = [f for f in waiting if f.id not in decided and _keys(f, able[f.source], reserved)]
        if left:
            say(f"\n{len(waiting) - len(left) + 1} of {len(waiting)}", dim=True)
        step = left and _ask(left, _keys(left[0], able[left[0].source], reserved), can_go_back=bool(steps))
        if step == "b":
            steps.pop()
        elif isinstance(step, dict):
            steps.append(step)
        else:
            return plan_of(chosen), [f for f in waiting if decided.get(f.id) == "dismiss"]


def _keys(finding: Finding, able: Capabilities, reserved: ReservedMemories) -> dict[str, str]:
    """The keys that can settle a finding, beside the fixes that are chosen already, with their labels."""
    keys, memories = {}, finding.memories
    if finding.fix and not reserved.rival(finding):
        keys["y"] = "destroy the secret" if finding.fix.destroys else "accept"
    if has_rivals(finding) and "retire" in able.changes and len(memories) <= _MOST_RIVALS:
        free = (pair for pair in enumerate(memories, 1) if not reserved.rival(keep_only(finding, pair[1])))
        keys |= {str(digit): f"keep only {memory.location}" for digit, memory in free}
    is_editable = is_rewritable(finding) and "rewrite" in able.changes
    if is_editable and (keys or finding.severity != "info") and not reserved.rival(rewritten(finding, "")):
        keys["e"] = "edit"
    return keys


def _ask(left: Sequence[Finding], keys: dict[str, str], *, can_go_back: bool) -> _Step | str:
    """Ask about the first of those that are left. Going back and finishing give their key."""
    finding = left[0]
    alike = [other for other in left if _sort_of(other) == _sort_of(finding)] if _sort_of(finding) else []
    keys |= {"a": f"accept all {len(alike)} like this"} if "y" in keys and alike[1:] else {}
    keys |= {"n": "skip", "d": "dismiss"} | ({"b": "back"} if can_go_back else {}) | {"q": "finish"}
    print_heading(finding)
    print_fix(finding)
    for digit in filter(str.isdigit, keys):
        say(f"  [{digit}] {keys[digit]}", bold=True)
    while True:
        say("".join(f"  [{key}] {label}" for key, label in keys.items() if not key.isdigit()), bold=True)
        while (key := typer.getchar().lower()) not in keys:
            pass
        say(f"  {key}", dim=True)
        if key != "e":
            break
        text = edit_text(finding.memories[0].text)
        if text and text != finding.memories[0].text:
            print_fix(edited := rewritten(finding, text))
            return {finding.id: edited}
        say("  The text is as it was.", dim=True)
    if key in "bq":
        return key
    if key in "nd":
        return {finding.id: "skip" if key == "n" else "dismiss"}
    if key.isdigit():
        return {finding.id: keep_only(finding, finding.memories[int(key) - 1])}
    return {other.id: other for other in (alike if key == "a" else [finding])}


def _sort_of(finding: Finding) -> object:
    """Its check, severity and sort of change. None for a fix that must be seen by itself."""
    if (fix := finding.fix) is None or fix.destroys or fix.one_by_one:
        return None
    return finding.check, finding.severity, fix.tier, set(map(type, fix.changes))
