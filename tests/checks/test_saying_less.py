"""What the checks leave unsaid in Markdown memory."""

import pytest

import memtend
from memtend.text import classifier
from tests.sources.files.tools import write
from tests.tasks.scene import OVERLAPPING

FACT = "The staging database listens on port 5433."


def found(tmp_path, files, **options):
    write(tmp_path / "memory", files)
    return memtend.check(tmp_path / "memory", **options).findings


@pytest.mark.parametrize(
    "part",
    [
        "**Why:** the release broke twice when nobody had looked at the logs first.",
        "**How to apply:** read the logs of the last run before you start another one.",
        "See also [the runbook of the billing service](https://example.org/runbook) for more.",
        "The billing service reads these variables from its environment when it starts:\n\n- `PORT`",
        "## Steps\n\n1. Stop the billing service and wait until its queue is empty.",
    ],
)
def test_a_part_of_a_note_is_no_duplicate(tmp_path, part):
    files = {"a.md": f"Lunch is at noon.\n\n{part}\n", "b.md": f"Invoices go out monthly.\n\n{part}\n"}
    assert found(tmp_path, files, only="duplicate,conflict") == []


def test_a_shorter_line_on_another_subject_is_not_even_judged(tmp_path, monkeypatch):
    monkeypatch.setattr(classifier, "load", lambda: pytest.fail("the model was loaded"))
    fuller = f"{FACT} It is backed up to the kestrel bucket, and Dana restores it on request."
    assert found(tmp_path, {"a.md": f"# Onboarding\n\n{FACT}\n", "b.md": f"# Operations\n\n{fuller}\n"}) == []


def test_a_journal_may_write_its_date_with_underscores(tmp_path):
    files = {f"journal/2026_03_0{day}_work.md": f"- {FACT}\n- Lunch was {day} km away.\n" for day in (1, 2)}
    assert found(tmp_path, files) == []


def test_a_check_that_is_off_runs_when_it_is_named(tmp_path, monkeypatch):
    files = {"notes.md": "".join(f"- {text}\n" for text in OVERLAPPING)}
    assert found(tmp_path, files) == []
    assert len(found(tmp_path, files, only="overlap")) == 1
    assert len(memtend.fix(tmp_path / "memory", include="overlap", dry_run=True).plan.findings) == 1
    monkeypatch.setenv("MEMTEND_CHECK_ENABLE", "overlap")
    assert len(found(tmp_path, files)) == 1
