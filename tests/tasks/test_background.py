"""Cancelling, timing out and failing mean the same for every kind of background work."""

import json
from contextlib import closing, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest
from msgspec.structs import replace

import memtend as api
from memtend.model.tasks import DEFAULT_TIMEOUT_SECONDS
from memtend.service.maintenance import Maintenance
from memtend.service.operations import Operations
from memtend.service.store import open_store
from memtend.store.upkeep import jobs
from memtend.tasks.catalog import SCAN
from memtend.tasks.cron import local_zone
from memtend.tasks.operations import OperationRunner
from tests.command import memtend
from tests.embedder import WordEmbedder
from tests.tasks.scene import UNRELATED, actions, eventually, fill, notes_file, services, working
from tests.tasks.test_built_ins import BRANCHES, settings
from tests.upkeep.stores import rows

MODEL = "endpoint:far"


@pytest.fixture
def endpoint(monkeypatch):
    """An embedding server. It pauses at the first request with `pause_at`, and refuses `refuse_at`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            server.texts += [text for text in texts if text in UNRELATED]
            if server.pause_at is not None and len(server.texts) >= server.pause_at:
                server.paused.set()
                server.resume.wait(30)
            refused = server.refuse_at is not None and len(server.texts) >= server.refuse_at
            vectors = WordEmbedder("far", 8).embed(texts).tolist()
            data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
            self.send_response(401 if refused else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.texts, server.pause_at, server.refuse_at = [], None, None
        server.paused, server.resume = Event(), Event()
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        yield server
        server.resume.set()
        server.shutdown()


@pytest.fixture
def moving(location, embedder, endpoint, monkeypatch):
    """A store with two namespaces on the old model, opened with the endpoint's as its default."""
    with api.open(location, embedder=embedder) as store:
        fill(store, UNRELATED[:5], "a")
        fill(store, UNRELATED[5:], "b")
    monkeypatch.setattr(jobs, "STEP_TEXTS", 2)
    monkeypatch.setenv("MEMTEND_EMBEDDER_MODEL", "far")
    monkeypatch.setenv("MEMTEND_EMBEDDER_URL", endpoint.url)
    with open_store(location) as store, closing(OperationRunner()) as runner:
        yield store, Operations(store, runner), runner
        endpoint.resume.set()


def ended(operations, id):
    return eventually(lambda: (found := operations.get(id)).finished and found)


@pytest.mark.parametrize(("by_worker", "pause_at"), [(False, 4), (False, 10), (True, 4)])
def test_a_cancelled_reembedding_stops_and_switches_nothing(moving, endpoint, by_worker, pause_at):
    store, operations, _ = moving
    endpoint.pause_at = pause_at
    if by_worker:
        store.reembed(MODEL, schedule_only=True)
    with working(Maintenance(store)) if by_worker else nullcontext():
        if by_worker:
            assert endpoint.paused.wait(30)
            endpoint.pause_at = None
        id = operations.reembed(MODEL).id
        assert endpoint.paused.wait(30)
        assert eventually(lambda: operations.get(id).total) == 10
        operations.cancel(id)
        endpoint.resume.set()
        assert ended(operations, id).status == "cancelled"
        eventually(lambda: not store.embedding_status().jobs["running"])
    assert store.run_embedding_jobs(patient=False).texts == 0
    assert len(set(endpoint.texts)) == pause_at  # the test for a swapped model repeats some
    assert {(row["model"], row["pending_model"]) for row in rows(store, "namespaces")} == {("words", None)}
    assert [row["model"] for row in rows(store, "vectors")] == ["words"] * 10


def test_a_shutdown_leaves_a_reembedding_to_the_next_worker(moving, endpoint):
    store, operations, runner = moving
    endpoint.pause_at = 4
    operations.reembed(MODEL)
    assert endpoint.paused.wait(30)
    runner.stop()
    endpoint.resume.set()
    runner.close()
    assert store.run_embedding_jobs(patient=False).switched == 2
    assert sorted(endpoint.texts) == sorted(UNRELATED)


def test_a_refusal_midway_fails_the_reembedding(moving, endpoint):
    store, operations, _ = moving
    endpoint.refuse_at = 4
    operation = ended(operations, operations.reembed(MODEL).id)
    assert (operation.status, operation.reembedded.embedded.texts) == ("failed", 2)
    assert "401" in operation.error
    assert store.embedding_status().models == {"words": 2}


def test_a_run_names_the_hung_run_that_it_waits_for_until_that_times_out(store):
    fill(store, UNRELATED[:2])
    tasks, _ = services(store)
    hanging, release = Event(), Event()

    def hang(*_):
        hanging.set()
        release.wait(30)

    thread = Thread(target=tasks.run, args=[replace(SCAN, timeout_seconds=2)], kwargs={"progress": hang})
    thread.start()
    try:
        assert hanging.wait(30)
        second = tasks.start("hygiene")
        (hung,) = tasks.runs(task="scan").items
        assert second.waiting_for == hung.id
        assert f"waiting  for run {hung.id}" in memtend("runs").out
        with working(Maintenance(store)):
            eventually(lambda: tasks.get(second.id).status == "completed")
    finally:
        release.set()
        thread.join()
    assert (tasks.get(hung.id).status, tasks.get(second.id).waiting_for) == ("timed out", None)


def test_every_task_has_a_timeout_which_the_settings_can_change(embedder, home):
    settings(home, "[tasks.hygiene]\ntimeout_seconds = 7200\n")
    with open_store(embedder=embedder) as store:
        tasks, _ = services(store)
        limits = [(run.deadline - run.started_at).seconds for run in map(tasks.start, ("scan", "hygiene"))]
    assert limits == [DEFAULT_TIMEOUT_SECONDS, 7200]


def test_a_dry_run_does_not_claim_to_have_queued_anything():
    result = memtend("run", "consolidation", notes_file(BRANCHES), "--dry-run")
    assert "would queue" in result.out and "1 would need review" in result.out
    assert "queued" not in result.out


def test_a_schedule_keeps_the_sources_chosen_for_it(store):
    tasks, _ = services(store, notes := str(notes_file(UNRELATED)))

    def sources(schedule):
        return [address.key for address in schedule.request.sources]

    tasks.enable("hygiene", [notes])
    tasks.disable("hygiene")
    assert sources(tasks.enable("hygiene")) == sources(tasks.edit("hygiene", cron="@daily")) == [notes]
    assert sources(tasks.edit("hygiene", sources=[store.database.location])) == [store.database.location]
    assert sources(tasks.enable("hygiene", [])) == [store.database.location, notes]


def test_a_schedules_time_zone_can_be_cleared():
    assert "Pacific/Nauru" in memtend("schedule", "edit", "hygiene", "--tz", "Pacific/Nauru").out
    assert local_zone() in memtend("schedule", "edit", "hygiene", "--tz", "").out


def test_an_undone_theme_is_not_made_again_when_another_statement_leads_it(embedder, home):
    settings(home, '[tasks.consolidation]\ninclude = ["theme"]\n')
    with open_store(embedder=embedder) as store:
        fill(store, UNRELATED)
        for number in range(3):
            store.record_session(f"s{number}", summary="The payment tests fail when the cache is cold.")
        tasks, _ = services(store)
        first = tasks.run("consolidation")
        assert actions(tasks, first) == [("applied", "theme")]
        tasks.undo(first.id)
        store.record_session("s0", summary="The payment tests fail again when the cache is cold.")
        assert actions(tasks, tasks.run("consolidation")) == [("queued", "theme")]
