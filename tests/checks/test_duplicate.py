import random
import re
from datetime import UTC, datetime

import numpy as np
import pytest

from memtend.checks.context import Context
from memtend.checks.shared.pairing import budget, search
from memtend.engine.plan import plan
from memtend.model.finding import Unchecked
from memtend.model.report import Report
from memtend.model.settings import CheckSettings
from memtend.text import classifier
from memtend.text.cache import Cache
from tests.checks.pair_checks import check, findings, notes, retired, snapshot

FACT = "The staging database listens on port 5433."
FULLER = "The staging database listens on port 5433 and is backed up to the kestrel bucket."
LATER, MUCH_LATER = datetime(2090, 1, 1, tzinfo=UTC), datetime(2095, 1, 1, tzinfo=UTC)


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setattr(classifier, "load", lambda: pytest.fail("the model was loaded"))


def test_copies_make_one_finding_and_the_newest_survives(no_model):
    [finding] = check(FACT, FACT.lower(), f"  {FACT}", "Lunch is at noon.")
    assert retired([finding]) == {0, 1}
    assert {change.successor.id for change in finding.fix.changes} == {"2"}


def test_a_store_without_look_alikes_loads_no_model(no_model):
    assert check(FACT, "Lunch is at noon.") == []


def test_a_rewording_is_likely_and_never_safe():
    found = check("User is allergic to peanuts.", "The user has a peanut allergy.")
    assert (retired(found), retired(found, "likely")) == (set(), {0})


def test_the_one_that_says_most_survives_although_it_is_older():
    exact, fuller = check(FULLER, FACT, FACT)
    assert (retired([exact]), retired([fuller], "likely")) == ({1}, {1, 2})
    assert "kestrel" in fuller.message


def test_a_confirmed_memory_survives_its_newer_twin():
    assert retired(check((FACT, {"status": "confirmed"}), FACT)) == {1}


def test_a_confirmed_memory_gives_way_to_a_fuller_one_only_on_review():
    found = check((FACT, {"status": "confirmed"}), FULLER)
    assert (retired(found), retired(found, "review")) == (set(), {0})


@pytest.mark.parametrize(
    "fields",
    [{"role": "log"}, {"role": "summary"}, {"role": "markup"}, {"status": "superseded"}, {"deleted": True}],
)
def test_only_live_notes_are_paired(fields):
    assert check((FACT, fields), (FACT, fields), FACT) == []


def test_scopes_and_namespaces_are_walls():
    assert check((FACT, {"scope": "Ada"}), (FACT, {"scope": "Bo"})) == []
    assert findings(snapshot(notes(FACT), "a"), snapshot(notes(FACT), "b")) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"type": "gotcha"}, {"type": "decision"}),
        ({"tags": ("db",)}, {"tags": ("ops",)}),
        ({"context": "a.py"}, {"context": "b.py"}),
        ({"metadata": {"ticket": "A-1"}}, {"metadata": {"ticket": "A-2"}}),
        ({"metadata": {"distance": 5}}, {"metadata": {"distance": 10}}),
        ({"section": "a"}, {"section": "b"}),
        ({"role": "instruction"}, {"role": "instruction"}),
    ],
)
def test_a_copy_with_something_of_its_own_needs_review(one, other):
    found = check((FACT, one), (FACT, other))
    assert (retired(found), retired(found, "review")) == (set(), {0})


@pytest.mark.parametrize(
    ("richer", "poorer"),
    [
        ({"tags": ("db", "ops")}, {"tags": ("db",)}),
        ({}, {"expires_at": LATER}),
        ({"expires_at": MUCH_LATER}, {"expires_at": LATER}),
    ],
)
def test_the_twin_that_holds_more_survives(richer, poorer):
    assert retired(check((FACT, richer), (FACT, poorer))) == {1}


def test_an_empty_field_does_not_keep_a_copy():
    assert retired(check((FACT, {"metadata": {"note": ""}}), FACT)) == {0}


@pytest.mark.parametrize(
    "richer", [{"metadata": {"source": {"page": 2}}}, {"context": "a.py"}, {"session": "s1"}]
)
def test_a_copy_is_only_likely_where_the_survivor_may_be_narrower(richer):
    found = check(FACT, (FACT, richer))
    assert (retired(found), retired(found, "likely")) == (set(), {0})


def test_the_safe_part_of_a_cluster_is_cleaned_and_the_rest_keeps_its_id():
    memories = notes(*((FACT, {"section": section}) for section in "aabb"))
    found = findings(snapshot(memories))
    assert (retired(found), retired(found, "review")) == ({0, 2}, {1})
    assert [finding.id for finding in findings(snapshot(memories[1::2]))] == [found[-1].id]


def test_a_short_line_under_two_headings_is_two_facts():
    assert check(("Status: done", {"heading": ("Login",)}), ("Status: done", {"heading": ("Export",)})) == []


def test_a_whole_sentence_under_two_headings_needs_review():
    found = check((FACT, {"heading": ("Databases",)}), (FACT, {"heading": ("Staging",)}))
    assert (retired(found), retired(found, "review")) == (set(), {0})


def test_tomorrow_on_two_days_is_two_facts():
    assert check("Cert rotation is tomorrow.", "Cert rotation is tomorrow.") == []


