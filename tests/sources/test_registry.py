"""Adding a kind of source takes one file and one line in the registry."""

import sys

import pytest

from memtend.sources import registry
from tests.command import memtend

TOY = """
import json
from pathlib import Path

from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import Address, Capabilities, Namespace
from memtend.sources.draft import Draft
from memtend.sources.protocol import Source


def open_sources(location):
    return [Toy(location.path.resolve())]


class Toy(Source):
    capabilities = Capabilities(changes=frozenset({"retire"}))

    def __init__(self, path):
        self.path, self.name, self.address = path, path.name, Address("toy", str(path))

    def texts(self):
        return json.loads(self.path.read_text())

    def namespaces(self):
        return [Namespace("default")]

    def read(self, namespaces):
        memories = [Memory(id=k, ref=k, version=v, location=k, text=v) for k, v in self.texts().items()]
        yield Snapshot(
            source=self.address.key, namespace="default", capabilities=self.capabilities, memories=memories
        )

    def images(self, units):
        return {key: self.texts().get(key) for key in units}

    def capture(self, fixes):
        draft = Draft(self.images)

        def retire(fix, change):
            draft[change.target.ref] = None

        return draft.capture(fixes, lambda key, text: text, retire)

    def apply(self, edits):
        texts = self.texts() | {edit.unit: edit.after for edit in edits}
        self.path.write_text(json.dumps({k: v for k, v in sorted(texts.items()) if v}))
"""


@pytest.fixture
def toy_kind(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("modules")
    (folder / "toy_source.py").write_text(TOY)
    monkeypatch.syspath_prepend(folder)
    line = registry.SourceKind("toy_source", lambda at: at.path.suffix == ".toy")
    monkeypatch.setattr(registry, "SOURCE_KINDS", [line, *registry.SOURCE_KINDS])
    yield
    sys.modules.pop("toy_source", None)


def test_a_new_kind_is_checked_fixed_and_reopened_for_undo(toy_kind, tmp_path):
    before = '{"a": "The logo is teal.", "b": "The logo is teal."}'
    (path := tmp_path / "notes.toy").write_text(before)
    assert "duplicate" in memtend("check", str(path)).out
    assert memtend("fix", str(path), "--yes").code == 0
    assert path.read_text().count("teal") == 1
    assert memtend("undo", "--yes").code == 0
    assert path.read_text() == before


def test_a_kind_is_imported_only_for_a_location_that_it_matches(toy_kind, tmp_path):
    (tmp_path / "MEMORY.md").write_text("- The logo is teal.\n")
    assert memtend("check", str(tmp_path)).code == 0
    assert "toy_source" not in sys.modules
