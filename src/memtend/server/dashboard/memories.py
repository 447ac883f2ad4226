"""The Memories page, and the page of one memory."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from memtend.model.records import Page, Record
from memtend.server.dashboard.page_request import CurrentPage, FormField, Notice, form_text
from memtend.text.display import counted
from memtend.text.masking import masked

router = APIRouter(prefix="/memories")

_PAGE = 30
_STATES = {
    "confirmed": {"status": "confirmed"},
    "unconfirmed": {"status": "unconfirmed"},
    "superseded": {"only": "superseded"},
    "resolved": {"only": "resolved"},
    "expired": {"only": "expired"},
    "archived": {"only": "archived"},
    "quarantined": {"only": "quarantined"},
    "forgotten": {"only": "deleted"},
}


@router.get("")
def memories(
    request: CurrentPage,
    q: str = "",
    namespace: str = "",
    type: str = "",
    tag: str = "",
    state: str = "",
    offset: int = 0,
) -> Response:
    filters: dict[str, Any] = {"type": type.strip(), "tags": tag.strip(), **_STATES.get(state, {})}
    degraded = None
    if q.strip():
        hits = request.store.search(q, namespace.strip(), _PAGE, **filters)
        page, degraded = Page[Record](list(hits), len(hits), 0, _PAGE), hits.degraded
    else:
        page = request.store.memories(namespace.strip(), limit=_PAGE, offset=offset, **filters)
    return request.page(
        "memories.html",
        page=page,
        degraded=degraded,
        states=_STATES,
        asked={"q": q, "namespace": namespace, "type": type, "tag": tag, "state": state},
    )


@router.post("")
def write(
    request: CurrentPage,
    text: FormField = "",
    namespace: FormField = "",
    type: FormField = "",
    tags: FormField = "",
    ttl: FormField = "",
) -> Response:
    memory = request.store.remember(
        form_text(text), namespace.strip(), type=type.strip(), tags=_tags(tags), ttl=ttl.strip()
    )
    message = "This was stored already." if memory.repeated else "Stored."
    waiting = [f"Only keywords find it for now. {memory.queued}"] if memory.queued else []
    return request.redirect(f"/memories/{memory.id}", Notice(message, waiting))


@router.get("/{id}")
def memory(request: CurrentPage, id: str, offset: int = 0) -> Response:
    stored = request.store.get(id)
    shown = masked(stored)
    return request.page(
        "memory.html",
        memory=shown,
        has_secret=shown != stored,
        form=_as_form(shown),
        session=stored.session and request.store.session(stored.session),
        lineage=request.store.lineage(id),
        history=request.store.history(id, limit=_PAGE, offset=offset),
    )


@router.post("/{id}/edit")
def edit(
    request: CurrentPage,
    id: str,
    content: FormField,
    text: FormField = "",
    context: FormField = "",
    type: FormField = "",
    tags: FormField = "",
) -> Response:
    """Only what was changed in the form is written, so a mask never replaces a secret unasked."""
    shown = _as_form(masked(request.store.get(id)))
    given = {"text": text, "context": context, "type": type, "tags": tags}
    changes: dict[str, Any] = {
        name: form_text(value) for name, value in given.items() if form_text(value) != form_text(shown[name])
    }
    if "tags" in changes:
        changes["tags"] = _tags(tags)
    request.store.edit(id, content=content, **changes)
    return request.back(Notice("Saved." if changes else "Nothing changed."))


@router.post("/{id}/confirm")
def confirm(
    request: CurrentPage, id: str, content: FormField, confirmed: Annotated[bool, Form()]
) -> Response:
    request.store.confirm(id, confirmed, content=content)
    return request.back()


@router.post("/{id}/forget")
def forget(request: CurrentPage, id: str) -> Response:
    derived = request.store.forget(id)[1:]
    also = f", with {counted(len(derived), 'memory')} derived from it" if derived else ""
    return request.back(Notice(f"Forgotten{also}.", undo=f"/memories/{id}/restore"))


@router.post("/{id}/restore")
def restore(request: CurrentPage, id: str) -> Response:
    return request.back(Notice(f"Restored {counted(len(request.store.restore(id)), 'memory')}."))


def _as_form(memory: Record) -> dict[str, str]:
    return {
        "text": memory.text,
        "context": memory.context or "",
        "type": memory.type or "",
        "tags": ", ".join(memory.tags),
    }


def _tags(listed: str) -> list[str]:
    return [tag.strip() for tag in listed.split(",") if tag.strip()]
