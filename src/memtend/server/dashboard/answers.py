"""The recent answers, and the memories behind one."""

from fastapi import APIRouter, Response

from memtend.server.dashboard.page_request import CurrentPage

router = APIRouter(prefix="/answers")

_PAGE = 20


@router.get("")
def answers(request: CurrentPage, offset: int = 0) -> Response:
    page = request.store.answers(limit=_PAGE, offset=offset)
    sessions = {answer.session for answer in page.items if answer.session}
    return request.page(
        "answers.html",
        page=page,
        sessions={id: request.store.session(id) for id in sessions},
    )


@router.get("/{id}")
def answer(request: CurrentPage, id: str) -> Response:
    found = request.store.answer(id)
    return request.page(
        "answer.html", answer=found, session=found.session and request.store.session(found.session)
    )
