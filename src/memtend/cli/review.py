"""`memtend review`: the findings and proposals that tasks have queued."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, NamedTuple, Unpack

import typer

from memtend.cli import options as option
from memtend.cli.memories import Db
from memtend.cli.tasks import maintained
from memtend.cli.terminal import Format, Yes, confirm, print_json, say, style, write
from memtend.model.errors import UsageError
from memtend.text.display import counted

if TYPE_CHECKING:
    from memtend.history.shown import ShownFindings
    from memtend.model.finding import Finding
    from memtend.model.run import Outcome
    from memtend.service.reviews import Filters, Reviews

commands = typer.Typer()
review = typer.Typer()
commands.add_typer(review, name="review")

FindingId = Annotated[
    str, typer.Argument(metavar="FINDING", help="A finding's id, its start, or ID@VERSION.")
]
FindingIds = Annotated[
    list[str] | None, typer.Argument(metavar="[FINDING]...", help="Ids, their starts, or ID@VERSION.")
]
Check = Annotated[
    list[str] | None, typer.Option("--check", metavar="CHECK", help="The findings of this check.")
]
Run = Annotated[str | None, typer.Option("--run", metavar="RUN", help="What the agent proposed in this run.")]
Likely = Annotated[bool, typer.Option("--likely", help="The findings with a likely fix.")]


@review.callback(invoke_without_command=True)
def _list(
    context: typer.Context,
    check: Check = None,
    run: Run = None,
    likely: Likely = False,
    namespace: option.Namespace = None,
    limit: Annotated[int, typer.Option(help="How many to show.")] = 20,
    offset: Annotated[int, typer.Option(help="How many to pass over.")] = 0,
    format: Format = "text",
    db: Db = None,
) -> None:
    """Show what tasks have queued for review, and decide on it."""
    if decision := context.invoked_subcommand:
        if check or run or likely or namespace:  # it would decide on more than was chosen
            raise UsageError(
                f"Options before '{decision}' only filter the list. See memtend review {decision} --help"
            )
        option.pass_db_on(context, db)
        return
    from memtend.model.report import finding_dict

    filters: Filters = {"check": check or (), "run": run, "likely": likely, "namespace": namespace}
    with _opened(db) as queue:
        page = queue.reviews.page(**filters, limit=limit, offset=offset)
        likely_count = sum(count.likely for count in queue.reviews.counts(**filters))
        queue.shown.save_versions("review", page.items)
    if format == "json":
        listed = [finding_dict(finding, finding.source) for finding in page.items]
        print_json({"total": page.total, "likely": likely_count, "findings": listed})
        return
    for finding in page.items:
        _print_finding(finding)
    same = option.db_argument(db)
    if page.total:
        say(f"{len(page.items):,} of {page.total:,}. To decide on them: memtend review --help")
    else:
        say(f"Nothing waits for review. `memtend run scan{same}` looks again.")
    if likely_count and not likely:
        count = counted(likely_count, "likely fix")
        say(f"{count}: see memtend review --likely{same}, and review accept --likely{same}")


@review.command()
def accept(
    findings: FindingIds = None,
    check: Check = None,
    run: Run = None,
    likely: Likely = False,
    yes: Yes = False,
    db: Db = None,
) -> None:
    """Make the proposed fixes."""
    from memtend.cli.changes import FIRST_FIXES, warn_of_redaction

    with _opened(db) as queue:
        ids = queue.choose(findings, check=check or (), run=run, likely=likely)
        chosen = queue.reviews.get_many(ids)
        for finding in chosen[:FIRST_FIXES]:
            _print_finding(finding)
        if any(finding.fix and finding.fix.destroys for finding in chosen):
            warn_of_redaction()
        confirm(f"Make {counted(len(chosen), 'fix')}?", yes=yes)
        queue.shown.save_versions("review", chosen[:FIRST_FIXES])
        _finish(queue.reviews.accept(ids, destroy=True, by_name=not (check or run or likely)), db)


@review.command()
def keep(
    finding: FindingId,
    memory: Annotated[str, typer.Argument(help="The id of the memory to keep.")],
    db: Db = None,
) -> None:
    """Keep one of a finding's memories, and supersede the others."""
    with _opened(db) as queue:
        _finish(queue.reviews.keep(queue.choose([finding])[0], memory), db)


@review.command()
def edit(
    finding: FindingId,
    text: Annotated[str, typer.Argument(help="The note, in your own words.")],
    db: Db = None,
) -> None:
    """Make a merge, a rewrite or a new note with your own text."""
    with _opened(db) as queue:
        _finish(queue.reviews.edit(queue.choose([finding])[0], text), db)


@review.command()
def archive(
    findings: FindingIds = None,
    check: Check = None,
    memory: Annotated[str | None, typer.Option(metavar="ID", help="Which of a finding's memories.")] = None,
    yes: Yes = False,
    db: Db = None,
) -> None:
    """Archive the findings' memories, where the source can archive."""
    with _opened(db) as queue:
        ids = queue.choose(findings, check=check or ())
        confirm(f"Archive the memories of {counted(len(ids), 'finding')}?", yes=yes)
        _finish(queue.reviews.archive(ids, memory), db)


@review.command()
def dismiss(findings: FindingIds = None, check: Check = None, run: Run = None, db: Db = None) -> None:
    """Keep findings quiet until their text changes."""
    with _opened(db) as queue:
        dismissed = queue.reviews.dismiss(queue.choose(findings, check=check or (), run=run))
        say(f"Dismissed {counted(len(dismissed), 'finding')}.")


class _Queue(NamedTuple):
    reviews: "Reviews"
    shown: "ShownFindings"

    def choose(self, findings: Sequence[str] | None, **filters: "Unpack[Filters]") -> list[str]:
        """Each at the version given, else at the one last listed here, else as the filter finds it."""
        from memtend.service.reviews import split_version

        if not (findings or any(filters.values())):
            raise UsageError("Name the findings, or choose them with an option such as --check.")
        named = {self.reviews.whole_id(id): version for id, version in map(split_version, findings or ())}
        found = dict(
            map(split_version, self.reviews.versioned_ids(**filters) if any(filters.values()) else ())
        )
        if not (ids := list(named | found)):
            raise UsageError("No such finding waits for review.")
        listed = self.shown.versions("review", ids)
        versions = ((id, named.get(id) or listed.get(id) or found.get(id)) for id in ids)
        return [f"{id}@{version}" if version else id for id, version in versions]


@contextmanager
def _opened(db: str | None) -> Iterator[_Queue]:
    from memtend.service.reviews import Reviews

    with maintained(db) as maintenance, maintenance.context.workspace() as workspace:
        yield _Queue(Reviews(maintenance), workspace.shown)


def _print_finding(finding: "Finding") -> None:
    from memtend.cli.changes import FIRST_MEMORIES, print_fix

    if not finding.fix:
        label = style(f"{finding.check}, {finding.id}", dim=True)
        write(f"{style(finding.location, bold=True)}  {label}")
    print_fix(finding)
    if len(finding.memories) > 1:
        say(f"  memories: {', '.join(memory.id for memory in finding.memories[:FIRST_MEMORIES])}", dim=True)
    say()


def _finish(outcome: "Outcome", db: str | None) -> None:
    from memtend.cli.changes import print_problems

    say(
        f"Made {counted(len(outcome.done), 'fix')}."
        + (f" Its run, for `memtend undo{option.db_argument(db)}`: {outcome.run}" if outcome.run else "")
    )
    print_problems(outcome)
    raise typer.Exit(outcome.exit_code)
