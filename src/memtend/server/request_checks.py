"""Middleware that checks a request's host, origin and size, and adds security headers to its response."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memtend.model import limits
from memtend.server.errors import as_json, detail_of

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")

CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With "no-referrer", browsers would send our own forms with "Origin: null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_ENCODED = [(name.lower().encode(), value.encode()) for name, value in _HEADERS.items()]
_KEPT_HOSTS = 64


class RequestChecks:
    def __init__(self, app: ASGIApp, names: Collection[str]) -> None:
        self._app, self._names = app, {"localhost", *names}
        self._is_allowed_host = lru_cache(_KEPT_HOSTS)(self._host_allowed)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                message["headers"] = [*message["headers"], *(h for h in _ENCODED if h[0] not in own)]
            await send(message)

        try:
            self._check(scope["method"], Headers(scope=scope))
        except HTTPException as refusal:
            return await as_json(detail_of(refusal))(scope, receive, send_with_headers)
        return await self._app(scope, receive_within_limit, send_with_headers)

    def _check(self, method: str, headers: Headers) -> None:
        host = headers.get("host", "")
        if not self._is_allowed_host(host):
            raise HTTPException(400, "The server does not answer to that host name. Start it with --url.")
        if method not in SAFE_METHODS and not _is_same_origin(headers, host):
            raise HTTPException(403, "A page of another site may not send this request.")
        _check_size(int(headers.get("content-length", 0)))

    def _host_allowed(self, host: str) -> bool:
        """Another site can point a name of its own at this server, but cannot claim a numeric address."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ip_address(name) is not None
        return False


def _is_same_origin(headers: Headers, host: str) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    return "origin" not in headers or headers["origin"].partition("://")[2].lower() == host.lower()


def _check_size(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        raise HTTPException(413, f"A request's body may have at most {limits.REQUEST_BYTES >> 20} MB.")
