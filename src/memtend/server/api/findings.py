"""Reviewing what the last scans found."""

from typing import Annotated

from pydantic import Field

from memtend.model.finding import QueuedFinding, Severity
from memtend.model.fix import Safety
from memtend.model.records import Page
from memtend.model.run import Outcome
from memtend.model.tasks import FindingCount
from memtend.server.api.routing import Ids, Input, Paging, Routes
from memtend.server.services import CallerServices

routes = Routes("Review", "person")


class FindingScope(Paging):
    namespace: str | None = None
    source: Annotated[str, Field(description="A key from /api/sources.")] | None = None
    severity: Severity | None = None
    safety: Safety | None = None
    likely: Annotated[bool, Field(description="Only those with a likely fix.")] = False


class FindingQuery(FindingScope):
    check: list[str] = []
    run: Annotated[str, Field(description="The run that proposed them.")] | None = None


class FindingIds(Input):
    ids: Annotated[Ids, Field(description="Each as ID@VERSION. The id alone will do unless it is `revised`.")]


class AcceptInput(FindingIds):
    destroy: Annotated[bool, Field(description="Make redactions too. They cannot be undone.")] = False


class ArchiveFindingsInput(FindingIds):
    memory: Annotated[str, Field(description="The ref or id of one of the finding's memories.")] | None = None


class KeepInput(Input):
    memory: Annotated[str, Field(description="The ref or id of one of the finding's memories.")]


class EditFixInput(Input):
    text: str


@routes("GET", "/findings")
def list_findings(caller: CallerServices, query: FindingQuery) -> Page[QueuedFinding]:
    """List the findings that wait for review, the worst first. An admin gets other users' without text."""
    caller.status.require_place(query.namespace, query.source)
    return caller.reviews.page(**query.given())


@routes("GET", "/findings/counts")
def count_findings(caller: CallerServices) -> list[FindingCount]:
    """Count the findings by check and severity."""
    return caller.reviews.counts()


@routes("POST", "/findings/accept")
def accept(caller: CallerServices, body: AcceptInput) -> Outcome:
    """Make the proposed fixes, as one run. A `one_by_one` fix is skipped unless it is the only one named."""
    return caller.reviews.accept(**body.given(), by_name=True)


@routes("POST", "/findings/archive")
def archive_findings(caller: CallerServices, body: ArchiveFindingsInput) -> Outcome:
    """Archive the memories that the findings are about, as one run, where the source can archive."""
    return caller.reviews.archive(**body.given())


@routes("POST", "/findings/dismiss")
def dismiss(caller: CallerServices, body: FindingIds) -> list[str]:
    """Keep findings quiet until their text changes."""
    return caller.reviews.dismiss(body.ids)


@routes("POST", "/findings/restore")
def restore_findings(caller: CallerServices, body: FindingIds) -> list[QueuedFinding]:
    """Take a dismissal back."""
    return caller.reviews.restore(body.ids)


@routes("GET", "/findings/{id}")
def get_finding(caller: CallerServices, id: str) -> QueuedFinding:
    """Get a finding."""
    return caller.reviews.get(id)


@routes("POST", "/findings/{id}/keep")
def keep(caller: CallerServices, id: str, body: KeepInput) -> Outcome:
    """Keep one of a finding's rival memories, and supersede the others. `id` may be ID@VERSION."""
    return caller.reviews.keep(id, body.memory)


@routes("POST", "/findings/{id}/edit")
def edit_fix(caller: CallerServices, id: str, body: EditFixInput) -> Outcome:
    """Make the merge or the rewrite in your own words. `id` may be ID@VERSION."""
    return caller.reviews.edit(id, body.text)


@routes("POST", "/reviews/{run}/undo")
def undo_review(caller: CallerServices, run: str) -> Outcome:
    """Take back a decision, by the `run` that it gave."""
    return caller.reviews.undo(run)
