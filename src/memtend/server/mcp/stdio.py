"""MCP on standard input and output, for a client that starts memtend itself."""

import asyncio
import os
from contextlib import ExitStack
from threading import Lock
from typing import TYPE_CHECKING, Any

from memtend.server.mcp.server import Context, create_server

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

    from memtend.service.store import Store


class _LazyStore(ExitStack):
    """The handshake does not wait for the database, and a failure to open it becomes a tool error."""

    def __init__(self, db: str | None, agent: str | None) -> None:
        super().__init__()
        self._db, self._agent = db, agent
        self._store: Store | None = None
        self._lock = Lock()

    def store(self, context: Context) -> "Store":
        with self._lock:
            if self._store is None:
                from memtend.service.store import open_store

                self._store = self.enter_context(open_store(self._db))
        token = os.environ.get("MEMTEND_TOKEN")
        store = self._store.as_token(token.strip()) if token else self._store
        return store.as_agent(self._agent) if self._agent else store


def serve_stdio(db: str | None, agent: str | None, url: str) -> None:
    """Return when the client closes standard input."""
    with _LazyStore(db, agent) as opened:
        asyncio.run(_serve(create_server(opened.store, url)))


async def _serve(server: "Server[Any]") -> None:
    from mcp.server.stdio import stdio_server

    # Meanwhile the SDK turns whatever else is printed to standard error.
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
