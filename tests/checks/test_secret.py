import pytest
from msgspec.structs import replace

from memtend.engine.diff import fix_diff
from memtend.model.finding import Unchecked
from memtend.model.fix import Redact
from tests.checks.scene import FILE, Project, check, note
from tests.credentials import credentials

TEXT, TOKEN = credentials(0)["GitHub classic"]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": TEXT},
        {"text": TEXT, "role": "markup"},
        {"text": TEXT, "role": "log"},
        {"text": TEXT, "deleted": True},
        {"text": TOKEN[-9:] + "7", "heading": ("Admin password",)},
        {"text": "CI", "context": TOKEN},
        {"text": "CI", "tags": (TOKEN,)},
        {"text": "CI", "metadata": {"login": [{"password": "swordfish"}]}},
    ],
)
def test_a_credential_anywhere_is_an_error_that_advises_rotation(fields):
    (finding,) = check("secret", note(**fields))
    assert (finding.severity, finding.fix.safety) == ("error", "review")
    assert isinstance(finding.fix.changes[0], Redact)
    assert "Rotate" in finding.message
    assert TOKEN not in finding.message


def test_a_topic_file_is_not_reported_beside_its_note(tmp_path):
    file = str(tmp_path / "ci.md")
    (finding,) = check("secret", note(TEXT, role="file", file=file), note(TEXT, file=file))
    assert finding.memories[0].role == "note"


def test_says_whether_git_tracks_the_file(tmp_path):
    project = Project(tmp_path / "app")
    project.commit("2026-01-01", {"memory/shared.md": TEXT})
    notes = [note(TEXT, file=str(project.root / "memory" / name)) for name in ("shared.md", "local.md")]
    shared, local = check("secret", *notes)
    assert "Git tracks" in shared.message
    assert "does not track" in local.message


def test_a_failed_scanner_is_not_health(monkeypatch, tmp_path):
    monkeypatch.setattr("memtend.text.secrets.kingfisher.get_binary_path", lambda: str(tmp_path / "absent"))
    unchecked, finding = check("secret", TEXT, credentials(0)["Linear"][0])
    assert isinstance(unchecked, Unchecked)
    assert finding.memories[0].text == TEXT


def test_two_instance_variables_are_no_login():
    assert check("secret", "It reads `@shop.order_ids` / `@shop.refund_ids` first.") == []


def test_a_source_that_cannot_embed_shows_the_removal_and_keeps_personal_data():
    source = {"capabilities": replace(FILE, redacts_by_retiring=True)}
    [leak] = check("secret", "The wifi password is Kd7wRb2xHs5n", **source)
    assert [line.sign for line in fix_diff(leak)] == ["-"]
    [personal] = check("personal", "Her IBAN is NL02 ABNA 0123 4567 89.", **source)
    assert (personal.fix, "--embedder" in personal.message) == (None, True)
