"""The `memtend` command."""

import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from memtend.cli.terminal import FAILED, note, say, write_any_text
from memtend.model.errors import MemtendError
from memtend.model.locations import without_passwords

# Each module of memtend.cli has a Typer named `commands`. Only the one that is called is imported.
MODULES: dict[str, tuple[str, ...]] = {
    "check": ("check",),
    "fix": ("fix",),
    "history": ("undo", "history", "dismiss"),
    "archive": ("archive",),
    "learn": ("compare", "explain", "demo"),
    "memories": ("remember", "recall", "confirm", "forget", "restore"),
    "import_export": ("import", "export"),
    "database": ("db",),
    "reembed": ("reembed",),
    "tokens": ("token",),
    "tasks": ("run", "tasks", "runs", "cancel"),
    "schedules": ("schedule", "worker"),
    "review": ("review",),
    "serve": ("serve", "mcp"),
}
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
    def invoke(self, ctx: Any) -> Any:
        arguments = list(ctx.args)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Typer would exit with 1, and Python would try once more to flush on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(_CLOSED_PIPE)
        except Exception as error:
            # Typer prints its own usage errors, which quote the argument.
            if isinstance(message := vars(error).get("message"), str):
                vars(error)["message"] = without_passwords(message, arguments)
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
    write_any_text()
    try:
        build_app(arguments[0] if arguments else None)(arguments, prog_name="memtend")
    except (MemtendError, OSError) as error:
        from memtend.text.secrets import mask

        note(f"memtend: {mask(without_passwords(str(error), arguments))}", "red")
        sys.exit(FAILED)
    except Exception:  # noqa: BLE001  Python's own exit code, 1, would be read as "findings"
        import traceback

        from memtend.text.secrets import mask

        note(f"{mask(traceback.format_exc())}\nmemtend: this is a bug in memtend.", "red")
        sys.exit(FAILED)
