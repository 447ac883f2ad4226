"""The health of every user's memory, and of the attached sources."""

from typing import Annotated

from msgspec import Struct
from pydantic import Field

from memtend.checks.registry import CheckGroup, checks
from memtend.model.errors import UsageError
from memtend.model.finding import QueuedFinding
from memtend.model.operation import Operation
from memtend.model.records import Page, Record
from memtend.model.run import Outcome
from memtend.model.tasks import FindingsOnDay
from memtend.model.upkeep import EmbeddingStatus, ReembedPlan
from memtend.server.api.findings import FindingScope
from memtend.server.api.routing import Ids, Input, Limit, QueryInput, Routes
from memtend.server.services import CallerServices
from memtend.service.status import Overview, SourceSummary

routes = Routes("Health", "admin")


class OverviewQuery(QueryInput):
    namespace: str | None = None


class TrendQuery(QueryInput):
    days: int = 90


class ArchiveInput(Input):
    ids: Annotated[Ids, Field(description="Your own memories, or shared ones.")] = []
    findings: Annotated[Ids, Field(description="Findings, of any user or source.")] = []


class ArchiveResult(Struct, frozen=True):
    memories: list[Record]
    findings: Outcome


class ReembedSelection(Input):
    model: Annotated[str, Field(description="The configured model, or one that is in use.")] | None = None
    namespace: str | list[str] | None = None
    force: Annotated[bool, Field(description="Make every vector again.")] = False


class ReembedInput(ReembedSelection):
    limit: Annotated[Limit, Field(description="Stop after so many namespaces.")] | None = None


@routes("GET", "/memory")
def overview(caller: CallerServices, query: OverviewQuery) -> Overview:
    """Get the verdict, the counts, the refused accesses and the time of the last maintenance."""
    return caller.status.overview(query.namespace)


@routes("GET", "/memory/stale")
def stale(caller: CallerServices, query: FindingScope) -> Page[QueuedFinding]:
    """List the stale, outdated and expired notes, and those with dead paths or relative dates."""
    return _findings_in(caller, query, "stale")


@routes("GET", "/memory/policy")
def policy(caller: CallerServices, query: FindingScope) -> Page[QueuedFinding]:
    """List the secrets and the injected instructions."""
    return _findings_in(caller, query, "policy")


@routes("GET", "/memory/dedup")
def dedup(caller: CallerServices, query: FindingScope) -> Page[QueuedFinding]:
    """List the duplicates, the notes that overlap, and those that echo an instruction."""
    return _findings_in(caller, query, "duplicates")


@routes("GET", "/memory/conflicts")
def conflicts(caller: CallerServices, query: FindingScope) -> Page[QueuedFinding]:
    """List the memories that contradict each other."""
    return _findings_in(caller, query, "conflicts")


@routes("GET", "/memory/trend")
def trend(caller: CallerServices, query: TrendQuery) -> list[FindingsOnDay]:
    """Count the findings on each recent day."""
    return caller.tasks.findings_over_time(query.days)


@routes("GET", "/sources")
def sources(caller: CallerServices) -> list[SourceSummary]:
    """List the store and the attached sources, each as its last scan left it."""
    return caller.status.sources()


@routes("POST", "/memory/archive")
def archive_many(caller: CallerServices, body: ArchiveInput) -> ArchiveResult:
    """Archive memories, by their ids or by the findings about them. If one is unknown, none is archived."""
    if not body.ids and not body.findings:
        raise UsageError("Name the memories in `ids`, or the findings about them in `findings`.")
    known = [caller.store.get(id) for id in dict.fromkeys(body.ids)]
    outcome = caller.reviews.archive(body.findings) if body.findings else Outcome()
    return ArchiveResult([caller.store.archive(memory.id) for memory in known], outcome)


@routes("GET", "/memory/reembed")
def embedding_status(caller: CallerServices) -> EmbeddingStatus:
    """Get the models in use, and how far the embedding jobs are."""
    return caller.store.embedding_status()


@routes("POST", "/memory/reembed/preview")
def preview_reembed(caller: CallerServices, body: ReembedSelection) -> ReembedPlan:
    """Say what re-embedding would do."""
    caller.operations.require_known_model(body.model)
    return caller.store.preview_reembed(**body.given())


@routes("POST", "/memory/reembed", status=202)
def reembed(caller: CallerServices, body: ReembedInput) -> Operation:
    """Move to a model, or else make the missing vectors and replace those of a swapped model."""
    return caller.operations.reembed(**body.given())


def _findings_in(caller: CallerServices, scope: FindingScope, group: CheckGroup) -> Page[QueuedFinding]:
    caller.status.require_place(scope.namespace, scope.source)
    return caller.reviews.page(
        check=[check.name for check in checks() if check.group == group], **scope.given()
    )
