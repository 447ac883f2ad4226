"""Users and their tokens. These tables need maintenance rights."""

import secrets
from datetime import UTC, datetime
from hashlib import sha256

from sqlalchemy import Connection, bindparam, select

from memtend.model.access import OWNER, Token, User
from memtend.store.database import Database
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


def all_users(connection: Connection) -> list[User]:
    stored = [User(**row) for row in connection.execute(select(users).order_by(users.c.name)).mappings()]
    return stored if any(user.name == _BUILT_IN.name for user in stored) else [_BUILT_IN, *stored]


def find_user(connection: Connection, name: str) -> User | None:
    row = connection.execute(select(users).filter_by(name=name)).mappings().first()
    return User(**row) if row else _BUILT_IN if name == _BUILT_IN.name else None


def owns_text(connection: Connection, name: str) -> bool:
    return any(
        connection.scalar(select(table.c.owner).filter_by(owner=name).limit(1))
        for table in (memories, sessions)
    )


def add_token(connection: Connection, user: User) -> tuple[Token, str]:
    """Store the user too, if they are new. Give the token and its secret."""
    now = datetime.now(UTC)
    if not user.created_at:
        connection.execute(
            users.insert().values(name=user.name, role=user.role, acts_for=user.acts_for, created_at=now)
        )
    id, secret = secrets.token_hex(6), _TOKEN_PREFIX + secrets.token_urlsafe(32)
    connection.execute(tokens.insert().values(id=id, name=user.name, hash=_hash(secret), created_at=now))
    token = Token(
        id=id, name=user.name, role=user.role, acts_for=user.acts_for, created_at=now, revoked_at=None
    )
    return token, secret


def all_tokens(connection: Connection) -> list[Token]:
    return [Token(**row) for row in connection.execute(_TOKENS.order_by(tokens.c.created_at)).mappings()]


def revoke(connection: Connection, id: str) -> None:
    connection.execute(tokens.update().filter_by(id=id).values(revoked_at=datetime.now(UTC)))


def holder(database: Database, secret: str) -> User | None:
    for name, role, acts_for, created_at in database.ask(_HOLDER, {"hash": _hash(secret)}):
        return User(name=name, role=role, acts_for=acts_for, created_at=created_at)
    return None


def _hash(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return sha256(secret.encode(errors="replace")).hexdigest()
