"""The only module that writes to the terminal, and so the place where the command line masks credentials.

Results go to standard output, all else to standard error.
"""

import io
import os
import re
import sys
from typing import Annotated, Literal, TypeVar

import typer

from memtend.model.errors import UsageError
from memtend.text.display import visible, without_tokens

FAILED, PARTLY = 2, 3  # exit codes

Value = TypeVar("Value")

_CONTROL_SEQUENCE = re.compile(r"(\r|\x1b\[[\d;]*[mK])")
_PLAIN_WORDS = re.compile(r"(?:[A-Z]?[a-z]{1,12}[,.]?(?: |$))*+")  # not worth loading the detectors for
_prints_only_findings = False

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")]
Format = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]


def set_up(*, prints_only_findings: bool) -> None:
    """Findings are made from masked memories, so a command that prints nothing else is spared the search."""
    global _prints_only_findings
    _prints_only_findings = prints_only_findings
    # Windows gives a redirected stream a code page, which lacks most characters that a memory may hold.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace"
            )


def printable(value: Value) -> Value:
    """Mask a value whole, before it is cut or formatted. Each line is masked again when it is written."""
    if _prints_only_findings or (isinstance(value, str) and _PLAIN_WORDS.fullmatch(value)):
        return value
    from memtend.text.masking import masked

    return masked(value)


def style(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Colour a piece of a line for `write`. The text stays text."""
    return typer.style(visible(text), fg=colour, bold=bold or None, dim=dim or None)


def write(line: str, *, err: bool = False, nl: bool = True) -> None:
    """Print a line that is made of styled pieces."""
    pieces = _CONTROL_SEQUENCE.split(line)
    pieces[::2] = map(visible, printable(pieces[::2]))
    typer.echo("".join(pieces), err=err, nl=nl)


def say(text: str = "", colour: str | None = None, *, bold: bool = False, dim: bool = False) -> None:
    typer.echo(style(printable(text), colour, bold=bold, dim=dim))


def note(text: str, colour: str | None = None) -> None:
    typer.echo(style(printable(text), colour), err=True)


def printable_error(text: str) -> str:
    """Mask a message that may quote any input, whatever the command."""
    from memtend.text.masking import masked_error

    return masked_error(text)


def print_error(text: str, colour: str = "red", *, err: bool = True) -> None:
    typer.echo(style(printable_error(text), colour), err=err)


def reveal(credential: str) -> None:
    """Print a credential that memtend has just made for the user."""
    typer.echo(credential)


def from_home(path: str) -> str:
    """A path below the home folder, written from ~."""
    home = os.path.expanduser("~") + os.sep  # noqa: PTH111  Path.home() raises if there is none
    return f"~{os.sep}{path.removeprefix(home)}" if path.startswith(home) else path


def print_json(value: object) -> None:
    """Print JSON values, dataclasses and model values. Escaping all but ASCII keeps text as text."""
    import json

    import msgspec

    typer.echo(without_tokens(json.dumps(msgspec.to_builtins(printable(value)), indent=2)))


def is_terminal(*, err: bool = False) -> bool:
    return (sys.stderr if err else sys.stdout).isatty()


def discard_output() -> None:
    """After a closed pipe, where Python would try once more to flush on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def has_terminal() -> bool:
    return sys.stdin.isatty()


def confirm(question: str, *, yes: bool, default: bool = False) -> None:
    """Return if the user agrees; otherwise end the command."""
    if yes:
        return
    if not has_terminal():
        raise UsageError("Nothing was changed: there is no terminal to ask on. Add --yes to go ahead.")
    if not typer.confirm(visible(printable(question)), default=default, err=True):
        note("Nothing was changed.")
        raise typer.Exit


def edit_text(text: str) -> str:
    """The text as the user's editor leaves it, or a new line if none is set. Empty if the editor fails."""
    import subprocess
    import tempfile
    from pathlib import Path

    if not (editor := os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        return input("  New text: ").strip()
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "note.md")).write_text(text, "utf-8")
        has_failed = subprocess.call(f'{editor} "{file}"', shell=True)  # the setting may hold options
        return "" if has_failed else file.read_text("utf-8", errors="replace").strip()
