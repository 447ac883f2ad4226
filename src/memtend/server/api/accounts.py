"""Users, tokens and the audit log."""

from typing import Annotated

from msgspec import Meta, Struct
from pydantic import Field

from memtend.model.access import Actor, Role, Token, User
from memtend.model.records import AuditEntry, Page
from memtend.server.api.routing import Input, Paging, Routes
from memtend.server.services import CallerServices
from memtend.text.display import Verbatim

routes = Routes("Accounts", "admin")


class AuditQuery(Paging):
    owner: Annotated[str, Field(description="The user who acted.")] | None = None
    agent: str | None = None
    task: str | None = None
    namespace: str | None = None
    action: str | None = None
    memory: str | None = None
    refused: bool | None = None


class NewToken(Input):
    name: str
    role: Role = "member"
    acts_for: Annotated[str, Field(description="Whom an agent acts for. The default is you.")] | None = None


class NewTokenResult(Struct, frozen=True):
    token: Token
    secret: Annotated[str, Meta(description="It cannot be read again.")]


@routes("GET", "/me", needs="token")
def me(caller: CallerServices) -> Actor:
    """Say whose token this is."""
    return caller.actor


@routes("GET", "/audit")
def audit(caller: CallerServices, query: AuditQuery) -> Page[AuditEntry]:
    """List the audit log, the newest first."""
    return caller.store.audit(**query.given())


@routes("GET", "/users")
def users(caller: CallerServices, query: Paging) -> Page[User]:
    """List the users and their agents."""
    return query.cut(caller.store.users())


@routes("GET", "/tokens")
def tokens(caller: CallerServices, query: Paging) -> Page[Token]:
    """List the tokens, without their secrets."""
    return query.cut(caller.store.tokens())


@routes("POST", "/tokens", status=201)
def create_token(caller: CallerServices, body: NewToken) -> NewTokenResult:
    """Make a token. A new name becomes a user."""
    token, secret = caller.store.create_token(**body.given())
    return NewTokenResult(token, Verbatim(secret))


@routes("DELETE", "/tokens/{id}")
def revoke_token(caller: CallerServices, id: str) -> list[Token]:
    """Revoke one token by its id, or by name all of a user's. A teammate's last takes their agents' too."""
    return caller.store.revoke_token(id)
