"""Users, tokens, and handles that act for them."""

from typing import Self, cast, get_args

from msgspec.structs import replace

from memtend.model.access import SHARED, Role, Token, User
from memtend.model.errors import AccessError, NotFoundError, UsageError
from memtend.service.store import inputs
from memtend.service.store.authorise import Gate
from memtend.store import accounts, auditing


class Accounts(Gate):
    def as_token(self, secret: str | None) -> Self:
        """Give a handle that acts as a token's holder. A missing, unknown or revoked one is refused."""
        if not (holder := self.holder_of(secret) if secret else None):
            self.count_failed_sign_in()
            raise AccessError("The token is unknown or revoked." if secret else "A token is needed.")
        return holder

    def holder_of(self, secret: str) -> Self | None:
        """`as_token`, for a server that limits how many failures it counts."""
        user = accounts.holder(self.database, secret)
        return self.acting_as(user.actor) if user else None

    def count_failed_sign_in(self) -> None:
        self._log_refusal(None, "sign-in", None, None)

    def as_user(self, name: str) -> Self:
        """Give a handle that acts as a known user or agent. It is for the owner, who holds the database."""
        if self.actor.role != "owner":
            self.refuse("sign-in", "Only the owner may act as someone else.")
        return self.acting_as(self._user(name).actor)

    def as_agent(self, name: str) -> Self:
        """Give a handle for an agent that acts for this user."""
        if not self.actor.is_person:
            return self
        return self.acting_as(replace(self.actor, role="agent", agent=inputs.name(name, "agent's name")))

    def create_token(
        self, name: str, role: Role | str = "member", *, acts_for: str | None = None
    ) -> tuple[Token, str]:
        """Give a token and its secret, which cannot be read again. A new name becomes a user.

        An agent acts for `acts_for`, or else for the caller. Admins make tokens only for themselves,
        their own agents and new users, since a token reads its holder's memories.
        """
        self.require_admin("token")
        wanted = self._described(name, role, acts_for)
        with self.database.reading() as connection:
            known = accounts.find_user(connection, wanted.name)
            has_past = accounts.owns_text(connection, wanted.name)  # an import needs no account
        if known and (known.role, known.acts_for) != (wanted.role, wanted.acts_for):
            acting = f" for {known.acts_for}" if known.acts_for else ""
            raise UsageError(f"{known.name} already has the role {known.role}{acting}. Choose another name.")
        reads_another = (known or has_past or wanted.acts_for) and wanted.actor.user != self.actor.user
        if self.actor.role != "owner" and (wanted.role == "owner" or reads_another):
            self.refuse(
                "token", "Only the owner may make an owner's token, or one for another user's memories."
            )
        with self.database.transaction() as connection:
            token, secret = accounts.add_token(connection, known or wanted)
            auditing.log(connection, self.actor, "token", created=token.id, name=token.name, role=token.role)
        return token, secret

    def revoke_token(self, id_or_name: str) -> list[Token]:
        """Revoke one token, or all of a user's and of the agents that act for them."""
        named = [token for token in self.tokens() if id_or_name in (token.id, token.name, token.acts_for)]
        if not named:
            raise NotFoundError("No token has that id or name.")
        if self.actor.role != "owner" and any(token.role == "owner" for token in named):
            self.refuse("token", "Only the owner may revoke an owner's token.")
        revoked = [token for token in named if not token.revoked_at]
        with self.database.transaction() as connection:
            for token in revoked:
                accounts.revoke(connection, token.id)
                auditing.log(connection, self.actor, "token", revoked=token.id, name=token.name)
        return revoked

    def tokens(self) -> list[Token]:
        self.require_admin("token")
        with self.database.reading() as connection:
            return accounts.all_tokens(connection)

    def users(self) -> list[User]:
        self.require_admin("users")
        with self.database.reading() as connection:
            return accounts.all_users(connection)

    def _user(self, name: str) -> User:
        with self.database.reading() as connection:
            user = accounts.find_user(connection, inputs.name(name, "name"))
        if not user:
            raise NotFoundError(f"There is no user {name}. Make one with `memtend token create`.")
        return user

    def _described(self, name: str, role: str, acts_for: str | None) -> User:
        name = inputs.name(name, "name")
        chosen = cast("Role", inputs.one_of(get_args(Role))(role, "role"))
        if name.lower() == SHARED:
            raise UsageError(f"'{SHARED}' names the shared namespaces. Choose another name.")
        if chosen != "agent":
            if acts_for:
                raise UsageError("Only an agent acts for someone.")
            return User(name=name, role=chosen)
        principal = self._user(acts_for or self.actor.user)
        if principal.role == "agent":
            raise UsageError(f"An agent acts for a person, and {principal.name} is an agent.")
        return User(name=name, role=chosen, acts_for=principal.name)
