"""Listening on a port, with the work that goes on behind the pages."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread

from memtend.model.errors import MissingExtraError, UsageError
from memtend.server.services import Services
from memtend.service.maintenance import Maintenance
from memtend.tasks.worker import Worker

try:
    import uvicorn

    from memtend.server.access import Door
    from memtend.server.app import create_app
except ModuleNotFoundError as error:
    raise MissingExtraError("server") from error

DEFAULT_PORT = 8765
_BEAT_SECONDS = 0.5
_POLL_SECONDS = 0.01


class Server:
    def __init__(self, door: Door, listener: socket.socket) -> None:
        self.url, self.link = door.url, door.link
        # No access log: an address may hold the sign-in link, or what someone searched for.
        config = uvicorn.Config(
            create_app(door),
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
        """Return when the server is told to stop, by Ctrl-C or SIGTERM. Call it from the main thread."""
        with self._uvicorn.capture_signals():
            while self._thread.is_alive():
                self._thread.join(1)

    def close(self) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()


@contextmanager
def serving(
    maintenance: Maintenance,
    *,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    url: str | None = None,
    work: bool = True,
    scan: bool = True,
) -> Iterator[Server]:
    """Serve from other threads while the block runs. `url` is the address that people reach it at.

    With `work` it runs a worker. With `scan` it has the sources scanned now, and after they change.
    """
    services = Services(maintenance)
    with ExitStack() as running:
        listener = running.enter_context(_listen(host, port))
        running.callback(services.background.close)
        if work:
            _run_beside(running, maintenance.worker(beat=_BEAT_SECONDS))
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        server = Server(Door(services, url or f"http://{shown}:{listener.getsockname()[1]}"), listener)
        server.start()
        running.callback(server.close)
        yield server


def _run_beside(running: ExitStack, loop: Worker) -> None:
    thread = Thread(target=loop.run, daemon=True)
    thread.start()
    running.callback(thread.join)
    running.callback(loop.stop)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error}. Try another --port.") from error
