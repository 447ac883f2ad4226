"""The Review page, and the decisions made on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Response

from memtend.model.digest import digest
from memtend.model.errors import ChangedError, NotFoundError, UsageError
from memtend.model.records import Page
from memtend.model.run import Outcome
from memtend.model.suggestions import unknown
from memtend.server.dashboard.cards import GROUPS, card_of, group_sizes, tier_sizes
from memtend.server.dashboard.page_request import (
    CurrentPage,
    FormField,
    Notice,
    PageRequest,
    form_text,
    problems_of,
)
from memtend.service.reviews import Filters, split_version
from memtend.text.display import counted

router = APIRouter(prefix="/review")

_PAGE = 20
_MEMORIES = 50
_CHANGED = "The memory or its file changed since it was shown, or someone else has decided. Look again."


@dataclass(frozen=True)
class ReviewQuery:
    """Which findings the page's address asks for."""

    q: str = ""
    group: str = ""
    tier: str = ""
    severity: str = ""
    source: str = ""
    run: str = ""

    def filters(self, request: PageRequest) -> Filters:
        if self.group and self.group not in GROUPS:
            raise unknown("group", self.group, GROUPS)
        return {
            "check": GROUPS[self.group].checks if self.group else (),
            "among": request.caller.reviews.search(self.q) if self.q.strip() else None,
            "tier": self.tier or None,
            "severity": self.severity or None,
            "source": self.source or None,
            "run": self.run or None,
        }


Asked = Annotated[ReviewQuery, Depends()]


