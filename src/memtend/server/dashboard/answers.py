"""The recent answers, and the memories behind one."""

from fastapi import APIRouter, Response

from memtend.server.dashboard.page_request import Visitor
from memtend.service.store.prompting import masked, masked_within

router = APIRouter(prefix="/answers")

_PAGE = 20


@router.get("")
def answers(visit: Visitor, offset: int = 0) -> Response:
    page = visit.store.answers(limit=_PAGE, offset=offset)
    firsts = [first for answer in page.items for first in [*answer.used, *answer.stored][:1]]
    sessions = {answer.session for answer in page.items if answer.session}
    return visit.page(
        "answers.html",
        page=page,
        texts={memory.id: memory.text for memory in masked(firsts)},
        sessions={id: masked_within(visit.store.session(id)) for id in sessions},
    )


@router.get("/{id}")
def answer(visit: Visitor, id: str) -> Response:
    found = visit.store.answer(id)
    return visit.page(
        "answer.html",
        answer=found,
        used=masked(found.used),
        stored=masked(found.stored),
        session=found.session and masked_within(visit.store.session(found.session)),
    )
