"""Recalling for an agent's answer, and the memories behind that answer."""

from memtend.model.records import Answer, Page, Remembered
from memtend.server.api.endpoint import Ids, Input, Paging, Routes
from memtend.server.api.memories import Found, NewMemory, Search
from memtend.server.links import answer_page
from memtend.server.services import CallerServices
from memtend.service.store.prompting import Caution
from memtend.text.masking import Verbatim

routes = Routes("Answers", "token")


class Question(Search, frozen=True, kw_only=True):
    in_session: str | None = None


class Recalled(Found, frozen=True):
    """`context` is ready for a prompt. `url` is the page on which a person confirms what was used."""

    context: str
    answer: str
    url: str


class Act(Input, frozen=True):
    ids: Ids
    irreversible: bool = True
    given_by_user: Ids = []
    can_ask: bool = True


@routes("POST", "/recall")
def recall(caller: CallerServices, body: Question) -> Recalled:
    """Search, and open an answer. Secrets are masked, since this is meant for a model."""
    hits = caller.store.recall(**body.given(), must_exist=True)
    page = answer_page(caller.url, hits.answer)
    return Recalled(hits, hits.degraded, Verbatim(caller.store.context(hits)), hits.answer, page)


@routes("GET", "/answers")
def answers(caller: CallerServices, query: Paging) -> Page[Answer]:
    """List the answers, the newest first."""
    return caller.store.answers(**query.given())


@routes("GET", "/answers/{id}")
def get_answer(caller: CallerServices, id: str) -> Answer:
    """Get the memories that an answer used, and those that were stored for it."""
    return caller.store.answer(id)


@routes("POST", "/answers/{id}/keep", status=201)
def keep_answer(caller: CallerServices, id: str, body: NewMemory) -> Remembered:
    """Store an answer as a memory, derived from those that it used."""
    return caller.store.keep_answer(**body.given() | {"answer": id})


@routes("POST", "/before-acting")
def before_acting(caller: CallerServices, body: Act) -> Caution:
    """Say whether an act that rests on these memories must wait for the user's word."""
    return caller.store.before_acting(**body.given())
