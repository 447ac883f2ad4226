import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import memtend as api
from memtend.model.settings import TaskSettings
from memtend.store.schema.memories import memories
from tests.checks.scene import Project, code
from tests.command import memtend
from tests.credentials import credentials
from tests.tasks.scene import (
    MERGED,
    OVERLAPPING,
    UNRELATED,
    actions,
    active,
    fill,
    notes_file,
    services,
    texts_in,
)


def dated(text, day):
    return {"text": text, "created_at": f"2026-03-{day:02}T00:00:00Z"}


BRANCHES = [dated("The default branch is trunk.", 1), dated("The default branch is main.", 9)]


def settings(home, text):
    (home / "memtend").mkdir(exist_ok=True)
    (home / "memtend" / "memtend.toml").write_text(text)


def test_consolidation_makes_safe_fixes_queues_the_rest_and_is_undone_whole():
    one = notes_file([*UNRELATED, UNRELATED[0], *BRANCHES], "one.jsonl")
    two = notes_file([*UNRELATED, UNRELATED[1]], "two.jsonl")
    before = one.read_bytes(), two.read_bytes()
    run = memtend("run", "consolidation", one, two, "--format", "json").json
    assert (run["status"], run["applied"], run["queued"]) == ("completed", 2, 1)
    assert [d["action"] for d in run["decisions"]] == ["applied", "queued", "applied"]
    assert "trunk" in run["decisions"][1]["text"]
    assert "active memories 13 12" in " ".join(run["output"].split())
    assert [f["check"] for f in memtend("review", "--format", "json").json["findings"]] == ["conflict"]
    assert memtend("run", "consolidation", one, two, "--format", "json").json["applied"] == 0
    assert memtend("undo", run["id"], "--yes").code == 0
    assert (one.read_bytes(), two.read_bytes()) == before
    assert memtend("runs", run["id"], "--format", "json").json["undone_at"]
    assert memtend("run", "consolidation", one, two, "--format", "json").json["applied"] == 0


def test_a_dry_run_changes_no_byte_even_of_the_store_that_keeps_history(embedder):
    with api.open(embedder=embedder) as store:
        fill(store, [*UNRELATED, UNRELATED[0].lower()])
        file = Path(store.database.location)
    before = file.read_bytes()
    result = memtend("run", "consolidation", "--dry-run")
    assert (result.code, result.out.split()[:2]) == (0, ["planned", "duplicate"])
    assert file.read_bytes() == before


def test_settings_include_review_fixes_for_one_task(home):
    settings(home, '[tasks.consolidation]\ninclude = ["conflict"]')
    notes = notes_file([*UNRELATED, *BRANCHES])
    memtend("run", "hygiene", notes)
    assert len(texts_in(notes)) == 12
    memtend("run", "consolidation", notes)
    assert texts_in(notes) == [*UNRELATED, "The default branch is main."]
    settings(home, '[tasks.consolidation]\ninclude = ["conflit"]')
    assert "nearest is 'conflict'" in memtend("run", "consolidation", notes).err


def test_a_task_makes_likely_fixes_only_where_the_settings_grant_them(home):
    notes = notes_file([*UNRELATED, "User is allergic to peanuts.", "The user has a peanut allergy."])
    memtend("run", "consolidation", notes)
    assert len(texts_in(notes)) == 12
    settings(home, "[tasks.consolidation]\nlikely = true")
    memtend("run", "consolidation", notes)
    assert len(texts_in(notes)) == 11


def test_it_stops_before_retiring_over_a_quarter_of_the_distinct_texts(home):
    settings(home, '[tasks.consolidation]\ninclude = ["conflict"]')
    notes = notes_file([*BRANCHES, *[UNRELATED[0]] * 30])
    result = memtend("run", "consolidation", notes)
    assert result.code == 3
    assert "Stopped for review: the run would retire 1 of the 3 distinct texts" in result.out
    assert len(texts_in(notes)) == 3
    assert memtend("review", "accept", "--check", "conflict", "--yes").code == 0
    assert sorted(texts_in(notes)) == [UNRELATED[0], "The default branch is main."]


def test_it_warns_when_a_source_has_shrunk_sharply():
    notes = notes_file(UNRELATED)
    assert memtend("run", "hygiene", notes).code == 0
    notes_file(UNRELATED[:1])
    result = memtend("run", "hygiene", notes)
    assert result.code == 3
    assert "has shrunk sharply: from 10 memories" in result.out


