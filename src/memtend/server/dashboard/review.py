"""The Review page, and the decisions made on it."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from memtend.model.digest import digest
from memtend.model.errors import ChangedError, NotFoundError, UsageError
from memtend.model.run import Outcome
from memtend.model.suggestions import unknown
from memtend.server.dashboard.cards import GROUPS, card_of, group_sizes
from memtend.server.dashboard.page_request import (
    CurrentPage,
    FormField,
    Notice,
    PageRequest,
    form_text,
    problems_of,
    undo_notice,
)
from memtend.service.reviews import Filters
from memtend.text.display import counted

router = APIRouter(prefix="/review")

_PAGE = 20
_IN_BULK: dict[str, Filters] = {"safe": {"safety": "safe"}, "likely": {"likely": True}}


@router.get("")
def review(
    request: CurrentPage,
    group: str = "",
    source: str = "",
    run: str = "",
    likely: bool = False,
    offset: int = 0,
) -> Response:
    reviews = request.caller.reviews
    # First, so that the findings are never older than an acceptance that is no longer shown.
    accepting = request.caller.operations.accepting()
    # Before the cards, so that a bulk button never stands for a newer version than a card shows.
    in_bulk = {tier: _in_bulk(request, tier, group, source, run) for tier in _IN_BULK}
    filters: Filters = {"source": source or None, "run": run or None, "likely": likely}
    counts = reviews.counts(**filters)
    page = reviews.page(**filters | {"check": _checks(group)}, limit=_PAGE, offset=offset)
    if offset and not page.items:
        return request.redirect(request.url_with(offset=max(page.total - 1, 0) // _PAGE * _PAGE))
    return request.page(
        "review.html",
        keeps_notice=accepting is not None,
        accepting=accepting,
        page=page,
        cards=list(map(card_of, page.items)),
        tabs=[("", "All", sum(count.count for count in counts))]
        + [
            (name, GROUPS[name].title, size)
            for name, size in group_sizes(counts).items()
            if size or name == group
        ],
        in_bulk={tier: (len(ids), digest(ids)) for tier, ids in in_bulk.items() if ids},
        likely=likely,
        group=group,
        source=source,
        run=run,
    )


@router.post("/decide")
def decide(
    request: CurrentPage,
    decision: Annotated[Literal["accept", "archive", "dismiss"], Form()],
    id: Annotated[list[str] | None, Form()] = None,
) -> Response:
    if not id:
        raise UsageError("Select a finding first.")
    reviews = request.caller.reviews
    if decision == "accept":
        return _report(request, "Accepted", lambda: reviews.accept(id))
    if decision == "archive":
        return _report(request, "Archived the memories of", lambda: reviews.archive(id))
    dismissed = reviews.dismiss(id)
    message = f"Dismissed {counted(len(dismissed), 'finding')}, until the text changes."
    return request.back(Notice(message, undo="/review/restore", fields={"ids": " ".join(dismissed)}))


@router.post("/accept-{tier}")
def accept_all(
    request: CurrentPage,
    tier: Literal["safe", "likely"],
    shown: FormField,
    group: FormField = "",
    source: FormField = "",
    run: FormField = "",
) -> Response:
    """`shown` is a digest of the findings that the button counted, with their versions."""
    ids = _in_bulk(request, tier, group, source, run)
    if digest(ids) != shown:
        return _refuse(request, f"The {tier} fixes have changed since they were shown. Look at them again.")
    caller = request.caller
    caller.operations.accept(
        caller.reviews, ids, lambda outcome: request.notify(_notice("Accepted", outcome))
    )
    return request.back()


@router.get("/accepting")
def progress(request: CurrentPage) -> Response:
    """Polled while the fixes are made. At the end the page is loaded again, with the outcome."""
    if operation := request.caller.operations.accepting():
        return request.page("accepting.html", accepting=operation)
    return Response(headers={"HX-Refresh": "true"})


@router.post("/keep")
def keep(request: CurrentPage, id: FormField, memory: FormField) -> Response:
    return _report(request, "Kept your choice in", lambda: request.caller.reviews.keep(id, memory))


@router.post("/edit")
def edit(request: CurrentPage, id: FormField, text: FormField = "") -> Response:
    new_text = form_text(text)
    unsaved = f"Your wording was: {new_text}"
    return _report(
        request, "Wrote your wording for", lambda: request.caller.reviews.edit(id, new_text), unsaved
    )


@router.post("/redact")
def redact(request: CurrentPage, id: FormField) -> Response:
    try:
        outcome = request.caller.reviews.accept(id, destroy=True)
    except (ChangedError, NotFoundError) as error:
        return _refuse(request, str(error))
    message = (
        "Redacted. Now replace the credential where it was issued." if outcome.done else "Nothing changed."
    )
    details = problems_of(outcome)
    return request.back(Notice(message, details, is_problem=bool(details)))


@router.post("/undo")
def undo(request: CurrentPage, run: FormField) -> Response:
    return request.back(undo_notice(request.caller.reviews.undo(run)))


@router.post("/restore")
def restore(request: CurrentPage, ids: FormField) -> Response:
    request.caller.reviews.restore(ids.split())
    return request.back(Notice("The dismissal is taken back."))


def _checks(group: str) -> tuple[str, ...]:
    if group and group not in GROUPS:
        raise unknown("group", group, GROUPS)
    return GROUPS[group].checks if group else ()


def _in_bulk(request: PageRequest, tier: str, group: str, source: str, run: str) -> list[str]:
    chosen: Filters = {"check": _checks(group), "source": source or None, "run": run or None}
    return request.caller.reviews.versioned_ids(**chosen | _IN_BULK[tier])


def _report(request: PageRequest, verb: str, decide: Callable[[], Outcome], *if_refused: str) -> Response:
    try:
        return request.back(_notice(verb, decide()))
    except (ChangedError, NotFoundError) as error:
        return _refuse(request, str(error), *if_refused)


def _refuse(request: PageRequest, *details: str) -> Response:
    """An error would leave the outdated cards on the page."""
    return request.back(Notice("Nothing changed.", details, is_problem=True))


def _notice(verb: str, outcome: Outcome) -> Notice:
    details = problems_of(outcome)
    if not (outcome.done and outcome.run):
        return Notice("Nothing changed.", details, is_problem=True)
    message = f"{verb} {counted(len(outcome.done), 'finding')}."
    return Notice(message, details, "/review/undo", {"run": outcome.run}, bool(details))
