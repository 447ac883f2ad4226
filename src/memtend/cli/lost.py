"""`memtend lost`."""

import shlex
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from memtend.cli import options as option
from memtend.cli.terminal import DryRun, Format, Yes, confirm, note, print_json, printable, say, style, write
from memtend.model.errors import UsageError
from memtend.text.display import counted, local_time

if TYPE_CHECKING:
    from memtend.engine.workspace import Workspace
    from memtend.service.lost_facts import LostFact

commands = typer.Typer()

_FIRST_FACTS = 50


@commands.command()
def lost(
    sources: option.Sources = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A date, an age such as 7d, or a commit.")
    ] = None,
    restore: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Put this fact back, after showing the change and asking."),
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", "-a", help="List every fact.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    format: Format = "text",
) -> None:
    """Name the facts that a rewrite dropped from Markdown memory, and restore the chosen ones.

    It reads the versions that the hooks kept, and git's last 20 commits of the memory.
    """
    from memtend.service.checking import Checker
    from memtend.service.lost_facts import find_lost
    from memtend.sources.files.markdown.source import MarkdownSource

    with Checker(sources or (), {}) as checker:
        folders = [source for source in checker.sources if isinstance(source, MarkdownSource)]
        if not folders:
            raise UsageError("`memtend lost` reads the history of Markdown memory, and there is none here.")
        if sources and len(folders) < len(checker.sources):
            note("Only the Markdown among these sources is read.", "yellow")
        facts = find_lost(checker.workspace, folders, since)
        if restore:
            ids = ",".join(restore).replace(",", " ").split()
            raise typer.Exit(_restore(checker.workspace, facts, ids, format, dry_run=dry_run, yes=yes))
    if format == "json":
        print_json({"lost": facts})
        return
    shown = printable(facts if show_all else facts[:_FIRST_FACTS])
    for (at, commit), group in groupby(shown, lambda fact: (local_time(fact.lost_at), fact.commit)):
        say(f"{at}, commit {commit[:7]}" if commit else at, bold=True)
        for fact in group:
            write(f"  {style(fact.id, dim=True)}  {style(fact.location, 'cyan')}")
            say(f"    {' '.join(fact.text.split())}")
            if fact.missing:
                say(f"    Gone from it: {'; '.join(fact.missing)}", "yellow")
    if not facts:
        say("No fact is missing from the versions that git and the hooks (`memtend install`) have kept.")
        return
    more = "; --all lists them all" * (len(shown) < len(facts))
    again = option.as_arguments(sources or (), {}) + (f" --since {shlex.quote(since)}" if since else "")
    say(f"\n{counted(len(facts), 'fact')} dropped{more}. To put one back: memtend lost{again} --restore ID")


def _restore(
    workspace: "Workspace", facts: "list[LostFact]", ids: list[str], format: str, *, dry_run: bool, yes: bool
) -> int:
    from memtend.cli.changes import print_plan, print_problems
    from memtend.engine.apply import apply
    from memtend.service.restoring_facts import plan_restoring

    plan, sources = plan_restoring(facts, ids)
    if format == "text":
        print_plan(printable(plan), everything=True)
    elif dry_run or not yes:
        raise UsageError("Only text can show the change. With --format json, give --yes and no --dry-run.")
    if dry_run:
        say(f"Would restore to {counted(len(plan.findings), 'file')}.")
        return 0
    confirm(f"Restore to {counted(len(plan.findings), 'file')}?", yes=yes)
    outcome = apply(workspace, plan, sources)
    if format == "json":
        print_json(outcome)
    else:
        print_problems(outcome)
        if outcome.run:
            say(f"Restored to {counted(len(outcome.done), 'file')}. `memtend undo` takes it back.", "green")
    return outcome.exit_code
