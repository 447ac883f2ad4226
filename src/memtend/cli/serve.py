"""Commands that serve memory: to browsers and programs, or to one agent."""

from typing import TYPE_CHECKING, Annotated

import typer

from memtend.cli import options
from memtend.cli.memories import Db
from memtend.cli.terminal import is_terminal, note, reveal
from memtend.server.links import DEFAULT_HOST, DEFAULT_PORT, DEFAULT_URL, origin_of

if TYPE_CHECKING:
    from memtend.service.maintenance import Maintenance

commands = typer.Typer()

Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="With 0, any free port is taken.")]


@commands.command()
def serve(
    context: typer.Context,
    sources: options.Sources = None,
    port: Port = DEFAULT_PORT,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = DEFAULT_HOST,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Where people reach it, as through a proxy.")
    ] = None,
    worker: Annotated[
        bool, typer.Option(help="Do the scans and tasks here too, or leave them to others.")
    ] = True,
    db: Db = None,
    repo: options.Repo = None,
    map: options.Map = None,
    table: options.Table = None,
    history: options.History = None,
    embedder: options.Embedder = None,
    embedder_url: options.EmbedderUrl = None,
) -> None:
    """Start the dashboard, the HTTP API, MCP and a worker, and print a link that signs you in.

    It shows memtend's own store, and any sources that you name.
    """
    import memtend.server.http_server  # noqa: F401  a missing extra is reported before a store is made
    from memtend.service.checking import source_options
    from memtend.service.maintenance import Maintenance
    from memtend.service.settings import load_settings
    from memtend.service.store import open_store

    url, settings = url and origin_of(url), load_settings(db=db)
    with open_store(settings=settings) as store:
        chosen = source_options(options.options_of(context))
        maintenance = Maintenance(store, sources or settings.sources, options=chosen, repo=repo)
        run_server(maintenance, host=host, port=port, url=url, work=worker)


@commands.command()
def mcp(
    sources: options.Sources = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="The agent's name. The default is the client's.")
    ] = None,
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="Where `memtend serve` runs, for links to its pages.")
    ] = DEFAULT_URL,
    db: Db = None,
    repo: options.Repo = None,
) -> None:
    """Give an agent memtend's store over MCP, on standard input and output.

    It may also check and verify the sources that you name, or else this project's memory.
    """
    from memtend.server.mcp.stdio import serve_stdio

    serve_stdio(db, agent, origin_of(url), sources or (), repo)


def run_server(
    maintenance: "Maintenance",
    *,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    url: str | None = None,
    work: bool = True,
) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    import signal
    from contextlib import suppress

    from memtend.server.http_server import serving
    from memtend.text.log import log_to_stderr

    with (
        serving(maintenance, host=host, port=port, url=url, work=work) as server,
        suppress(KeyboardInterrupt),
    ):
        log_to_stderr()
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        note(f"memtend is serving at {server.url}. Press Ctrl-C to stop.")
        if not server.is_local and not server.url.startswith("https:"):
            note(
                "Tokens cross the network unencrypted. Put a TLS proxy in front, and name it with --url.",
                "yellow",
            )
        # A shared server's output usually goes to a log, which more people read than own the store.
        if server.is_local or is_terminal():
            note("This link signs you in as the owner:")
            reveal(server.link)
        else:
            note("Sign in with a token from: memtend token create NAME --role owner")
        server.wait()
