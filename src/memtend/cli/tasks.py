"""`memtend run`, `tasks`, `runs` and `cancel`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from memtend.cli import options as option
from memtend.cli.memories import Db
from memtend.cli.memories import opened as existing_store
from memtend.cli.progress import progress
from memtend.cli.terminal import PARTLY, DryRun, Format, note, print_json, say, style, write
from memtend.model.errors import NotFoundError, UsageError
from memtend.text.display import counted, local_time, one_line

if TYPE_CHECKING:
    from memtend.model.tasks import Decision, Task, TaskRun
    from memtend.service.maintenance import Maintenance
    from memtend.service.tasks import Tasks

commands = typer.Typer()

TaskName = Annotated[str, typer.Argument(metavar="TASK", help="A task's name, or the path of its file.")]
Write = Annotated[bool, typer.Option("--write", help="Apply what the agent proposes, rather than queue it.")]

_COLOURS = {"applied": "green", "planned": "green", "queued": "yellow", "refused": "red", "failed": "red"}


@contextmanager
def maintained(db: str | None) -> "Iterator[Maintenance]":
    from memtend.service.maintenance import Maintenance

    with existing_store(db) as store:
        yield Maintenance(store, share_journal=False)


@contextmanager
def opened_tasks(db: str | None) -> "Iterator[Tasks]":
    from memtend.service.tasks import Tasks

    with maintained(db) as maintenance:
        yield Tasks(maintenance)


@contextmanager
def task_on_sources(
    name: str, named: Sequence[str], context: typer.Context
) -> "Iterator[tuple[Tasks, Task, list[str]]]":
    """With no source named anywhere, a task runs on the project's memory and the user's own store."""
    from memtend.service.checking import source_options
    from memtend.service.maintenance import Maintenance
    from memtend.service.settings import project_root
    from memtend.service.sources import open_named, open_usual
    from memtend.service.tasks import Tasks
    from memtend.tasks.catalog import Catalog

    task, options = Catalog(project_root()).named_or_at(name), option.options_of(context)
    with ExitStack() as opened:
        db = context.params.get("db")
        store, keys = opened.enter_context(existing_store(db)), []
        if db and not (named or task.sources):
            keys, sources = [store.database.location], []
        elif named := named or task.sources or store.settings.sources:
            sources = open_named(named, source_options(options), opened)
        else:
            keys = (
                [store.database.location] if store.counts().total or context.command.name == "enable" else []
            )
            try:
                sources, unopened = open_usual(
                    store.settings, source_options(options), opened, everywhere=False
                )
            except NotFoundError:
                if not keys:
                    raise
                sources, unopened = [], []
            for place in unopened:
                note(f"Not checked: {place.location}: {place.reason}", "magenta")
        maintenance = Maintenance(store, sources, repo=options.get("repo"), share_journal=False)
        yield Tasks(maintenance), task, [*keys, *maintenance.attached]


@commands.command()
def run(
    context: typer.Context,
    task: TaskName,
    sources: option.Sources = None,
    dry_run: DryRun = False,
    write: Write = False,
    background: Annotated[
        bool, typer.Option("--background", help="Leave the run to `memtend worker`, and print its id.")
    ] = False,
    format: Format = "text",
    repo: option.Repo = None,
    namespace: option.Namespace = None,
    map: option.Map = None,
    table: option.Table = None,
    history: option.History = None,
    embedder: option.Embedder = None,
    embedder_url: option.EmbedderUrl = None,
    db: Db = None,
) -> None:
    """Run a task: consolidation, hygiene, scan, or one of your own.

    It makes the safe fixes without asking and queues the rest for `memtend review`. `memtend undo` takes
    the whole run back.
    """
    with task_on_sources(task, sources or (), context) as (tasks, chosen, keys):
        if background:
            started = tasks.start(chosen, keys, namespace=namespace, write=write, dry_run=dry_run)
            print_json(_as_json(started)) if format == "json" else say(started.id)
            when = f" after run {started.waiting_for}" if started.waiting_for else ""
            watching = f"memtend runs {started.id} --follow{option.db_argument(db)}"
            note(f"A worker will do it{when}. To watch: {watching}")
            return
        decisions: list[Decision] = []
        watch = decisions.append if format == "json" else _print_decision
        with progress() as show:
            done = tasks.run(
                chosen, keys, namespace=namespace, write=write, dry_run=dry_run, watch=watch, progress=show
            )
    _print_run(done, decisions, format, db)
    raise typer.Exit(done.exit_code)


@commands.command("tasks")
def list_tasks(format: Format = "text") -> None:
    """List the built-in tasks, and those in .memtend/tasks/ and oak/agents/."""
    from memtend.service.settings import project_root
    from memtend.tasks.catalog import Catalog

    catalog = Catalog(project_root())
    if format == "json":
        print_json(list(catalog.tasks.values()))
    for task in catalog.tasks.values() if format == "text" else ():
        needs = " (needs a language model)" if task.needs_model else ""
        say(f"{task.name:<22} {one_line(task.description or task.display_name, 120)}{needs}")
    for problem in catalog.problems:
        note(problem, "red")
    raise typer.Exit(PARTLY if catalog.problems else 0)


@commands.command()
def runs(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="A run's id, or its start.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Wait for RUN to end.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many runs to list.")] = 20,
    format: Format = "text",
    db: Db = None,
) -> None:
    """List the runs of tasks, or show one's decisions and output."""
    with opened_tasks(db) as tasks:
        if run is None:
            if follow:
                raise UsageError("Name the run to follow.")
            listed = tasks.runs(limit=limit).items
            if format == "json":
                print_json([_as_json(each) for each in listed])
            else:
                say("\n".join(map(_describe, listed)) or "No task has run yet.")
            return
        decisions: list[Decision] = []
        for decision in tasks.follow(run, wait=follow):
            decisions.append(decision) if format == "json" else _print_decision(decision)
        found = tasks.get(run)
    _print_run(found, decisions, format, db)
    raise typer.Exit(found.exit_code if follow else 0)


