"""Writing, finding and changing the caller's memories."""

from base64 import b64decode
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct
from pydantic import AfterValidator, Field

from memtend.model.memory import Session, Status
from memtend.model.records import (
    AuditEntry,
    Counts,
    Growth,
    HiddenState,
    Hit,
    Lineage,
    MemoryClass,
    NamespaceCount,
    Page,
    Record,
    Remembered,
    Wording,
)
from memtend.server.api.routing import Input, Limit, Paging, QueryInput, Routes
from memtend.server.services import CallerServices

routes = Routes("Memories", "token", own_memories=True)

DateOrTime = Annotated[str, Field(description="A date or a time.", examples=["2026-03-09"])]
Ttl = Annotated[float | str, Field(description="Seconds, or a length of time.", examples=["30 days"])]
Packed = Annotated[str, AfterValidator(partial(b64decode, validate=True))]
Vector = Annotated[
    list[float] | Packed, Field(description="Numbers, or their little-endian float32 in base64.")
]
Screen = Annotated[bool, Field(description="Only a person may turn it off.")]
ContentHash = Annotated[
    str | None, Field(description="The `content` of the text that was shown. If that has changed: 409.")
]


class EditableFields(Input):
    type: str | None = None
    memory_class: MemoryClass | None = None
    tags: list[str] | None = None
    context: str | None = None
    metadata: dict[str, Any] | None = None
    observed_at: DateOrTime | None = None
    expires_at: DateOrTime | None = None
    ttl: Ttl | None = None


class MemoryInput(EditableFields):
    text: str
    namespace: str | None = None
    session: str | None = None
    supersedes: str | list[str] | None = None
    derived_from: str | list[str] | None = None
    answer: str | None = None
    vector: Vector | None = None


class NewMemory(MemoryInput):
    screen: Screen = True


class MemoryBatch(Input):
    memories: list[MemoryInput]
    screen: Screen = True


class MemoryEdit(EditableFields):
    """A field that is left out stays, and one that is null is cleared."""

    text: str = ""
    content: ContentHash = None


class MemoryFilters(Input):
    namespace: list[str] = []
    type: str | None = None
    memory_class: MemoryClass | None = None
    tags: list[str] = []
    session: str | None = None
    agent: str | None = None
    status: Status | None = None
    since: DateOrTime | None = None
    until: DateOrTime | None = None
    as_of: DateOrTime | None = None
    exact: Annotated[bool, Field(description="Leave out the namespaces below those named.")] = False
    include: list[HiddenState] = []
    only: HiddenState | None = None


class MemoryQuery(MemoryFilters, Paging, strict=False):
    """The filters as query parameters."""


class SearchInput(MemoryFilters):
    query: str
    namespace: str | list[str] = []  # type: ignore[assignment]
    limit: Limit = 10
    metadata: dict[str, Any] | None = None
    min_score: float | None = None
    vector: Vector | None = None


class SearchResult(Struct, frozen=True):
    hits: list[Hit]
    degraded: Annotated[str | None, Meta(description="Why only keywords were searched.")]


class ShownText(Input):
    content: ContentHash = None


class Confirmation(ShownText):
    confirmed: bool = True


class Resolution(Input):
    reason: str


class NamespaceQuery(QueryInput):
    namespace: list[str] = []


class GrowthQuery(NamespaceQuery):
    days: int = 30


class NewSession(Input):
    id: str
    title: str | None = None
    summary: str | None = None


@routes("POST", "/memories", status=201)
def remember(caller: CallerServices, body: NewMemory) -> Remembered:
    """Store a memory. If the namespace has this text in use already, that memory is given.

    Credentials are masked and an injection is quarantined. To replace the memories in `conflicts` or
    `repeats`, send the same request again with them in `supersedes`.
    """
    return caller.store.remember(**body.given())


@routes("POST", "/memories/batch", status=201)
def remember_many(caller: CallerServices, body: MemoryBatch) -> list[Remembered]:
    """Store all or none of many memories."""
    return caller.store.remember_many((memory.given() for memory in body.memories), screen=body.screen)


@routes("GET", "/memories")
def list_memories(caller: CallerServices, query: MemoryQuery) -> Page[Record]:
    """List memories, the newest first."""
    caller.store.require_namespace(query.namespace)
    return caller.store.memories(**query.given())


@routes("POST", "/search")
def search(caller: CallerServices, body: SearchInput) -> SearchResult:
    """Search by meaning and by keyword. Unlike a recall, it marks nothing as used."""
    hits = caller.store.search(**body.given(), must_exist=True)
    return SearchResult(hits, hits.degraded)


@routes("GET", "/memories/{id}")
def get_memory(caller: CallerServices, id: str) -> Record:
    """Get a memory, whatever its state."""
    return caller.store.get(id)


@routes("PATCH", "/memories/{id}")
def edit(caller: CallerServices, id: str, body: MemoryEdit) -> Remembered:
    """Change a memory."""
    return caller.store.edit(id, **body.model_dump(exclude_unset=True))


@routes("POST", "/memories/{id}/confirm", needs="person")
def confirm(caller: CallerServices, id: str, body: Confirmation) -> Record:
    """Vouch for a memory, or take that back."""
    return caller.store.confirm(id, **body.given())


@routes("POST", "/memories/{id}/release", needs="person")
def release(caller: CallerServices, id: str, body: ShownText) -> Record:
    """Let a memory out of quarantine."""
    return caller.store.release(id, **body.given())


@routes("POST", "/memories/{id}/undo-edit")
def undo_edit(caller: CallerServices, id: str, body: ShownText) -> Remembered:
    """Bring back the wording from before the last edit."""
    return caller.store.undo_edit(id, **body.given())


@routes("GET", "/memories/{id}/wordings")
def wordings(caller: CallerServices, id: str, query: Paging) -> Page[Wording]:
    """List what a memory said before each edit, the latest first."""
    return query.cut(caller.store.wordings(id))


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
    """Bring back a memory that was forgotten, archived, resolved, superseded or expired."""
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
def counts(caller: CallerServices, query: NamespaceQuery) -> Counts:
    """Count memories by state, type, repository, tool and client."""
    caller.store.require_namespace(query.namespace)
    return caller.store.counts(query.namespace)


@routes("GET", "/growth")
def growth(caller: CallerServices, query: GrowthQuery) -> list[Growth]:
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
