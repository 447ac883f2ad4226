"""Beginning and ending a cookie session. Each step redirects, so that no page has a secret in its address."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from memtend.model.errors import AccessError
from memtend.server.authentication import Caller, authenticator_of
from memtend.server.errors import NotSignedInError

router = APIRouter(include_in_schema=False)

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/sign-in/link")
def follow_link(request: Request, code: str = "") -> Response:
    response = _to("/")
    try:
        authenticator_of(request).sign_in_owner(request, response, code)
    except NotSignedInError:
        return _to("/sign-in?problem=link")
    return response


@router.post("/sign-in")
def sign_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    page = next if _OWN_PAGE.fullmatch(next) else "/"
    response = _to(page)
    try:
        authenticator_of(request).sign_in(request, response, token.strip())
    except AccessError as error:
        problem = "token" if isinstance(error, NotSignedInError) else "agent"
        return _to(f"/sign-in?{urlencode({'problem': problem, 'next': page})}")
    return response


@router.post("/sign-out")
def sign_out(request: Request, caller: Caller) -> Response:
    response = _to("/sign-in")
    authenticator_of(request).sign_out(request, response)
    return response


def _to(page: str) -> Response:
    return RedirectResponse(page, 303)
