"""Commands for the tokens that sign users and agents in."""

from typing import Annotated, Literal

import typer

from memtend.cli.memories import Db, opened
from memtend.cli.terminal import Format, note, print_json, reveal, say

commands = typer.Typer()
token = typer.Typer(help="Make, list and revoke tokens for the server.", no_args_is_help=True)
commands.add_typer(token, name="token")


@token.command()
def create(
    name: Annotated[str, typer.Argument(help="The user or agent. A new name becomes a user.")],
    role: Annotated[
        Literal["owner", "admin", "member", "agent"],
        typer.Option(case_sensitive=False, help="What it may do."),
    ] = "member",
    acts_for: Annotated[
        str | None, typer.Option("--for", metavar="USER", help="Whom an agent acts for. The default is you.")
    ] = None,
    db: Db = None,
) -> None:
    """Print a new token. It cannot be shown again."""
    with opened(db, create=True) as store:
        made, secret = store.create_token(name, role, acts_for=acts_for)
    reveal(secret)
    note(f"Keep it now: only its hash is stored. To revoke it: memtend token revoke {made.id}")


@token.command("list")
def list_tokens(format: Format = "text", db: Db = None) -> None:
    """List the tokens, without their secrets."""
    with opened(db) as store:
        tokens = store.tokens()
    if format == "json":
        print_json(tokens)
        return
    for one in tokens:
        role = f"agent for {one.acts_for}" if one.acts_for else one.role
        revoked = "  revoked" if one.revoked_at else ""
        say(
            f"{one.id}  {one.created_at.astimezone():%Y-%m-%d}  {one.name} ({role}){revoked}",
            dim=bool(revoked),
        )
    if not tokens:
        note("There are no tokens. Make one with: memtend token create NAME --role ROLE")


@token.command()
def revoke(
    which: Annotated[
        str, typer.Argument(metavar="ID|NAME", help="One token, or all of a user's and of their agents'.")
    ],
    db: Db = None,
) -> None:
    """Revoke a token, at once and for good. A teammate's last token takes their agents' tokens with it."""
    with opened(db) as store:
        revoked = store.revoke_token(which)
    for one in revoked:
        say(f"Revoked {one.id} ({one.name}).")
    if not revoked:
        note("It was revoked already.")
