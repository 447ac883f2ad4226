"""MCP as streamable HTTP. It keeps no sessions, so each request carries its own token."""

from contextlib import AbstractAsyncContextManager

from fastapi import Request
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from memtend.model import limits
from memtend.server.authentication import Authenticator
from memtend.server.mcp.server import Context, create_server
from memtend.server.threads import in_thread
from memtend.service.store import Store


class McpEndpoint:
    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        self._manager = StreamableHTTPSessionManager(
            create_server(_store_of, lambda: authenticator.services.maintenance, authenticator.url),
            json_response=True,
            stateless=True,
            max_request_body_size=limits.REQUEST_BYTES,
        )

    def lifespan(self, app: object) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        request.state.caller = await in_thread(self._authenticator.by_token, request)
        await self._manager.handle_request(scope, receive, send)


def _store_of(context: Context) -> Store:
    assert context.request
    store: Store = context.request.state.caller.store
    return store
