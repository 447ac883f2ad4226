import pytest

import memtend
from memtend.model.access import Actor
from memtend.model.errors import AccessError, ProviderError
from memtend.service.store import open_store
from memtend.store.upkeep import jobs
from tests.command import memtend as command
from tests.embedder import WordEmbedder
from tests.sources.builders import BUILDERS
from tests.upkeep.stores import rows, state


class StopError(Exception):
    pass


def stop_after(texts):
    def progress(doing, done, total):
        if done >= texts:
            raise StopError

    return progress


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(jobs, "STEP_TEXTS", 3)


def fill(mem, count=10, namespace="a"):
    return mem.remember_many({"text": f"Fact number {n}.", "namespace": namespace} for n in range(count))


def models(mem):
    return sorted(row["model"] for row in rows(mem, "vectors"))


def test_the_old_vectors_serve_until_the_switch(mem):
    fill(mem)
    wide = WordEmbedder("wide", 96)
    before = [(hit.id, hit.score) for hit in mem.search("number 7")]
    for _ in range(3):
        with pytest.raises(StopError):
            mem.reembed(wide, progress=stop_after(3))
    assert models(mem) == ["wide"] * 9 + ["words"] * 10
    assert [(hit.id, hit.score) for hit in mem.search("number 7")] == before
    status = mem.embedding_status()
    assert (status.done, status.total, status.models) == (9, 10, {"words": 1})
    mem.remember("Written meanwhile.", "a")

    done = mem.reembed()

    assert (done.embedded.texts, done.embedded.switched, done.status.models) == (1, 1, {"wide": 1})
    assert models(mem) == ["wide"] * 11
    assert mem.search("number 7")[0].text == "Fact number 7."
    assert not memtend.check(mem.as_source(), only="drift").findings


def test_an_edit_during_embedding_gets_the_vector_of_its_new_text(mem):
    (memory,) = fill(mem, 1)

    class Meddling(WordEmbedder):
        def embed(self, texts):
            if list(texts) == [memory.text]:
                mem.edit(memory.id, "Another text.")
            return super().embed(texts)

    mem.reembed(other := Meddling("other"))
    assert [row["vector"] for row in rows(mem, "vectors")] == [other.embed(["Another text."])[0].tobytes()]


def test_namespace_limit_dry_run_and_schedule_only(mem):
    for name in ("a.x", "a.y", "b"):
        fill(mem, 2, name)
    other, before = WordEmbedder("other"), state(mem)
    plan = mem.preview_reembed(other, namespace="a")
    assert (plan.jobs, plan.switches, plan.texts) == (2, 2, 4) and rows(mem, "embedding_jobs") == []
    assert mem.reembed(other, namespace="a", schedule_only=True).status.jobs["pending"] == 2
    assert state(mem) == before
    assert mem.reembed(limit=1).status.models == {"other": 1, "words": 2}
    assert mem.run_embedding_jobs().switched == 1
    assert {hit.namespace for hit in mem.search("fact")} == {"a.x", "a.y", "b"}


def test_a_move_can_be_called_off(mem):
    fill(mem)
    with pytest.raises(StopError):
        mem.reembed(WordEmbedder("other"), progress=stop_after(3))
    assert not mem.reembed("words").status.unfinished
    assert models(mem) == ["words"] * 10


def test_attempts_are_capped_and_missing_vectors_filled_in(mem, embedder):
    embedder.down = True
    fill(mem, 2)
    assert mem.run_embedding_jobs().errors == ["The embedder is down."]
    assert not mem.run_embedding_jobs().errors  # a worker waits before it tries again
    for _ in range(jobs.MAX_ATTEMPTS + 2):
        mem.run_embedding_jobs(patient=False)
    (job,) = mem.embedding_status().unfinished
    assert (job.state, job.attempts) == ("failed", jobs.MAX_ATTEMPTS)
    assert {"failed", "unembedded"} <= {hint.kind for hint in mem.health(measure=False).hints}
    embedder.down = False
    assert mem.reembed().status.jobs["completed"] == 1 and models(mem) == ["words"] * 2


def test_a_model_that_does_not_work_is_never_made_pending(mem):
    fill(mem, 1)
    broken = WordEmbedder("broken")
    broken.down = True
    with pytest.raises(ProviderError):
        mem.reembed(broken)
    with pytest.raises(AccessError):
        mem.acting_as(Actor("root", "admin")).reembed("./a/folder")
    assert rows(mem, "namespaces")[0]["pending_model"] is None


@pytest.mark.parametrize("width", [64, 32])
def test_another_model_under_the_same_name_is_found_and_replaced(mem, embedder, width):
    fill(mem)
    assert mem.reembed().plan.jobs == 0
    impostor = WordEmbedder("impostor", width)
    embedder.embed = impostor.embed
    assert "swapped" in [hint.kind for hint in mem.health().hints]
    done = mem.reembed()
    assert (done.plan.swapped, done.embedded.texts) == (["words"], 10)
    assert rows(mem, "vectors")[0]["vector"] == impostor.embed(["Fact number 0."])[0].tobytes()
    assert "swapped" not in [hint.kind for hint in mem.health(measure=False).hints]
    assert not mem.remember("One more.", "a").queued


def test_force_makes_every_vector_once_although_it_is_interrupted(mem):
    fill(mem)
    with pytest.raises(StopError):
        mem.reembed(force=True, progress=stop_after(6))
    assert len(models(mem)) == 10
    assert mem.reembed().embedded.texts == 4
    assert mem.reembed().embedded.texts == 0


def test_the_command_embeds_at_an_endpoint(mem, location, endpoint):
    fill(mem, 4)
    arguments = ("reembed", "--db", location, "--model", "nomic", "--embedder-url", endpoint)
    assert "Would embed 4 texts in 1 job" in command(*arguments, "--dry-run").out
    assert "1 namespace switched" in command(*arguments).out
    assert models(mem) == ["endpoint:nomic"] * 4
    assert "embedder.url" in command("reembed", location).err


def test_with_a_source_the_command_copies_its_collection(tmp_path, endpoint):
    built = BUILDERS["chroma_folder"](tmp_path, ["Use tabs.", "Ship on Monday."], None)
    arguments = ("reembed", built.location, "--model", "nomic", "--embedder-url", endpoint)
    assert "own store" in command(*arguments, "--dry-run").err
    assert "Copied 2 records from notes to notes_nomic" in command(*arguments).out


def test_a_bulk_of_vectors_ends_up_in_postgresqls_index(postgres_url, embedder, monkeypatch):
    monkeypatch.setattr("memtend.store.vector_index.BULK", 5)
    with open_store(postgres_url, embedder=embedder) as mem:
        fill(mem)
        mem.reembed(WordEmbedder("other"))
        assert [row["indexed"] for row in rows(mem, "vectors")] == [True] * 10
