"""The `memtend` command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from memtend.cli.terminal import FAILED, discard_output, print_error, printable_error, say, set_up
from memtend.model.errors import MemtendError
from memtend.model.locations import without_passwords

# Each module of memtend.cli has a Typer named `commands`. Only the one that is called is imported.
MODULES: dict[str, tuple[str, ...]] = {
    "check": ("check",),
    "fix": ("fix",),
    "verify": ("verify",),
    "history": ("undo", "history", "dismiss"),
    "archive": ("archive",),
    "learn": ("compare", "explain", "demo"),
    "memories": ("remember", "recall", "confirm", "release", "forget", "restore"),
    "import_export": ("import", "export"),
    "database": ("db",),
    "reembed": ("reembed",),
    "tokens": ("token",),
    "tasks": ("run", "tasks", "runs", "cancel"),
    "schedules": ("schedule", "worker"),
    "review": ("review",),
    "lost": ("lost",),
    "install": ("install", "hook"),
    "serve": ("serve", "mcp"),
}
# These print findings and fixed text, and have to be quick. Every other command's output is searched in full.
_PRINT_ONLY_FINDINGS = ("check", "fix", "review", "demo", "explain", "--version")
_CLOSED_PIPE = 141  # as a shell reports SIGPIPE


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"memtend {version('memtend')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find the rot in an AI agent's memory, repair it without losing a fact, and undo the repair.

    Start with `memtend demo`, then `memtend check`.
    """


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _usage_errors_masked(args):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            with _usage_errors_masked(ctx.args):
                return super().invoke(ctx)
        except BrokenPipeError:
            discard_output()
            sys.exit(_CLOSED_PIPE)  # Typer would exit with 1


@contextmanager
def _usage_errors_masked(arguments: list[str]) -> Iterator[None]:
    """Typer prints these itself, and they quote the argument."""
    given = list(arguments)
    try:
        yield
    except Exception as error:
        if isinstance(message := vars(error).get("message"), str):
            vars(error)["message"] = printable_error(without_passwords(message, given))
        raise


def build_app(command: str | None = None) -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for module in [name for name, commands in MODULES.items() if command in commands] or MODULES:
        app.add_typer(import_module(f"memtend.cli.{module}").commands)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    command = arguments[0] if arguments else None
    set_up(prints_only_findings=command in _PRINT_ONLY_FINDINGS)
    try:
        build_app(command)(arguments, prog_name="memtend")
    except (MemtendError, OSError) as error:
        print_error(f"memtend: {without_passwords(str(error), arguments)}")
        sys.exit(FAILED)
    except Exception:  # noqa: BLE001  Python's own exit code, 1, would be read as "findings"
        import traceback

        print_error(f"{traceback.format_exc()}\nmemtend: this is a bug in memtend.")
        sys.exit(FAILED)
