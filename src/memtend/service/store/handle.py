"""An open store's connections and caller, and authorising that caller. Every refusal is logged."""

import copy
from threading import Event
from typing import NoReturn, Self

from sqlalchemy import select

from memtend.model.access import SHARED, Actor
from memtend.model.errors import AccessError, NotFoundError
from memtend.model.settings import Settings
from memtend.service.store import inputs
from memtend.store import auditing
from memtend.store.answer_log import AnswerWriter
from memtend.store.database import Database
from memtend.store.embedding import Models
from memtend.store.recall.index_cache import IndexCache
from memtend.store.rows import Row, read_by
from memtend.store.schema.memories import memories


class StoreHandle:
    """All the state of an open store. The functions in this package take it as their first argument."""

    def __init__(self, database: Database, models: Models, settings: Settings, actor: Actor) -> None:
        self.database = database
        self.models = models
        self.settings = settings
        self.actor = actor
        self.recall_indexes = IndexCache()
        self.answer_writer = AnswerWriter(database)
        self.has_written = Event()  # shared by all handles

    def acting_as(self, actor: Actor) -> Self:
        """Give a handle on the same connections for another actor. It checks nothing, and costs nothing."""
        handle = copy.copy(self)
        handle.actor = actor
        return handle

    def require_owner(self, action: str) -> None:
        if self.actor.role != "owner":
            self.refuse(action, "Only the owner may do this.")

    def require_admin(self, action: str) -> None:
        if not self.actor.is_admin:
            self.refuse(action, "Only an admin or the owner may do this.")

    def require_person(self, action: str, memory: str | None = None) -> None:
        if not self.actor.is_person:
            self.refuse(action, "Only a person may do this, not an agent.", memory=memory)

    def require_writable(self, action: str, owner: str, namespace: str, memory: str | None = None) -> None:
        if owner == SHARED and not self.actor.is_admin:
            why = f"Only an admin or the owner may change the shared namespace {namespace}."
            self.refuse(action, why, namespace=namespace, memory=memory)

    def refuse(
        self, action: str, why: str, *, namespace: str | None = None, memory: str | None = None
    ) -> NoReturn:
        """Log and raise. Call it outside any transaction, or the entry is rolled back with it."""
        self.log_refusal(self.actor, action, namespace, memory)
        raise AccessError(why)

    def log_refusal(
        self, actor: Actor | None, action: str, namespace: str | None, memory: str | None
    ) -> None:
        if memory and not namespace:
            with self.database.reading() as connection:
                namespace = connection.scalar(select(memories.c.namespace).filter_by(id=memory))
        with self.database.transaction(actor) as connection:
            auditing.log(connection, actor, action, namespace=namespace, memory=memory, refused=True)

    def find_memory(self, action: str, id: str) -> Row:
        """Another user's memory is answered like one that does not exist, but counts as a refusal."""
        id = inputs.name(id, "id")
        with self.database.reading(self.actor) as connection:
            rows = read_by(connection, "id", [id])
        if rows and rows[0]["owner"] in self.actor.reads:
            return rows[0]
        with self.database.reading() as connection:
            exists = connection.execute(select(memories.c.id).filter_by(id=id)).first()
        if exists:
            self.log_refusal(self.actor, action, None, id)
        raise NotFoundError(f"There is no memory {id}.")
