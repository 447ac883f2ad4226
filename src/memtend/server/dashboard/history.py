"""The History page: every run and decision that changed a memory, with its changes and its undo."""

from itertools import islice

from fastapi import APIRouter, Response

from memtend.server.dashboard.cards import card_of
from memtend.server.dashboard.page_request import CurrentPage, FormField, Notice, problems_of
from memtend.text.display import counted

router = APIRouter(prefix="/history")

_PAGE = 20
_MOST_FIXES, _MOST_LINES = 100, 500


@router.get("")
def history(request: CurrentPage, offset: int = 0) -> Response:
    page = request.maintenance.history(request.store, limit=_PAGE, offset=max(offset, 0))
    return request.page("history.html", page=page)


@router.get("/dismissed")
def dismissed(request: CurrentPage, offset: int = 0) -> Response:
    page = request.caller.reviews.page(dismissed=True, limit=_PAGE, offset=offset)
    return request.page("dismissed.html", page=page, cards=list(map(card_of, page.items)))


@router.post("/dismissed")
def restore(request: CurrentPage, ids: FormField) -> Response:
    request.caller.reviews.restore(ids.split())
    return request.back(Notice("The dismissal is taken back."))


@router.get("/{id}")
def run(request: CurrentPage, id: str) -> Response:
    found = request.maintenance.run(request.store, id)
    fixes, diff = request.maintenance.changes(request.store, id)
    lines = list(islice(diff, _MOST_LINES + 1))
    is_cut = len(fixes) > _MOST_FIXES or len(lines) > _MOST_LINES
    return request.page(
        "changes.html", run=found, fixes=fixes[:_MOST_FIXES], lines=lines[:_MOST_LINES], is_cut=is_cut
    )


@router.post("/{id}/undo")
def undo(request: CurrentPage, id: str, fix: FormField = "") -> Response:
    outcome = request.maintenance.undo(request.store, id, fixes=fix.split())
    made = request.maintenance.run(request.store, id).fixes
    done, details = len(outcome.done), problems_of(outcome)
    if not done and details:
        message = "Nothing was undone."
    elif fix or done >= made:
        message = (
            f"Took back {counted(done, 'fix')}. No task will make {'it' if done == 1 else 'them'} again."
        )
    else:
        message = f"Took back {done:,} of {counted(made, 'fix')}."
        details = details or [
            "The others were undone earlier, were redactions, or their memories are purged."
        ]
    return request.back(Notice(message, details, is_problem=bool(details)))
