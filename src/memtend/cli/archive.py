"""`memtend archive`: the memories that fixes moved out of files."""

import json
from contextlib import suppress
from typing import Annotated

import typer

from memtend.cli.terminal import Format, Yes, confirm, from_home, print_json, say
from memtend.model.errors import UsageError
from memtend.model.memory import strings_in
from memtend.text.display import counted, local_time, one_line

commands = typer.Typer()
archive = typer.Typer(help="List the memories that were archived from files, and bring them back.")
commands.add_typer(archive, name="archive", no_args_is_help=True)


@archive.command("list")
def list_archived(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Files or folders.", show_default=False)
    ] = None,
    format: Format = "text",
) -> None:
    """List what was archived from these files and folders, or from those in the usual places."""
    from memtend.service.archives import archived

    memories, file = archived(*sources or ()), None
    if format == "json":
        print_json(memories)
        return
    for memory in memories:
        if memory.file != file:
            say(from_home(file := memory.file), "cyan")
        say(f"  {memory.id}  {local_time(memory.archived_at)}  {memory.reason}  {_gist(memory.text)}")
    if not memories:
        say("Nothing has been archived here.")


def _gist(text: str) -> str:
    """A record's longest string says more than its start, which is usually an id."""
    with suppress(ValueError, RecursionError):
        text = max(strings_in(json.loads(text)), key=len)
    return one_line(text, 120)


@archive.command()
def restore(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or their starts.", show_default=False)
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="The file or folder, if it is not in the usual places."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="All that was archived from --source.")] = False,
    yes: Yes = False,
) -> None:
    """Put archived memories back where they stood. `memtend undo` takes that back."""
    from memtend.cli.changes import print_problems
    from memtend.service.archives import archived, unarchive

    if bool(ids) == everything or (everything and not source):
        raise UsageError("Give the ids that `memtend archive list` shows, or --all with --source.")
    if everything and (ids := [memory.id for memory in archived(*source or ())]):
        confirm(f"Restore {counted(len(ids), 'memory')}?", yes=yes)
    outcome = unarchive(ids or (), *source or ())
    back = f" To take that back: memtend undo {outcome.run}" if outcome.run else ""
    say(f"Restored {counted(len(outcome.done), 'memory')}.{back}", "green" if outcome.done else None)
    print_problems(outcome)
    raise typer.Exit(outcome.exit_code)
