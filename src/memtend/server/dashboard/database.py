"""The Database page, and the upkeep started from it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from memtend.checks import drift
from memtend.model.tasks import Task
from memtend.model.upkeep import DEAD_SHARE_LIMIT
from memtend.server.dashboard.page_request import CurrentPage, FormField, Notice, PageRequest

router = APIRouter(prefix="/database")

_INDEX_SYNC = Task(name="index-sync", display_name="Index sync", checks=(drift.CHECK.name,))


@router.get("")
def database(request: CurrentPage) -> Response:
    # First, so that the figures are never older than an operation shown as finished.
    operations = request.caller.operations.all()
    return request.page(
        "database.html",
        operations=operations,
        health=request.store.health(measure=False),
        dead_limit=DEAD_SHARE_LIMIT,
        backups=request.store.backups(),
        embedding=request.store.embedding_status(),
        drift=sum(count.count for count in request.caller.reviews.counts(check=drift.CHECK.name)),
    )


@router.get("/operations")
def progress(request: CurrentPage) -> Response:
    """Polled while something runs."""
    operations = request.caller.operations.all()
    if not all(operation.finished for operation in operations):
        return request.page("operations.html", operations=operations)
    return _with_new_figures(request)


@router.get("/embedding")
def embedding_progress(request: CurrentPage) -> Response:
    embedding = request.store.embedding_status()
    if embedding.jobs["pending"] or embedding.jobs["running"]:
        return request.page("embedding.html", embedding=embedding)
    return _with_new_figures(request)


@router.post("/embedding/stop")
def stop_embedding(request: CurrentPage) -> Response:
    request.caller.operations.stop_embedding()
    return request.redirect(
        "/database", Notice("Stopped. A namespace that had not moved yet keeps its model.")
    )


def _with_new_figures(request: PageRequest) -> Response:
    """The whole page, in answer to the last poll."""
    response = database(request)
    response.headers.update({"HX-Retarget": "#page", "HX-Reselect": "#page"})
    return response


@router.post("/operations")
def start(
    request: CurrentPage, action: Annotated[Literal["vacuum", "reindex", "measure", "backup"], Form()]
) -> Response:
    getattr(request.caller.operations, action)()
    return request.redirect("/database")


@router.post("/operations/{id}/cancel")
def cancel(request: CurrentPage, id: str) -> Response:
    request.caller.operations.cancel(id)
    return request.redirect("/database", Notice("It stops at its next step."))


@router.post("/reembed")
def reembed(
    request: CurrentPage,
    model: FormField = "",
    namespace: FormField = "",
    force: Annotated[bool, Form()] = False,
) -> Response:
    request.caller.operations.reembed(model or None, namespace=namespace.strip() or None, force=force)
    return request.redirect("/database")


@router.post("/sync")
def sync_indexes(request: CurrentPage) -> Response:
    return request.redirect(f"/tasks/runs/{request.caller.tasks.start(_INDEX_SYNC).id}")


@router.get("/purge")
def preview_purge(request: CurrentPage, kind: str, id: str = "") -> Response:
    return request.page("purge.html", preview=request.store.preview_purge(kind, ids=id or None), id=id)


@router.post("/purge")
def purge(request: CurrentPage, kind: FormField, as_of: FormField, id: FormField = "") -> Response:
    request.caller.operations.purge(kind, as_of=as_of, ids=id or None)
    return request.redirect("/database")


@router.get("/restore")
def preview_restore(request: CurrentPage, name: str) -> Response:
    return request.page("restore.html", preview=request.store.preview_restore(name))


@router.post("/restore")
def restore(request: CurrentPage, name: FormField) -> Response:
    request.caller.operations.restore_backup(name)
    return request.redirect("/database")