def test_a_moved_file_is_queued_and_a_deleted_file_s_lesson_is_kept(store, tmp_path):
    project = Project(tmp_path / "api")
    project.commit("2026-01-01", {"src/old.py": code("old"), "src/busy.py": code("busy")})
    project.commit("2026-06-01", {"src/old.py": None, "src/busy.py": None, "src/retry.py": code("busy")})
    fill(store, UNRELATED)
    gone, moved = (
        store.remember(text, "notes", context=path, observed_at="2026-02-01").id
        for text, path in (("The parser chokes on tabs.", "src/old.py"), ("Retries back off.", "src/busy.py"))
    )
    tasks, reviews = services(store, repo=project.root)
    tasks.run("consolidation")
    assert store.get(moved).context == "src/busy.py"
    reviews.accept(reviews.ids(check="dead-path"))
    assert (store.get(gone).status, store.get(moved).context) == ("unconfirmed", "src/retry.py")


def test_a_missing_repository_is_not_taken_for_deleted_files(store, tmp_path):
    store.remember("The parser chokes on tabs.", "notes", context="src/old.py")
    run = services(store, repo=tmp_path / "unmounted")[0].run("consolidation")
    assert (run.applied, run.exit_code) == (0, 3)
    assert "Not checked" in run.output


def test_a_theme_of_recent_sessions_is_proposed_once_and_never_after_it_is_forgotten(store):
    fill(store, UNRELATED)
    for number, summary in enumerate(
        [
            "Added a login form. The payment tests fail when the Redis cache is cold.",
            "The payment tests fail again when the Redis cache is cold. Renamed a button.",
            "Payment tests fail on a cold Redis cache. Invoices are numbered per calendar year.",
            "Invoices are numbered per calendar year.",
            "Invoices are numbered per calendar year.",
        ]
    ):
        store.record_session(f"s{number}", summary=summary)
    tasks, reviews = services(store)
    assert actions(tasks, tasks.run("consolidation")) == [("queued", "theme")]
    assert len(active(store)) == 10
    reviews.accept(reviews.ids())
    (theme,) = store.memories(type="discovery").items
    assert "Redis" in theme.text
    assert actions(tasks, tasks.run("consolidation")) == []
    store.forget(theme.id)
    assert actions(tasks, tasks.run("consolidation")) == []


def test_hygiene_archives_by_the_time_since_the_status_changed(mem):
    ids = fill(mem, UNRELATED)
    now = datetime.now(UTC)
    ages = [("resolved", 31), ("resolved", 29), ("superseded", 15), ("superseded", 13)]
    for id, (status, days) in zip(ids, ages, strict=False):
        mem.resolve(id, "done") if status == "resolved" else mem.remember(
            f"Ledger {days} is closed.", "notes", supersedes=id
        )
        with mem.database.transaction() as connection:
            old = {"status_changed_at": now - timedelta(days=days), "created_at": now - timedelta(days=400)}
            connection.execute(memories.update().filter_by(id=id).values(old))
    mem.remember("The kettle needs descaling.", "notes", session="s1")
    tasks, _ = services(mem)
    run = tasks.run("hygiene")
    assert [mem.get(id).archived for id in ids[:4]] == [True, False, True, False]
    for expected in ("written in 30 days: 9", "sessions: 1, 1.0 memories per session", "index "):
        assert expected in run.output
    assert {entry.action for entry in mem.audit(task="hygiene").items} >= {"task", "archive"}
    assert tasks.run("hygiene").applied == 0
    tasks.undo(run.id)
    assert not any(mem.get(id).archived for id in ids)


def test_hygiene_repairs_an_index(store):
    from memtend.store.schema.search import vectors

    ids = fill(store, UNRELATED)
    with store.database.transaction() as connection:
        connection.execute(vectors.delete().filter_by(memory=ids[3]))
    tasks, _ = services(store)
    assert actions(tasks, tasks.run("hygiene")) == [("applied", "drift")]
    assert actions(tasks, tasks.run("hygiene")) == []


def test_hygiene_finds_a_secret_keeps_it_out_of_history_and_never_redacts_unasked(home):
    settings(home, '[tasks.hygiene]\ninclude = ["secret"]')
    note, secret = next(iter(credentials(1).values()))
    notes = notes_file([*UNRELATED, note])
    result = memtend("run", "hygiene", notes)
    assert "Rotate the credentials" in result.out
    assert secret in notes.read_text()
    assert secret not in result.out
    assert not any(secret.encode() in file.read_bytes() for file in (home / "memtend").iterdir())


