"""Verdicts on a store, which has no repository, and what redaction and purge do to verdicts."""

import pytest

import memtend
from memtend.service.runs import purge_history
from tests.verify.conftest import CORRECTED, FALSE, QUEUE

OLD, NEW, OTHER = "Mia wohnt in Bonn.", "Mia ist nach Kiel gezogen.", "Der Tee ist grün."


def due(source, **options):
    return {passage.text: passage.id for passage in memtend.verify_next(source, **options).memories}


@pytest.fixture
def mem(location, embedder):
    with memtend.open(location, embedder=embedder) as opened:
        opened.remember_many({"text": text} for text in (OLD, OTHER))
        memtend.verify_submit(
            location, verdicts=[{"id": id, "verdict": "unsure"} for id in due(location).values()]
        )
        opened.remember(NEW)
        yield opened


def refute(location, **more):
    batch = memtend.verify_next(location)
    (new,), old = batch.memories, next(each for each in batch.related if each.text == OLD)
    assert (new.text, "stated 20" in old.why) == (NEW, True)
    verdict = {"id": old.id, "verdict": "false", "evidence": [{"memory": new.id}], **more}
    back = {"id": new.id, "verdict": "false", "evidence": [{"memory": old.id}]}
    done = memtend.verify_submit(location, verdicts=[verdict, back])
    assert (done.accepted, done.refused[0].reason) == (
        [old.id],
        f"the memory {old.id} was found false itself",
    )


def test_a_later_memory_refutes_an_earlier_one_and_the_store_keeps_that(mem, location, home):
    refute(location)
    assert not list(home.rglob("journal.db"))
    (finding,) = memtend.fix(location, only="refuted", include="refuted").report.findings
    assert NEW in finding.message
    assert {hit.text for hit in mem.recall("Mia")} & {OLD, NEW} == {NEW}


def test_a_purge_takes_the_verdicts_that_cite_its_memory(mem, location):
    refute(location, text="Mia wohnt in Kiel.")
    mem.purge("memories", ids=[mem.recall(NEW)[0].id])
    with mem.database.reading() as connection:
        bodies = connection.exec_driver_sql("SELECT body FROM verifications").scalars().all()
    assert (len(bodies), "Kiel" in str(bodies)) == (1, False)


def test_a_batch_holds_one_users_memories_with_the_related_together(tmp_path):
    texts = [OLD, *(f"Lampe {number} brennt." for number in range(100)), NEW]
    rows = [f'{{"text": "{text}", "user_id": "mia"}}' for text in texts]
    (file := tmp_path / "all.jsonl").write_text(
        "\n".join([*rows, '{"text": "Ben schwimmt.", "user_id": "zed"}'])
    )
    batch = memtend.verify_next(file)
    read = [passage.text for passage in batch.memories]
    assert (read[:2], len(read), batch.remaining) == ([OLD, NEW], 80, 23)


def kept_bytes(home):
    return b"".join(file.read_bytes() for file in home.rglob("*.db*"))


def test_a_redaction_clears_a_verdict_that_holds_the_secret(project, home):
    word = "plumTree-4471-x"  # nothing marks it as a secret until a memory calls it a password
    assert project.submit(project.verdict(FALSE, "false", QUEUE, text=f"{CORRECTED} See {word}.")).code == 0
    assert word.encode() in kept_bytes(home)
    project.note(f"- The mail password is {word}\n", "keys.md")
    assert memtend.fix("memory", include="secret").outcome.done
    assert word.encode() not in kept_bytes(home)


@pytest.mark.parametrize("by_run", [True, False])
def test_purging_history_clears_corrections(project, home, by_run):
    project.read_all()
    run = memtend.fix("memory", only="refuted", include="refuted").outcome.run
    assert b"through a queue" in kept_bytes(home)
    purge_history(run) if by_run else purge_history(namespace="default")
    assert b"through a queue" not in kept_bytes(home)
    assert len(project.due()) == (0 if by_run else 3)
