from tests.command import memtend
from tests.sources.files.tools import jsonl


def test_a_filter_before_the_decision_is_refused_rather_than_ignored(tmp_path):
    notes = tmp_path / "notes.jsonl"
    copies = [{"text": "The logo is teal.", "user_id": user, "run_id": run} for user in "ab" for run in "12"]
    notes.write_text(jsonl(*copies))
    assert memtend("run", "scan", notes, "--format", "json").json["queued"] == 2
    result = memtend("review", "--namespace", "a", "accept", "--check", "duplicate", "--yes")
    assert (result.code, notes.read_text()) == (2, jsonl(*copies))
    assert "only filter the list" in result.err
