"""What purges and restores leave of an agent's proposals and reports."""

import pytest

from memtend.store import rows
from memtend.store.writer import writing
from memtend.text.quotes import Quotes
from tests.tasks.scene import AGENT, UNRELATED, active, eventually, fill, services
from tests.tasks.scripted import call

BOOKING = "The large meeting room is booked until Friday."


def propose(model, store, report, *calls):
    model.will([each for made in calls for each in made], report)
    tasks = services(store)[0]
    run = tasks.run(AGENT)
    assert run.status == "completed", run.error
    return lambda: [decision.text for decision in tasks.decisions(run.id)]


def test_a_duplicate_purge_leaves_proposals_and_reports(model, mem):
    kept, other = fill(mem, UNRELATED[:2])
    with writing(mem.database, mem.actor) as writer:
        writer.insert([writer.get([kept])[kept] | {"id": rows.new_ids(1)[0]}])
    report = propose(model, mem, f"I saw: {UNRELATED[0]}", call("ci_resolve", id=other, reason="It is over."))
    reviews, before = services(mem)[1], report()
    assert mem.purge("duplicates").count == 1
    assert report() == before and None not in before
    assert reviews.accept(reviews.ids(check="proposal")).done


def test_an_expiry_purge_clears_only_what_names_or_quotes_and_a_backup_brings_proposals_back(model, mem):
    first, second = fill(mem, UNRELATED[:2])
    booking = mem.remember(BOOKING, "notes").id
    unrelated = propose(model, mem, "One note is over.", call("ci_resolve", id=first, reason="It is over."))
    quoting = propose(
        model,
        mem,
        "I read that the large meeting room is booked.",
        call("ci_resolve", id=second, reason="the meeting room is booked until Friday"),
        call("ci_resolve", id=booking, reason="It is over."),
    )
    reviews, before = services(mem)[1], unrelated()
    queued = reviews.ids()
    mem.edit(booking, ttl=0.001)
    eventually(lambda: mem.preview_purge("expired").count)
    backup = mem.purge("expired").backup
    assert [found.memories[0].id for found in reviews.page().items] == [first]
    assert unrelated() == before and None not in before
    assert set(quoting()) == {None}

    mem.restore_backup(backup.name)
    assert (reviews.ids(), len(queued), unrelated()) == (queued, 3, before)
    assert len(reviews.accept(queued).done) == 2  # the booking was edited after its proposal
    assert active(mem) == []


def test_a_restore_clears_what_quotes_a_memory_that_the_backup_lacks(model, mem):
    fill(mem, UNRELATED[:1])
    backup = mem.backup()
    booking = mem.remember(BOOKING, "notes").id
    report = propose(model, mem, f"I read: {BOOKING}", call("ci_resolve", id=booking, reason="It is over."))
    mem.restore_backup(backup.name)
    assert (services(mem)[1].ids(), set(report())) == ([], {None})


@pytest.mark.parametrize(
    ("text", "quotes"),
    [
        ("It says “LARGE meeting-room is booked…”", True),
        ("The meeting room is small.", False),
        ("I kept 'use pnpm'.", True),
        ("We use npm.", False),
        ("备注：会议室已被预订", True),
        ("", False),
    ],
)
def test_what_counts_as_a_quote(text, quotes):
    assert Quotes([BOOKING, "Use pnpm.", "大会议室已被预订到周五。", "…"]).any_in(text) == quotes
