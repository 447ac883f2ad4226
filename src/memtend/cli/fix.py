"""`memtend fix`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from memtend.cli import options as option
from memtend.cli.progress import progress
from memtend.cli.terminal import PARTLY, DryRun, Yes, confirm, has_terminal, say
from memtend.model.errors import UsageError
from memtend.text.display import counted

if TYPE_CHECKING:
    from memtend.model.report import Report
    from memtend.model.run import Plan
    from memtend.service.checking import Checker

commands = typer.Typer()


@commands.command()
def fix(
    context: typer.Context,
    sources: option.Sources = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="CHECK|FINDING", help="Make these review fixes too.")
    ] = None,
    likely: Annotated[
        bool, typer.Option("--likely", help="Also make the fixes that are probably right, but not proved.")
    ] = False,
    interactive: Annotated[
        bool, typer.Option("--interactive", "-i", help="Step through the review fixes, one key each.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    repo: option.Repo = None,
    instructions: option.InstructionFiles = None,
    only: option.Only = None,
    namespace: option.Namespace = None,
    sample: option.Sample = None,
    map: option.Map = None,
    table: option.Table = None,
    history: option.History = None,
    embedder: option.Embedder = None,
    embedder_url: option.EmbedderUrl = None,
) -> None:
    """Show the safe fixes as a diff, ask once, and make them.

    With no SOURCE, it keeps to the current project's memory. `memtend undo` takes a run back.
    """
    from memtend.cli.changes import print_plan
    from memtend.cli.interactive import step_through
    from memtend.service.checking import Checker

    if interactive and not has_terminal():
        raise UsageError("--interactive needs a terminal. Name fixes with --include instead.")
    options = option.options_of(context)
    with Checker(sources or (), options, include=include or ()) as checker:
        if not dry_run:
            checker.recover()
        with progress() as show:
            report = checker.scan(show)
        plan = checker.plan(report, include or (), likely=likely)
        print_plan(plan, everything=dry_run)
        if interactive:
            able = {source.address.key: source.capabilities for source in checker.sources}
            plan, dismissed = step_through(report, plan, able)
            if dismissed and not dry_run:
                checker.dismiss(dismissed)
                say(f"Dismissed {counted(len(dismissed), 'finding')}.")
        if dry_run or not plan.findings:
            say(f"Would make {counted(len(plan.findings), 'fix')}." if plan.findings else "Nothing to fix.")
            code = 0
        else:
            code = _apply(checker, plan, yes, reviewed=interactive)
    _print_rest(report, plan, option.as_arguments(sources or (), options), interactive)
    raise typer.Exit(code or (PARTLY if report.unchecked else 0))


def _apply(checker: "Checker", plan: "Plan", yes: bool, *, reviewed: bool) -> int:
    from memtend.cli.changes import print_problems, warn_of_redaction

    redactions = {finding.id for finding in plan.findings if finding.fix and finding.fix.destroys}
    if redactions:
        warn_of_redaction()
    # After a review, Enter must not throw the choices away.
    confirm(f"Make {counted(len(plan.findings), 'fix')}?", yes=yes, default=reviewed and not redactions)
    with progress() as show:
        outcome = checker.apply(plan, show)
    back = f" To undo: memtend undo {outcome.run}" if set(outcome.done) - redactions else ""
    say(f"Made {counted(len(outcome.done), 'fix')}.{back}", "green" if outcome.done else None)
    print_problems(outcome)
    return outcome.exit_code


def _print_rest(report: "Report", plan: "Plan", arguments: str, reviewed: bool) -> None:
    if plan.deferred:
        say(f"{counted(len(plan.deferred), 'more fix')} must wait for these. Run the command again.")
    settled = {finding.id for finding in plan.findings} | {skipped.fix for skipped in plan.deferred}
    left = Counter(f.fix.tier for f in report.findings if f.fix and f.id not in settled and not reviewed)
    if left["likely"]:
        say(f"{counted(left['likely'], 'likely fix')}: memtend fix --likely{arguments}")
    if left["review"]:
        say(f"{counted(left['review'], 'fix')} to review: memtend fix --interactive{arguments}")
    if report.dismissed:
        say(f"{counted(len(report.dismissed), 'finding')} kept quiet: memtend check --dismissed{arguments}")
    if report.unchecked:
        first, rest = report.unchecked[0], report.unchecked[1:]
        more = f" (and {len(rest):,} more)" if rest else ""
        say(f"Not checked: {first.location}: {first.reason}{more}", "magenta")
