"""The Database page, and the upkeep started from it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from memtend.checks import drift
from memtend.model.tasks import Task
from memtend.model.upkeep import DEAD_SHARE_LIMIT
from memtend.server.dashboard.page_request import Field, Visitor

router = APIRouter(prefix="/database")

_INDEX_SYNC = Task(name="index-sync", display_name="Index sync", checks=(drift.CHECK.name,))


@router.get("")
def database(visit: Visitor) -> Response:
    # First, so that the figures are never older than an operation shown as finished.
    operations = visit.caller.operations.all()
    return visit.page(
        "database.html",
        operations=operations,
        health=visit.store.health(measure=False),
        dead_limit=DEAD_SHARE_LIMIT,
        backups=visit.store.backups(),
        embedding=visit.store.embedding_status(),
        drift=sum(count.count for count in visit.caller.reviews.counts(check=drift.CHECK.name)),
    )


@router.get("/operations")
def progress(visit: Visitor) -> Response:
    """Polled while something runs. At the end the whole page is drawn again, with the new figures."""
    operations = visit.caller.operations.all()
    if not all(operation.finished for operation in operations):
        return visit.page("operations.html", operations=operations)
    response = database(visit)
    response.headers.update({"HX-Retarget": "#page", "HX-Reselect": "#page"})
    return response


@router.post("/operations")
def start(
    visit: Visitor, action: Annotated[Literal["vacuum", "reindex", "measure", "backup"], Form()]
) -> Response:
    getattr(visit.caller.operations, action)()
    return visit.go("/database")


@router.post("/operations/{id}/cancel")
def cancel(visit: Visitor, id: str) -> Response:
    visit.caller.operations.cancel(id)
    return visit.go("/database")


@router.post("/reembed")
def reembed(visit: Visitor, model: Field = "", force: Annotated[bool, Form()] = False) -> Response:
    visit.caller.operations.reembed(model or None, force=force)
    return visit.go("/database")


@router.post("/sync")
def sync_indexes(visit: Visitor) -> Response:
    return visit.go(f"/tasks/runs/{visit.caller.tasks.start(_INDEX_SYNC).id}")


@router.get("/purge")
def preview_purge(visit: Visitor, kind: str, id: str = "") -> Response:
    return visit.page("purge.html", preview=visit.store.preview_purge(kind, ids=id or None), id=id)


@router.post("/purge")
def purge(visit: Visitor, kind: Field, as_of: Field, id: Field = "") -> Response:
    visit.caller.operations.purge(kind, as_of=as_of, ids=id or None)
    return visit.go("/database")


@router.get("/restore")
def preview_restore(visit: Visitor, name: str) -> Response:
    return visit.page("restore.html", preview=visit.store.preview_restore(name))


@router.post("/restore")
def restore(visit: Visitor, name: Field) -> Response:
    visit.caller.operations.restore_backup(name)
    return visit.go("/database")
