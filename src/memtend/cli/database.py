"""`memtend db`: health, vacuum, reindex, backups and purges."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memtend.cli.memories import Db, opened
from memtend.cli.options import Namespace
from memtend.cli.progress import progress
from memtend.cli.terminal import PARTLY, DryRun, Format, Yes, confirm, note, print_json, say
from memtend.model.errors import NotFoundError, UsageError
from memtend.text.display import counted, local_time, one_line, size

if TYPE_CHECKING:
    from memtend.model.upkeep import PurgePreview, UpkeepRecord
    from memtend.service.databases import OtherDatabase
    from memtend.service.store import Store

db_commands = typer.Typer(no_args_is_help=True, help="Look after a database: health, backups, purges.")
commands = typer.Typer()
commands.add_typer(db_commands, name="db")

AnyDatabase = Annotated[
    str | None,
    typer.Argument(metavar="[DATABASE]", help="A memtend store, or the URL of any PostgreSQL database."),
]


@db_commands.command()
def health(database: AnyDatabase = None, db: Db = None, format: Format = "text") -> None:
    """Show sizes, dead rows, index use and measured recall, with what to do about them."""
    from memtend.cli.health import print_health

    with _open_any(database or db) as found:
        (print_json if format == "json" else print_health)(found.health())


@db_commands.command()
def vacuum(database: AnyDatabase = None, db: Db = None, format: Format = "text") -> None:
    """Reclaim the space of deleted rows."""
    with _open_any(database or db) as found, progress() as shown:
        done = found.vacuum(shown)
    _report(done, "Vacuumed", format)


@db_commands.command()
def reindex(database: AnyDatabase = None, db: Db = None, format: Format = "text") -> None:
    """Build every index again, while searches go on."""
    with _open_any(database or db) as found, progress() as shown:
        done = found.reindex(shown)
    _report(done, "Reindexed", format)


@db_commands.command()
def backup(
    listing: Annotated[bool, typer.Option("--list", help="List the backups, and take none.")] = False,
    db: Db = None,
    format: Format = "text",
) -> None:
    """Take a verified backup, and drop the oldest beyond the setting backups_kept."""
    with existing(db) as store, progress() as shown:
        backups = store.backups() if listing else [store.backup(shown)]
    if format == "json":
        return print_json(backups if listing else backups[0])
    for one in backups:
        held = f"{counted(sum(one.memories.values()), 'memory')}, {size(one.bytes)}"
        say(
            f"{one.name}  {local_time(one.created_at)}  {held}, {one.reason}"
            if listing
            else f"Backed up {held}, to {one.path}"
        )
    return None if backups else note("There are no backups yet.")


@db_commands.command()
def restore(
    backup: Annotated[str, typer.Argument(help="A file, or a name from `memtend db backup --list`.")],
    db: Db = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Put a backup's memories in place of the store's, after backing those up."""
    chosen = Path(backup) if Path(backup).name != backup or Path(backup).exists() else backup
    with existing(db, create=not dry_run) as store:
        preview = store.preview_restore(chosen)
        taken = local_time(preview.backup.created_at)
        held = counted(sum(preview.backup.memories.values()), "memory")
        say(f"The backup of {taken} holds {held}. The store holds {preview.replaced:,}.")
        for effect, count in preview.effects.items():
            if count:
                say(f"{effect}: {count:,}.", "yellow")
        if dry_run:
            return
        confirm("Restore it?", yes=yes)
        with progress() as shown:
            restored = store.restore_backup(chosen, shown)
    say(f"Restored {counted(restored.memories, 'memory')}.", "green")
    if restored.previous:
        say(f"To go back, restore {restored.previous.name}.")


@db_commands.command()
def purge(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Memories to destroy.")] = None,
    duplicates: Annotated[
        bool, typer.Option("--duplicates", help="Exact duplicates in a namespace.")
    ] = False,
    expired: Annotated[bool, typer.Option("--expired", help="Memories whose time has run out.")] = False,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="All of one user's; or only theirs.")
    ] = None,
    namespace: Namespace = None,
    db: Db = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    format: Format = "text",
) -> None:
    """Destroy memories for good, with every copy in the database and the caches."""
    asked = {"memories": ids, "duplicates": duplicates, "expired": expired}
    kinds = [kind for kind, given in asked.items() if given] or ["user"] * bool(user)
    if len(kinds) != 1:
        raise UsageError("Give one of: memories' ids, --duplicates, --expired or --user NAME.")
    with existing(db) as store:
        preview = store.preview_purge(kinds[0], ids=ids, user=user, namespace=namespace)
        if format == "json" and dry_run:
            return print_json(preview)
        for line in _preview_lines(preview):
            (note if format == "json" else say)(line)
        if dry_run:
            return None
        if preview.count or preview.kind == "user":
            confirm("Destroy them? This cannot be undone.", yes=yes)
        with progress() as shown:
            purged = store.purge(
                kinds[0], ids=ids, user=user, namespace=namespace, as_of=preview.as_of, progress=shown
            )
    if format == "json":
        return print_json(purged)
    if purged.count or preview.kind == "user":
        say(f"Purged {counted(purged.count, 'memory')}.", "green")
    if purged.backup:
        say(f"The store as it was is in {purged.backup.path}")
    for copy in purged.unreachable:
        say(f"The text is still in {copy}", "yellow")
    return None


def _preview_lines(preview: "PurgePreview") -> Iterator[str]:
    if not preview.count:
        yield "No memory is to be purged."
        return
    owners = ", ".join(f"{count:,} of user '{owner}'" for owner, count in preview.owners.items())
    yield f"{counted(preview.count, 'memory')} will be destroyed: {one_line(owners, 200)}."
    for record in preview.sample:
        yield f"  {record.id}  {record.namespace}  {one_line(record.text, 70)}"
    if rest := preview.count - len(preview.sample):
        yield f"  ({rest:,} not shown)"
    if preview.confirmed:
        yield f"A person has confirmed {preview.confirmed:,} of them."
    if preview.derived:
        yield f"{counted(preview.derived, 'memory')} derived from them will be hidden."
    yield "A backup is taken first." if preview.backs_up else "No backup is taken."


def existing(db: str | None, *, create: bool = False, embedder_url: str | None = None) -> "Store":
    """Upkeep never sets a store up in another tool's database."""
    from memtend.service.databases import holds_store

    if db and "://" in db and not create and not holds_store(db):
        raise NotFoundError("That database holds no memtend store.")
    return opened(db, create=create, embedder_url=embedder_url)


def _open_any(location: str | None) -> "Store | OtherDatabase":
    from memtend.service.databases import OtherDatabase, holds_store

    if location and "://" in location and not holds_store(location):
        return OtherDatabase(location)
    return opened(location)


def _report(done: "UpkeepRecord", verb: str, format: str) -> None:
    if format == "json":
        print_json(done)
    else:
        say(f"{verb} in {done.seconds:.1f} s, at {local_time(done.finished_at)}.", "green")
    for skipped in done.detail["skipped"]:
        note(f"Left out: {skipped}", "yellow")
    if done.detail["skipped"]:
        raise typer.Exit(PARTLY)
