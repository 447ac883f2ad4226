"""Turns exceptions into error responses."""

from collections.abc import Mapping
from http import HTTPStatus

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from memtend.model import errors
from memtend.model.records import HeldForReviewError
from memtend.store.database import BusyError
from memtend.text.masking import masked_error

_MESSAGE_CHARACTERS = 2_000
_API_PATHS = ("api", "mcp", "healthz")


class NotSignedInError(errors.AccessError):
    """The request came with no usable token or session."""


class ErrorDetail(msgspec.Struct, frozen=True, omit_defaults=True):
    status: int
    code: str
    message: str
    finding: str | None = None  # with "held_for_review": what a person is asked to decide


class ErrorBody(msgspec.Struct, frozen=True):
    """The body of every error response."""

    error: ErrorDetail


_STATUS_AND_CODE: Mapping[type, tuple[int, str]] = {
    NotSignedInError: (401, "unauthorized"),
    HeldForReviewError: (403, "held_for_review"),
    errors.AccessError: (403, "forbidden"),
    errors.NotFoundError: (404, "not_found"),
    errors.ChangedError: (409, "conflict"),
    BusyError: (409, "conflict"),
    errors.LimitError: (400, "over_limit"),
    errors.UsageError: (400, "bad_request"),
    errors.MissingExtraError: (501, "missing_extra"),
    errors.ProviderError: (502, "provider_failed"),
    errors.MemtendError: (503, "unavailable"),
    OSError: (503, "unavailable"),
}


def handle_errors(app: FastAPI) -> None:
    for kind in (errors.MemtendError, OSError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, error_response)


def error_response(request: Request, error: Exception) -> Response:
    """Programs get JSON. Pages get what `app.state.error_page(request, problem)` renders."""
    problem = detail_of(error)
    page = getattr(request.app.state, "error_page", None)
    response: Response = page(request, problem) if page and not is_api_request(request) else as_json(problem)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    if problem.status == HTTPStatus.INTERNAL_SERVER_ERROR:
        response.headers["Connection"] = "close"  # uvicorn closes it after a bug, and clients should know
    return response


def as_json(problem: ErrorDetail) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if problem.status == HTTPStatus.UNAUTHORIZED else None
    return Response(msgspec.json.encode(ErrorBody(problem)), problem.status, challenge, "application/json")


def is_api_request(request: Request) -> bool:
    return request.scope["path"].lstrip("/").partition("/")[0] in _API_PATHS


def detail_of(error: Exception) -> ErrorDetail:
    if isinstance(error, HTTPException):
        code = {413: "too_large"}.get(error.status_code, HTTPStatus(error.status_code).name.lower())
        return ErrorDetail(error.status_code, code, _shown(error.detail))
    if isinstance(error, RequestValidationError):
        faults = (f"{_field_name(fault['loc'])}: {fault['msg']}." for fault in error.errors())
        return ErrorDetail(400, "bad_request", _shown(" ".join(faults)))
    for kind in type(error).__mro__:
        if kind in _STATUS_AND_CODE:
            return ErrorDetail(*_STATUS_AND_CODE[kind], _shown(str(error)), getattr(error, "finding", None))
    return ErrorDetail(500, "internal", "This is a bug in memtend. The server's log has the details.")


def _field_name(location: tuple[str | int, ...]) -> str:
    """FastAPI puts the part of the request first, and pydantic does not."""
    return ".".join(map(str, location)).removeprefix("body.").removeprefix("query.") or "body"


def _shown(message: str) -> str:
    """A message may quote the request, which may be huge and need not be valid Unicode."""
    return masked_error(message[: 2 * _MESSAGE_CHARACTERS].encode(errors="replace").decode())[
        :_MESSAGE_CHARACTERS
    ]
