"""`memtend compare`, `explain` and `demo`."""

from typing import Annotated

import typer

from memtend.cli.serve import Port, run_server
from memtend.cli.terminal import Format, note, print_json, say
from memtend.server.links import DEFAULT_PORT

commands = typer.Typer()


@commands.command()
def compare(
    a: Annotated[str, typer.Argument(metavar="TEXT")],
    b: Annotated[str, typer.Argument(metavar="TEXT")],
    format: Format = "text",
) -> None:
    """Give the judge's verdict on two texts, A and B."""
    from memtend.service.compare import compare as judge

    verdict = judge(a, b)
    if format == "json":
        tiers = {"safe": verdict.safe, "likely": verdict.likely}
        print_json({"verdict": verdict.label, "reason": verdict.reason, **tiers, "doubt": verdict.doubt})
    else:
        say(f"{verdict.label}: {verdict.reason}")
        if verdict.doubt:
            say(f"Not sure enough for a likely fix: {verdict.doubt}", dim=True)


@commands.command()
def explain(check: Annotated[str | None, typer.Argument(metavar="[CHECK]")] = None) -> None:
    """List the checks, or print one's manual page."""
    from memtend.checks.registry import checks, load

    if check:
        say(load(check.lower()).manual)
    else:
        for each in checks():
            say(f"{each.name:<14} {each.manual.splitlines()[0]}")


@commands.command()
def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Open the dashboard on example data instead.")
    ] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """Write a small memory folder with faults to a scratch place, and check it."""
    if serve:
        _serve_example(port)
        return
    from memtend.cli.options import as_arguments
    from memtend.cli.report import print_report
    from memtend.service.checking import check
    from memtend.service.demo import write_demo

    folder = write_demo()
    print_report(check(folder), as_arguments([str(folder)], {}))


def _serve_example(port: int) -> None:
    import memtend.server.http_server  # noqa: F401  a missing extra is reported before the example is made
    from memtend.service.demo_store import example

    note("Making example data in a scratch folder. Your own memories are not touched.")
    with example() as maintenance:
        run_server(maintenance, port=port)
