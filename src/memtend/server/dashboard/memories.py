"""The Memories page, and the page of one memory."""

import re
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from memtend.model.digest import digest
from memtend.model.errors import ChangedError, UsageError
from memtend.model.limits import PAGE_ITEMS
from memtend.model.records import Affected, Page, Record, Remembered
from memtend.server.dashboard.cards import card_of
from memtend.server.dashboard.formatting import clipped
from memtend.server.dashboard.page_request import CurrentPage, FormField, Notice, form_text
from memtend.service import spellings
from memtend.service.store import inputs
from memtend.text.dates import parse_time
from memtend.text.display import counted, one_line
from memtend.text.masking import masked

router = APIRouter(prefix="/memories")

_PAGE = 30
_NAMED = 3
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
    spelled = partial(spellings.in_memories, request.store)
    filters: dict[str, Any] = {
        "type": spelled("type", type),
        "tags": spelled("tag", tag),
        **_STATES.get(state, {}),
    }
    within, degraded = spelled("namespace", namespace), None
    if q.strip():
        # One more than is shown, which tells whether there is a next page.
        hits = request.store.search(q, within, min(offset + _PAGE + 1, PAGE_ITEMS), **filters)
        page, degraded = Page[Record](hits[offset : offset + _PAGE], len(hits), offset, _PAGE), hits.degraded
    else:
        page = request.store.memories(within, limit=_PAGE, offset=offset, **filters)
    return request.page(
        "memories.html",
        page=page,
        degraded=degraded,
        most=PAGE_ITEMS,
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
    expiry: FormField = "",
) -> Response:
    memory = request.store.remember(
        form_text(text), namespace.strip(), type=type.strip(), tags=_tags(tags), **_expiry(expiry)
    )
    message = "This was stored already." if memory.repeated else "Stored."
    return request.redirect(f"/memories/{memory.id}", Notice(message, _remarks(memory)))


@router.get("/{id}")
def memory(request: CurrentPage, id: str, offset: int = 0) -> Response:
    stored = request.store.get(id)
    shown, reviews = masked(stored), request.caller.reviews
    waiting = reviews.search(stored.id, source=request.store_key, namespace=stored.namespace)
    return request.page(
        "memory.html",
        memory=shown,
        has_secret=shown != stored,
        form=_as_form(shown),
        drawn=" ".join(map(_digest, _as_form(shown).values())),
        cards=list(map(card_of, reviews.page(among=waiting, limit=_PAGE).items)),
        wordings=request.store.wordings(id),
        session=stored.session and request.store.session(stored.session),
        lineage=request.store.lineage(id),
        history=request.store.history(id, limit=_PAGE, offset=offset),
    )


@router.post("/{id}/edit")
def edit(
    request: CurrentPage,
    id: str,
    content: FormField,
    drawn: FormField,
    expiry: FormField = "",
    text: FormField = "",
    context: FormField = "",
    type: FormField = "",
    tags: FormField = "",
) -> Response:
    """Write only what was changed in the form, so that no other change is lost, nor a secret to its mask.

    `drawn` has a digest of each field as the form first showed it.
    """
    now, given = (
        _as_form(masked(request.store.get(id))),
        {"text": text, "context": context, "type": type, "tags": tags},
    )
    changes: dict[str, Any] = _expiry(expiry)
    for (name, value), was in zip(given.items(), drawn.split(), strict=False):
        if _digest(value) == was:
            continue
        if _digest(now[name]) != was:
            raise ChangedError(
                f"Someone else has changed its {name} meanwhile, to “{clipped(now[name], 300)}”."
                " Copy what you wrote, and load the page again."
            )
        changes[name] = _tags(value) if name == "tags" else form_text(value)
    edited = request.store.edit(id, content=content if "text" in changes else None, **changes)
    return request.back(Notice("Saved." if changes else "Nothing changed.", _remarks(edited)))


@router.post("/{id}/undo-edit")
def undo_edit(request: CurrentPage, id: str, content: FormField) -> Response:
    request.store.undo_edit(id, content=content)
    return request.back(Notice("The earlier wording is back."))


@router.post("/{id}/release")
def release(request: CurrentPage, id: str, content: FormField) -> Response:
    request.store.release(id, content=content)
    return request.back(Notice("Released. Agents can recall it now."))


@router.post("/{id}/confirm")
def confirm(
    request: CurrentPage, id: str, content: FormField, confirmed: Annotated[bool, Form()]
) -> Response:
    request.store.confirm(id, confirmed, content=content)
    return request.back()


@router.post("/{id}/forget")
def forget(request: CurrentPage, id: str) -> Response:
    details = _also(request.store.forget(id), "Hidden", "Back in use, as this had replaced it")
    return request.back(Notice("Forgotten.", details, undo=f"/memories/{id}/restore"))


@router.post("/{id}/restore")
def restore(request: CurrentPage, id: str) -> Response:
    details = _also(request.store.restore(id), "Brought back", "Out of use again, as this replaces it")
    return request.back(Notice("Restored.", details))


def _also(affected: Affected, verb: str, opposite: str) -> list[str]:
    said = []
    for lead, listed, others in (
        (f"{verb} too, as derived from it", affected[1:], affected.others),
        (opposite, affected.replaced, affected.others_replaced),
    ):
        said += [f"{lead}: “{one_line(memory.text, 80)}”" for memory in masked(list(listed[:_NAMED]))]
        said += [f"And {len(listed) - _NAMED:,} more."] if listed[_NAMED:] else []
        said += [f"{lead}: {counted(others, 'memory')} of other users."] if others else []
    return said


def _remarks(memory: Remembered) -> list[str]:
    remarks = {
        f"Only keywords find it for now. {memory.queued}": memory.queued,
        "A credential in it was replaced by a mask.": memory.masked,
        f"It contradicts {counted(len(memory.conflicts), 'other memory')}.": memory.conflicts,
    }
    return [remark for remark, applies in remarks.items() if applies]


def _expiry(typed: str) -> dict[str, Any]:
    """The API takes a bare number for seconds and "6m" for minutes, which nobody means in a form."""
    if (typed := typed.strip()).lower() in ("", "never"):
        return {"expires_at": None} if typed else {}
    if bare := re.fullmatch(r"(?i)(\d+(?:\.\d+)?) ?m?", typed):
        raise UsageError(f"Give the expiry with a unit, such as '{bare[1]} days' or '{bare[1]} months'.")
    try:
        moment = parse_time(typed) or inputs.expiry(re.sub(r"(?i)^in ", "", typed))
    except UsageError:
        raise UsageError(
            "Give the expiry as a length of time ('1 month'), as a date (2031-03-09), or as 'never'."
        ) from None
    if moment <= datetime.now(UTC):
        raise UsageError("That date has passed. To take a memory out of use now, forget it.")
    return {"expires_at": moment}


def _digest(value: str) -> str:
    return digest(form_text(value))


def _as_form(memory: Record) -> dict[str, str]:
    return {
        "text": memory.text,
        "context": memory.context or "",
        "type": memory.type or "",
        "tags": ", ".join(memory.tags),
    }


def _tags(listed: str) -> list[str]:
    return [tag.strip() for tag in listed.split(",") if tag.strip()]
