import signal
import socket
import subprocess
import sys

import httpx
import pytest

from tests.command import memtend


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_serve_prints_a_link_logs_no_secret_and_stops_cleanly():
    token = memtend("token", "create", "reader").out.strip()
    command = [sys.executable, "-m", "memtend", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = httpx.URL(server.stdout.readline().strip())
            assert link.host == "127.0.0.1"
            with httpx.Client(base_url=link.join("/"), trust_env=False, timeout=60) as browser:
                assert browser.get("/healthz").json() == {"status": "ok"}
                assert browser.get("/api/me", headers={"Authorization": f"Bearer {token}"}).is_success
                browser.get(link)
                assert browser.get("/api/me").json()["role"] == "owner"
        finally:
            server.send_signal(signal.SIGTERM)
        printed = "".join(server.communicate(timeout=60))
    assert server.returncode == 0, printed
    assert token not in printed and link.params["code"] not in printed and "Traceback" not in printed


def test_a_taken_port_and_a_wrong_url_are_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in memtend("serve", "--port", taken.getsockname()[1]).err
    assert "--url takes" in memtend("serve", "--url", "memtend.example.com/path").err


@pytest.mark.parametrize("command", ["serve", "mcp"])
def test_a_missing_extra_is_answered_with_its_install_command(command):
    without = "import sys; sys.modules.update(dict.fromkeys(['mcp', 'uvicorn', 'fastapi', 'starlette']))"
    program = f"{without}; from memtend.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, command], capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "pip install" in done.stderr and "[server]" in done.stderr
