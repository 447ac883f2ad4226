import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.postgres"]

# Downloaded models are shared between tests, although each test has a home folder of its own.
os.environ.setdefault("HF_HOME", str(Path(__file__).parents[1] / ".tools" / "huggingface"))
# So are the credential scanner's rules, which take seconds to compile.
os.environ.setdefault("KF_RULE_CACHE_DIR", str(Path(__file__).parents[1] / ".tools" / "kingfisher"))

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep every test away from the real home folder and its agents' files."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("MEMTEND_", "XDG_", "OPENCLAW_")) and not name.startswith("MEMTEND_TEST_"):
            monkeypatch.delenv(name)
    agents = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "HERMES_HOME")
    for name in (*agents, "LOCALAPPDATA", "MEM0_DIR", "MEMORY_FILE_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("MEMTEND_HOME", str(folder / "memtend"))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    return folder
