"""Recalling for an agent's answer, and the memories behind that answer."""

from memtend.model.records import Answer, Page, Remembered
from memtend.server.api.memories import NewMemory, SearchInput, SearchResult
from memtend.server.api.routing import Ids, Input, Paging, Routes
from memtend.server.links import answer_page
from memtend.server.services import CallerServices
from memtend.service.store.prompting import Caution
from memtend.text.display import Verbatim

routes = Routes("Answers", "token", own_memories=True)


class RecallInput(SearchInput):
    in_session: str | None = None


class RecallResult(SearchResult, frozen=True):
    """`context` is ready for a prompt. `url` is the page on which a person confirms what was used."""

    context: str
    answer: str
    url: str


class PlannedAction(Input):
    ids: Ids
    irreversible: bool = True
    given_by_user: Ids = []
    can_ask: bool = True


@routes("POST", "/recall", for_model=True)
def recall(caller: CallerServices, body: RecallInput) -> RecallResult:
    """Search, and open an answer. Secrets are masked, since this is meant for a model."""
    hits = caller.store.recall(**body.given(), must_exist=True)
    page = answer_page(caller.url, hits.answer)
    return RecallResult(hits, hits.degraded, Verbatim(caller.store.context(hits)), hits.answer, page)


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
    """Store an answer as a memory, derived from those of its hits that the text draws on."""
    return caller.store.keep_answer(**body.given() | {"answer": id})


@routes("POST", "/before-acting")
def before_acting(caller: CallerServices, body: PlannedAction) -> Caution:
    """Say whether an act that rests on these memories must wait for the user's word."""
    return caller.store.before_acting(**body.given())
