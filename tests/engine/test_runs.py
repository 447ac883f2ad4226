import random
import string
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

import memtend
from memtend.model.errors import ChangedError, NotFoundError, UsageError
from memtend.service import sources
from memtend.service.checking import Checker
from memtend.service.runs import changes, purge_history
from memtend.service.store import open_store
from tests.engine.shelf import Killed, Shelf
from tests.upkeep.stores import twin_of

FACTS = ["Backups go to bucket kestrel.", "The user is vegetarian.", "Invoices are stored in cents."]
TOKEN = "ghp_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
ONLY = {"only": "duplicate"}


def doubled():
    return Shelf(*FACTS, *FACTS)


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in (home / "memtend").rglob("*") if path.is_file())


def test_a_fix_converges_and_is_undone_exactly():
    shelf = doubled()
    original = shelf.copy()
    assert len(memtend.fix(shelf, **ONLY).outcome.done) == 3
    assert shelf.texts() == sorted(FACTS)
    assert not memtend.fix(shelf, **ONLY).plan.findings
    assert memtend.undo(sources=[shelf]).exit_code == 0
    assert shelf.units == original
    assert [(run.fixes, bool(run.undone_at)) for run in memtend.history()] == [(3, True)]
    with pytest.raises(NotFoundError):
        memtend.undo(sources=[shelf])


def test_a_dry_run_plans_the_same_and_writes_nothing():
    shelf = doubled()
    original = shelf.copy()
    dry = memtend.fix(shelf, dry_run=True, **ONLY)
    assert shelf.units == original
    assert memtend.history() == []
    assert memtend.fix(shelf, **ONLY).plan == dry.plan


def test_an_undone_finding_is_shown_again_and_only_a_person_makes_its_fix():
    shelf = Shelf(FACTS[0], FACTS[0])
    [finding] = memtend.fix(shelf, **ONLY).plan.findings
    assert not finding.fix.needs_person
    memtend.undo(sources=[shelf])
    assert [f.id for f in memtend.check(shelf, **ONLY).findings] == [finding.id]
    memtend.dismiss(finding.id)
    assert not memtend.check(shelf, **ONLY).findings
    memtend.dismiss(finding.id, undo=True)
    assert memtend.check(shelf, **ONLY).findings[0].fix.needs_person
    assert memtend.fix(shelf, **ONLY).outcome.done == [finding.id]


def test_a_dismissal_can_be_taken_back():
    shelf = Shelf(FACTS[0], FACTS[0])
    [finding] = memtend.check(shelf, **ONLY).findings
    memtend.dismiss(finding.id[:6])
    assert not memtend.check(shelf, **ONLY).findings
    memtend.dismiss(finding.id, undo=True)
    assert memtend.check(shelf, **ONLY).findings == [finding]


@pytest.mark.parametrize("edited", ["1", "2"])
def test_a_fix_is_skipped_if_either_memory_changed_after_the_plan(edited):
    shelf = Shelf(FACTS[0], FACTS[0])
    with Checker([shelf], ONLY) as checker:
        plan = checker.plan(checker.scan())
        shelf.units[edited] = {"user": "ann", "text": "Backups go to bucket heron."}
        outcome = checker.apply(plan)
    assert (outcome.done, outcome.exit_code, len(shelf.texts())) == ([], 3, 2)
    assert "has changed" in outcome.skipped[0].reason


def test_undo_reports_a_clash_and_restores_the_rest():
    shelf = doubled()
    fixed = memtend.fix(shelf, **ONLY)
    reused = fixed.plan.findings[0].fix.retires[0].ref
    shelf.units[reused] = {"user": "ann", "text": "Written later."}
    outcome = memtend.undo(sources=[shelf])
    assert (len(outcome.done), len(outcome.skipped)) == (2, 1)
    assert shelf.units[reused]["text"] == "Written later."
    assert any(line.text.removeprefix("text: ") in FACTS for line in changes(fixed.outcome.run))
    del shelf.units[reused]
    assert len(memtend.undo(sources=[shelf]).done) == 1
    assert shelf.units == doubled().units


@pytest.mark.parametrize("writes", range(6))
@pytest.mark.parametrize("killed", ["fix", "undo"])
def test_after_a_kill_each_fix_is_whole_or_absent(killed, writes):
    shelf = doubled()
    if killed == "undo":
        memtend.fix(shelf, **ONLY)
    shelf.writes_left = writes
    with pytest.raises(Killed):
        memtend.fix(shelf, **ONLY) if killed == "fix" else memtend.undo(sources=[shelf])
    shelf.writes_left = None
    with Checker([shelf], ONLY) as checker:
        checker.recover()
    assert all((str(n) in shelf.units) != (f"log-{n}" in shelf.units) for n in range(1, 7))
    with suppress(NotFoundError):
        assert memtend.undo(sources=[shelf]).exit_code == 0
    assert shelf.units == doubled().units


