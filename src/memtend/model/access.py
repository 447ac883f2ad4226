"""Who is acting, and whose memories they may access."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Role = Literal["owner", "admin", "member", "agent"]

# Both the root of the shared namespaces and the owner of their memories. No user may take the name.
SHARED = "global"


class Actor(Struct, frozen=True):
    """A person, or an agent that acts for one."""

    user: str
    role: Role
    agent: str | None = None
    task: str | None = None  # the maintenance task at work, for the audit log

    @property
    def name(self) -> str:
        return self.agent or self.user

    @property
    def is_admin(self) -> bool:
        return self.role in ("owner", "admin")

    @property
    def is_person(self) -> bool:
        return self.role != "agent"

    @property
    def reads(self) -> tuple[str, str]:
        """The owners whose memories this actor sees."""
        return (self.user, SHARED)

    def owner_in(self, namespace: str) -> str:
        """Whose memory it is, when this actor writes one in a namespace."""
        return SHARED if namespace.partition(".")[0] == SHARED else self.user


# Whoever can open the database itself.
OWNER = Actor("owner", "owner")


class User(Struct, frozen=True, kw_only=True):
    name: str
    role: Role
    acts_for: str | None = None
    created_at: datetime | None = None

    @property
    def actor(self) -> Actor:
        return Actor(self.acts_for, self.role, self.name) if self.acts_for else Actor(self.name, self.role)


class Token(Struct, frozen=True, kw_only=True):
    """What is known of a token. Its secret is shown once and never stored."""

    id: str
    name: str
    role: Role
    acts_for: str | None
    created_at: datetime
    revoked_at: datetime | None
