"""A real server on loopback, with a token for each role."""

import time
from contextlib import ExitStack, contextmanager

import httpx

from memtend.server.http_server import serving
from memtend.service.maintenance import Maintenance
from memtend.service.settings import load_settings
from memtend.service.store import open_store
from memtend.service.tasks import Tasks
from tests.embedder import WordEmbedder

ROLES = ("owner", "admin", "member", "agent")


class Served:
    """`store` acts as the owner. "agent" acts for "member", and "other" is a second member."""

    def __init__(self, server, maintenance, opened):
        self.maintenance, store = maintenance, maintenance.store
        self.url, self.link, self.store, self._opened = server.url, server.link, store, opened
        self.app, self._address = server.app, f"http://127.0.0.1:{server.port}"
        self.tokens = {role: store.create_token(role, role)[1] for role in ("owner", "admin", "member")}
        self.tokens["agent"] = store.create_token("agent", "agent", acts_for="member")[1]
        self.tokens["other"] = store.create_token("other", "member")[1]
        self._clients = {}

    def client(self, role=None):
        """An HTTP client with that role's token, or a new one with none."""
        if role is None or role not in self._clients:
            headers = {"Authorization": f"Bearer {self.tokens[role]}"} if role else {}
            client = httpx.Client(
                base_url=self._address, headers=headers, timeout=60, trust_env=False, verify=False
            )
            self._clients[role] = self._opened.enter_context(client)
        return self._clients[role]

    def scan(self):
        """Bring the stored findings up to date."""
        run = Tasks(self.maintenance).run("scan")
        assert run.status == "completed", run.error


@contextmanager
def served(location, *sources, scan=False, embedder=WordEmbedder, **options):
    with ExitStack() as opened:
        settings = load_settings(db=str(location))
        store = opened.enter_context(open_store(embedder=embedder and embedder(), settings=settings))
        maintenance = Maintenance(store, sources)
        server = opened.enter_context(serving(maintenance, port=0, scan=scan, **options))
        yield Served(server, maintenance, opened)


def until(condition, seconds=60):
    """Wait for background work, and give what the condition gave."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return result
