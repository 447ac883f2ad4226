"""The configured language model as the reader, against a scripted one."""

import json

from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews
from memtend.service.status import StatusReader
from memtend.service.store import open_store
from memtend.service.tasks import Tasks
from tests.command import memtend
from tests.tasks.scripted import call
from tests.verify.conftest import CORRECTED, FALSE, PREFERENCE, QUEUE, RETRIES, TRUE


def test_the_task_reads_what_is_due_and_queues_what_is_refuted(project, model, embedder):
    false = project.verdict(FALSE, "false", QUEUE, text=CORRECTED)
    first = [
        false | {"evidence": []},
        project.verdict(TRUE, "true", RETRIES),
        project.verdict(PREFERENCE, "unsure"),
    ]
    model.will(
        call("Grep", pattern=r"queue\.put"), f"Here:\n```json\n{json.dumps(first)}\n```", json.dumps([false])
    )
    with open_store(embedder=embedder) as store:
        maintenance = Maintenance(store, ["memory"])
        tasks = Tasks(maintenance)
        assert (tasks.run("verify", dry_run=True).status, model.requests) == ("completed", [])
        run = tasks.run("verify")
        assert (run.status, run.queued, len(model.requests)) == ("completed", 1, 3), run.error
        assert "src/mail.py:6:" in json.dumps(model.requests[1])
        assert "was refused: it has no evidence" in json.dumps(model.requests[2])
        assert [found.check for found in Reviews(maintenance, store).counts()] == ["refuted"]
        tasks.run("verify")
        tasks.run("hygiene")
        assert len(model.requests) == 3
        assert str(StatusReader(maintenance, store).overview().verification) == "1 of 3, 1 refuted, 1 unsure"
    assert FALSE in (project.root / "memory/mail.md").read_text()


def test_a_model_that_is_always_refused_or_gives_no_verdicts_ends_the_run(project, model):
    model.will(json.dumps([project.verdict(text, "true") for text in project.due()]))
    result = memtend("verify", "memory")
    assert (result.code, len(model.requests), "Still due: 3." in result.out) == (3, 2, True)
    model.will("All is well.")
    assert "gave no list of verdicts" in memtend("verify", "memory").err


def test_with_no_reader_nothing_is_sent_and_the_choices_are_named(project):
    result = memtend("verify", "memory")
    assert (result.code, "--agent claude" in result.err) == (2, True)
