"""The compose file's own commands, as plain processes on a real PostgreSQL."""

import re
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import yaml

from tests.command import memtend
from tests.server.serving import until

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "compose.yaml").read_text())["services"]


def test_a_server_leaves_its_scans_to_a_worker_and_logs_no_link(postgres_url, monkeypatch, tmp_path):
    monkeypatch.setenv("MEMTEND_DB", postgres_url)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    notes, log = tmp_path / "notes.jsonl", tmp_path / "log"
    notes.write_text('{"text": "Tests need Redis."}\n' * 2)
    serve = [
        re.sub(r"\$\{.*\}", "https://memtend.example.com", word) for word in SERVICES["server"]["command"]
    ]
    # The later --host wins, which keeps the test on loopback.
    commands = [
        [*serve, "--host", "127.0.0.1", "--port", str(port), str(notes)],
        SERVICES["worker"]["command"],
    ]
    with ExitStack() as running:
        output = running.enter_context(log.open("w"))
        for command in commands:
            process = subprocess.Popen(
                [sys.executable, "-m", "memtend", *command], stdout=output, stderr=output
            )
            running.enter_context(process)
            running.callback(process.terminate)
        token = memtend("token", "create", "owner", "--role", "owner").out.strip()
        headers = {"Authorization": f"Bearer {token}"}
        owner = running.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=60)
        )

        def duplicates():
            with suppress(httpx.ConnectError):
                return owner.get("/api/memory/dedup").json()["total"]

        assert until(duplicates, 170) == 1
        assert "; Secure" in owner.post("/sign-in", data={"token": token}).headers["set-cookie"]
    assert "code=" not in log.read_text() and "Traceback" not in log.read_text()
