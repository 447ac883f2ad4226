"""`memtend check`."""

from typing import Annotated, Literal

import typer

from memtend.cli import options as option
from memtend.cli.progress import progress
from memtend.cli.terminal import note, print_json, say
from memtend.model.errors import UsageError
from memtend.text.display import counted

commands = typer.Typer()


@commands.command()
def check(
    context: typer.Context,
    sources: option.Sources = None,
    format: Annotated[
        Literal["text", "json", "prompt", "sarif"],
        typer.Option(help="`prompt` is a repair brief for your own agent."),
    ] = "text",
    fail_on: Annotated[
        Literal["error", "warning", "never"], typer.Option(help="The severity that makes the exit code 1.")
    ] = "error",
    show_all: Annotated[bool, typer.Option("--all", "-a", help="List every finding in full.")] = False,
    dismissed: Annotated[bool, typer.Option("--dismissed", help="List the dismissed findings.")] = False,
    new: Annotated[bool, typer.Option("--new", help="Only what no earlier check showed.")] = False,
    no_text: Annotated[bool, typer.Option("--no-text", help="Print nothing that a memory says.")] = False,
    repo: option.Repo = None,
    instructions: option.InstructionFiles = None,
    only: option.Only = None,
    namespace: option.Namespace = None,
    sample: option.Sample = None,
    map: option.Map = None,
    table: option.Table = None,
    history: option.History = None,
    embedder: option.Embedder = None,
    embedder_url: option.EmbedderUrl = None,
) -> None:
    """Find what has gone bad in agent memory. Nothing is changed.

    With no SOURCE, it looks in each agent's usual places.
    """
    from msgspec.structs import replace

    from memtend.service.checking import Checker

    if new and dismissed:
        raise UsageError("Give --new or --dismissed, not both.")
    options = option.options_of(context)
    with Checker(sources or (), options, everywhere=True) as checker, progress() as show:
        report = checker.scan(show)
        unseen = checker.workspace.shown.first_showing(
            "check", [f.id for f in report.findings if not dismissed]
        )
    if new and (earlier := [finding for finding in report.findings if finding.id not in unseen]):
        report = replace(report, findings=[finding for finding in report.findings if finding.id in unseen])
        left_out = f"An earlier check showed {counted(len(earlier), 'other finding')}."
        if format == "text" and not (report.findings or report.unchecked):  # the report would say "Healthy"
            say(f"Nothing new. {left_out}")
            return
        note(left_out)
    shown = replace(report, findings=report.dismissed, dismissed=()) if dismissed else report
    # `fix` alone keeps to this project, so the suggested command names what was found.
    troubled = {finding.source for finding in shown.findings}
    named = sources or [inventory.source for inventory in report.sources if inventory.address.key in troubled]
    if format == "json":
        print_json(shown.to_dict(text=not no_text))
    elif format == "sarif":
        from memtend.cli.sarif import sarif

        print_json(sarif(shown, text=not no_text))
    elif format == "prompt":
        from memtend.cli.brief import brief

        say(brief(shown, option.as_arguments(named, options), text=not no_text))
    else:
        from memtend.cli.report import print_report

        arguments = option.as_arguments(named, options)
        print_report(shown, arguments, everything=show_all or dismissed, text=not no_text)
    raise typer.Exit(report.exit_code(fail_on))
