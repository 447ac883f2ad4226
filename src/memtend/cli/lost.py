"""`memtend lost`."""

import shlex
from itertools import groupby
from typing import Annotated

import typer

from memtend.cli import options as option
from memtend.cli.terminal import Format, note, print_json, printable, say, style, write
from memtend.model.errors import UsageError
from memtend.text.display import counted, local_time

commands = typer.Typer()

_FIRST_FACTS = 50


@commands.command()
def lost(
    sources: option.Sources = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A date, an age such as 7d, or a commit.")
    ] = None,
    restore: Annotated[list[str] | None, typer.Option(metavar="ID", help="Put this fact back.")] = None,
    show_all: Annotated[bool, typer.Option("--all", "-a", help="List every fact.")] = False,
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
            from memtend.cli.changes import print_problems
            from memtend.service.restoring_facts import restore_facts

            outcome = restore_facts(checker.workspace, facts, ",".join(restore).replace(",", " ").split())
            if format == "json":
                print_json(outcome)
            else:
                print_problems(outcome)
                if outcome.run:
                    say(
                        f"Restored to {counted(len(outcome.done), 'file')}. `memtend undo` takes it back.",
                        "green",
                    )
            raise typer.Exit(outcome.exit_code)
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
