import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import func, select, text

import memtend as api
from memtend.model.access import Actor
from memtend.model.errors import UsageError
from memtend.service.maintenance import Maintenance
from memtend.service.tasks import Tasks
from memtend.store.prepared import Prepared
from memtend.store.schema.search import vectors
from memtend.tasks.cron import next_tick
from tests.command import memtend
from tests.tasks.scene import (
    AGENT,
    UNRELATED,
    active,
    eventually,
    fill,
    notes_file,
    services,
    texts_in,
    working,
)
from tests.tasks.scripted import HANG, call

# A worker that stops for good once it has made a share's fixes, before it can note that it has.
STALLING = """
import pathlib, sys, time
from memtend.cli.main import main
from memtend.tasks import job
apply = job.apply
job.apply = lambda *given: (apply(*given), pathlib.Path("stalled").touch(), time.sleep(600))
main(sys.argv[1:])
"""


@contextmanager
def process(*arguments, program=("-m", "memtend"), **variables):
    with subprocess.Popen(
        [sys.executable, *program, *map(str, arguments)], env=os.environ | variables
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def ended(tasks, run):
    return eventually(lambda: (found := tasks.get(run)).finished and found)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def test_ticks_follow_the_time_zone_through_clock_changes():
    assert next_tick("0 3 * * SUN", "asia/tokyo", utc(2026, 1, 1)) == utc(2026, 1, 3, 18)
    ticks = [utc(2026, 10, 24, 12)]
    for _ in range(2):
        ticks.append(next_tick("30 2 * * *", "Europe/Oslo", ticks[-1]))
    assert ticks[1:] == [utc(2026, 10, 25, 0, 30), utc(2026, 10, 26, 1, 30)]
    assert next_tick("30 2 * * *", "Europe/Oslo", utc(2026, 3, 28, 12)).date().isoformat() == "2026-03-29"


@pytest.mark.parametrize("cron", ["", "weekly", "* * * * * *", "0 0 31 2 *", "@sometimes"])
def test_a_bad_cron_expression_is_refused(cron):
    with pytest.raises(UsageError, match="cron expression"):
        next_tick(cron, "UTC")


def test_schedules_are_listed_enabled_edited_and_disabled():
    def listed():
        return {each["task"]: each for each in memtend("schedule", "list", "--format", "json").json}

    assert [(listed()[name]["cron"], listed()[name]["enabled"]) for name in ("consolidation", "hygiene")] == [
        ("0 3 * * SUN", False),
        ("0 4 * * WED", False),
    ]
    assert (
        "next Wed"
        in memtend("schedule", "enable", "hygiene", notes_file(UNRELATED), "--tz", "Asia/Tokyo").out
    )
    assert "next Fri" in memtend("schedule", "edit", "hygiene", "--cron", "0 4 * * FRI").out
    assert memtend("schedule", "edit", "hygiene", "--cron", "soon").code == 2
    assert (listed()["hygiene"]["cron"], listed()["hygiene"]["timezone"]) == ("0 4 * * FRI", "Asia/Tokyo")
    memtend("schedule", "disable", "hygiene")
    assert (listed()["hygiene"]["enabled"], listed()["hygiene"]["next_at"]) == (False, None)


def test_a_schedule_keeps_the_task_that_was_given_write_access(model, store):
    file = Path(".memtend/tasks/mine.yaml")
    file.parent.mkdir(parents=True)
    file.write_text("default_task: Look around.")
    notes = notes_file(UNRELATED)
    memtend("schedule", "enable", "mine", notes, "--cron", "@daily", "--write")
    file.write_text("default_task: Something else.")
    assert "its file has changed" in memtend("schedule").out
    model.will(call("ci_resolve", id="m0"), "Done.")
    tasks, _ = services(store)
    with working(Maintenance(store)) as worker:
        worker.fire_due(datetime.now(UTC) + timedelta(days=2))
        run = ended(tasks, tasks.runs().items[0].id)
    assert (run.scheduled, texts_in(notes)) == (True, UNRELATED[1:])
    assert "Look around." in model.heard


def test_missed_ticks_make_one_run_however_many_workers_see_them(mem):
    maintenance = Maintenance(mem)
    tasks = Tasks(maintenance)
    tasks.enable("hygiene")
    later = datetime.now(UTC) + timedelta(days=100)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: maintenance.worker().fire_due(later), range(8)))
    assert tasks.runs().total == 1
    assert next(each for each in tasks.schedules() if each.enabled).next_at > later