def test_a_redaction_reaches_the_journal_and_an_earlier_undo_restores_masked_text(home):
    shelf = Shelf(*[f"The deploy token is {TOKEN}"] * 2)
    first = memtend.fix(shelf, **ONLY).outcome.run
    assert TOKEN not in repr(list(changes(first)))
    redaction = memtend.fix(shelf, include="secret", only="secret").outcome.run
    assert TOKEN.encode() not in stored_bytes(home)
    with pytest.raises(UsageError, match="cannot be undone"):
        memtend.undo(redaction, sources=[shelf])
    assert memtend.undo(sources=[shelf]).run == first
    assert shelf.texts() == ["The deploy token is REDACTED"] * 2


def test_a_killed_redaction_journals_no_secret_and_rolls_forward(home):
    shelf = Shelf(f"The deploy token is {TOKEN}")
    shelf.writes_left = 0
    with pytest.raises(Killed):
        memtend.fix(shelf, include="secret", only="secret")
    assert TOKEN.encode() not in stored_bytes(home)
    shelf.writes_left = None
    memtend.fix(shelf, **ONLY)
    assert shelf.texts() == ["The deploy token is REDACTED"]


def test_no_check_quotes_a_secret_or_merges_texts_that_differ_only_in_one():
    shelf = Shelf("The staging password is Xk3!vmq9Zr", "The staging password is Pw7!hhd2Lq")
    report = memtend.fix(shelf).report
    assert "Xk3" not in repr(report)
    assert "Pw7" not in repr(report)
    assert len(shelf.texts()) == 2


def test_an_erased_user_is_not_brought_back_and_can_be_purged(home):
    shelf = Shelf(FACTS[0], FACTS[0], *[{"user": "bob", "text": FACTS[1]}] * 2)
    memtend.fix(shelf, **ONLY)
    shelf.units = {unit: record for unit, record in shelf.units.items() if record.get("user") != "bob"}
    assert "erased" in memtend.undo(sources=[shelf]).skipped[0].reason
    assert shelf.texts() == [FACTS[0]] * 2
    assert FACTS[1].encode() in stored_bytes(home)
    assert purge_history(namespace="bob") == 2
    assert FACTS[1].encode() not in stored_bytes(home)


def test_a_namespace_that_the_run_itself_emptied_comes_back():
    shelf = Shelf({"text": FACTS[0]})
    shelf.capabilities = replace(shelf.capabilities, retires_softly=True)
    read = shelf.read
    past = datetime(2020, 1, 1, tzinfo=UTC)

    def expired(namespaces):
        for snapshot in read(namespaces):
            yield replace(snapshot, memories=[replace(m, expires_at=past) for m in snapshot.memories])

    shelf.read = expired
    memtend.fix(shelf, only="expired", include="expired")
    assert shelf.texts() == []
    memtend.undo(sources=[shelf])
    assert shelf.texts() == [FACTS[0]]


def test_a_fix_that_another_writer_beats_is_skipped_and_not_counted_as_made():
    shelf = Shelf(FACTS[0], FACTS[0])

    def beaten(edits):
        del shelf.apply
        record, log = edits
        shelf.apply([log])
        shelf.units[record.unit] = {"user": "ann", "text": "Written meanwhile."}
        raise ChangedError("it was written meanwhile")

    shelf.apply = beaten
    outcome = memtend.fix(shelf, **ONLY).outcome
    assert (outcome.done, len(outcome.skipped)) == ([], 1)
    assert shelf.texts() == [FACTS[0], "Written meanwhile."]
    assert shelf.units == shelf.records()


def test_a_store_that_is_gone_does_not_stop_a_purge_of_the_history(home, tmp_path, embedder):
    memtend.fix(Shelf(FACTS[1], FACTS[1]), **ONLY)
    with open_store(tmp_path / "gone.db", embedder=embedder) as store:
        twin_of(store, store.remember(FACTS[0]))
        assert memtend.fix(store.as_source(), **ONLY).outcome.done
    (tmp_path / "gone.db").unlink()
    assert purge_history(namespace="ann") == 2
    assert FACTS[1].encode() not in stored_bytes(home)


def test_undo_opens_a_named_source_once_however_many_the_run_had(tmp_path, monkeypatch):
    files = [tmp_path / f"{name}.jsonl" for name in "abc"]
    for file in files:
        file.write_text('{"text": "Use tabs."}\n' * 2)
    memtend.fix(*files)
    opened, detect = [], sources.detect
    monkeypatch.setattr(sources, "detect", lambda *given: opened.append(given[0]) or detect(*given))
    assert len(memtend.undo(sources=files[:1]).done) == 3
    assert opened == [str(files[0])]
