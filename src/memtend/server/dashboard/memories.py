"""The Memories page, and the page of one memory."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from memtend.model.records import Page, Record
from memtend.server.dashboard.page_request import Field, Notice, Visitor, typed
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
    "forgotten": {"only": "deleted"},
}


@router.get("")
def memories(
    visit: Visitor,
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
        hits = visit.store.search(q, namespace.strip(), _PAGE, **filters)
        page, degraded = Page[Record](list(hits), len(hits), 0, _PAGE), hits.degraded
    else:
        page = visit.store.memories(namespace.strip(), limit=_PAGE, offset=offset, **filters)
    return visit.page(
        "memories.html",
        page=page,
        degraded=degraded,
        states=_STATES,
        asked={"q": q, "namespace": namespace, "type": type, "tag": tag, "state": state},
    )


@router.post("")
def write(
    visit: Visitor,
    text: Field = "",
    namespace: Field = "",
    type: Field = "",
    tags: Field = "",
    ttl: Field = "",
) -> Response:
    memory = visit.store.remember(
        typed(text), namespace.strip(), type=type.strip(), tags=_tags(tags), ttl=ttl.strip()
    )
    said = "This was stored already." if memory.repeated else "Stored."
    waiting = [f"Only keywords find it for now. {memory.queued}"] if memory.queued else []
    return visit.go(f"/memories/{memory.id}", Notice(said, waiting))


@router.get("/{id}")
def memory(visit: Visitor, id: str, offset: int = 0) -> Response:
    stored = visit.store.get(id)
    shown = masked(stored)
    return visit.page(
        "memory.html",
        memory=shown,
        has_secret=shown != stored,
        form=_as_form(shown),
        session=stored.session and visit.store.session(stored.session),
        lineage=visit.store.lineage(id),
        history=visit.store.history(id, limit=_PAGE, offset=offset),
    )


@router.post("/{id}/edit")
def edit(
    visit: Visitor,
    id: str,
    content: Field,
    text: Field = "",
    context: Field = "",
    type: Field = "",
    tags: Field = "",
) -> Response:
    """Only what was changed in the form is written, so a mask never replaces a secret unasked."""
    shown = _as_form(masked(visit.store.get(id)))
    given = {"text": text, "context": context, "type": type, "tags": tags}
    changes: dict[str, Any] = {
        name: typed(value) for name, value in given.items() if typed(value) != typed(shown[name])
    }
    if "tags" in changes:
        changes["tags"] = _tags(tags)
    visit.store.edit(id, content=content, **changes)
    return visit.back(Notice("Saved." if changes else "Nothing changed."))


@router.post("/{id}/confirm")
def confirm(visit: Visitor, id: str, content: Field, confirmed: Annotated[bool, Form()]) -> Response:
    visit.store.confirm(id, confirmed, content=content)
    return visit.back()


@router.post("/{id}/forget")
def forget(visit: Visitor, id: str) -> Response:
    derived = visit.store.forget(id)[1:]
    also = f", with {counted(len(derived), 'memory')} derived from it" if derived else ""
    return visit.back(Notice(f"Forgotten{also}.", undo=f"/memories/{id}/restore"))


@router.post("/{id}/restore")
def restore(visit: Visitor, id: str) -> Response:
    return visit.back(Notice(f"Restored {counted(len(visit.store.restore(id)), 'memory')}."))


def _as_form(memory: Record) -> dict[str, str]:
    return {
        "text": memory.text,
        "context": memory.context or "",
        "type": memory.type or "",
        "tags": ", ".join(memory.tags),
    }


def _tags(listed: str) -> list[str]:
    return [tag.strip() for tag in listed.split(",") if tag.strip()]
