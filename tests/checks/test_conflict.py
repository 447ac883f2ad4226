import pytest

from memtend.model.fix import Rewrite
from tests.checks.pair_checks import check, retired

TRUNK, MAIN = "The default branch is trunk.", "The default branch is main."


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (TRUNK, MAIN),
        ("Temperature is 20", "Temperature is 20.5"),
        ("缓存已启用", "缓存已禁用"),
        ("Le cache est activé.", "Le cache est désactivé."),
        (f"2026-03-01: {TRUNK}", f"2026-06-01: {MAIN}"),
        ("The team likes squash merges", "The team dislikes squash merges"),
        ("Migrations are allowed on Fridays", "Migrations are not allowed on Fridays"),
        ("Upload limit is 25 MB", "Upload limit is 250 MB"),
        ("Caching is enabled", "Caching is disabled"),
        ("Take 5 mg of warfarin daily.", "Take 50 mg of warfarin daily."),
        ("Alice reports to Bob.", "Bob reports to Alice."),
        ("上传限制是 25 MB", "上传限制是 250 MB"),
        ("周五允许迁移数据库", "周五不允许迁移数据库"),
    ],
)
def test_a_changed_fact_is_a_conflict_that_the_newer_wins_on_review(older, newer):
    [finding] = check(older, newer)
    assert finding.check == "conflict"
    assert [memory.text for memory in finding.memories] == [older, newer]
    assert (retired([finding]), retired([finding], "review")) == (set(), {0})


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("不断更新文档", "持续更新文档"),
        ("Staging runs Postgres 15", "Production runs Postgres 15"),
        ("The default branch is ~~trunk~~ main.", MAIN),
        (f"~~{TRUNK}~~", MAIN),
        (f"2026-03-01: {MAIN}", f"2026-06-01: {MAIN}"),
    ],
)
def test_what_is_no_conflict(one, other):
    found = check(one, other)
    assert "conflict" not in [finding.check for finding in found]
    assert 0 not in retired(found)


def test_several_changes_are_one_finding_oldest_first():
    [finding] = check(*(f"The upload limit is {size} MB." for size in (25, 250, 100)))
    assert [memory.id for memory in finding.memories] == ["0", "1", "2"]
    assert [(change.target.id, change.successor.id) for change in finding.fix.changes] == [
        ("0", "2"),
        ("1", "2"),
    ]


def test_without_dates_there_is_no_fix():
    [finding] = check((TRUNK, {"created_at": None}), (MAIN, {"created_at": None}))
    assert finding.fix is None
    assert "trunk → main" in finding.message


def test_an_older_note_that_says_more_is_not_retired():
    [finding] = check(
        "The upload limit is 25 MB, and larger files go to the archive.", "The upload limit is 250 MB."
    )
    assert (finding.check, finding.fix) == ("conflict", None)


def test_headings_can_name_different_subjects():
    def under(first, second):
        return check(
            ("The server listens on port 8080.", {"heading": (first,)}),
            ("The server listens on port 8081.", {"heading": (second,)}),
        )

    assert under("Staging", "Production") == []
    assert [finding.check for finding in under("March notes", "2026-06-02")] == ["conflict"]


def test_overlapping_notes_merge_into_the_fullest_and_what_only_the_other_says():
    shared = "The importer must prefetch `lines__tax_rate`, or it runs one query per line item."
    fullest = f"{shared} This made the invoice list take nine seconds on large accounts."
    [finding] = check(fullest, f"{shared} The `with_lines()` helper does it.")
    assert (finding.check, retired([finding], "review")) == ("overlap", {1})
    [rewrite] = [change for change in finding.fix.changes if isinstance(change, Rewrite)]
    assert rewrite.text == f"{fullest} The `with_lines()` helper does it."
