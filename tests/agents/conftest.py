"""The real command-line agents, from .tools, with a dummy key and a scripted model on loopback."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agents.scripted_model import ScriptedModel

PACKAGES = Path(__file__).parents[2] / ".tools" / "agents" / "node_modules"
PASSED_ON = ("HOME", "MEMTEND_HOME", "HF_HOME", "KF_RULE_CACHE_DIR")

CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ plugins = false, apps = false, shell_snapshot = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "tools": {"useRipgrep": False},
    "model": {"name": "gemini-2.5-pro"},
}


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server
        server.shutdown()


@pytest.fixture
def agent_environment(model, home, tmp_path_factory):
    """The whole environment for an agent. Its PATH has `claude`, `codex`, `gemini` and `memtend`."""
    claude = next(PACKAGES.glob("@anthropic-ai/claude-code-*/claude"), None)
    assert claude, "Run scripts/install_test_tools.py."
    programs = tmp_path_factory.mktemp("bin")
    (programs / "claude").symlink_to(claude)
    (programs / "node").symlink_to(shutil.which("node"))
    for name in ("codex", "gemini"):
        (programs / name).symlink_to(PACKAGES / ".bin" / name)
    (programs / "memtend").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m memtend "$@"\n')
    (programs / "memtend").chmod(0o755)
    for path, text in {
        home / ".codex" / "config.toml": CODEX_CONFIG.format(url=model.url),
        home / ".gemini" / "settings.json": json.dumps(GEMINI_SETTINGS, indent=2),
    }.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return {
        **{name: os.environ[name] for name in PASSED_ON},
        "PATH": f"{programs}:/usr/bin:/bin",
        "PYTHONPATH": str(Path(__file__).parents[2] / "src"),
        "TMPDIR": str(tmp_path_factory.mktemp("tmp")),
        # Whatever a switch below misses goes to the scripted server, which refuses it.
        **dict.fromkeys(("HTTPS_PROXY", "https_proxy"), model.url),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
        **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), "dummy"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), model.url),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


@pytest.fixture
def run_agent(agent_environment):
    """Run a command, such as `claude -p Hello` or `memtend verify --agent claude`, in that environment."""

    def run(*command, cwd=None, input=""):
        words = [str(word) for word in command]
        return subprocess.run(
            words, env=agent_environment, cwd=cwd, input=input, capture_output=True, text=True, timeout=180
        )

    return run
