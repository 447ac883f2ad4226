"""The arguments that say what to check, shared by the commands that read sources."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, cast

import typer

from memtend.cli.terminal import from_home, printable_error
from memtend.model.errors import UsageError

if TYPE_CHECKING:
    from memtend.service.checking import CheckOptions

Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SOURCE]...", help="Files, folders or URLs.", show_default=False),
]
Repo = Annotated[str | None, typer.Option(metavar="DIR", help="The repository that the memories are about.")]
InstructionFiles = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="A system prompt or instruction file, to find echoes of."),
]
Only = Annotated[list[str] | None, typer.Option(metavar="CHECK", help="Run only this check.")]
Namespace = Annotated[str | None, typer.Option(metavar="NS", help="Only this namespace and those below it.")]
Sample = Annotated[int | None, typer.Option(metavar="N", help="Only N namespaces of each source.")]
Map = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="KEY=FIELD", help="Name a field of the source, as in text=body."),
]
Table = Annotated[
    str | None, typer.Option("--table", "--collection", metavar="NAME", help="The table or collection.")
]
History = Annotated[str | None, typer.Option(metavar="FILE", help="mem0's history.db.")]
Embedder = Annotated[str | None, typer.Option(metavar="MODEL", help="The model behind the source's vectors.")]
EmbedderUrl = Annotated[str | None, typer.Option(metavar="URL", help="Its OpenAI-compatible endpoint.")]


def field_map(pairs: Iterable[str] | None) -> dict[str, str]:
    fields = {}
    for pair in pairs or ():
        key, _, field = pair.partition("=")
        if not key.strip() or not field.strip():
            raise UsageError(f"--map takes KEY=FIELD, as in text=body, and not '{pair}'.")
        fields[key.strip().lower()] = field.strip()
    return fields


def options_of(context: typer.Context) -> "CheckOptions":
    """Gather the parameters of a command that are named like the keys of Options."""
    from memtend.service.checking import CheckOptions

    given = {name: value for name, value in context.params.items() if name in CheckOptions.__optional_keys__}
    return cast("CheckOptions", given | {"map": field_map(given.get("map"))})


def as_arguments(sources: Sequence[str], options: "CheckOptions") -> str:
    """The same selection again, to follow a suggested command."""
    flags = list(map(shlex.quote, _flags(options)))
    line = "".join(f" {word}" for word in (*map(_source_word, sources), *flags))
    if not flags and "://" not in line:
        return line  # only paths, which the report shows too
    return printable_error(line)


def db_argument(db: str | None) -> str:
    """The same store again, to follow a suggested command."""
    return printable_error(f" --db {_source_word(db)}") if db else ""


def pass_db_on(context: typer.Context, db: str | None) -> None:
    """So that --db may stand before a subcommand as well as after it."""
    context.default_map = {context.invoked_subcommand or "": {"db": db}}


def _source_word(source: str) -> str:
    """A shell expands ~ only outside quotes."""
    short = from_home(source)
    return f"~/{shlex.quote(short[2:])}" if short.startswith("~/") else shlex.quote(source)


def _flags(options: "CheckOptions") -> Iterator[str]:
    for name, given in options.items():
        if isinstance(given, dict):
            given = [f"{key}={field}" for key, field in given.items()]
        for value in given if isinstance(given, list | tuple) else [given] if given else []:
            yield from (f"--{name.replace('_', '-')}", str(value))
