"""`memtend schedule`, and `memtend worker`, which runs the schedules."""

from typing import TYPE_CHECKING, Annotated

import typer

from memtend.cli import options as option
from memtend.cli.memories import Db, opened
from memtend.cli.tasks import TaskName, Write, opened_tasks, task_on_sources
from memtend.cli.terminal import Format, note, print_json, say
from memtend.model.errors import UsageError

if TYPE_CHECKING:
    from memtend.model.tasks import Schedule

commands = typer.Typer()
schedule = typer.Typer(help="List, enable, edit and disable schedules. `memtend worker` runs them.")
commands.add_typer(schedule, name="schedule")

Cron = Annotated[str | None, typer.Option(metavar="EXPRESSION", help="When it runs, as in '0 3 * * SUN'.")]
Timezone = Annotated[
    str | None,
    typer.Option("--timezone", "--tz", metavar="ZONE", help="Such as Europe/Oslo; '' is this machine's."),
]


@schedule.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, db: Db = None) -> None:
    option.pass_db_on(context, db)
    if context.invoked_subcommand is None:
        list_schedules(db=db)


@schedule.command("list")
def list_schedules(format: Format = "text", db: Db = None) -> None:
    """List the schedules. All start disabled."""
    with opened_tasks(db) as tasks:
        listed = tasks.schedules()
    print_json(listed) if format == "json" else say("\n".join(map(_describe, listed)))


@schedule.command()
def enable(
    context: typer.Context,
    task: TaskName,
    sources: option.Sources = None,
    cron: Cron = None,
    timezone: Timezone = None,
    write: Write = False,
    repo: option.Repo = None,
    namespace: option.Namespace = None,
    map: option.Map = None,
    table: option.Table = None,
    history: option.History = None,
    embedder: option.Embedder = None,
    embedder_url: option.EmbedderUrl = None,
    db: Db = None,
) -> None:
    """Run a task on a schedule, as its file is now, on these sources."""
    with task_on_sources(task, sources or (), context) as (tasks, chosen, keys):
        say(
            _describe(
                tasks.enable(chosen, keys, cron=cron, timezone=timezone, namespace=namespace, write=write)
            )
        )
    same = option.db_argument(db)
    note(f"It runs while `memtend worker{same}` or `memtend serve{same}` does.")


@schedule.command()
def edit(
    task: Annotated[str, typer.Argument()], cron: Cron = None, timezone: Timezone = None, db: Db = None
) -> None:
    """Change when a schedule ticks."""
    if cron is None and timezone is None:
        raise UsageError("Give --cron, --timezone or both.")
    with opened_tasks(db) as tasks:
        say(_describe(tasks.edit(task, cron=cron, timezone=timezone)))


@schedule.command()
def disable(task: Annotated[str, typer.Argument()], db: Db = None) -> None:
    """Stop a schedule from ticking."""
    with opened_tasks(db) as tasks:
        say(_describe(tasks.disable(task)))


@commands.command()
def worker(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[URL]...", help="Sources whose URL holds a password, which is never stored."),
    ] = None,
    patience: Annotated[
        float,
        typer.Option(min=1, metavar="SECONDS", help="Take over from a worker that is silent for so long."),
    ] = 30,
    db: Db = None,
) -> None:
    """Run schedules, background runs and re-embedding jobs, until stopped.

    On PostgreSQL, start as many as you like, on any machines: they share each run.
    """
    import signal

    from memtend.service.maintenance import Maintenance
    from memtend.text.log import log_to_stderr

    log_to_stderr(verbose=True)
    with opened(db) as store:
        serving = Maintenance(store, sources or ()).worker(patience=patience)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: serving.stop())
        note(f"Working for {store.database.location}. Press Ctrl-C to stop.")
        serving.run()


def _describe(schedule: "Schedule") -> str:
    from zoneinfo import ZoneInfo

    line = f"{schedule.task:<16} {schedule.cron:<14} {schedule.timezone}"
    if not (schedule.next_at and schedule.request):
        return f"{line}  disabled"
    line += f"  next {schedule.next_at.astimezone(ZoneInfo(schedule.timezone)):%a %Y-%m-%d %H:%M}"
    line += "  may write" if schedule.request.write else ""
    line += f"  {', '.join(address.key for address in schedule.request.sources)}"
    return line + ("  (its file has changed: enable it again to use that)" if schedule.outdated else "")
