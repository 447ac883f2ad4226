"""The recent answers, and the memories behind one."""

from fastapi import APIRouter, Response

from memtend.server.dashboard.page_request import Visitor

router = APIRouter(prefix="/answers")

_PAGE = 20


@router.get("")
def answers(visit: Visitor, offset: int = 0) -> Response:
    page = visit.store.answers(limit=_PAGE, offset=offset)
    sessions = {answer.session for answer in page.items if answer.session}
    return visit.page(
        "answers.html",
        page=page,
        sessions={id: visit.store.session(id) for id in sessions},
    )


@router.get("/{id}")
def answer(visit: Visitor, id: str) -> Response:
    found = visit.store.answer(id)
    return visit.page(
        "answer.html", answer=found, session=found.session and visit.store.session(found.session)
    )
