"""Writing, finding and changing the caller's memories."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from memtend.model.memory import Session, Status
from memtend.model.records import (
    AuditEntry,
    Counts,
    Growth,
    Hidden,
    Hit,
    Lineage,
    MemoryClass,
    NamespaceCount,
    Page,
    Record,
    Remembered,
)
from memtend.server.api.endpoint import Input, Limit, Offset, Paging, Routes
from memtend.server.services import CallerServices

routes = Routes("Memories", "token")

Moment = Annotated[str, Meta(description="A date or a time.", examples=["2026-03-09"])]
Ttl = Annotated[float | str, Meta(description="Seconds, or a length of time.", examples=["30 days"])]
Vector = (
    list[float] | Annotated[bytes, Meta(description="The same numbers as little-endian float32, in base64.")]
)
Content = Annotated[
    str | None, Meta(description="The `content` of the wording that was shown. If that has changed: 409.")
]


class NewMemory(Input, frozen=True, kw_only=True):
    text: str
    namespace: str | None = None
    type: str | None = None
    memory_class: MemoryClass | None = None
    tags: list[str] | None = None
    context: str | None = None
    metadata: dict[str, Any] | None = None
    observed_at: Moment | None = None
    expires_at: Moment | None = None
    ttl: Ttl | None = None
    session: str | None = None
    supersedes: str | list[str] | None = None
    derived_from: str | list[str] | None = None
    answer: str | None = None
    vector: Vector | None = None


class NewMemories(Input, frozen=True):
    memories: list[NewMemory]


class Edit(Input, frozen=True, kw_only=True):
    """A field that is left out stays, and one that is null is cleared."""

    text: str | UnsetType = UNSET
    type: str | UnsetType | None = UNSET
    memory_class: MemoryClass | UnsetType | None = UNSET
    tags: list[str] | UnsetType | None = UNSET
    context: str | UnsetType | None = UNSET
    metadata: dict[str, Any] | UnsetType | None = UNSET
    observed_at: Moment | UnsetType | None = UNSET
    expires_at: Moment | UnsetType | None = UNSET
    ttl: Ttl | UnsetType | None = UNSET
    content: Content = None


class Filters(Input, frozen=True, kw_only=True):
    namespace: list[str] = []
    type: str | None = None
    memory_class: MemoryClass | None = None
    tags: list[str] = []
    session: str | None = None
    agent: str | None = None
    status: Status | None = None
    since: Moment | None = None
    until: Moment | None = None
    include: list[Hidden] = []
    only: Hidden | None = None


class Listing(Filters, frozen=True, kw_only=True):
    limit: Limit = 50
    offset: Offset = 0


class Search(Filters, frozen=True, kw_only=True):
    query: str
    namespace: str | list[str] = []  # type: ignore[assignment]
    limit: Limit = 10
    vector: Vector | None = None


class Found(Struct, frozen=True):
    hits: list[Hit]
    degraded: Annotated[str | None, Meta(description="Why only keywords were searched.")]


class Confirmation(Input, frozen=True):
    confirmed: bool = True
    content: Content = None


class Resolution(Input, frozen=True):
    reason: str


class Within(Input, frozen=True):
    namespace: list[str] = []


class Period(Within, frozen=True):
    days: int = 30


class NewSession(Input, frozen=True):
    id: str
    title: str | None = None
    summary: str | None = None


@routes("POST", "/memories", status=201)
def remember(caller: CallerServices, body: NewMemory) -> Remembered:
    """Store a memory. If the namespace has this text in use already, that memory is given."""
    return caller.store.remember(**body.given())


@routes("POST", "/memories/batch", status=201)
def remember_many(caller: CallerServices, body: NewMemories) -> list[Remembered]:
    """Store all or none of many memories."""
    return caller.store.remember_many(memory.given() for memory in body.memories)


@routes("GET", "/memories")
def list_memories(caller: CallerServices, query: Listing) -> Page[Record]:
    """List memories, the newest first."""
    caller.store.require_namespace(query.namespace)
    return caller.store.memories(**query.given())


@routes("POST", "/search")
def search(caller: CallerServices, body: Search) -> Found:
    """Search by meaning and by keyword. Unlike a recall, it marks nothing as used."""
    hits = caller.store.search(**body.given(), must_exist=True)
    return Found(hits, hits.degraded)


@routes("GET", "/memories/{id}")
def get_memory(caller: CallerServices, id: str) -> Record:
    """Get a memory, whatever its state."""
    return caller.store.get(id)


@routes("PATCH", "/memories/{id}")
def edit(caller: CallerServices, id: str, body: Edit) -> Record:
    """Change a memory."""
    return caller.store.edit(id, **body.given())


@routes("POST", "/memories/{id}/confirm", needs="person")
def confirm(caller: CallerServices, id: str, body: Confirmation) -> Record:
    """Vouch for a memory, or take that back."""
    return caller.store.confirm(id, **body.given())


@routes("POST", "/memories/{id}/resolve")
def resolve(caller: CallerServices, id: str, body: Resolution) -> Record:
    """Take a memory out of use because the matter is settled."""
    return caller.store.resolve(id, body.reason)


@routes("POST", "/memories/{id}/archive")
def archive(caller: CallerServices, id: str) -> Record:
    """Drop a memory from the indexes and from recall, and keep its record."""
    return caller.store.archive(id)


@routes("POST", "/memories/{id}/forget")
def forget(caller: CallerServices, id: str) -> list[Record]:
    """Hide a memory and all that was derived from it."""
    return caller.store.forget(id)


@routes("POST", "/memories/{id}/restore")
def restore(caller: CallerServices, id: str) -> list[Record]:
    """Bring back a memory that was forgotten, archived, resolved or superseded."""
    return caller.store.restore(id)


@routes("GET", "/memories/{id}/lineage")
def lineage(caller: CallerServices, id: str) -> Lineage:
    """Get what a memory replaced or rests on, and what replaced it or rests on it."""
    return caller.store.lineage(id)


@routes("GET", "/memories/{id}/history")
def history(caller: CallerServices, id: str, query: Paging) -> Page[AuditEntry]:
    """List what was done to a memory, the newest first."""
    return caller.store.history(id, **query.given())


@routes("GET", "/namespaces")
def namespaces(caller: CallerServices, query: Paging) -> Page[NamespaceCount]:
    """List the namespaces. Here and in the counts, an admin sees every user's."""
    return query.cut(caller.store.namespaces())


@routes("GET", "/counts")
def counts(caller: CallerServices, query: Within) -> Counts:
    """Count memories by state, type, repository, tool and client."""
    caller.store.require_namespace(query.namespace)
    return caller.store.counts(query.namespace)


@routes("GET", "/growth")
def growth(caller: CallerServices, query: Period) -> list[Growth]:
    """Count the memories on each recent day."""
    caller.store.require_namespace(query.namespace)
    return caller.store.growth(**query.given())


@routes("POST", "/sessions")
def record_session(caller: CallerServices, body: NewSession) -> Session:
    """Start an agent's working session, or give one its title or summary."""
    return caller.store.record_session(**body.given())


@routes("GET", "/sessions")
def sessions(caller: CallerServices, query: Paging) -> Page[Session]:
    """List agents' working sessions, the newest first."""
    return caller.store.sessions(**query.given())
