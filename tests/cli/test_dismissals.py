from contextlib import contextmanager

import pytest

from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews
from memtend.service.store import open_store
from tests.command import memtend
from tests.sources.files.tools import jsonl

TEAL = "The logo is teal."


@pytest.fixture
def notes(tmp_path):
    (path := tmp_path / "notes.jsonl").write_text(jsonl({"text": TEAL}, {"text": TEAL}))
    return path


@contextmanager
def reviews(**options):
    with open_store() as store:
        yield Reviews(Maintenance(store, **options))


def checked(notes):
    return [
        finding["id"]
        for finding in memtend("check", notes, "--only", "duplicate", "--format", "json").json["findings"]
    ]


def queued():
    return [finding["id"] for finding in memtend("review", "--format", "json").json["findings"]]


def in_shared_review(id):
    with reviews(share_journal=True) as queue:
        queue.dismiss(id)


@pytest.mark.parametrize(
    "dismiss",
    [lambda id: memtend("dismiss", id[:6]), lambda id: memtend("review", "dismiss", id), in_shared_review],
    ids=["command", "review", "shared journal"],
)
def test_a_dismissal_holds_everywhere_and_is_undone_without_the_cache(notes, home, dismiss):
    before = notes.read_text()
    memtend("run", "scan", notes)
    (id,) = queued()
    dismiss(id)
    assert queued() == checked(notes) == []
    assert memtend("review", "accept", id, "--yes").code == 2
    assert memtend("run", "hygiene", notes).code == 0
    assert notes.read_text() == before
    for name in ("cache.db", "shown.db"):
        (home / "memtend" / name).unlink()
    assert memtend("dismiss", id, "--undo").code == 0
    assert queued() == checked(notes) == [id]


def test_a_dismissal_is_undone_with_nothing_but_the_journal(notes, home):
    (id,) = checked(notes)
    memtend("dismiss", id)
    for name in ("cache.db", "shown.db"):
        (home / "memtend" / name).unlink()
    assert memtend("dismiss", id[:4], "--undo").code == 0
    assert checked(notes) == [id]


def test_one_from_before_the_store_is_listed_and_restored_after_rescans(notes):
    (id,) = checked(notes)
    memtend("dismiss", id)
    for _ in range(2):
        assert memtend("run", "scan", notes, "--format", "json").json["queued"] == 0
    with reviews() as queue:
        assert (queue.ids(), queue.ids(dismissed=True)) == ([], [id])
        assert [finding.id for finding in queue.restore(id)] == [id]
        assert (queue.ids(), queue.ids(dismissed=True)) == ([id], [])
    assert checked(notes) == [id]


def test_it_is_restored_after_the_finding_has_left_the_queue(notes):
    before = notes.read_text()
    memtend("run", "scan", notes)
    (id,) = queued()
    memtend("review", "dismiss", id)
    notes.write_text(jsonl({"text": TEAL}))
    memtend("run", "scan", notes)
    with reviews() as queue:
        assert queue.ids(dismissed=True) == queue.restore(id) == []
    notes.write_text(before)
    assert checked(notes) == [id]


def test_restoring_on_one_machine_overrules_the_journal_of_another(notes, home, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMTEND_DB", str(tmp_path / "store.db"))
    memtend("run", "scan", notes)
    (id,) = queued()
    memtend("dismiss", id)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("MEMTEND_HOME", str(home / "other"))
        assert memtend("dismiss", id, "--undo").code == 0
    memtend("run", "scan", notes)
    assert queued() == [id]


def test_a_dismissal_under_the_id_of_another_tier_holds_and_is_cleared(notes):
    (safe,) = checked(notes)
    memtend("dismiss", safe)
    notes.write_text(jsonl({"text": TEAL, "colour": "a"}, {"text": TEAL, "colour": "b"}))
    memtend("run", "scan", notes)
    assert queued() == checked(notes) == []
    with reviews() as queue:
        (other,) = queue.ids(dismissed=True)
    assert other != safe
    memtend("dismiss", other, "--undo")
    assert queued() == checked(notes) == [other]


def test_what_was_shown_guards_a_fix_without_the_cache(notes, home):
    records = [{"id": id, "text": TEAL, "updated_at": "2024-01-01"} for id in "ab"]
    notes.write_text(jsonl(*records))
    (id,) = checked(notes)
    notes.write_text(changed := jsonl(records[0] | {"updated_at": "2024-02-02"}, records[1]))
    (home / "memtend" / "cache.db").unlink()
    result = memtend("fix", notes, "--include", id, "--yes")
    assert "changed since it was shown" in result.err
    assert notes.read_text() == changed
