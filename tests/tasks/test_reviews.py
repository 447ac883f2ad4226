import json

import pytest

import memtend as api
from memtend.history import erasure
from memtend.model.access import Actor
from memtend.model.errors import AccessError, NotFoundError, UsageError
from memtend.model.records import HeldForReviewError
from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews
from memtend.service.runs import purge_history
from memtend.service.tasks import Tasks
from tests.command import memtend
from tests.credentials import credentials
from tests.tasks.scene import OVERLAPPING, UNRELATED, active, fill, notes_file, services, texts_in

BRANCHES = ["The default branch is trunk.", "The default branch is main."]


def scanned(store, *sources):
    tasks, reviews = services(store, *sources)
    tasks.run("scan")
    return reviews


def test_keep_the_other_and_undo(store):
    older, newer = fill(store, BRANCHES)
    reviews = scanned(store)
    outcome = reviews.keep(reviews.ids(check="conflict")[0], older)
    assert (store.get(newer).successor, reviews.page().total) == (older, 0)
    reviews.undo(outcome.run)
    assert active(store) == sorted(BRANCHES)


def test_edit_the_merge(overlap_on, store):
    fill(store, OVERLAPPING)
    reviews = scanned(store)
    reviews.edit(reviews.ids(check="overlap")[0], "Exports: slow, and they lock invoices.")
    assert active(store) == ["Exports: slow, and they lock invoices."]


def test_archive_takes_only_what_the_fix_would_change(overlap_on, store):
    first, second = fill(store, [UNRELATED[0], UNRELATED[0].lower()])
    fill(store, OVERLAPPING)
    reviews = scanned(store)
    outcome = reviews.archive(reviews.ids())
    assert (len(outcome.done), len(outcome.skipped)) == (1, 1)
    assert store.get(first).archived != store.get(second).archived


def test_findings_in_a_file_are_accepted_one_by_one_and_paged(store):
    notes = notes_file([*UNRELATED, *UNRELATED])
    reviews = scanned(store, notes)
    pages = [reviews.page(limit=4, offset=offset) for offset in (0, 4, 8)]
    assert [finding.id for page in pages for finding in page.items] == reviews.ids()
    assert pages[0].total == 10
    for id in reviews.ids():
        assert reviews.accept(id).done == [id]
    assert sorted(texts_in(notes)) == sorted(UNRELATED)


def test_a_finding_on_a_memory_edited_since_is_skipped(store):
    older, newer = fill(store, BRANCHES)
    reviews = scanned(store)
    store.edit(newer, text="The default branch is develop.")
    assert reviews.keep(reviews.ids()[0], older).skipped
    assert len(active(store)) == 2


def test_a_dismissal_holds_at_the_terminal_too_and_can_be_taken_back(store):
    notes = notes_file([UNRELATED[0]] * 2)
    reviews = scanned(store, notes)
    ids = reviews.dismiss(reviews.ids())
    assert (reviews.page().total, list(api.check(notes).findings)) == (0, [])
    reviews.restore(ids)
    assert (reviews.ids(), len(api.check(notes).findings)) == (ids, 1)


@pytest.mark.parametrize("is_queued", [True, False])
def test_only_its_owner_lists_and_restores_a_members_dismissal(mem, is_queued):
    first, second = (mem.acting_as(Actor(name, "member")) for name in ("one", "two"))
    ids, maintenance = fill(first, BRANCHES), Maintenance(mem)
    mine, theirs = Reviews(maintenance, first), Reviews(maintenance, second)
    Tasks(maintenance).run("scan")
    (id,) = mine.dismiss(mine.ids())
    if not is_queued:
        first.forget(ids[0])
    Tasks(maintenance).run("scan")
    assert (mine.ids(dismissed=True), theirs.ids(dismissed=True)) == ([id] * is_queued, [])
    with pytest.raises(NotFoundError):
        theirs.restore(id)
    mine.restore(id)
    if not is_queued:
        first.restore(ids[0])
        Tasks(maintenance).run("scan")
    assert mine.ids() == [id]


def test_a_redaction_needs_its_own_confirmation(store):
    note, secret = next(iter(credentials(4).values()))
    notes = notes_file([note])
    reviews = scanned(store, notes)
    assert secret not in str(reviews.page())
    assert reviews.accept(reviews.ids()).skipped
    assert secret in notes.read_text()
    assert reviews.accept(reviews.ids(), destroy=True).done
    assert secret not in notes.read_text()


