"""A decision is made on the finding as it was shown, or not at all."""

import json

import msgspec
import pytest
from sqlalchemy import update

from memtend.model.errors import ChangedError
from memtend.model.finding import Finding
from memtend.store.schema.journal import findings
from tests.command import memtend
from tests.credentials import credentials
from tests.server.serving import served
from tests.tasks.rivals import Rivals, requeue
from tests.tasks.scene import UNRELATED, active, fill, notes_file, services, texts_in

BRANCHES = ["The default branch is trunk.", "The default branch is main."]


def test_every_decision_is_refused_once_a_memory_has_changed_in_any_field(mem):
    older, newer = fill(mem, BRANCHES)
    tasks, reviews = services(mem)
    tasks.run("scan")
    (shown,) = reviews.page().items
    mem.edit(newer, context="the mobile app")
    assert reviews.archive(shown.versioned_id, older).skipped  # before any scan has seen it
    tasks.run("scan")
    fresh = reviews.get(shown.id)
    assert fresh.revised and not shown.revised
    for name in (shown.versioned_id, shown.id):
        for decide, *more in (
            [reviews.accept],
            [reviews.archive],
            [reviews.keep, older],
            [reviews.edit, "Both."],
        ):
            with pytest.raises(ChangedError, match="has changed since"):
                decide(name, *more)
        assert "has changed since" in reviews.accept([name]).skipped[0].reason
    assert active(mem) == sorted(BRANCHES)
    assert reviews.accept(fresh.versioned_id).done == [shown.id]


def test_a_finding_that_left_the_queue_is_known_when_it_comes_back(mem, tmp_path):
    rivals = Rivals(tmp_path)
    tasks, reviews = services(mem, rivals.folder)
    tasks.run("scan")
    (id,) = reviews.ids(check="conflict")
    for day, revised in (("2026-01-05", False), ("2026-09-05", True)):
        (rivals.folder / "upload_10.md").unlink()
        tasks.run("scan")
        assert reviews.ids(check="conflict") == []
        rivals.write(10, day)
        tasks.run("scan")
        assert reviews.get(id).revised == revised
    assert reviews.accept([id]).skipped and rivals.sizes == [10, 25]


def test_moved_lines_and_rescans_leave_the_version_alone(store):
    copies = [{"id": id, "text": UNRELATED[0]} for id in "ab"]
    tasks, reviews = services(store, notes_file(copies))
    tasks.run("scan")
    (id,) = reviews.ids()
    notes_file([UNRELATED[1], *copies])
    tasks.run("scan")
    assert reviews.accept(id).done == [id]


def test_the_api_takes_versions_and_refuses_an_outdated_one(location, tmp_path):
    rivals = Rivals(tmp_path)
    with served(location, rivals.folder) as server:
        api = server.client("owner")
        server.scan()
        (shown,) = api.get("/api/findings?check=conflict").json()["items"]
        rivals.turn_round()
        server.scan()
        for name in (shown["id"], "{id}@{version}".format(**shown)):
            (skipped,) = api.post("/api/findings/accept", json={"ids": [name]}).json()["skipped"]
            assert "has changed since" in skipped["reason"]
            assert api.post(f"/api/findings/{name}/edit", json={"text": "Both."}).status_code == 409
        assert rivals.sizes == [10, 25]
        name = "{id}@{version}".format(**api.get(f"/api/findings/{shown['id']}").json())
        assert api.post("/api/findings/accept", json={"ids": [name]}).json()["done"] == [shown["id"]]
        assert rivals.sizes == [10]


@pytest.mark.parametrize("by", ["id", "filter", "version"])
def test_the_command_line_holds_to_what_it_listed(tmp_path, by):
    rivals = Rivals(tmp_path)
    memtend("run", "scan", rivals.folder)
    (shown,) = memtend("review", "--check", "conflict", "--format", "json").json["findings"]
    rivals.turn_round()
    memtend("run", "scan", rivals.folder)
    chosen = {"id": [shown["id"][:6]], "filter": ["--check", "conflict"], "version": [f"{shown['id']}@0123"]}[
        by
    ]
    result = memtend("review", "accept", *chosen, "--yes")
    assert (result.code, rivals.sizes) == (3, [10, 25])
    assert "has changed since it was shown" in result.out
    memtend("review")
    assert (memtend("review", "accept", shown["id"], "--yes").code, rivals.sizes) == (0, [10])


def test_likely_fixes_are_counted_listed_and_accepted_apart(store):
    notes = notes_file(UNRELATED[:3] * 2)
    memtend("run", "scan", notes)
    reviews = services(store)[1]
    proved, *probable = reviews.page().items
    requeue(store, probable, safety="review", likely=True)
    assert reviews.ids(safety="review") == reviews.ids(likely=True) == [found.id for found in probable]
    assert "2 likely fixes" in memtend("review").out
    assert memtend("review", "--likely", "--format", "json").json["total"] == 2
    assert memtend("review", "accept", "--likely", "--yes").code == 0
    assert (reviews.ids(), len(texts_in(notes))) == ([proved.id], 4)


def test_a_guess_is_made_only_when_it_is_named_alone(store):
    note, secret = next(iter(credentials(4).values()))
    store.remember(note, screen=False)
    tasks, reviews = services(store)
    tasks.run("scan")
    (guess,) = reviews.page().items
    requeue(store, [guess], one_by_one=True)
    assert "is a guess" in reviews.accept(reviews.ids(), destroy=True).skipped[0].reason
    assert memtend("review", "accept", "--check", "secret", "--yes").code == 3
    assert secret in active(store)[0]
    assert memtend("review", "accept", guess.id, "--yes").code == 0
    assert secret not in active(store)[0]


def test_a_finding_from_before_versions_is_likely_at_best_until_it_is_scanned_again(mem):
    tasks, reviews = services(mem, notes_file([UNRELATED[0]] * 2, "a.jsonl"))
    mem.remember(next(iter(credentials(4).values()))[0], screen=False)
    tasks.run("scan")
    with mem.database.transaction() as connection:
        for found in reviews.page().items:
            body = msgspec.to_builtins(msgspec.convert(msgspec.to_builtins(found), Finding))
            del body["fix"]["likely"], body["fix"]["one_by_one"]
            old = {"body": json.dumps(body), "safety": found.fix.safety}
            connection.execute(update(findings).filter_by(id=found.id).values(old))
    (copy,) = reviews.page(likely=True).items
    assert (copy.fix.tier, reviews.ids(safety="safe")) == ("likely", [])
    assert reviews.versioned_ids(likely=True) == [copy.versioned_id]
    assert [(count.safe, count.likely) for count in reviews.counts(check="duplicate")] == [(0, 1)]
    assert reviews.page(check="secret").items[0].fix.one_by_one
    tasks.run("scan")
    assert reviews.ids(safety="safe") == [copy.id]
    assert reviews.accept(copy.id).done == [copy.id]


def test_fix_does_not_make_a_named_finding_that_changed_since_check_showed_it(tmp_path):
    rivals = Rivals(tmp_path)
    (shown,) = memtend("check", rivals.folder, "--only", "conflict", "--format", "json").json["findings"]
    rivals.turn_round()
    memtend("fix", rivals.folder, "--yes")  # it scans, but does not show the conflict
    result = memtend("fix", rivals.folder, "--include", shown["id"][:6], "--yes")
    assert (result.code, rivals.sizes) == (2, [10, 25])
    assert "has changed since it was shown" in result.err
    memtend("check", rivals.folder)
    assert (memtend("fix", rivals.folder, "--include", shown["id"], "--yes").code, rivals.sizes) == (0, [10])
