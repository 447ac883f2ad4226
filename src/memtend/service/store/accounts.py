"""Users and their tokens. These tables need maintenance rights."""

import secrets
import unicodedata
from datetime import UTC, datetime
from hashlib import sha256
from typing import cast, get_args

from sqlalchemy import bindparam, select

from memtend.model.access import OWNER, SHARED, Role, Token, User
from memtend.model.errors import NotFoundError, UsageError
from memtend.service.store import inputs
from memtend.service.store.handle import StoreHandle
from memtend.store import auditing
from memtend.store.prepared import Prepared
from memtend.store.schema.access import tokens, users
from memtend.store.schema.memories import memories, sessions

_TOKEN_PREFIX = "memtend_"
_BUILT_IN = User(name=OWNER.user, role=OWNER.role)
_TOKENS = select(
    tokens.c.id, tokens.c.name, users.c.role, users.c.acts_for, tokens.c.created_at, tokens.c.revoked_at
).join(users, users.c.name == tokens.c.name)
_HOLDER = Prepared(
    select(users)
    .join(tokens, users.c.name == tokens.c.name)
    .where(tokens.c.revoked_at.is_(None), tokens.c.hash == bindparam("hash"))
)


def create_token(
    store: StoreHandle, name: str, role: Role | str = "member", *, acts_for: str | None = None
) -> tuple[Token, str]:
    """Give a token and its secret, which cannot be read again. A new name becomes a user.

    An agent acts for `acts_for`, or else for the caller. Admins make tokens only for themselves,
    their own agents and new users, since a token reads its holder's memories.
    """
    store.require_admin("token")
    user = _requested_user(store, name, role, acts_for)
    known = _find_user(store, user.name)
    if known and (known.role, known.acts_for) != (user.role, user.acts_for):
        acting = f" for {known.acts_for}" if known.acts_for else ""
        raise UsageError(f"{known.name} already has the role {known.role}{acting}. Choose another name.")
    for other in () if known else list_users(store):
        if _folded(other.name) == _folded(user.name):
            raise UsageError(f"There is a user {other.name} already. Spell it so, or choose another name.")
    reads_another = user.actor.user != store.actor.user and (
        known or user.acts_for or _owns_text(store, user)
    )
    if store.actor.role != "owner" and (user.role == "owner" or reads_another):
        store.refuse("token", "Only the owner may make an owner's token, or one for another user's memories.")
    id, secret, now = secrets.token_hex(6), _TOKEN_PREFIX + secrets.token_urlsafe(32), datetime.now(UTC)
    with store.database.transaction() as connection:
        if not (known and known.created_at):
            account = {"name": user.name, "role": user.role, "acts_for": user.acts_for, "created_at": now}
            connection.execute(users.insert(), account)
        connection.execute(tokens.insert().values(id=id, name=user.name, hash=_hash(secret), created_at=now))
        auditing.log(connection, store.actor, "token", created=id, name=user.name, role=user.role)
        return Token(**connection.execute(_TOKENS.where(tokens.c.id == id)).mappings().one()), secret


def revoke_token(store: StoreHandle, id_or_name: str) -> list[Token]:
    """Revoke one token, or all of a user's and of the agents that act for them.

    A teammate's last token takes their agents' tokens with it, since those read the same memories.
    """
    known = list_tokens(store)
    named = [token for token in known if id_or_name in (token.id, token.name, token.acts_for)]
    if not named:
        raise NotFoundError("No token has that id or name.")
    if store.actor.role != "owner" and any(token.role == "owner" for token in named):
        store.refuse("token", "Only the owner may revoke an owner's token.")
    revoked = [token for token in named if not token.revoked_at]
    staying = [token for token in known if not token.revoked_at and token not in revoked]
    shut_out = {token.name for token in revoked} - {token.name for token in staying} - {_BUILT_IN.name}
    revoked += [token for token in staying if token.acts_for in shut_out]
    with store.database.transaction() as connection:
        for token in revoked:
            connection.execute(tokens.update().filter_by(id=token.id).values(revoked_at=datetime.now(UTC)))
            auditing.log(connection, store.actor, "token", revoked=token.id, name=token.name)
    return revoked


def list_tokens(store: StoreHandle) -> list[Token]:
    store.require_admin("token")
    with store.database.reading() as connection:
        return [Token(**row) for row in connection.execute(_TOKENS.order_by(tokens.c.created_at)).mappings()]


def list_users(store: StoreHandle) -> list[User]:
    store.require_admin("users")
    with store.database.reading() as connection:
        stored = [User(**row) for row in connection.execute(select(users).order_by(users.c.name)).mappings()]
    return stored if any(user.name == _BUILT_IN.name for user in stored) else [_BUILT_IN, *stored]


def token_holder(store: StoreHandle, secret: str) -> User | None:
    for name, role, acts_for, created_at in store.database.query(_HOLDER, {"hash": _hash(secret)}):
        return User(name=name, role=role, acts_for=acts_for, created_at=created_at)
    return None


def user_named(store: StoreHandle, name: str) -> User:
    if not (user := _find_user(store, inputs.name(name, "name"))):
        raise NotFoundError(f"There is no user {name}. Make one with `memtend token create`.")
    return user


def _find_user(store: StoreHandle, name: str) -> User | None:
    with store.database.reading() as connection:
        row = connection.execute(select(users).filter_by(name=name)).mappings().first()
    return User(**row) if row else _BUILT_IN if name == _BUILT_IN.name else None


def _owns_text(store: StoreHandle, user: User) -> bool:
    """An import can give memories to a name that has no account."""
    owned = (select(table.c.owner).filter_by(owner=user.name).limit(1) for table in (memories, sessions))
    with store.database.reading() as connection:
        return any(map(connection.scalar, owned))


def _requested_user(store: StoreHandle, name: str, role: str, acts_for: str | None) -> User:
    name = inputs.name(name, "name")
    chosen = cast("Role", inputs.one_of(get_args(Role))(role, "role"))
    if name.lower() == SHARED:
        raise UsageError(f"'{SHARED}' names the shared namespaces. Choose another name.")
    if chosen != "agent":
        if acts_for:
            raise UsageError("Only an agent acts for someone.")
        return User(name=name, role=chosen)
    principal = user_named(store, acts_for or store.actor.user)
    if principal.role == "agent":
        raise UsageError(f"An agent acts for a person, and {principal.name} is an agent.")
    return User(name=name, role=chosen, acts_for=principal.name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _hash(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return sha256(secret.encode(errors="replace")).hexdigest()