def test_members_review_their_own_and_admins_see_no_text(mem):
    first, second, admin = (
        mem.acting_as(Actor(name, role))
        for name, role in (("one", "member"), ("two", "member"), ("ops", "admin"))
    )
    agent = mem.acting_as(Actor("one", "agent", "bot"))
    ids = fill(first, BRANCHES)
    maintenance = Maintenance(mem, [notes_file([UNRELATED[0]] * 2)])
    run = Tasks(maintenance, admin).run("consolidation", dry_run=False, sources=[maintenance.own.key])
    Tasks(maintenance, admin).run("scan")
    assert (
        "trunk"
        not in f"{run}{Tasks(maintenance, admin).decisions(run.id)}{Reviews(maintenance, admin).page()}"
    )
    assert [Reviews(maintenance, who).page().total for who in (first, second, admin)] == [1, 0, 2]
    (finding,) = Reviews(maintenance, first).page().items
    assert "trunk" in finding.message
    with pytest.raises(NotFoundError):
        Reviews(maintenance, second).accept(finding.id)
    for refused in (
        lambda: Tasks(maintenance, first),
        lambda: Reviews(maintenance, agent).accept(finding.id),
        lambda: Reviews(maintenance, agent).dismiss(finding.id),
        lambda: Reviews(maintenance, admin).edit(finding.id, "Anything."),
    ):
        with pytest.raises(AccessError):
            refused()
    outcome = Reviews(maintenance, first).keep(finding.id, ids[1])
    assert active(first) == BRANCHES[1:]
    with pytest.raises(AccessError):
        Reviews(maintenance, second).undo(outcome.run)
    assert mem.audit(refused=True).total == 6
    Reviews(maintenance, first).undo(outcome.run)
    assert active(first) == sorted(BRANCHES)
    with pytest.raises(UsageError, match="undone already"):
        Reviews(maintenance, first).undo(outcome.run)


def test_row_security_keeps_decisions_from_other_users(postgres_url, embedder):
    from memtend.store.schema.tasks import task_decisions

    with api.open(postgres_url, embedder=embedder) as store:
        fill(store.acting_as(Actor("one", "member")), BRANCHES)
        services(store)[0].run("consolidation")
        for user, rows in (("one", 1), ("two", 0)):
            with store.database.reading(Actor(user, "admin")) as connection:
                assert len(connection.execute(task_decisions.select()).all()) == rows


def test_an_agents_request_on_a_confirmed_memory_outlasts_scans_and_can_be_accepted(mem):
    (id,) = fill(mem, UNRELATED[:1])
    mem.confirm(id)
    with pytest.raises(HeldForReviewError) as held:
        mem.as_agent("bot").resolve(id, "done")
    scanned(mem).accept(held.value.finding)
    assert mem.get(id).status == "resolved"


def test_purging_an_erased_users_history_clears_findings_and_decisions(home):
    records = [{"text": text, "user_id": "gone"} for text in BRANCHES]
    notes = notes_file([*records, *({"text": UNRELATED[1], "user_id": "stays"} for _ in range(2))])
    run = memtend("run", "consolidation", notes, "--format", "json").json
    purge_history(namespace="gone")
    assert not any(b"trunk" in file.read_bytes() for file in (home / "memtend").iterdir())
    texts = [
        decision["text"] for decision in memtend("runs", run["id"], "--format", "json").json["decisions"]
    ]
    assert [text is None for text in texts] == [False, True]


def test_purging_a_memory_clears_what_quotes_it(store, home):
    older, _ = fill(store, BRANCHES)
    tasks, reviews = services(store)
    run = tasks.run("consolidation")

    store.purge("memories", ids=[older])
    assert (reviews.page().total, tasks.decisions(run.id)[0].text) == (0, None)
    assert not any(b"trunk" in file.read_bytes() for file in (home / "memtend").iterdir())


def test_a_purge_during_a_run_keeps_it_from_storing_what_it_had_read(store):
    fill(store, BRANCHES)
    tasks, reviews = services(store)
    run = tasks.run("consolidation", progress=lambda *_: erasure.purge(store.database, None))
    assert (reviews.page().total, tasks.decisions(run.id)[0].text) == (0, None)


def test_a_secret_that_was_recognised_late_is_cleared(store):
    fill(store, BRANCHES)
    tasks, reviews = services(store)
    run = tasks.run("consolidation")
    erasure.redact(store.database, lambda value: json.loads(json.dumps(value).replace("trunk", "REDACTED")))
    assert "trunk" not in f"{reviews.page()}{tasks.decisions(run.id)}"


def test_an_admin_cannot_decide_on_a_confirmed_memory_that_they_cannot_read(mem):
    member, admin = (mem.acting_as(Actor(name, name)) for name in ("member", "admin"))
    (id,) = fill(member, UNRELATED[:1])
    member.confirm(id)
    with pytest.raises(HeldForReviewError) as held:
        member.as_agent("bot").resolve(id, "done")
    finding, blind = held.value.finding, Reviews(Maintenance(mem), admin)
    for decide in (blind.accept, blind.archive):
        with pytest.raises(AccessError, match="owner"):
            decide(finding)
    assert blind.accept([finding]).skipped
    assert member.get(id).status == "confirmed"
    assert Reviews(Maintenance(mem), member).accept(finding).done
