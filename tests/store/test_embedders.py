import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from memtend.model.errors import ProviderError
from memtend.model.settings import EmbedderSettings
from memtend.text.embedders import Embedders, load_embedder
from memtend.text.embedders.files import model_files


@pytest.fixture
def endpoint():
    """A server that embeds a text as [its length, 1], and answers in reverse order."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.path, self.headers["Authorization"], request))
            data = [{"index": n, "embedding": [len(text), 1]} for n, text in enumerate(request["input"])]
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.body or json.dumps({"data": data[::-1]}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.status, server.body = [], 200, None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_default_model_knows_meaning_and_loads_from_a_folder():
    name = EmbedderSettings().model
    texts = [
        "A very long note about the weather. " * 300,
        "User is allergic to peanuts.",
        "She cannot eat nuts.",
    ]
    weather, peanuts, nuts = load_embedder(name).embed(texts)
    assert peanuts @ nuts > peanuts @ weather + 0.3
    (again,) = load_embedder(str(model_files(name)[0])).embed(texts[1:2])
    assert again @ peanuts == pytest.approx(1, abs=0.03)


def test_a_folder_without_a_usable_model_is_explained(tmp_path):
    with pytest.raises(ProviderError, match=r"needs tokenizer\.json"):
        load_embedder(str(tmp_path)).embed(["a"])
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(ProviderError, match="Cannot load"):
        load_embedder(str(tmp_path)).embed(["a"])


def test_an_endpoint_gets_batches_and_no_secrets(endpoint, monkeypatch):
    key, password = secrets.token_hex(8), secrets.token_hex(8)
    monkeypatch.setenv("MEMTEND_EMBEDDER_API_KEY", key)
    texts = ["x" * n for n in range(1, 100)]
    vectors = load_embedder("small", endpoint.url).embed([*texts, f"postgresql://app:{password}@db/app"])
    assert np.allclose(vectors[:99, 0] / vectors[:99, 1], range(1, 100))
    assert [(path, sent) for path, sent, _ in endpoint.seen] == [("/v1/embeddings", f"Bearer {key}")] * 2
    assert password not in str(endpoint.seen)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(401, b"no", "401"), (200, b"<html>", "unusable"), (200, b'{"data": []}', "0 vectors for 1")],
)
def test_an_endpoints_failure_names_its_cause(endpoint, status, body, cause):
    endpoint.status, endpoint.body = status, body
    with pytest.raises(ProviderError, match=cause):
        load_embedder("small", endpoint.url).embed(["a"])


def test_a_store_cannot_name_an_endpoint():
    with pytest.raises(ProviderError, match=r"embedder\.url"):
        Embedders(EmbedderSettings())["endpoint:small"]
