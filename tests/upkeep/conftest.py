import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.embedder import WordEmbedder


@pytest.fixture(autouse=True)
def no_hub(monkeypatch):
    """These tests embed with the test embedder alone."""

    def refuse(name):
        raise AssertionError(f"{name} was about to be downloaded")

    monkeypatch.setattr("memtend.text.embedders.files.download", refuse)


@pytest.fixture
def endpoint():
    """The URL of an OpenAI-compatible embedder on this machine."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            data = [
                {"index": n, "embedding": v}
                for n, v in enumerate(WordEmbedder("far", 8).embed(texts).tolist())
            ]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