@commands.command()
def cancel(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or its start.")], db: Db = None
) -> None:
    """Stop a run, whichever process is doing it. What it has changed stays until you undo it."""
    with opened_tasks(db) as tasks:
        found = tasks.cancel(run)
    say(f"Run {found.id} is {found.status if found.finished else 'stopping'}.")


def _print_decision(decision: "Decision") -> None:
    if decision.action != "output":
        label = style(f"{decision.action:<8}", _COLOURS.get(decision.action), dim=decision.action == "tool")
        subject = " ".join(filter(None, (decision.subject, decision.finding)))
        text = (
            one_line(decision.text, 2_000)
            if decision.text
            else f"in {decision.namespace or 'a namespace'} (text withheld)"
        )
        write(f"{label} {style(subject, dim=True)}  {style(text)}")


def _print_run(run: "TaskRun", decisions: "Sequence[Decision]", format: str, db: str | None) -> None:
    if format == "json":
        print_json(_as_json(run) | {"decisions": decisions})
    else:
        say(f"\n{run.output}\n" if run.output else "")
        say(_describe(run), {"completed": "green", "failed": "red"}.get(run.status))
        if run.applied and not run.request.dry_run and not run.undone_at:
            say(f"To take it back: memtend undo {run.id}{option.db_argument(db)}")
    for warning in run.warnings if format == "json" else ():
        note(f"Warning: {warning}", "yellow")
    if run.error:
        note(f"memtend: {run.error}", "red")


def _as_json(run: "TaskRun") -> dict[str, object]:
    from msgspec.structs import asdict

    fields = {name: value for name, value in asdict(run).items() if name != "request"}
    sources = [address.key for address in run.request.sources]
    return fields | {"seconds": round(run.seconds, 2), "sources": sources, "dry_run": run.request.dry_run}


def _describe(run: "TaskRun") -> str:
    fixes = f"{counted(run.applied, 'fix')} {'planned (dry run)' if run.request.dry_run else 'made'}"
    tokens = run.input_tokens + run.output_tokens
    parts = [
        run.id,
        local_time(run.started_at),
        run.task,
        "undone" if run.undone_at else run.status,
        f"for run {run.waiting_for}" if run.waiting_for else "",
        f"{run.seconds:,.1f} s",
        f"{fixes}, {run.queued:,} {'would need' if run.request.dry_run else 'for'} review",
        counted(tokens, "token") if tokens else "",
        counted(len(run.warnings), "warning") if run.warnings else "",
    ]
    return "  ".join(filter(None, parts))