@router.get("")
def review(request: CurrentPage, asked: Asked, offset: int = 0) -> Response:
    reviews = request.caller.reviews
    # First, so that the findings are never older than an acceptance or a scan that is no longer shown.
    accepting, scan = request.caller.operations.accepting(), request.caller.status.scan_state()
    filters = asked.filters(request)
    # Before the cards, so that a bulk button never stands for a newer version than a card shows.
    tiers = (tier for tier in ("safe", "likely") if asked.tier in ("", tier))
    in_bulk = {tier: reviews.versioned_ids(**filters | {"tier": tier}) for tier in tiers}
    counts, by_tier = reviews.counts(**filters | {"check": ()}), reviews.counts(**filters | {"tier": None})
    page = reviews.page(**filters, limit=_PAGE, offset=offset)
    if offset and not page.items:
        return request.redirect(request.url_with(offset=max(page.total - 1, 0) // _PAGE * _PAGE))
    return request.page(
        "review.html",
        keeps_notice=accepting is not None,
        accepting=accepting,
        scan=scan,
        page=page,
        cards=list(map(card_of, page.items)),
        tabs=[("", "All", sum(count.count for count in counts))]
        + [
            (name, GROUPS[name].title, size)
            for name, size in group_sizes(counts).items()
            if size or name == asked.group
        ],
        tiers=tier_sizes(by_tier),
        in_bulk={tier: (len(ids), digest(ids)) for tier, ids in in_bulk.items() if ids},
        asked=asked,
    )


@router.get("/findings/{id}")
def all_memories(request: CurrentPage, id: str, offset: int = 0) -> Response:
    finding, start = request.caller.reviews.get(id), max(offset, 0)
    page = Page(finding.memories[start : start + _MEMORIES], len(finding.memories), start, _MEMORIES)
    return request.page("finding_memories.html", card=card_of(finding), page=page)


@router.post("/decide")
def decide(
    request: CurrentPage,
    decision: Annotated[Literal["accept", "archive", "dismiss"], Form()],
    id: Annotated[list[str] | None, Form()] = None,
) -> Response:
    if not id:
        raise UsageError("Select a finding first.")
    reviews = request.caller.reviews
    waiting = set(reviews.ids(among=[split_version(name)[0] for name in id]))
    # One that has gone must not hold up the others. With none left, the service says why.
    ids = [name for name in id if split_version(name)[0] in waiting] or id
    gone = [f"Skipped {len(id) - len(ids):,}. {_CHANGED}"] if ids != id else []

    def step() -> Notice:
        if decision == "accept":
            return _notice(request, "Accepted", reviews.accept(ids), gone)
        if decision == "archive":
            return _notice(request, "Archived the memories of", reviews.archive(ids), gone)
        dismissed = reviews.dismiss(ids)
        message = f"Dismissed {counted(len(dismissed), 'finding')}, until the text changes."
        return Notice(message, gone, "/history/dismissed", {"ids": " ".join(dismissed)})

    return request.back(_unless_changed(request, id, step))


@router.post("/accept-{which}")
def accept_all(
    request: CurrentPage, which: Literal["safe", "likely"], shown: FormField, asked: Asked
) -> Response:
    """`shown` is a digest of the findings that the button counted, with their versions."""
    caller = request.caller
    ids = caller.reviews.versioned_ids(**asked.filters(request) | {"tier": which})
    if digest(ids) != shown:
        return request.back(
            _refusal(f"The {which} fixes have changed since they were shown. Look at them again.")
        )
    caller.operations.accept(
        caller.reviews, ids, lambda outcome: request.notify(_notice(request, "Accepted", outcome))
    )
    return request.back()


@router.get("/accepting")
def progress(request: CurrentPage) -> Response:
    """Polled while the fixes are made. At the end the page is loaded again, with the outcome."""
    if operation := request.caller.operations.accepting():
        return request.page("accepting.html", accepting=operation)
    return Response(headers={"HX-Refresh": "true"})


@router.get("/scanning")
def await_scan(request: CurrentPage) -> Response:
    """Polled by a page with no cards. One with cards stays, so that none moves while it is being read."""
    is_running = request.caller.status.scan_state() == "running"
    return Response(status_code=204, headers={"HX-Reswap": "none"} if is_running else {"HX-Refresh": "true"})


@router.post("/keep")
def keep(request: CurrentPage, id: FormField, memory: FormField) -> Response:
    def step() -> Notice:
        return _notice(request, "Kept your choice in", request.caller.reviews.keep(id, memory))

    return request.back(_unless_changed(request, [id], step))


@router.post("/edit")
def edit(request: CurrentPage, id: FormField, text: FormField = "", location: FormField = "") -> Response:
    wording = form_text(text)

    def step() -> Notice:
        return _notice(request, "Wrote your wording for", request.caller.reviews.edit(id, wording))

    if not (notice := _unless_changed(request, [id], step)).undo:
        details = [*notice.details, f"Your wording was: {wording}"]
        notice = replace(notice, details=details, drafts={location: wording})
    return request.back(notice)


@router.post("/redact")
def redact(request: CurrentPage, id: FormField) -> Response:
    def step() -> Notice:
        notice = _notice(request, "Redacted", request.caller.reviews.accept(id, destroy=True))
        done = replace(notice, text="Redacted. Now replace the credential where it was issued.", undo="")
        return done if notice.undo else notice

    return request.back(_unless_changed(request, [id], step))


def _unless_changed(request: PageRequest, ids: Sequence[str], step: Callable[[], Notice]) -> Notice:
    """An error would leave the outdated cards on the page."""
    try:
        return step()
    except (ChangedError, NotFoundError) as error:
        is_queued = request.caller.reviews.ids(among=[split_version(name)[0] for name in ids])
        return _refusal(str(error) if is_queued else _CHANGED)


def _refusal(*details: str) -> Notice:
    return Notice("Nothing was done.", details, is_problem=True)


def _notice(request: PageRequest, verb: str, outcome: Outcome, more: Sequence[str] = ()) -> Notice:
    details = [*problems_of(outcome), *more]
    if (skipped := [each.fix for each in outcome.skipped]) and request.caller.reviews.rescan(skipped):
        details.insert(0, _CHANGED)
    if not (outcome.done and outcome.run):
        return _refusal(*details)
    message = f"{verb} {counted(len(outcome.done), 'finding')}."
    return Notice(message, details, f"/history/{outcome.run}/undo", is_problem=bool(details))
