import pytest

import memtend
from memtend.checks import duplicate
from memtend.engine.plan import plan
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.source import Capabilities
from tests.engine.shelf import Shelf

RULE = "Never force-push to main."
ONLY = {"only": "duplicate"}


def test_namespaces_are_walls():
    shelf = Shelf({"user": "ann", "text": RULE}, {"user": "bob", "text": RULE})
    assert not memtend.check(shelf, **ONLY).findings


def test_a_namespace_is_selected_with_those_below_it():
    shelf = Shelf(*({"user": user, "text": RULE} for user in ("repo", "repo.api", "repository")))
    assert memtend.check(shelf, namespace="repo", **ONLY).sources[0].namespaces == 2
    assert memtend.check(shelf, sample=1, **ONLY).sources[0].namespaces == 1
    with pytest.raises(NotFoundError, match="no namespace 'rep'"):
        memtend.check(shelf, namespace="rep", **ONLY)


def test_a_confirmed_memory_goes_only_as_the_exact_twin_of_a_confirmed_one():
    twins = Shelf(*[{"text": RULE, "status": "confirmed"}] * 2)
    memtend.fix(twins, **ONLY)
    assert twins.texts() == [RULE]
    alike = Shelf(*({"text": text, "status": "confirmed"} for text in (RULE, RULE.rstrip("."))))
    report = memtend.fix(alike, **ONLY).report
    assert len(alike.texts()) == 2
    assert plan(report, ["duplicate"]).findings
    assert not plan(report, likely=True).findings
    assert report.findings[0].fix.needs_person


def test_a_doubt_about_owners_makes_every_fix_a_review_fix():
    shelf = Shelf(RULE, RULE)
    shelf.doubt = "The field 'tenant' may name owners."
    [finding] = memtend.check(shelf, **ONLY).findings
    assert finding.fix.safety == "review"
    assert "tenant" in finding.message


def test_a_read_only_source_gets_the_reason_in_place_of_a_fix():
    shelf = Shelf(RULE, RULE)
    shelf.capabilities = Capabilities(read_only_because="Its agent rebuilds this folder.")
    [finding] = memtend.check(shelf, **ONLY).findings
    assert finding.fix is None
    assert "rebuilds" in finding.message


def test_an_unchanged_namespace_is_not_checked_twice(monkeypatch):
    shelf = Shelf(RULE, RULE, {"user": "bob", "text": "Bob likes tea."})
    first = memtend.check(shelf, **ONLY).findings
    seen, pools = [], duplicate.pools
    monkeypatch.setattr(duplicate, "pools", lambda batch, *rest: seen.extend(batch) or pools(batch, *rest))
    shelf.units["3"] = {"user": "bob", "text": "Bob likes coffee."}
    assert memtend.check(shelf, **ONLY).findings == first
    assert [snapshot.namespace for snapshot in seen] == ["bob"]


def test_a_corrupt_cache_is_replaced(home):
    shelf = Shelf(RULE, RULE)
    first = memtend.check(shelf, **ONLY).findings
    (home / "memtend" / "cache.db").write_bytes(b"not a database" * 500)
    assert memtend.check(shelf, **ONLY).findings == first
    assert (home / "memtend" / "cache.db").read_bytes().startswith(b"SQLite")


def test_a_mistyped_check_names_the_nearest():
    with pytest.raises(UsageError, match="nearest is 'duplicate'"):
        memtend.check(Shelf(RULE), only="duplicates")
    with pytest.raises(UsageError, match="nearest is 'conflict'"):
        memtend.fix(Shelf(RULE), include="conflicts", **ONLY)
