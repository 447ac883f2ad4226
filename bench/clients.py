"""memtend's HTTP and MCP servers as processes of their own, with the plainest clients."""

import json
import re
import subprocess
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import msgspec

from bench.timing import MEMTEND, memtend
from memtend.model.access import OWNER

_POLL_SECONDS = 0.1


class Http:
    def __init__(self, port, token, pid):
        self.pid = pid
        self._connection = HTTPConnection("127.0.0.1", port)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def call(self, path, body=None):
        """POST a body, which may be encoded already, or else GET."""
        encoded = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        return msgspec.json.decode(self.page(f"/api{path}", encoded))

    def page(self, path, body=None):
        self._connection.request("GET" if body is None else "POST", path, body, self._headers)
        response = self._connection.getresponse()
        content = response.read()
        assert response.status < 300, (path, response.status, content)
        return content

    def wait(self, path, is_done):
        while not is_done(value := self.call(path)):
            time.sleep(_POLL_SECONDS)
        return value

    def close(self):
        self._connection.close()


@contextmanager
def http(db, *options):
    token = memtend("token", "create", OWNER.user, "--role", "owner", "--db", db).output.strip()
    command = [MEMTEND, "serve", "--port", "0", "--db", db, *options]
    with _running(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
        port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
        with closing(Http(port, token, server.pid)) as client:
            yield client


@contextmanager
def mcp(db):
    """Gives a function that calls a tool."""
    with _running([MEMTEND, "mcp", "--db", db], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(method, **message):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **message}), file=server.stdin, flush=True)

        def ask(method, **parameters):
            send(method, id=time.monotonic_ns() % 10**12, params=parameters)
            result = json.loads(server.stdout.readline())["result"]
            assert not result.get("isError"), result
            return result

        client = {"name": "bench", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send("notifications/initialized")
        yield lambda tool, **arguments: ask("tools/call", name=tool, arguments=arguments)


@contextmanager
def _running(command, **streams):
    with subprocess.Popen(command, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()
