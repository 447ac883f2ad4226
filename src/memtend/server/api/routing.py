"""What all API routes share: authorisation, the input models' base classes, and the masked JSON response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar, get_origin

import msgspec
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import QueryParams

from memtend.model import limits
from memtend.model.errors import LimitError, UsageError
from memtend.model.records import Item, Page
from memtend.model.suggestions import unknown
from memtend.server.authentication import authenticator_of
from memtend.server.services import CallerServices
from memtend.server.threads import in_thread
from memtend.text.masking import masked

Needs = Literal["token", "person", "admin"]
Function = TypeVar("Function", bound=Callable[..., object])
Limit = Annotated[int, Field(ge=1, le=limits.PAGE_ITEMS)]
Ids = Annotated[list[str], Field(max_length=limits.PAGE_ITEMS)]

_SMALL_BODY_BYTES = 64 << 10  # uvicorn reads as much before it is asked to


class Input(BaseModel, extra="forbid", strict=True):
    def given(self) -> dict[str, Any]:
        """As keyword arguments."""
        return vars(self)


class QueryInput(Input, strict=False):
    """A query's numbers come as text."""


class Paging(QueryInput):
    limit: Limit = 50
    offset: Annotated[int, Field(ge=0, lt=1 << 31)] = 0

    def cut(self, items: Sequence[Item]) -> Page[Item]:
        return Page(items[self.offset : self.offset + self.limit], len(items), self.offset, self.limit)


@dataclass
class Endpoint:
    """Its function takes the caller, the path's parameters, and a `query` or `body` that is an Input."""

    method: str
    path: str
    function: Callable[..., object]
    topic: str
    needs: Needs
    status: int
    unmasked_for_people: bool

    def __post_init__(self) -> None:
        self.name, hints = self.function.__name__, self.function.__annotations__
        self.query, self.body, self.gives = hints.get("query", QueryInput), hints.get("body"), hints["return"]

    async def respond(self, request: Request) -> Response:
        """Authorise, validate and run in one hand-off to a thread.

        FastAPI's own handler makes a write or a recall over a tenth slower, and reads the body of a request
        before it knows who sent it.
        """
        headers = request.headers
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _SMALL_BODY_BYTES:
            await in_thread(self._authorise, request)  # nobody unknown gets to fill the memory
        return await in_thread(self._respond, request, await request.body())

    def _respond(self, request: Request, body: bytes) -> Response:
        caller = self._authorise(request)
        result = self.function(caller, **request.path_params, **self._inputs(request.query_params, body))
        if not (self.unmasked_for_people and caller.actor.is_person):
            result = masked(result)
        return Response(msgspec.json.encode(result, enc_hook=str), self.status, media_type="application/json")

    def _authorise(self, request: Request) -> CallerServices:
        caller = authenticator_of(request).by_token_or_session(
            request, request.headers.get("x-csrf-token", "")
        )
        # The services check again. Here it comes before any complaint about the request's form.
        if self.needs == "admin":
            caller.store.require_admin(self.name.replace("_", "-"))
        elif self.needs == "person":
            is_of_memory = "/memories/" in request.url.path and request.path_params["id"].isprintable()
            memory = request.path_params["id"][: limits.NAME_CHARACTERS] if is_of_memory else None
            caller.store.require_person(self.name.replace("_", "-"), memory)
        return caller

    def _inputs(self, query: QueryParams, body: bytes) -> dict[str, Input]:
        values = {}
        for name in query:
            if not (field := self.query.model_fields.get(name)):
                raise unknown("parameter", name, self.query.model_fields)
            values[name] = query.getlist(name) if get_origin(field.annotation) is list else query[name]
        try:
            inputs = {} if self.query is QueryInput else {"query": self.query.model_validate(values)}
            if self.body:
                # Unlike pydantic's parser, this one refuses NaN.
                inputs["body"] = self.body.model_validate(msgspec.json.decode(body or b"{}"))
        except ValidationError as error:
            raise RequestValidationError(error.errors(include_input=False)) from None
        except (msgspec.MsgspecError, UnicodeError) as error:
            raise UsageError(f"The request cannot be read: {error}.") from None
        except RecursionError:
            raise LimitError(f"The body is nested more than {limits.NESTING_DEPTH} deep.") from None
        return inputs


class Routes:
    """The endpoints on one topic. With `own_memories`, a person gets their results as they are stored."""

    def __init__(self, topic: str, needs: Needs, *, own_memories: bool = False) -> None:
        self._topic, self._needs, self._own_memories = topic, needs, own_memories
        self.endpoints: list[Endpoint] = []

    def __call__(
        self,
        method: str,
        path: str,
        *,
        needs: Needs | None = None,
        status: int = 200,
        for_model: bool = False,
    ) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            unmasked = self._own_memories and not for_model
            self.endpoints.append(
                Endpoint(method, f"/api{path}", function, self._topic, needs or self._needs, status, unmasked)
            )
            return function

        return add
