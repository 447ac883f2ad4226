"""`memtend review`: the findings and proposals that tasks have queued."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from memtend.cli import options as option
from memtend.cli.tasks import maintained
from memtend.cli.terminal import Format, Yes, confirm, print_json, say, style
from memtend.model.errors import UsageError
from memtend.text.display import counted

if TYPE_CHECKING:
    from memtend.model.finding import Finding
    from memtend.model.run import Outcome
    from memtend.service.reviews import Reviews

commands = typer.Typer()
review = typer.Typer()
commands.add_typer(review, name="review")

One = Annotated[str, typer.Argument(metavar="FINDING", help="A finding's id, or its start.")]
Several = Annotated[list[str] | None, typer.Argument(metavar="[FINDING]...", help="Ids, or their starts.")]
Check = Annotated[
    list[str] | None, typer.Option("--check", metavar="CHECK", help="The findings of this check.")
]
Run = Annotated[str | None, typer.Option("--run", metavar="RUN", help="What the agent proposed in this run.")]


@review.callback(invoke_without_command=True)
def _list(
    context: typer.Context,
    check: Check = None,
    run: Run = None,
    namespace: option.Namespace = None,
    limit: Annotated[int, typer.Option(help="How many to show.")] = 20,
    offset: Annotated[int, typer.Option(help="How many to pass over.")] = 0,
    format: Format = "text",
) -> None:
    """Show what tasks have queued for review, and decide on it."""
    if decision := context.invoked_subcommand:
        if check or run or namespace:  # it would decide on more than was chosen
            raise UsageError(
                f"Options before '{decision}' only filter the list. See memtend review {decision} --help"
            )
        return
    from memtend.model.report import finding_dict

    with _opened() as reviews:
        page = reviews.page(check=check or (), run=run, namespace=namespace, limit=limit, offset=offset)
    if format == "json":
        print_json({"total": page.total, "findings": [finding_dict(f, f.source) for f in page.items]})
        return
    for finding in page.items:
        _print(finding)
    if page.total:
        say(f"{len(page.items):,} of {page.total:,}. To decide on them: memtend review --help")
    else:
        say("Nothing waits for review. `memtend run scan` looks again.")


@review.command()
def accept(findings: Several = None, check: Check = None, run: Run = None, yes: Yes = False) -> None:
    """Make the proposed fixes."""
    from memtend.cli.changes import FIRST_FIXES, warn_of_redaction

    with _opened() as reviews:
        chosen = reviews.get_many(_chosen(reviews, findings, check, run))
        for finding in chosen[:FIRST_FIXES]:
            _print(finding)
        if any(finding.fix and finding.fix.destroys for finding in chosen):
            warn_of_redaction()
        confirm(f"Make {counted(len(chosen), 'fix')}?", yes=yes)
        _end(reviews.accept([finding.id for finding in chosen], destroy=True))


@review.command()
def keep(finding: One, memory: Annotated[str, typer.Argument(help="The id of the memory to keep.")]) -> None:
    """Keep one of a finding's memories, and supersede the others."""
    with _opened() as reviews:
        _end(reviews.keep(reviews.whole_id(finding), memory))


@review.command()
def edit(finding: One, text: Annotated[str, typer.Argument(help="The note, in your own words.")]) -> None:
    """Make a merge, a rewrite or a new note with your own text."""
    with _opened() as reviews:
        _end(reviews.edit(reviews.whole_id(finding), text))


@review.command()
def archive(
    findings: Several = None,
    check: Check = None,
    memory: Annotated[str | None, typer.Option(metavar="ID", help="Which of a finding's memories.")] = None,
    yes: Yes = False,
) -> None:
    """Archive the findings' memories. Where a source cannot archive, they are removed."""
    with _opened() as reviews:
        ids = _chosen(reviews, findings, check, None)
        confirm(f"Archive the memories of {counted(len(ids), 'finding')}?", yes=yes)
        _end(reviews.archive(ids, memory))


@review.command()
def dismiss(findings: Several = None, check: Check = None, run: Run = None) -> None:
    """Keep findings quiet until their text changes."""
    with _opened() as reviews:
        say(f"Dismissed {counted(len(reviews.dismiss(_chosen(reviews, findings, check, run))), 'finding')}.")


@contextmanager
def _opened() -> "Iterator[Reviews]":
    from memtend.service.reviews import Reviews

    with maintained() as maintenance:
        yield Reviews(maintenance)


def _chosen(
    reviews: "Reviews", findings: list[str] | None, check: list[str] | None, run: str | None
) -> list[str]:
    if not (findings or check or run):
        raise UsageError("Name the findings, or choose them with an option such as --check.")
    named = [reviews.whole_id(finding) for finding in findings or ()]
    if ids := [*named, *(reviews.ids(check=check or (), run=run) if check or run else ())]:
        return ids
    raise UsageError("No such finding waits for review.")


def _print(finding: "Finding") -> None:
    from memtend.cli.changes import FIRST_MEMORIES, print_fix

    if not finding.fix:
        label = style(f"{finding.check}, {finding.id}", dim=True)
        typer.echo(f"{style(finding.location, bold=True)}  {label}")
    print_fix(finding)
    if len(finding.memories) > 1:
        say(f"  memories: {', '.join(memory.id for memory in finding.memories[:FIRST_MEMORIES])}", dim=True)
    say()


def _end(outcome: "Outcome") -> None:
    from memtend.cli.changes import print_problems

    say(
        f"Made {counted(len(outcome.done), 'fix')}."
        + (f" Its run, for `memtend undo`: {outcome.run}" if outcome.run else "")
    )
    print_problems(outcome)
    raise typer.Exit(outcome.exit_code)
