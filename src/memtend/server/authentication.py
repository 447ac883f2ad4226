"""Authentication by bearer token or by cookie session."""

import secrets
from typing import Annotated, NoReturn
from urllib.parse import urlsplit

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from memtend.server.cookie_sessions import SESSION_SECONDS, CookieSessions, FailedSignIns
from memtend.server.errors import NotSignedInError, is_api_request
from memtend.server.request_checks import SAFE_METHODS
from memtend.server.services import CallerServices, Services
from memtend.service.store import Store

WRONG_TOKENS_A_MINUTE = 20
MISSING_TOKENS_A_MINUTE = 300


class Authenticator:
    """Authenticates requests, and begins and ends cookie sessions."""

    def __init__(self, services: Services) -> None:
        self.services, self.url = services, services.url
        self._code = secrets.token_urlsafe()
        self._sessions = CookieSessions()
        self._wrong, self._missing = (
            FailedSignIns(WRONG_TOKENS_A_MINUTE),
            FailedSignIns(MISSING_TOKENS_A_MINUTE),
        )
        # Browsers share a host's cookies between its ports.
        self._cookie = f"memtend_{urlsplit(self.url).port or 'session'}"

    @property
    def link(self) -> str:
        """It signs the owner in, until the server stops."""
        return f"{self.url}/sign-in/link?code={self._code}"

    def by_token(self, request: Request) -> CallerServices:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return CallerServices(
            self._store_for(request, token.strip() if scheme.lower() == "bearer" else ""), self.services
        )

    def by_token_or_session(self, request: Request, csrf: str) -> CallerServices:
        session = self._sessions.find(request.cookies.get(self._cookie, ""))
        if "authorization" in request.headers or (is_api_request(request) and not session):
            return self.by_token(request)
        if not session:
            raise NotSignedInError("Sign in first.")
        store = self.services.store.holder_of(session.token) if session.token else self.services.store
        if not store:
            self._sessions.end(session.id)
            self._refuse(request, self._wrong, "The token of this session was revoked.")
        if request.method not in SAFE_METHODS and not _same(csrf, session.csrf):
            store.refuse("csrf", "This page is out of date. Load it again, then repeat the step.")
        return CallerServices(store, self.services, session.csrf)

    def sign_in(self, request: Request, response: Response, token: str) -> None:
        self._store_for(request, token).require_person("sign-in")
        self._begin(request, response, token)

    def sign_in_owner(self, request: Request, response: Response, code: str) -> None:
        if not _same(code, self._code):
            self._refuse(request, self._wrong, "That link is from an earlier start of the server.")
        self._begin(request, response, None)

    def sign_out(self, request: Request, response: Response) -> None:
        self._sessions.end(request.cookies.get(self._cookie, ""))
        response.delete_cookie(self._cookie)

    def _begin(self, request: Request, response: Response, token: str | None) -> None:
        self._sessions.end(request.cookies.get(self._cookie, ""))
        # "lax" lets a chat application link to an answer's page.
        response.set_cookie(
            self._cookie,
            self._sessions.begin(token).id,
            SESSION_SECONDS,
            secure=self.url.startswith("https:"),
            httponly=True,
            samesite="lax",
        )

    def _store_for(self, request: Request, token: str) -> Store:
        if not token:
            self._refuse(request, self._missing, "A token is needed. Send 'Authorization: Bearer TOKEN'.")
        if not (store := self.services.store.holder_of(token)):
            self._refuse(request, self._wrong, "The token is unknown or revoked.")
        return store

    def _refuse(self, request: Request, failures: FailedSignIns, why: str) -> NoReturn:
        """Only failures are limited, so nobody can lock out a client that shares their address."""
        failures.count(request.client.host if request.client else "")
        self.services.store.count_failed_sign_in()
        raise NotSignedInError(why)


def authenticator_of(request: Request) -> Authenticator:
    authenticator: Authenticator = request.app.state.authenticator
    return authenticator


async def caller(request: Request) -> CallerServices:
    csrf = request.headers.get("x-csrf-token", "")
    if not csrf and request.method not in SAFE_METHODS and not is_api_request(request):
        csrf = str((await request.form()).get("csrf", ""))
    services = await run_in_threadpool(authenticator_of(request).by_token_or_session, request, csrf)
    request.state.caller = services
    return services


Caller = Annotated[CallerServices, Depends(caller)]


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
