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
from memtend.server.dashboard.cards import GROUPS, card_of, group_sizes, subject_keys, tier_sizes
from memtend.server.dashboard.page_request import (
    CurrentPage,
    FormField,
    Notice,
    PageRequest,
    form_text,
    problems_of,
)
from memtend.service.reviews import Filters, Reviews, split_version
from memtend.text.display import counted

router = APIRouter(prefix="/review")

_PAGE = 20
_MEMORIES = 50
_CHANGED = "The memory or its file changed since it was shown, or someone else has decided."
_FRESH = "The memory or its file changed since it was shown. This is how it reads now."
_REFUSED = "Nothing was done."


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
def review(request: CurrentPage, asked: Asked, offset: int = 0, first: str = "") -> Response:
    """`first` is the id of a finding to show on top, whatever the filters and the page."""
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
    on_top = reviews.page(among=[first]).items if first else []
    sources = request.caller.status.sources() if request.actor.is_admin and not page.items else []
    return request.page(
        "review.html",
        has_problems=any(source.problems for source in sources),
        keeps_notice=accepting is not None,
        accepting=accepting,
        scan=scan,
        seen=digest(reviews.counts()) if scan == "running" else "",
        page=page,
        cards=[card_of(finding) for finding in (*on_top, *(f for f in page.items if f.id != first))],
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
    about: FormField = "",
) -> Response:
    if not id:
        raise UsageError("Select a finding first.")
    reviews = request.caller.reviews

    def step() -> Notice:
        chosen, left_out = _decidable(reviews, id, decision) if id[1:] else (id[0], [])
        if not chosen:
            return _refusal(*left_out)
        if decision == "accept":
            return _notice(request, "Accepted", reviews.accept(chosen), left_out)
        if decision == "archive":
            return _notice(request, "Archived the memories of", reviews.archive(chosen), left_out)
        dismissed = reviews.dismiss(chosen)
        message = f"Dismissed {counted(len(dismissed), 'finding')}, until the text changes."
        return Notice(message, left_out, "/history/dismissed", {"ids": " ".join(dismissed)})

    return request.back(step()) if id[1:] else _respond(request, id[0], about, step)


def _decidable(reviews: Reviews, selected: Sequence[str], decision: str) -> tuple[list[str], list[str]]:
    """Those of a selection that can be decided together, and why the others are left out."""
    waiting = reviews.get_many(reviews.ids(among=[split_version(name)[0] for name in selected]))
    cards = [card_of(finding) for finding in waiting if {finding.id, finding.versioned_id} & {*selected}]
    chosen = [card.finding.versioned_id for card in cards if decision in card.bulk_decisions]
    skipped = {
        _CHANGED: len(selected) - len(cards),
        f"There is nothing to {decision}, or it must be decided on its own card.": len(cards) - len(chosen),
    }
    return chosen, [f"Skipped {count:,}. {why}" for why, count in skipped.items() if count]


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


@router.post("/scan")
def start_scan(request: CurrentPage) -> Response:
    request.caller.tasks.start("scan")
    return request.back(Notice("A scan has started. It changes no memory."))


@router.get("/scanning")
def await_scan(request: CurrentPage, seen: str = "") -> Response:
    """Polled during a scan. A page with cards gives a digest of the counts that it has `seen`.

    That page is not loaded again unasked, so that no card moves while it is being read.
    """
    if request.caller.status.scan_state() == "running":
        return Response(status_code=204, headers={"HX-Reswap": "none"})
    if not seen:
        return Response(headers={"HX-Refresh": "true"})
    return request.page("scan_ended.html", has_news=seen != digest(request.caller.reviews.counts()))


@router.post("/keep")
def keep(request: CurrentPage, id: FormField, memory: FormField, about: FormField = "") -> Response:
    def step() -> Notice:
        return _notice(request, "Kept your choice in", request.caller.reviews.keep(id, memory))

    return _respond(request, id, about, step)


@router.post("/edit")
def edit(request: CurrentPage, id: FormField, text: FormField = "", about: FormField = "") -> Response:
    wording = form_text(text)

    def step() -> Notice:
        return _notice(request, "Wrote your wording for", request.caller.reviews.edit(id, wording))

    return _respond(request, id, about, step, wording)


@router.post("/redact")
def redact(request: CurrentPage, id: FormField, about: FormField = "") -> Response:
    def step() -> Notice:
        notice = _notice(request, "Redacted", request.caller.reviews.accept(id, destroy=True))
        done = replace(notice, text="Redacted. Now replace the credential where it was issued.", undo="")
        return done if notice.undo else notice

    return _respond(request, id, about, step)


def _respond(
    request: PageRequest, shown: str, about: str, step: Callable[[], Notice], wording: str = ""
) -> Response:
    """Decide on one card. If it is out of date, show the card that replaces it, with the typed `wording`."""
    try:
        notice = step()
    except (ChangedError, NotFoundError) as error:  # an error page would leave the old card in place
        notice = _refusal(str(error))
    if notice.text != _REFUSED:
        return request.back(notice)
    reviews, id, fresh = request.caller.reviews, split_version(shown)[0], ""
    if shown not in (waiting := reviews.versioned_ids(among=[id])):
        keys = set(about.split())
        successors = [id] if waiting else reviews.where(lambda f: not keys.isdisjoint(subject_keys(f)))
        id = fresh = next(iter(successors), "")
        notice = _refusal(_FRESH if fresh else _CHANGED)
    if wording:
        details = [*notice.details, f"Your wording was: {wording}"]
        notice = replace(notice, details=details, drafts={id: wording})
    return request.back(notice, first=fresh)


def _refusal(*details: str) -> Notice:
    return Notice(_REFUSED, details, is_problem=True)


def _notice(request: PageRequest, verb: str, outcome: Outcome, more: Sequence[str] = ()) -> Notice:
    details = [*problems_of(outcome), *more]
    if (skipped := [each.fix for each in outcome.skipped]) and request.caller.reviews.rescan(skipped):
        details.insert(0, _CHANGED)
    if not (outcome.done and outcome.run):
        return _refusal(*details)
    message = f"{verb} {counted(len(outcome.done), 'finding')}."
    return Notice(message, details, f"/history/{outcome.run}/undo", is_problem=bool(details))
