"""`memtend undo`, `history` and `dismiss`."""

from collections import deque
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import to_builtins

from memtend.cli.memories import Db
from memtend.cli.options import db_argument
from memtend.cli.progress import progress
from memtend.cli.terminal import Format, Yes, confirm, print_json, say
from memtend.model.errors import UsageError
from memtend.text.display import counted, local_time, one_line

if TYPE_CHECKING:
    from memtend.model.run import MadeFix, Run

commands = typer.Typer()

RunId = Annotated[str | None, typer.Argument(metavar="[RUN]", help="A run's id, or its start.")]


@commands.command()
def undo(
    run: RunId = None,
    source: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH|URL",
            help="Where a source has moved to, or its URL with the password, which is never kept.",
        ),
    ] = None,
    fix: Annotated[
        list[str] | None,
        typer.Option(metavar="FINDING", help="Take back only this fix. `memtend history RUN` lists them."),
    ] = None,
    yes: Yes = False,
    db: Db = None,
) -> None:
    """Take back a run, by default the latest. Later edits are kept."""
    from memtend.cli.changes import print_problems
    from memtend.service import runs

    found = runs.find_run(run, db=db)
    say(_describe(found))
    confirm(f"Undo {counted(len(fix), 'fix')} of this run?" if fix else "Undo this run?", yes=yes)
    with progress() as show:
        outcome = runs.undo(found.id, fixes=fix or (), sources=source or (), progress=show, db=db)
    shown = {0: "", 1: " Its finding is shown again, and no task will make the fix."}.get(
        len(outcome.done), " Their findings are shown again, and no task will make the fixes."
    )
    say(f"Took back {counted(len(outcome.done), 'fix')}.{shown}", "green" if outcome.done else None)
    for id in outcome.masked:
        say(f"Restored {id} with REDACTED for a credential that the source no longer holds.", "yellow")
    if found.redactions:
        say(f"{counted(found.redactions, 'redaction')} cannot be undone.")
    print_problems(outcome)
    if outcome.skipped:
        say(f"To see what is still in the journal: memtend history {found.id}{db_argument(db)}")
    if outcome.failures:
        say("The run stays in the journal. If its source has moved, name the new place with --source.")
    raise typer.Exit(outcome.exit_code)


@commands.command()
def history(
    run: RunId = None,
    limit: Annotated[int, typer.Option(min=1, help="How many runs to list.")] = 20,
    format: Format = "text",
    purge: Annotated[
        bool, typer.Option("--purge", help="Destroy the journal's text for RUN or --namespace.")
    ] = False,
    namespace: Annotated[
        str | None, typer.Option(metavar="NS", help="With --purge: an erased user's.")
    ] = None,
    yes: Yes = False,
    db: Db = None,
) -> None:
    """List the runs that changed something, or show what one changed."""
    from memtend.cli.changes import print_diff
    from memtend.service import runs

    if namespace is not None and not purge:
        raise UsageError("--namespace goes with --purge.")
    if purge:
        if run is None and namespace is None:
            raise UsageError("Name the run, or the --namespace, whose journal entries are to be destroyed.")
        confirm("Destroy these journal entries? Their fixes can then not be undone.", yes=yes)
        say(f"Destroyed {counted(runs.purge_history(run, namespace=namespace, db=db), 'journal entry')}.")
        return
    listed = [runs.find_run(run, db=db)] if run else runs.history(limit, db=db)
    if format == "json":
        fixes: list[MadeFix] = []
        deque(runs.changes(listed[0].id, fixes.extend, db=db) if run else (), maxlen=0)
        print_json([{**to_builtins(listed[0]), "findings": fixes}] if run else listed)
        return
    say("\n".join(map(_describe, listed)) or "No run has changed anything yet.")
    if run:
        print_diff(runs.changes(listed[0].id, _print_fixes, db=db))


@commands.command()
def dismiss(
    findings: Annotated[
        list[str], typer.Argument(metavar="FINDING...", help="A finding's id, or its start.")
    ],
    undo: Annotated[bool, typer.Option("--undo", help="Show a dismissed finding again.")] = False,
    db: Db = None,
) -> None:
    """Keep a finding quiet until its text changes."""
    from memtend.service import runs

    for finding in findings:
        whole = runs.dismiss(finding, undo=undo, db=db)
        say(f"{whole} will be shown again." if undo else f"{whole} stays quiet until its text changes.")


def _print_fixes(fixes: "list[MadeFix]") -> None:
    for made in fixes:
        parts = (made.id, made.check, made.location, made.summary, one_line(made.text, 80))
        say("  ".join(filter(None, parts)))


def _describe(run: "Run") -> str:
    size = counted(run.fixes, "fix") + (
        f" ({counted(run.redactions, 'redaction')})" if run.redactions else ""
    )
    where = ", ".join(address.key for address in run.sources)
    state = "  undone" if run.undone_at else ""
    return f"{run.id}  {local_time(run.started_at)}  {run.kind}  {size}  {where}{state}"
