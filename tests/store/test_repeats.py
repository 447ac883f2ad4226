"""The store folds and purges only what `fix` would take for one fact."""

import json
from pathlib import Path

import pytest

RULE = "The importer requires a licence file."
DOSE = "User took the blue tablet."


@pytest.mark.parametrize(
    "other", [{"context": "import/eu.py"}, {"metadata": {"site": "b"}}, {"observed_at": "2026-01-05"}]
)
def test_remember_keeps_a_text_apart_that_has_another_context_field_or_date(mem, other):
    first, second = mem.remember(RULE), mem.remember(RULE, **other)
    assert first.id != second.id
    assert [mem.remember(RULE).id, mem.remember(RULE, **other).id] == [first.id, second.id]


@pytest.mark.parametrize(
    ("memory_class", "memories"), [(None, 1), ("semantic", 1), ("working", 2), ("episodic", 2)]
)
def test_only_episodes_and_working_notes_are_kept_for_each_session(mem, memory_class, memories):
    ids = {mem.remember(RULE, session=session, memory_class=memory_class).id for session in "abab"}
    assert len(ids) == memories


def write(name, *records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def test_import_adds_another_days_event_and_can_be_repeated(mem):
    first = write("a.jsonl", {"text": DOSE, "created_at": "2026-01-05"}, {"text": "Fed the cat."})
    second = write("b.jsonl", {"text": DOSE, "created_at": "2026-01-06"}, {"text": DOSE, "context": "abroad"})
    assert [mem.import_from(name).added for name in (first, second, first, second)] == [2, 2, 0, 0]
    assert mem.purge("duplicates").count == 0


def test_purge_keeps_the_permanent_tagged_copy(mem):
    lasting = {"id": "m1", "text": RULE, "tags": ["legal"], "created_at": "2026-01-05"}
    passing = {"id": "m2", "text": RULE, "expires_at": "2090-01-01", "created_at": "2026-02-05"}
    mem.import_from(write("a.jsonl", lasting, passing))
    assert mem.purge("duplicates").count == 1
    assert [hit.id for hit in mem.recall("licence")] == ["m1"]
