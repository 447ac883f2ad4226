"""MCP on standard input and output, for a client that starts memtend itself."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import ExitStack
from threading import Lock
from typing import TYPE_CHECKING, Any

from memtend.server.mcp.server import Context, create_server

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

    from memtend.service.maintenance import Maintenance
    from memtend.service.store import Store


class _LazyStore(ExitStack):
    """The handshake does not wait for the database, and a failure to open it becomes a tool error."""

    def __init__(self, db: str | None, sources: Sequence[str], repo: str | None) -> None:
        super().__init__()
        self._db, self._sources, self._repo = db, sources, repo
        self._store: Store | None = None
        self._lock = Lock()

    def store(self, context: Context) -> "Store":
        token = os.environ.get("MEMTEND_TOKEN")
        return self._opened().as_token(token.strip()) if token else self._opened()

    def maintenance(self) -> "Maintenance":
        """The project's memory is looked for each time, as the agent may have written its first since."""
        from memtend.service.maintenance import Maintenance
        from memtend.service.sources import project_places

        store = self._opened()
        sources = self._sources or store.settings.sources or project_places([], everywhere=False)
        return Maintenance(store, sources, repo=self._repo, share_journal=False)

    def _opened(self) -> "Store":
        with self._lock:
            if self._store is None:
                from memtend.service.store import open_store

                self._store = self.enter_context(open_store(self._db))
            return self._store


def serve_stdio(
    db: str | None, agent: str | None, url: str, sources: Sequence[str], repo: str | None
) -> None:
    """Return when the client closes standard input."""
    with _LazyStore(db, sources, repo) as opened:
        asyncio.run(_serve(create_server(opened.store, opened.maintenance, url, agent)))


async def _serve(server: "Server[Any]") -> None:
    from mcp.server.stdio import stdio_server

    # Meanwhile the SDK turns whatever else is printed to standard error.
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