def test_a_worker_does_background_runs_and_embedding_jobs(mem, embedder):
    embedder.down = True
    fill(mem, [*UNRELATED, UNRELATED[0].lower()])
    embedder.down = False
    maintenance = Maintenance(mem)
    tasks = Tasks(maintenance)
    run = tasks.start("consolidation")
    assert (run.status, tasks.start("consolidation").id) == ("waiting", run.id)
    with working(maintenance):
        assert [decision.action for decision in tasks.follow(run.id)] == ["applied"]
        counting = Prepared(select(func.count()).select_from(vectors))
        eventually(lambda: mem.database.query(counting, {})[0][0] >= 10)
    assert tasks.get(run.id).status == "completed"


def test_a_scheduled_source_that_is_gone_fails_the_run(store):
    notes = notes_file(UNRELATED)
    id = memtend("run", "hygiene", notes, "--background").out.strip()
    notes.unlink()
    with working(Maintenance(store)):
        result = memtend("runs", id, "--follow")
    assert result.code == 2
    assert "no file or folder" in result.err


def test_a_second_run_waits_and_a_cancel_reaches_another_process(model, store):
    fill(store, [*UNRELATED, UNRELATED[0].lower()])
    Path("mine.yaml").write_text("default_task: Look around.")
    model.will(HANG)
    tasks, _ = services(store)
    with process("run", "mine.yaml") as child, working(Maintenance(store)):
        assert model.asked.wait(90)
        (first,) = tasks.runs().items
        second, third = tasks.start("consolidation"), tasks.start("hygiene")
        assert tasks.cancel(third.id).status == "cancelled"
        assert (tasks.get(second.id).status, len(active(store))) == ("waiting", 11)
        assert "stopping" in memtend("cancel", first.id[:6]).out
        assert child.wait(30) == 2
        assert ended(tasks, second.id).started_at >= tasks.get(first.id).finished_at
    assert (tasks.get(first.id).status, len(active(store))) == ("cancelled", 10)


def test_a_cancel_stops_a_run_on_the_workers(model, mem):
    fill(mem, UNRELATED)
    model.will(HANG)
    tasks, _ = services(mem)
    with working(Maintenance(mem)):
        run = tasks.start(AGENT)
        assert model.asked.wait(90)
        tasks.cancel(run.id)
        assert ended(tasks, run.id).status == "cancelled"


def test_a_killed_run_is_marked_failed_blocks_nothing_and_can_be_undone():
    notes = notes_file([UNRELATED[0]] * 2)
    with process("run", "consolidation", notes, program=("-c", STALLING)):
        eventually(Path("stalled").exists)
    (killed,) = memtend("runs", "--format", "json").json
    assert (killed["status"], len(texts_in(notes))) == ("failed", 1)
    assert memtend("run", "hygiene", notes).code == 0
    memtend("undo", killed["id"], "--yes")
    assert len(texts_in(notes)) == 2


def test_three_workers_with_one_killed_give_the_result_of_one(new_postgres_url, embedder):
    def filled(url):
        store = opened.enter_context(api.open(url, embedder=embedder))
        for number in range(12):
            notes = [*UNRELATED[:3], UNRELATED[number % 3].rstrip(".")]
            fill(store.acting_as(Actor(f"user{number % 4}", "member")), notes, f"space{number}")
        return store, Tasks(Maintenance(store))

    def result(store, tasks, run):
        with store.database.reading() as connection:
            rows = connection.execute(text("SELECT owner, namespace, text, status FROM memories")).all()
        decided = sorted((d.action, d.subject, d.owner, d.namespace) for d in tasks.decisions(run.id))
        return sorted(rows), decided, run.status, run.applied, run.output.replace(store.database.location, "")

    with ExitStack() as opened:
        alone, tasks = filled(new_postgres_url())
        expected = result(alone, tasks, tasks.run("consolidation"))
        shared, tasks = filled(url := new_postgres_url())
        run = tasks.start("consolidation")
        doomed = opened.enter_context(
            process("worker", "--patience", 2, program=("-c", STALLING), MEMTEND_DB=url)
        )
        eventually(Path("stalled").exists)
        others = [
            opened.enter_context(
                process("worker", "--patience", 2, MEMTEND_DB=url, MEMTEND_HOME=str(Path(name).absolute()))
            )
            for name in ("second", "third")
        ]
        eventually(lambda: tasks.get(run.id).applied)
        assert not tasks.get(run.id).finished
        doomed.kill()
        assert result(shared, tasks, ended(tasks, run.id)) == expected
        assert expected[2:4] == ("completed", 12)
        assert len(tasks.undo(run.id).done) == 12
        others[0].terminate()
        assert others[0].wait(30) == 0 or os.name == "nt"


