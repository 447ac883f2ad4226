import os
from threading import Thread

import pytest

from memtend.service.store import open_store
from tests.tasks.scripted import ScriptedModel


@pytest.fixture
def model(monkeypatch):
    """Ask for it before `store`, which reads the settings."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    with ScriptedModel() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MEMTEND_LLM_MODEL", "scripted")
        monkeypatch.setenv("MEMTEND_LLM_URL", server.url)
        yield server
        server.closed.set()
        server.shutdown()


@pytest.fixture
def overlap_on(monkeypatch):
    """Ask for it before `store`, which reads the settings."""
    monkeypatch.setenv("MEMTEND_CHECK_ENABLE", "overlap")


@pytest.fixture
def store(embedder):
    """The default store, on SQLite."""
    with open_store(embedder=embedder) as opened:
        yield opened
