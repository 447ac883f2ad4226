"""The Review page, and the decisions made on it."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from memtend.model.digest import digest
from memtend.model.errors import ChangedError, NotFoundError, UsageError
from memtend.model.run import Outcome
from memtend.model.suggestions import unknown
from memtend.server.dashboard.cards import GROUPS, card_of, group_sizes
from memtend.server.dashboard.page_request import Field, Notice, PageRequest, Visitor, setbacks, typed, undone
from memtend.service.reviews import Filters
from memtend.text.display import counted

router = APIRouter(prefix="/review")

_PAGE = 20
_IN_BULK: dict[str, Filters] = {"safe": {"safety": "safe"}, "likely": {"likely": True}}


@router.get("")
def review(
    visit: Visitor, group: str = "", source: str = "", run: str = "", likely: bool = False, offset: int = 0
) -> Response:
    reviews = visit.caller.reviews
    # First, so that the findings are never older than an acceptance that is no longer shown.
    accepting = visit.caller.operations.accepting()
    # Before the cards, so that a bulk button never stands for a newer version than a card shows.
    in_bulk = {tier: _in_bulk(visit, tier, group, source, run) for tier in _IN_BULK}
    place: Filters = {"source": source or None, "run": run or None, "likely": likely}
    counts = reviews.counts(**place)
    page = reviews.page(**place | {"check": _checks(group)}, limit=_PAGE, offset=offset)
    if offset and not page.items:
        return visit.go(visit.here(offset=max(page.total - 1, 0) // _PAGE * _PAGE))
    return visit.page(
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
    visit: Visitor,
    decision: Annotated[Literal["accept", "archive", "dismiss"], Form()],
    id: Annotated[list[str] | None, Form()] = None,
) -> Response:
    if not id:
        raise UsageError("Select a finding first.")
    reviews = visit.caller.reviews
    if decision == "accept":
        return _report(visit, "Accepted", lambda: reviews.accept(id))
    if decision == "archive":
        return _report(visit, "Archived the memories of", lambda: reviews.archive(id))
    quiet = reviews.dismiss(id)
    said = f"Dismissed {counted(len(quiet), 'finding')}, until the text changes."
    return visit.back(Notice(said, undo="/review/restore", fields={"ids": " ".join(quiet)}))


@router.post("/accept-{tier}")
def accept_all(
    visit: Visitor,
    tier: Literal["safe", "likely"],
    shown: Field,
    group: Field = "",
    source: Field = "",
    run: Field = "",
) -> Response:
    """`shown` is a digest of the findings that the button counted, with their versions."""
    ids = _in_bulk(visit, tier, group, source, run)
    if digest(ids) != shown:
        return _refuse(visit, f"The {tier} fixes have changed since they were shown. Look at them again.")
    caller = visit.caller
    caller.operations.accept(caller.reviews, ids, lambda outcome: visit.tell(_notice("Accepted", outcome)))
    return visit.back()


@router.get("/accepting")
def progress(visit: Visitor) -> Response:
    """Polled while the fixes are made. At the end the page is loaded again, with the outcome."""
    if operation := visit.caller.operations.accepting():
        return visit.page("accepting.html", accepting=operation)
    return Response(headers={"HX-Refresh": "true"})


@router.post("/keep")
def keep(visit: Visitor, id: Field, memory: Field) -> Response:
    return _report(visit, "Kept your choice in", lambda: visit.caller.reviews.keep(id, memory))


@router.post("/edit")
def edit(visit: Visitor, id: Field, text: Field = "") -> Response:
    wording = typed(text)
    unsaved = f"Your wording was: {wording}"
    return _report(visit, "Wrote your wording for", lambda: visit.caller.reviews.edit(id, wording), unsaved)


@router.post("/redact")
def redact(visit: Visitor, id: Field) -> Response:
    try:
        outcome = visit.caller.reviews.accept(id, destroy=True)
    except (ChangedError, NotFoundError) as error:
        return _refuse(visit, str(error))
    said = "Redacted. Now replace the credential where it was issued." if outcome.done else "Nothing changed."
    details = setbacks(outcome)
    return visit.back(Notice(said, details, is_problem=bool(details)))


@router.post("/undo")
def undo(visit: Visitor, run: Field) -> Response:
    return visit.back(undone(visit.caller.reviews.undo(run)))


@router.post("/restore")
def restore(visit: Visitor, ids: Field) -> Response:
    visit.caller.reviews.restore(ids.split())
    return visit.back(Notice("The dismissal is taken back."))


def _checks(group: str) -> tuple[str, ...]:
    if group and group not in GROUPS:
        raise unknown("group", group, GROUPS)
    return GROUPS[group].checks if group else ()


def _in_bulk(visit: PageRequest, tier: str, group: str, source: str, run: str) -> list[str]:
    chosen: Filters = {"check": _checks(group), "source": source or None, "run": run or None}
    return visit.caller.reviews.versioned_ids(**chosen | _IN_BULK[tier])


def _report(visit: PageRequest, did: str, decide: Callable[[], Outcome], *if_refused: str) -> Response:
    try:
        return visit.back(_notice(did, decide()))
    except (ChangedError, NotFoundError) as error:
        return _refuse(visit, str(error), *if_refused)


def _refuse(visit: PageRequest, *details: str) -> Response:
    """An error would leave the outdated cards on the page."""
    return visit.back(Notice("Nothing changed.", details, is_problem=True))


def _notice(did: str, outcome: Outcome) -> Notice:
    details = setbacks(outcome)
    if not (outcome.done and outcome.run):
        return Notice("Nothing changed.", details, is_problem=True)
    said = f"{did} {counted(len(outcome.done), 'finding')}."
    return Notice(said, details, "/review/undo", {"run": outcome.run}, bool(details))
