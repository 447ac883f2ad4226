"""The Review page, and the decisions made on it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from memtend.model.errors import UsageError
from memtend.model.run import Outcome
from memtend.model.spelling import unknown
from memtend.server.dashboard.cards import GROUPS, card_of, group_sizes
from memtend.server.dashboard.visit import Field, Notice, Visit, Visitor, setbacks, typed, undone
from memtend.text.display import counted

router = APIRouter(prefix="/review")

_PAGE = 20


@router.get("")
def review(visit: Visitor, group: str = "", source: str = "", run: str = "", offset: int = 0) -> Response:
    reviews, checks = visit.caller.reviews, _checks(group)
    # First, so that the findings are never older than an acceptance that is no longer shown.
    accepting = visit.caller.operations.accepting()
    counts = reviews.counts(source=source or None, run=run or None)
    page = reviews.page(check=checks, source=source or None, run=run or None, limit=_PAGE, offset=offset)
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
        safe=sum(count.safe for count in counts if not checks or count.check in checks),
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
        return _report(visit, "Accepted", reviews.accept(id))
    if decision == "archive":
        return _report(visit, "Archived the memories of", reviews.archive(id))
    quiet = reviews.dismiss(id)
    said = f"Dismissed {counted(len(quiet), 'finding')}, until the text changes."
    return visit.back(Notice(said, undo="/review/restore", fields={"ids": " ".join(quiet)}))


@router.post("/accept-safe")
def accept_safe(visit: Visitor, group: Field = "", source: Field = "", run: Field = "") -> Response:
    reviews = visit.caller.reviews
    ids = reviews.ids(check=_checks(group), safety="safe", source=source or None, run=run or None)
    visit.caller.operations.accept(reviews, ids, lambda outcome: visit.tell(_notice("Accepted", outcome)))
    return visit.back()


@router.get("/accepting")
def progress(visit: Visitor) -> Response:
    """Polled while the safe fixes are made. At the end the page is loaded again, with the outcome."""
    if operation := visit.caller.operations.accepting():
        return visit.page("accepting.html", accepting=operation)
    return Response(headers={"HX-Refresh": "true"})


@router.post("/keep")
def keep(visit: Visitor, id: Field, memory: Field) -> Response:
    return _report(visit, "Kept your choice in", visit.caller.reviews.keep(id, memory))


@router.post("/edit")
def edit(visit: Visitor, id: Field, text: Field = "") -> Response:
    return _report(visit, "Wrote your wording for", visit.caller.reviews.edit(id, typed(text)))


@router.post("/redact")
def redact(visit: Visitor, id: Field) -> Response:
    outcome = visit.caller.reviews.accept(id, destroy=True)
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


def _report(visit: Visit, did: str, outcome: Outcome) -> Response:
    return visit.back(_notice(did, outcome))


def _notice(did: str, outcome: Outcome) -> Notice:
    details = setbacks(outcome)
    if not (outcome.done and outcome.run):
        return Notice("Nothing changed.", details, is_problem=True)
    said = f"{did} {counted(len(outcome.done), 'finding')}."
    return Notice(said, details, "/review/undo", {"run": outcome.run}, bool(details))
