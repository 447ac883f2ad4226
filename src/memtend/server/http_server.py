"""Runs the HTTP server, with a worker and a watcher beside it."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from threading import Thread
from urllib.parse import urlsplit

from memtend.model.errors import MissingExtraError, UsageError
from memtend.server.links import DEFAULT_HOST, DEFAULT_PORT
from memtend.server.services import Services
from memtend.service.maintenance import Maintenance
from memtend.service.tasks import Tasks
from memtend.tasks.watcher import Watcher
from memtend.tasks.worker import Worker

try:
    import uvicorn

    from memtend.server.app import create_app
    from memtend.server.authentication import Authenticator
    from memtend.server.request_checks import RequestChecks
except ModuleNotFoundError as error:
    raise MissingExtraError("server") from error

_HEARTBEAT_SECONDS = 0.5
_POLL_SECONDS = 0.01


class Server:
    def __init__(self, authenticator: Authenticator, listener: socket.socket, *, proxied: bool) -> None:
        self.url, self.link = authenticator.url, authenticator.link
        self.is_local = ip_address(listener.getsockname()[0]).is_loopback and not proxied
        self.app, self.port = create_app(authenticator), listener.getsockname()[1]
        # Outside the application, so that even a 500 response has the security headers.
        checked = RequestChecks(self.app, [urlsplit(authenticator.url).hostname or ""])
        # No access log: an address may hold the sign-in link, or what someone searched for.
        config = uvicorn.Config(
            checked,
            access_log=False,
            log_config=None,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        self._uvicorn = uvicorn.Server(config)
        self._thread = Thread(target=self._uvicorn.run, args=([listener],), name="memtend-http", daemon=True)

    def start(self) -> None:
        self._thread.start()
        while not self._uvicorn.started:
            self._thread.join(_POLL_SECONDS)
            if not self._thread.is_alive():
                raise UsageError("The server did not start.")

    def wait(self) -> None:
        """Return if the server stops by itself. Ctrl-C interrupts the wait."""
        while self._thread.is_alive():
            time.sleep(_HEARTBEAT_SECONDS)

    def close(self) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()


@contextmanager
def serving(
    maintenance: Maintenance,
    *,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    url: str | None = None,
    work: bool = True,
    scan: bool = True,
) -> Iterator[Server]:
    """Serve from other threads while the block runs. `url` is the address that people reach it at.

    With `work` it runs a worker. With `scan` it has the sources scanned now, and after they change.
    """
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        services = Services(maintenance, url or f"http://{shown}:{listener.getsockname()[1]}")
        stack.callback(services.background.close)
        server = Server(Authenticator(services), listener, proxied=bool(url and url.startswith("https:")))
        server.start()
        if work:
            _run_in_background(stack, maintenance.worker(beat=_HEARTBEAT_SECONDS))
        if scan:
            _run_in_background(stack, Tasks(maintenance).watcher())
        stack.callback(server.close)
        yield server


def _run_in_background(stack: ExitStack, loop: Worker | Watcher) -> None:
    thread = Thread(target=loop.run, daemon=True)
    thread.start()
    stack.callback(thread.join)
    stack.callback(loop.stop)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error}. Try another --port.") from error
    # Connections inherit it. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
