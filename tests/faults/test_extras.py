"""The extras that scripts/try_package.py cannot miss, since their stores are made with them."""

import sys

from tests.command import memtend
from tests.faults.scenes import FACTS
from tests.sources.builders import BUILDERS


def test_without_chroma_a_folder_is_checked_and_a_fix_names_the_extra(tmp_path, monkeypatch):
    built = BUILDERS["mem0_chroma"](tmp_path, FACTS * 2, None)
    monkeypatch.setitem(sys.modules, "chromadb", None)
    source = [built.location, "--only", "duplicate"]
    assert "duplicate" in memtend("check", *source).out
    result = memtend("fix", *source, "--yes", "--include", "duplicate")
    assert result.code == 2 and "[chroma]" in result.out + result.err


def test_a_qdrant_server_names_the_extra(monkeypatch):
    monkeypatch.setattr("memtend.sources.databases.servers._answer", lambda *_: '{"title": "qdrant"}')
    monkeypatch.setitem(sys.modules, "qdrant_client", None)
    result = memtend("check", "http://qdrant.invalid")
    assert result.code == 2 and "[qdrant]" in result.err