def test_a_copied_topic_file_is_one_finding():
    entries = [
        (text, {"role": role, "file": file, "section": "." if role == "file" else file, "created_at": None})
        for file in ("/m/db (1).md", "/m/db.md")
        for text, role in ((FACT, "file"), (FACT, "note"))
    ]
    [finding] = check(*entries)
    assert retired([finding]) == {0}


def test_a_fact_that_came_back_keeps_the_copy_that_shows_it():
    assert retired(check(FULLER, FACT.replace("5433", "6000"), FACT), "likely") == set()
    found = check((FACT, {"tags": ("db",)}), FACT.replace("5433", "6000"), FACT)
    assert (retired(found), retired(found, "likely")) == (set(), set())


def test_stored_vectors_nominate_what_shares_no_word():
    memories = notes("Loves felines.", "Lunch is at noon.")
    for vectors, judged in ((None, 0), (np.array([[1, 0.1], [1, 0]], np.float32), 1)):
        [pool] = search.pools([snapshot(memories, vectors=vectors)], Context())
        assert len(pool.judged) == judged


def test_ten_thousand_copies_are_one_finding(no_model):
    [finding] = check(*(FACT.lower() if number % 2 else FACT for number in range(10_000)))
    assert len(finding.fix.retires) == 9_999


def allow(monkeypatch, characters):
    monkeypatch.setattr(budget, "BASE", budget.Allowance(characters, characters))
    monkeypatch.setattr(budget, "PER_TEXT", budget.Allowance(0, 0))


def variants(rng, count):
    subjects = ["The billing worker", "The search indexer", "The mail relay"]
    verbs = ["runs on", "is running on", "is hosted on"]
    extras = ["", "", " and restarts nightly", " and logs to Loki", " and restarts nightly and logs to Loki"]
    return [
        (
            f"{rng.choice(subjects)} {rng.choice(verbs)} host {rng.choice('1112')}{rng.choice(extras)}.",
            {"section": rng.choice("aaab"), "tags": tuple(rng.sample("xy", rng.choice((0, 0, 1))))},
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize(("seed", "allowance"), [(0, 100_000), (1, 100_000), (2, 700)])
def test_fixes_converge_and_never_lean_on_a_retired_memory(seed, allowance, monkeypatch):
    monkeypatch.setattr(budget, "NEIGHBOURS", 1)
    allow(monkeypatch, allowance)

    def planned(memories):
        found = [finding for finding in findings(snapshot(memories)) if not isinstance(finding, Unchecked)]
        return plan(Report(sources=[], findings=found), likely=True)

    memories = notes(*variants(random.Random(seed), 30))
    first = planned(memories)
    gone = retired(first.findings) | retired(first.findings, "likely")
    assert gone
    assert not first.deferred
    assert gone.isdisjoint(int(t.id) for finding in first.findings for t in finding.fix.relies_on)
    assert not planned([m for m in memories if int(m.id) not in gone]).findings


def test_a_large_namespace_is_searched_again_only_for_what_is_new(monkeypatch):
    monkeypatch.setattr(budget, "LARGE", 10)
    cache, filler = Cache(), [f"word{number} thing{number}" for number in range(30)]
    texts = [FULLER, FACT, "User is allergic to peanuts.", "Ada lives in Oslo.", "Bo lives in Oslo.", *filler]
    assert retired(findings(snapshot(notes(*texts)), cache=cache), "likely") == {1}
    memories = snapshot(notes(*texts, "The user has a peanut allergy."))
    [first], [again] = (search.pools([memories], Context(cache=known)) for known in (Cache(), cache))
    assert again.judged < first.judged
    assert retired(findings(memories, cache=cache), "likely") == {1, 2}


def test_the_effort_that_the_report_names_finishes_the_check_for_good(monkeypatch):
    monkeypatch.setattr(budget, "LARGE", 10)
    allow(monkeypatch, 130)
    cache, memories = Cache(), snapshot(notes(*variants(random.Random(0), 14)))
    [reason] = left_over(memories, cache=cache)
    settings = CheckSettings(effort=int(re.search(r"`check.effort` to (\d+)", reason)[1]))
    assert left_over(memories, cache=cache, settings=settings) == left_over(memories, cache=cache) == []


def test_new_pairs_beyond_the_allowance_are_reported_while_they_last(monkeypatch):
    monkeypatch.setattr(budget, "LARGE", 10)
    allow(monkeypatch, 0)
    cache, texts = Cache(), [FACT, *(f"word{number} thing{number}" for number in range(30))]
    counts = [
        len(left_over(snapshot(notes(*texts, *more)), cache=cache)) for more in ([], [FULLER], [FULLER], [])
    ]
    assert counts == [0, 1, 1, 0]


def test_close_pairs_have_an_allowance_of_their_own(monkeypatch):
    allow(monkeypatch, 35)
    memories = snapshot(
        notes(FACT, FACT.replace("5433", "6000"), "Lunch is at noon.", "Lunch is at noon daily.")
    )
    assert left_over(memories)
    monkeypatch.setattr(budget, "PER_TEXT", budget.Allowance(0, 100))
    assert left_over(memories) == []


def left_over(memories, **context):
    return [found.reason for found in findings(memories, **context) if isinstance(found, Unchecked)]
