"""Talking to the person at the terminal. Results go to standard output, all else to standard error."""

import io
import os
import sys
from typing import Annotated, Literal

import typer

from memtend.model.errors import UsageError
from memtend.text.display import visible, without_tokens

FAILED, PARTLY = 2, 3  # exit codes

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")]
Format = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]


def write_any_text() -> None:
    """Windows gives a redirected stream a code page, which lacks most characters that a memory may hold."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace"
            )


def style(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Colour a piece of a line for `typer.echo`. The text stays text."""
    return typer.style(visible(text), fg=colour, bold=bold or None, dim=dim or None)


def say(text: str = "", colour: str | None = None, *, bold: bool = False, dim: bool = False) -> None:
    typer.echo(style(text, colour, bold=bold, dim=dim))


def note(text: str, colour: str | None = None) -> None:
    typer.echo(style(text, colour), err=True)


def from_home(path: str) -> str:
    """A path below the home folder, written from ~."""
    home = os.path.expanduser("~") + os.sep  # noqa: PTH111  Path.home() raises if there is none
    return f"~{os.sep}{path.removeprefix(home)}" if path.startswith(home) else path


def print_json(value: object) -> None:
    """Print JSON values, dataclasses and model values. Escaping all but ASCII keeps text as text."""
    import json

    import msgspec

    typer.echo(without_tokens(json.dumps(msgspec.to_builtins(value), indent=2)))


def has_terminal() -> bool:
    return sys.stdin.isatty()


def confirm(question: str, *, yes: bool, default: bool = False) -> None:
    """Return if the user agrees; otherwise end the command."""
    if yes:
        return
    if not has_terminal():
        raise UsageError("Nothing was changed: there is no terminal to ask on. Add --yes to go ahead.")
    if not typer.confirm(question, default=default, err=True):
        note("Nothing was changed.")
        raise typer.Exit
