"""`memtend verify`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from memtend.cli import options as option
from memtend.cli.progress import progress
from memtend.cli.terminal import PARTLY, Format, print_json, say
from memtend.model.errors import UsageError

if TYPE_CHECKING:
    from memtend.model.verification import ReadingBatch, Submission

commands = typer.Typer()
_LONGEST_ARGUMENTS = 120  # a reader is shown them after every batch


@commands.command()
def verify(
    context: typer.Context,
    sources: option.Sources = None,
    agent: Annotated[
        Literal["claude", "codex", "gemini"] | None,
        typer.Option(help="Run this command-line agent as the reader."),
    ] = None,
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

    With no SOURCE, it takes this project's memory. With no option, the reader is the configured LLM.
    """
    from memtend.service.verify import verify_next, verify_submit, verify_with

    if next_batch + (submit is not None) + (agent is not None) > 1:
        raise UsageError("Give only one of --next, --submit and --agent.")
    named, options = sources or (), option.options_of(context)
    if next_batch:
        return _print_batch(verify_next(*named, **options), format)
    if submit is not None:
        verdicts = sys.stdin.buffer.read() if submit == "-" else Path(submit).expanduser().read_bytes()
        done = verify_submit(*named, verdicts=verdicts, **options)
    else:
        from memtend.agents.headless import headless_reader

        with progress() as show:
            done = verify_with(agent and headless_reader(agent), named, options, show)
    _print_submission(done, format, option.as_arguments(named, options))
    raise typer.Exit(PARTLY if done.refused or (submit is None and done.remaining) else 0)


def _print_batch(batch: "ReadingBatch", format: str) -> None:
    from msgspec.structs import replace

    if batch.repository and Path(batch.repository) == Path.cwd():
        batch = replace(batch, repository=None)
    return print_json(batch) if format == "json" else say(str(batch))


def _print_submission(submission: "Submission", format: str, arguments: str) -> None:
    if format == "json":
        return print_json(submission)
    for each in submission.refused:
        say(f"refused {each.id}: {each.reason}", "red")
    say(str(submission))
    if submission.refuted:
        arguments = arguments if len(arguments) <= _LONGEST_ARGUMENTS else ", with the same sources"
        say(f"To see the corrections: memtend fix --include refuted --dry-run{arguments}")
    return None
