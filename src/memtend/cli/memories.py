"""Commands for the memories in memtend's own store."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from memtend.cli.terminal import Format, has_terminal, note, print_json, printable, say
from memtend.cli.terminal import confirm as ask

if TYPE_CHECKING:
    from collections.abc import Sequence

    from memtend.model.records import Record
    from memtend.service.store import Store

commands = typer.Typer()

Db = Annotated[
    str | None,
    typer.Option("--db", metavar="DB", help="A file or a PostgreSQL URL. The default is your own store."),
]
Id = Annotated[str, typer.Argument(metavar="ID", help="The memory's id.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="A tag, such as repo:api. Repeat for more.")]
Type = Annotated[str | None, typer.Option("--type", help="A kind of memory, such as gotcha or decision.")]
Metadata = Annotated[
    list[str] | None, typer.Option("--metadata", metavar="KEY=VALUE", help="A field. Repeat for more.")
]
Screen = Annotated[bool, typer.Option(help="Mask credentials and quarantine injections.")]
Class = Annotated[
    Literal["episodic", "semantic", "procedural", "working", "document"] | None,
    typer.Option("--class", case_sensitive=False, help="The class of memory."),
]


def opened(
    db: str | None, *, create: bool = False, embedder_url: str | None = None, embeds: bool = False
) -> "Store":
    """With `embeds`, the model loads while the store is imported and opened, which takes about as long."""
    from memtend.model.errors import NotFoundError
    from memtend.model.locations import refuse_unclear_password
    from memtend.service.settings import load_settings
    from memtend.store.existence import may_exist

    refuse_unclear_password(db or "")
    if db and not create and not may_exist(db):
        raise NotFoundError(f"There is no store at {db}.")
    settings = load_settings(embedder={"url": embedder_url} if embedder_url else None)
    embedder = None
    if embeds:
        from memtend.text.embedders.choice import preload_embedder

        embedder = preload_embedder(settings.embedder)
    from memtend.service.store import open_store

    return open_store(db, embedder=embedder, settings=settings)


@commands.command()
def remember(
    text: Annotated[str, typer.Argument(help="The statement, or - to read it from standard input.")],
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", help="A dotted name, such as repo.api.")
    ] = None,
    type: Type = None,
    memory_class: Class = None,
    tags: Tags = None,
    context: Annotated[str | None, typer.Option(help="What it is about, such as a file.")] = None,
    observed: Annotated[str | None, typer.Option(metavar="DATE", help="When it was seen to hold.")] = None,
    ttl: Annotated[str | None, typer.Option(metavar="TIME", help="How long it lasts, such as 30d.")] = None,
    session: Annotated[str | None, typer.Option(help="The agent session that it comes from.")] = None,
    supersedes: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A memory that it replaces.")
    ] = None,
    derived_from: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A memory that it rests on.")
    ] = None,
    answer: Annotated[
        str | None, typer.Option(metavar="ID", help="The answer that it is stored for.")
    ] = None,
    metadata: Metadata = None,
    screen: Screen = True,
    format: Format = "text",
    db: Db = None,
) -> None:
    """Store a memory, and print its id."""
    if text == "-":
        text = typer.get_text_stream("stdin", "utf-8-sig", "surrogateescape").read().strip()
    with opened(db, create=True, embeds=True) as store:
        memory = store.remember(
            text,
            namespace,
            type=type,
            memory_class=memory_class,
            tags=tags,
            context=context,
            observed_at=observed,
            ttl=ttl,
            session=session,
            supersedes=supersedes,
            derived_from=derived_from,
            answer=answer,
            metadata=_fields(metadata),
            screen=screen,
        )
    from memtend.service.store.prompting import remarks

    if memory.repeated:
        note("It was stored already.")
    for remark in remarks(memory, "run this command again with --supersedes ID"):
        note(remark, "yellow")
    if memory.quarantined:
        note(f"To release it: memtend release {memory.id}")
    if format == "json":
        print_json(_as_json([memory])[0])
    else:
        say(memory.id)


@commands.command()
def recall(
    query: Annotated[str, typer.Argument(help="A question or some keywords.")],
    namespace: Annotated[
        list[str] | None, typer.Option("--namespace", "-n", help="Search only here and below.")
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Leave out the namespaces below.")] = False,
    min_score: Annotated[float | None, typer.Option(help="Only those that score this much.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="What was believed then.")] = None,
    metadata: Metadata = None,
    limit: Annotated[int, typer.Option(help="How many memories to give.")] = 10,
    type: Type = None,
    memory_class: Class = None,
    tags: Tags = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Only those stated since then.")] = None,
    include: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATE", help="Also deleted, expired, superseded, resolved, archived or quarantined ones."
        ),
    ] = None,
    format: Annotated[
        Literal["text", "json", "prompt"], typer.Option(help="How to print the result.")
    ] = "text",
    db: Db = None,
) -> None:
    """Find memories by meaning and by keyword."""
    with opened(db, embeds=True) as store:
        filters = {
            "type": type,
            "memory_class": memory_class,
            "tags": tags,
            "since": since,
            "include": include,
            "exact": exact,
            "min_score": min_score,
            "as_of": as_of,
            "metadata": _fields(metadata),
        }
        hits = store.recall(query, namespace, limit, **filters)  # type: ignore[arg-type]
        if format == "json":
            print_json({"answer": hits.answer, "hits": _as_json(hits)})
        elif format == "prompt":
            say(store.context(hits))
        elif hits:
            _show(hits)
        else:
            note("No memory found.")


@commands.command()
def confirm(
    id: Id,
    undo: Annotated[bool, typer.Option("--undo", help="Take the confirmation back.")] = False,
    db: Db = None,
) -> None:
    """Vouch for a memory. It asks, and needs a terminal, because only a person may confirm."""
    with opened(db) as store:
        memory = _put_to_a_person(
            store, "confirm", id, "Take the confirmation back?" if undo else "Is this true?"
        )
        say(f"It is {store.confirm(id, not undo, content=memory.content).status}.")


@commands.command()
def release(id: Id, db: Db = None) -> None:
    """Let a memory out of quarantine. It asks, and needs a terminal, because only a person may release."""
    with opened(db) as store:
        memory = _put_to_a_person(store, "release", id, "May agents read this?")
        store.release(id, content=memory.content)
        say("It is released." if memory.quarantined else "It was not in quarantine.")


def _put_to_a_person(store: "Store", action: str, id: str, question: str) -> "Record":
    memory = store.get(id)
    if not has_terminal():
        why = f"Only a person may {action}, so this needs a terminal. The dashboard can {action} too."
        store.refuse(action, why, memory=memory.id)
    _show([memory])
    ask(question, yes=False)
    return memory


@commands.command()
def forget(id: Id, db: Db = None) -> None:
    """Hide a memory and all that was derived from it. `restore` brings them back."""
    with opened(db) as store:
        hidden = store.forget(id)
    _show(hidden)
    note(f"To take it back: memtend restore {id}" if hidden else "It was forgotten already.")


@commands.command()
def restore(id: Id, db: Db = None) -> None:
    """Bring back a memory that was forgotten, archived, resolved, superseded or expired."""
    with opened(db) as store:
        _show(store.restore(id))


def _fields(pairs: list[str] | None) -> dict[str, object]:
    """A value that reads as JSON, such as 7 or true, is taken so."""
    from msgspec import DecodeError, json

    fields: dict[str, object] = {}
    for key, has_value, value in (pair.partition("=") for pair in pairs or ()):
        if not (key and has_value):
            raise typer.BadParameter("Write it as KEY=VALUE.", param_hint="--metadata")
        fields[key] = value
        with suppress(DecodeError, UnicodeError):
            fields[key] = json.decode(value)
    return fields


def _as_json(memories: "Sequence[Record]") -> list[dict[str, object]]:
    from msgspec.structs import asdict

    of_files = {"ref", "location", "role", "file", "line", "heading", "about", "scope", "section"}
    return [
        {key: value for key, value in asdict(m).items() if key not in of_files} for m in printable(memories)
    ]


def _show(memories: "Sequence[Record]") -> None:
    for memory in printable(memories):
        states: list[str] = [memory.status] * (memory.status != "unconfirmed")
        states += (
            ["forgotten"] * memory.deleted
            + ["archived"] * memory.archived
            + ["quarantined"] * memory.quarantined
        )
        states += [f"conflicts with {id}" for id in getattr(memory, "conflicts", ())]
        day = f"{memory.stated_at.astimezone():%Y-%m-%d}" if memory.stated_at else ""
        say("  ".join([memory.id, memory.namespace, day, *states]), dim=True)
        for line in memory.text.splitlines():
            say(f"  {line}")
