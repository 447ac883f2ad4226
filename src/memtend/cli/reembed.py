"""`memtend reembed`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from memtend.cli.database import existing
from memtend.cli.memories import Db
from memtend.cli.options import EmbedderUrl, History, Map, Namespace, Table, options_of
from memtend.cli.progress import progress
from memtend.cli.terminal import FAILED, PARTLY, DryRun, Format, note, print_json, say
from memtend.model.errors import UsageError
from memtend.text.display import counted

if TYPE_CHECKING:
    from memtend.model.upkeep import Reembedded, ReembedPlan

commands = typer.Typer()

_OWN_STORE_ONLY = ("namespace", "limit", "force", "dry_run", "schedule_only", "db")


@commands.command()
def reembed(
    context: typer.Context,
    source: Annotated[
        str | None,
        typer.Argument(metavar="[SOURCE]", help="A Chroma, Qdrant or pgvector collection to copy."),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="MODEL", help="The model to move to.")] = None,
    embedder_url: EmbedderUrl = None,
    namespace: Namespace = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Run at most N jobs, a namespace each.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Make every vector again.")] = False,
    schedule_only: Annotated[
        bool, typer.Option("--schedule-only", help="Leave the jobs to a worker.")
    ] = False,
    dry_run: DryRun = False,
    map: Map = None,
    table: Table = None,
    history: History = None,
    db: Db = None,
    format: Format = "text",
) -> None:
    """Move to another embedding model, or make the missing vectors. Run it again to resume."""
    if source and not _is_own_store(source, table):
        return _copy(context, source, model, embedder_url, format)
    with existing(source or db, embedder_url=embedder_url) as store:
        if dry_run:
            plan = store.preview_reembed(model, namespace=namespace, force=force)
            return print_json(plan) if format == "json" else say("\n".join(_planned(plan, "Would embed")))
        with progress() as shown:
            done = store.reembed(
                model,
                namespace=namespace,
                force=force,
                limit=limit,
                schedule_only=schedule_only,
                progress=shown,
            )
    if format == "json":
        print_json(done)
    else:
        say("\n".join(_planned(done.plan, "Queued") if schedule_only else _outcome(done)))
    for error in done.embedded.errors:
        note(error, "red")
    if done.embedded.errors or done.embedded.elsewhere:
        raise typer.Exit(FAILED if done.embedded.errors and not done.embedded.texts else PARTLY)
    return None


def _planned(plan: "ReembedPlan", verb: str) -> Iterator[str]:
    for model in plan.swapped:
        yield f"The model {model} no longer gives the vectors stored under its name."
    moving = f", and {counted(plan.switches, 'namespace')} to switch" if plan.switches else ""
    yield f"{verb} {counted(plan.texts, 'text')} in {counted(plan.jobs, 'job')}{moving}."


def _outcome(done: "Reembedded") -> Iterator[str]:
    plan, embedded, status = done.plan, done.embedded, done.status
    if embedded.elsewhere:
        yield from _planned(plan, "Another process is running the jobs. Queued")
        return
    if not plan.jobs:
        yield "Every memory has its vector, and a sample matches the model. --force makes them all again."
        return
    for model in plan.swapped:
        yield f"The model {model} no longer gave the vectors stored under its name."
    switched = f" {counted(embedded.switched, 'namespace')} switched." if embedded.switched else ""
    yield f"Embedded {counted(embedded.texts, 'text')} in {counted(embedded.completed, 'job')}.{switched}"
    if left := sum(status.jobs.values()) - status.jobs["completed"]:
        yield f"{counted(left, 'job')} left. Run `memtend reembed` to go on."
    if plan.model not in (None, status.default):
        yield f"New namespaces use {status.default} until you change the setting embedder.model."


def _is_own_store(source: str, table: str | None) -> bool:
    from memtend.service.databases import holds_store

    return not table and holds_store(source)


def _copy(context: typer.Context, source: str, model: str | None, url: str | None, format: str) -> None:
    from memtend.service.checking import source_options
    from memtend.service.collections import reembed_collection
    from memtend.service.settings import load_settings
    from memtend.text.embedders import load_embedder

    for name in _OWN_STORE_ONLY:
        if context.params[name]:
            raise UsageError(
                f"--{name.replace('_', '-')} is for memtend's own store. A collection is copied whole."
            )
    if not model:
        raise UsageError("Name the model of the new collection with --model.")
    settings = load_settings()
    embedder = load_embedder(model, url or settings.embedder.url)
    with progress() as shown:
        copies = reembed_collection(settings, source, embedder, source_options(options_of(context)), shown)
    if format == "json":
        return print_json(copies)
    for copy in copies:
        say(
            f"Copied {counted(copy.records, 'record')} from {copy.old} to {copy.new}, and verified them.",
            "green",
        )
        if copy.without_text:
            say(f"{counted(copy.without_text, 'record')} had no text to embed.", "yellow")
        say(copy.setting)
    return None
