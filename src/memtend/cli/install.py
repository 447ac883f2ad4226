"""`memtend install` and `memtend hook`."""

import json
import sys
from typing import Annotated

import typer

from memtend.cli.terminal import Yes, confirm, from_home, note, say

commands = typer.Typer()

AgentName = Annotated[str, typer.Argument(help="claude-code, codex or gemini.")]


@commands.command()
def install(
    agent: AgentName,
    project: Annotated[
        bool, typer.Option("--project", help="For this project, not for all of yours.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take out what was added.")] = False,
    yes: Yes = False,
) -> None:
    """Add memtend's hooks and skill to a coding agent."""
    from memtend.agents.installer import Installation
    from memtend.agents.profiles import profile_of

    profile = profile_of(agent)
    planned = Installation(profile, project=project, remove=remove)
    for path in planned.left_alone:
        note(f"{from_home(str(path))} is not as memtend wrote it, so it stays as it is.", "yellow")
    if not planned.edits:
        say(f"memtend is {'not installed' if remove else 'already installed'} in {agent}.")
        return
    sign, colour = ("-", "red") if remove else ("+", "green")
    for edit in planned.edits:
        say(from_home(edit.unit), "cyan")
        if edit.unit != str(planned.settings.resolve()):
            say(f"  {sign} the skill with which the agent checks and verifies its memory", colour)
            continue
        for event, entry in planned.hooks.items():
            tools = f" ({entry['matcher']})" if "matcher" in entry else ""
            say(f"  {sign} {event}{tools}: {entry['hooks'][0]['command']}", colour)
    confirm("Remove these?" if remove else "Add these?", yes=yes)
    planned.carry_out()
    say(
        "Removed." if remove else f"Installed, from the next session on. {profile.next_step}".strip(), "green"
    )


@commands.command()
def hook(agent: AgentName) -> None:
    """Answer an agent's hook. The event's JSON is read from standard input."""
    from memtend.cli.hook import answer

    answer(agent, lambda: json.loads(sys.stdin.read()))
