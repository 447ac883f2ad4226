"""`memtend verify`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memtend.cli import options as option
from memtend.cli.terminal import PARTLY, Format, print_json, say
from memtend.model.errors import UsageError
from memtend.text.display import counted

if TYPE_CHECKING:
    from memtend.model.verification import Submission

commands = typer.Typer()


@commands.command()
def verify(
    context: typer.Context,
    sources: option.Sources = None,
    next_batch: Annotated[bool, typer.Option("--next", help="Print the next batch to read.")] = False,
    submit: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Take a reader's verdicts, as JSON. - is standard input."),
    ] = None,
    format: Format = "text",
    repo: option.Repo = None,
    namespace: option.Namespace = None,
    sample: option.Sample = None,
    map: option.Map = None,
    table: option.Table = None,
) -> None:
    """Have a reader verify the memories that need it. No memory is changed.

    With no SOURCE, it takes this project's memory.
    """
    from msgspec.structs import replace

    from memtend.service.verify import open_verifier

    if next_batch and submit is not None:
        raise UsageError("Give --next or --submit, not both.")
    options = option.options_of(context)
    arguments = option.as_arguments(sources or (), options)
    with open_verifier(sources or (), options) as verifier:
        if submit is not None:
            submission = verifier.submit(
                sys.stdin.buffer.read() if submit == "-" else Path(submit).read_bytes()
            )
            _print_submission(submission, format, arguments)
            raise typer.Exit(PARTLY if submission.refused else 0)
        batch = verifier.next()
    if batch.repository and Path(batch.repository) == Path.cwd():
        batch = replace(batch, repository=None)
    if format == "json":
        print_json(batch)
    else:
        say(str(batch))


def _print_submission(submission: "Submission", format: str, arguments: str) -> None:
    if format == "json":
        return print_json(submission)
    for each in submission.refused:
        say(f"refused {each.id}: {each.reason}", "red")
    taken = counted(len(submission.accepted), "verdict")
    say(f"{taken} accepted, {submission.refuted:,} of them false. {submission.remaining:,} still due.")
    if submission.refuted:
        say(f"To see the corrections: memtend fix --include refuted --dry-run{arguments}")
    return None
