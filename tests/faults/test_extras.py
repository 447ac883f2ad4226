"""The extras that scripts/try_package.py cannot miss, since their stores are made with them."""

import sys
from http.server import BaseHTTPRequestHandler

from tests.command import memtend
from tests.faults.scenes import FACTS
from tests.sources.builders import BUILDERS
from tests.sources.databases.tools import serving


def test_without_chroma_a_folder_is_checked_and_a_fix_names_the_extra(tmp_path, monkeypatch):
    built = BUILDERS["mem0_chroma"](tmp_path, FACTS * 2, None)
    monkeypatch.setitem(sys.modules, "chromadb", None)
    source = [built.location, "--only", "duplicate"]
    assert "duplicate" in memtend("check", *source).out
    result = memtend("fix", *source, "--yes", "--include", "duplicate")
    assert result.code == 2 and "[chroma]" in result.out + result.err


def test_a_qdrant_server_names_the_extra(monkeypatch):
    class Qdrant(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"title": "qdrant"}')

    monkeypatch.setitem(sys.modules, "qdrant_client", None)
    with serving(Qdrant) as url:
        result = memtend("check", url)
    assert result.code == 2 and "[qdrant]" in result.err
