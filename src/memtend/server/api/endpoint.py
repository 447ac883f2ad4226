"""An endpoint is a plain function of model values. Its annotations are its validation and its schema."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, TypeVar, get_origin, get_type_hints

import msgspec
from fastapi import Request, Response
from starlette.datastructures import QueryParams

from memtend.model import limits
from memtend.model.errors import LimitError, UsageError
from memtend.model.records import Item, Page
from memtend.model.suggestions import unknown
from memtend.server.authentication import door_of
from memtend.server.services import CallerServices
from memtend.server.threads import in_thread
from memtend.text.masking import masked

Needs = Literal["token", "person", "admin"]
Function = TypeVar("Function", bound=Callable[..., object])
Limit = Annotated[int, msgspec.Meta(ge=1, le=limits.PAGE_ITEMS)]
Offset = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]
Ids = Annotated[list[str], msgspec.Meta(max_length=limits.PAGE_ITEMS)]

_SMALL_BODY_BYTES = 64 << 10  # uvicorn reads as much before it is asked to


class Input(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    def given(self) -> dict[str, Any]:
        """As keyword arguments."""
        return {name: v for name, v in msgspec.structs.asdict(self).items() if v is not msgspec.UNSET}


class Paging(Input, frozen=True, kw_only=True):
    limit: Limit = 50
    offset: Offset = 0

    def cut(self, items: Sequence[Item]) -> Page[Item]:
        return Page(items[self.offset : self.offset + self.limit], len(items), self.offset, self.limit)


class Endpoint:
    """The function takes the caller, the path's parameters, and a `query` or `body` that is an Input."""

    def __init__(
        self, method: str, path: str, function: Callable[..., object], topic: str, needs: Needs, status: int
    ) -> None:
        self.method, self.path, self.function = method, f"/api{path}", function
        self.topic, self.needs, self.status = topic, needs, status
        self.name = function.__name__
        hints = get_type_hints(function)
        self.query: type[Input] = hints.get("query", Input)
        self.body: type[Input] | None = hints.get("body")
        self.gives = hints["return"]
        self._parameters = {field.name: field.type for field in msgspec.structs.fields(self.query)}

    async def respond(self, request: Request) -> Response:
        """Each hand-off to a thread costs as much as a query, so a usual request makes only one."""
        if not _has_small_body(request):
            await in_thread(_admitted, request)  # nobody unknown gets to fill the memory
        return await in_thread(self._respond, request, await request.body())

    def _respond(self, request: Request, body: bytes) -> Response:
        caller = _admitted(request)
        # The services check again. Here it comes before any complaint about the request's form.
        if self.needs == "admin":
            caller.store.require_admin(self.name.replace("_", "-"))
        elif self.needs == "person":
            caller.store.require_person(self.name.replace("_", "-"))
        result = self.function(caller, **request.path_params, **self._inputs(request.query_params, body))
        encoded = msgspec.json.encode(
            result if caller.actor.is_person and self.name != "recall" else masked(result), enc_hook=str
        )
        return Response(encoded, self.status, media_type="application/json")

    def _inputs(self, query: QueryParams, body: bytes) -> dict[str, Input]:
        values = {}
        for name in query:
            if name not in self._parameters:
                raise unknown("parameter", name, self._parameters)
            values[name] = query.getlist(name) if get_origin(self._parameters[name]) is list else query[name]
        try:
            inputs = {"query": msgspec.convert(values, self.query, strict=False)} if self._parameters else {}
            if self.body:
                inputs["body"] = msgspec.json.decode(body or b"{}", type=self.body)
        except (msgspec.MsgspecError, UnicodeError) as error:
            raise UsageError(f"The request cannot be read: {error}.") from None
        except RecursionError:
            raise LimitError(f"The body is nested more than {limits.NESTING_DEPTH} deep.") from None
        return inputs


def _admitted(request: Request) -> CallerServices:
    return door_of(request).by_token_or_session(request, request.headers.get("x-csrf-token", ""))


def _has_small_body(request: Request) -> bool:
    headers = request.headers
    return "transfer-encoding" not in headers and int(headers.get("content-length", 0)) <= _SMALL_BODY_BYTES


class Routes:
    """The endpoints on one topic."""

    def __init__(self, topic: str, needs: Needs) -> None:
        self._topic, self._needs = topic, needs
        self.endpoints: list[Endpoint] = []

    def __call__(
        self, method: str, path: str, *, needs: Needs | None = None, status: int = 200
    ) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            self.endpoints.append(Endpoint(method, path, function, self._topic, needs or self._needs, status))
            return function

        return add
