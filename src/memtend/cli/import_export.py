"""`memtend import` and `memtend export`."""

from typing import Annotated

import typer

from memtend.cli.database import existing
from memtend.cli.memories import Db, Screen, opened
from memtend.cli.options import Embedder, EmbedderUrl, History, Map, Table, options_of
from memtend.cli.progress import progress
from memtend.cli.terminal import PARTLY, Format, note, print_error, print_json, say
from memtend.text.display import counted, size

commands = typer.Typer()

_LISTED = 10


@commands.command("import")
def import_(
    context: typer.Context,
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Exports, memtend stores, or anything that check reads."),
    ],
    namespace: Annotated[
        str | None, typer.Option(metavar="NS", help="Put them in or below this namespace.")
    ] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Whose memories they become.")] = None,
    map: Map = None,
    table: Table = None,
    history: History = None,
    embedder: Embedder = None,
    embedder_url: EmbedderUrl = None,
    embed: Annotated[bool, typer.Option(help="Make the missing vectors now, or only queue them.")] = True,
    screen: Screen = True,
    db: Db = None,
    format: Format = "text",
) -> None:
    """Add memories to memtend's own store. What it has, or had and deleted, is skipped."""
    from memtend.service.checking import source_options

    options = source_options(options_of(context))
    with opened(db, create=True, embedder_url=embedder_url) as store, progress() as shown:
        done = store.import_from(
            *sources,
            namespace=namespace,
            user=user,
            options=options,
            embed=embed,
            screen=screen,
            progress=shown,
        )
    if format == "json":
        print_json(done)
    else:
        skipped = {"there already": done.present, "forgotten or purged earlier": done.deleted}
        rest = "".join(f" Skipped {count:,} {why}." for why, count in skipped.items() if count)
        say(f"Imported {counted(done.added, 'memory')}.{rest}", "green")
    if done.masked:
        note(f"Credentials were masked in {counted(done.masked, 'memory')}. Rotate them.", "yellow")
    if done.quarantined:
        note(f"In quarantine as possible injections: {done.quarantined:,}. See `memtend review`.", "yellow")
    for cause in done.unembedded:
        note(f"{cause} Keywords find the new memories; `memtend reembed` adds their vectors.", "yellow")
    for record in done.unread[:_LISTED]:
        print_error(f"Not imported: {record}", "yellow")
    if len(done.unread) > _LISTED:
        note(f"And {len(done.unread) - _LISTED:,} more; --format json lists them all.", "yellow")
    if done.unread or done.unembedded:
        raise typer.Exit(PARTLY)


@commands.command()
def export(
    file: Annotated[str, typer.Argument(help="The JSON Lines file to write.")],
    db: Db = None,
    format: Format = "text",
) -> None:
    """Write the whole store to a file that `memtend import` reads."""
    with existing(db) as store, progress() as shown:
        written = store.export(file, shown)
    if format == "json":
        print_json(written)
    else:
        held = counted(sum(written.memories.values()), "memory")
        say(f"Exported {held} to {written.path} ({size(written.bytes)}).", "green")