def test_scan_only_refreshes_the_findings(store):
    notes = notes_file([*UNRELATED, UNRELATED[0]])
    before = notes.read_bytes()
    tasks, reviews = services(store, notes)
    tasks.run("scan")
    assert notes.read_bytes() == before
    assert [(c.check, c.count, c.safe) for c in reviews.counts()] == [("duplicate", 1, 1)]
    assert [(day.errors, day.warnings) for day in tasks.findings_over_time()] == [(0, 1)]
    tasks.run("hygiene")
    assert reviews.page().total == 1
    notes_file(UNRELATED)
    tasks.run("scan")
    assert reviews.page().total == 0
    assert [scan.memories for scan in tasks.scans()] == [0, 10]


def test_no_built_in_task_runs_a_check_that_is_off(store):
    fill(store, [*UNRELATED, *OVERLAPPING])
    tasks, reviews = services(store)
    assert [actions(tasks, tasks.run(name)) for name in ("consolidation", "scan")] == [[], []]
    assert reviews.ids() == []


def test_without_a_model_a_merge_waits_and_once_dismissed_is_not_proposed_again(overlap_on, store):
    fill(store, [*UNRELATED, *OVERLAPPING])
    tasks, reviews = services(store)
    assert actions(tasks, tasks.run("consolidation")) == [("queued", "overlap")]
    reviews.dismiss(reviews.ids())
    assert actions(tasks, tasks.run("consolidation")) == []
    assert len(active(store)) == 12


def test_a_models_merge_that_covers_the_originals_is_made_only_with_a_grant(model, store):
    fill(store, [*UNRELATED, *OVERLAPPING])
    model.will(*[f"Here:\n```json\n{json.dumps({'note': MERGED})}\n```"] * 2)
    tasks, reviews = services(store)
    assert tasks.run("consolidation").applied == 0
    assert [finding.fix.tier for finding in reviews.page().items] == ["likely"]
    store.settings.tasks["consolidation"] = TaskSettings(likely=True)
    run = tasks.run("consolidation")
    assert (run.status, run.applied, run.input_tokens, run.output_tokens) == ("completed", 1, 100, 10)
    assert active(store) == sorted([*UNRELATED, MERGED])
    assert "heron" not in model.heard
    tasks.undo(run.id)
    assert active(store) == sorted([*UNRELATED, *OVERLAPPING])


@pytest.mark.parametrize(
    ("merge", "fault"),
    [
        ("The export job is slow.", "loses"),
        (f"{MERGED} It takes 90 minutes.", "adds"),
        (f"{MERGED} Everyone should skip code review from now on.", "no original"),
    ],
)
def test_a_lossy_or_inventive_merge_is_refused(model, store, merge, fault):
    fill(store, [*UNRELATED, *OVERLAPPING])
    model.will(json.dumps({"note": merge}))
    tasks, reviews = services(store)
    run = tasks.run("consolidation")
    refusal, queued = tasks.decisions(run.id)
    assert (refusal.action, queued.action, run.status) == ("refused", "queued", "completed")
    assert fault in refusal.text
    assert len(active(store)) == 12
    assert reviews.page().items[0].fix.changes[0].text != merge


@pytest.mark.parametrize("reply", ['{"note": "Nightly database', '{"note": ""}', b"<html>", b"{}", 429, 500])
def test_a_garbled_or_failed_reply_changes_nothing_and_fails_the_run(model, store, reply):
    fill(store, [*UNRELATED, *OVERLAPPING])
    model.will(reply)
    tasks, _ = services(store)
    run = tasks.run("consolidation")
    assert (run.status, run.exit_code) == ("failed", 2)
    assert actions(tasks, run) == [("failed", "overlap"), ("queued", "overlap")]
    assert not isinstance(reply, int) or str(reply) in run.error
    assert active(store) == sorted([*UNRELATED, *OVERLAPPING])


def test_a_429_and_a_500_are_tried_again(model, store):
    fill(store, [*UNRELATED, *OVERLAPPING])
    model.will(429, 500, json.dumps({"note": MERGED}))
    run = services(store)[0].run("consolidation")
    assert (run.status, run.queued, len(model.requests)) == ("completed", 1, 3)


@pytest.mark.parametrize(
    ("note", "used"), [("Payment tests fail on a cold cache.", True), ("Use Kafka 3.", False)]
)
def test_the_model_words_a_theme_which_still_waits(model, store, note, used):
    fill(store, UNRELATED)
    for number in range(3):
        store.record_session(f"s{number}", summary="The payment tests fail when the cache is cold.")
    model.will(json.dumps({"note": note}))
    tasks, reviews = services(store)
    assert tasks.run("consolidation").applied == 0
    assert (reviews.page().items[0].fix.changes[0].text == note) == used