@pytest.mark.parametrize("step", ["runner.checks_of", "runner.TaskHistory.begin", "runner.summary"])
def test_a_run_that_hits_a_bug_ends_as_failed_and_the_worker_goes_on(mem, monkeypatch, step):
    fill(mem, UNRELATED[:2])
    tasks = Tasks(maintenance := Maintenance(mem))
    with working(maintenance):
        with monkeypatch.context() as broken:
            broken.setattr(f"memtend.tasks.{step}", lambda *_, **__: 1 / 0)
            assert ended(tasks, tasks.start("hygiene").id).status == "failed"
        assert ended(tasks, tasks.start("hygiene").id).status == "completed"


def test_the_scans_of_a_busy_source_do_not_push_out_anothers_last(store, monkeypatch):
    monkeypatch.setattr("memtend.store.task_history.RUNS_KEPT", 2)
    fill(store, UNRELATED[:1])
    tasks, _ = services(store, notes := notes_file(UNRELATED[:1]))
    quiet = tasks.run("scan", [str(notes)])
    busy = [tasks.run("scan", [store.database.location]) for _ in range(3)]
    assert [run.id for run in tasks.runs().items] == [busy[2].id, busy[1].id, quiet.id]
    assert not store.audit(action="task").items


def test_a_schedule_does_not_follow_a_link_that_was_swapped_in_later(store, tmp_path):
    Path(".memtend/tasks").mkdir(parents=True)
    Path(".memtend/tasks/tidy.yaml").write_text("checks: [duplicate]\nsources: [notes.jsonl]\n")
    notes, outside = (notes_file(UNRELATED[:1] * 2, name) for name in ("notes.jsonl", tmp_path / "own.jsonl"))
    maintenance = Maintenance(store)
    tasks = Tasks(maintenance)
    tasks.enable("tidy", cron="@daily")
    notes.unlink()
    notes.symlink_to(outside)
    with working(maintenance) as worker:
        worker.fire_due(datetime.now(UTC) + timedelta(days=2))
        run = ended(tasks, tasks.runs().items[0].id)
    assert texts_in(outside) == UNRELATED[:1] * 2
    assert run.status == "failed" and "leads out of" in run.error


def test_the_queue_of_an_earlier_procrastinate_is_upgraded(postgres_url, embedder):
    from procrastinate.schema import migrations_path

    with api.open(postgres_url, embedder=embedder) as store:
        for file in sorted(path for path in migrations_path.glob("*.sql") if path.name < "03.02"):
            with store.database.transaction() as connection:
                connection.connection.driver_connection.execute(file.read_text(), prepare=False)
        with store.database.transaction() as connection:
            connection.execute(text(f"COMMENT ON TABLE procrastinate_jobs IS '{file.name}'"))
        fill(store, UNRELATED[:1])
        maintenance = Maintenance(store)
        tasks = Tasks(maintenance)
        with working(maintenance):
            run = tasks.start("hygiene").id
            assert eventually(lambda: tasks.get(run).finished, 20) and tasks.get(run).status == "completed"
        with store.database.transaction() as connection:
            connection.execute(text("COMMENT ON TABLE procrastinate_jobs IS '99.00.00_01_pre_later.sql'"))
        with pytest.raises(UsageError, match="newer"):
            maintenance.worker().run()
