"""memtend's own store, as its users call it."""

import os
from typing import Self

from msgspec.structs import replace

from memtend.model.access import OWNER
from memtend.model.errors import AccessError
from memtend.model.settings import Settings
from memtend.service.settings import load_settings
from memtend.service.store import (
    accounts,
    browsing,
    editing,
    importing,
    inputs,
    purging,
    recalling,
    reembedding,
    remembering,
    upkeep,
)
from memtend.service.store.backups import export, list_backups, preview_restore, restore_backup, take_backup
from memtend.service.store.handle import StoreHandle
from memtend.service.store.sessions import find_session, list_sessions, record_session
from memtend.store.database import Database
from memtend.store.embedding import Models
from memtend.text.embedders import Embedder, Embedders

__all__ = ["Store", "inputs", "open_store"]


class Store(StoreHandle):
    """An open store, acting as one user or agent. Threads may share it.

    Most of its methods are the functions of this package's modules, one module to a topic.
    """

    create_token = accounts.create_token
    revoke_token = accounts.revoke_token
    tokens = accounts.list_tokens
    users = accounts.list_users

    backup = take_backup
    backups = list_backups
    preview_restore = preview_restore
    restore_backup = restore_backup
    export = export

    memories = browsing.list_memories
    lineage = browsing.lineage
    history = browsing.history
    wordings = browsing.earlier_wordings
    counts = browsing.counts
    growth = browsing.growth
    namespaces = browsing.list_namespaces
    require_namespace = browsing.require_namespace
    audit = browsing.list_audit_entries
    refusals = browsing.refusals

    confirm = editing.confirm
    edit = editing.edit
    undo_edit = editing.undo_edit
    release = editing.release
    resolve = editing.resolve
    archive = editing.archive
    forget = editing.forget
    restore = editing.restore

    import_from = importing.import_from

    preview_purge = purging.preview_purge
    purge = purging.purge

    get = recalling.get
    recall = recalling.recall
    search = recalling.search
    context = recalling.context
    before_acting = recalling.before_acting
    answer = recalling.answer
    answers = recalling.list_answers

    preview_reembed = reembedding.preview_reembed
    reembed = reembedding.reembed
    run_embedding_jobs = reembedding.run_embedding_jobs
    embedding_status = reembedding.embedding_status

    remember = remembering.remember
    remember_many = remembering.remember_many
    keep_answer = remembering.keep_answer

    record_session = record_session
    session = find_session
    sessions = list_sessions

    as_source = upkeep.as_source
    health = upkeep.measure_health
    vacuum = upkeep.vacuum
    reindex = upkeep.reindex
    run_periodic_upkeep = upkeep.run_periodic_upkeep
    finish_killed_purge = upkeep.finish_killed_purge

    def as_token(self, secret: str | None) -> Self:
        """Give a handle that acts as a token's holder. A missing, unknown or revoked one is refused."""
        if not (holder := self.holder_of(secret) if secret else None):
            self.count_failed_sign_in()
            raise AccessError("The token is unknown or revoked." if secret else "A token is needed.")
        return holder

    def holder_of(self, secret: str) -> Self | None:
        """`as_token`, for a server that limits how many failures it counts."""
        user = accounts.token_holder(self, secret)
        return self.acting_as(user.actor) if user else None

    def as_user(self, name: str) -> Self:
        """Give a handle that acts as a known user or agent. It is for the owner, who holds the database."""
        if self.actor.role != "owner":
            self.refuse("sign-in", "Only the owner may act as someone else.")
        return self.acting_as(accounts.user_named(self, name).actor)

    def as_agent(self, name: str) -> Self:
        """Give a handle for an agent that acts for this user."""
        if not self.actor.is_person:
            return self
        return self.acting_as(replace(self.actor, role="agent", agent=inputs.name(name, "agent's name")))

    def count_failed_sign_in(self) -> None:
        self.log_refusal(None, "sign-in", None, None)

    def close(self) -> None:
        """Close the connections, which every handle made from this one shares."""
        try:
            self.answer_writer.flush()
        finally:
            self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_store(
    location: str | os.PathLike[str] | None = None,
    *,
    embedder: Embedder | None = None,
    settings: Settings | None = None,
) -> Store:
    """Open a file or a PostgreSQL URL as its owner, making the store if need be.

    The location defaults to the setting `db`. `embedder` stands in for the one that the settings name.
    """
    settings = settings or load_settings()
    database = Database(os.fspath(location or settings.db))
    embedders = Embedders(settings.embedder, *([embedder] if embedder else []))
    return Store(database, Models(database, embedders), settings, OWNER)
