"""The MCP reference memory server writes and reads; memtend works in between."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import memtend

TOOLS = Path(__file__).parents[2] / ".tools"
SERVER = TOOLS / "node_modules" / "@modelcontextprotocol" / "server-memory" / "dist" / "index.js"
FACT, OTHER = "Is allergic to peanuts", "Lives in Lisbon"


@contextmanager
def reference_server(file):
    assert SERVER.exists(), "Run scripts/install_test_tools.py."
    command = [shutil.which("node") or TOOLS / "node" / "bin" / "node", SERVER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command, env=os.environ | {"MEMORY_FILE_PATH": str(file)}, text=True, **pipes
    ) as server:

        def ask(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return json.loads(server.stdout.readline())["result"]

        ask(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "test", "version": "1"},
        )
        yield lambda tool, **arguments: ask("tools/call", name=tool, arguments=arguments)["structuredContent"]


def test_the_server_sees_the_fix_and_then_the_original(tmp_path):
    file = tmp_path / "memory.jsonl"
    with reference_server(file) as call:
        people = {"Alice": [FACT, OTHER, FACT.lower() + "."], "Bob": [FACT]}
        call(
            "create_entities",
            entities=[{"name": n, "entityType": "person", "observations": o} for n, o in people.items()],
        )
        call("create_relations", relations=[{"from": "Alice", "to": "Bob", "relationType": "knows"}])
        before, stored = call("search_nodes", query="peanuts"), file.read_bytes()

        assert memtend.fix(file).outcome.done
        after = call("search_nodes", query="peanuts")
        alice, bob = (
            sorted(fact.rstrip(".").lower() for fact in e["observations"]) for e in after["entities"]
        )
        assert (alice, bob) == ([FACT.lower(), OTHER.lower()], [FACT.lower()])
        assert after["relations"] == before["relations"] != []

        assert memtend.undo().exit_code == 0
        assert (call("search_nodes", query="peanuts"), file.read_bytes()) == (before, stored)
