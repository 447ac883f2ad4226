import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.model.verdict import mirrored
from memtend.text import classifier
from memtend.text.cache import Cache
from memtend.text.judge import Judge, merge_faults
from memtend.text.judge.clauses import says_more
from memtend.text.judge.difference import reason
from memtend.text.judge.veto import objection


@pytest.fixture
def credulous(monkeypatch):
    """A judge whose model calls everything the same, so that only the rules stand in the way."""
    monkeypatch.setattr(classifier.Classifier, "scores", lambda _, pairs, quick: np.eye(6)[[0] * len(pairs)])
    return Judge(None)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The offset is -5.", "The offset is 5."),
        ("The limit is 25 MB.", "The limit is 25 GB."),
        ("The link carries 10 Mb.", "The link carries 10 MB."),
        ("We use Python 3.1.", "We use Python 3.10."),
        ("The review is on 2026-03-09.", "The review is on 2026-03-10."),
        ("Standup is on Monday at 9am.", "Standup is on Monday at 9pm."),
        ("standup is on monday", "standup is on tuesday"),
        ("Pass -r to the script.", "Pass -R to the script."),
        ("The key is userId.", "The key is userID."),
        ("Set the level to DEBUG.", "Set the level to debug."),
        ("Run `git add .` first.", "Run `git add -u` first."),
        ("Is the migration done?", "The migration is done."),
        ("The user is vegetarian.", "The user was vegetarian."),
        ("Deploy to logs-eu-1.", "Deploy to logs-eu-2."),
        ("✅Backups work.", "❌Backups work."),
        ("Edit src/app/main.py first.", "Edit src/api/main.py first."),
        ("The service is written in C++.", "The service is written in C#."),
        ("The service is written in Java.", "The service is written in JavaScript."),
        ("Alert when the count is > 5.", "Alert when the count is < 5."),
        ("Alice reports to Bob.", "Bob reports to Alice."),
        ("Staging runs Postgres 15.", "Production runs Postgres 15."),
        ("Deploys are allowed on Fridays.", "On Fridays, deploys aren't allowed."),
        ("Run the linter before the tests.", "Run the linter after the tests."),
        ("The user drinks coffee.", "The user rarely drinks coffee."),
        ("Use plan A for the rollout.", "Use plan B for the rollout."),
        ("[ ] Add rate limiting", "[x] Add rate limiting ✅"),
        ("Der Benutzer mag Kaffee.", "Der Benutzer hasst Kaffee."),
        ("Benutzer mag starken Kaffee", "Benutzer hasst starken Kaffee"),
        ("缓存已启用", "缓存已禁用"),
        ("Proposed fix: a queue for uploads.", "Introduced a queue for uploads."),
        ("Exports are limited to 9 MB.", "Exports must be at least 9 MB."),
        ("The twins are aged 6.", "The twins are 6 months old."),
        ("The fee is not unpaid.", "The fee is unpaid, as ever."),
        ("The user lives in Turin.", "The user moved to Genoa from Turin."),
        ("Token refresh lives in `tokens.py`.", "See src/auth/tokens.py::refresh for the retry logic."),
    ],
)
def test_the_rules_veto_whatever_the_model_says(credulous, a, b):
    assert not credulous.compare(a, b).likely
    assert not credulous.compare(b, a).likely


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Tokens last 90 seconds.", "Tokens last 1.5 minutes."),
        ("The cap is 10,000 rows.", "The cap is 10k rows."),
        ("It starts on 2026-03-09 at 14:00.", "It starts on March 9th, 2026 at 2pm."),
        ("We keep three replicas.", "We keep 3 replicas."),
        ("It costs $20.", "It costs 20 dollars."),
        ("We run PostgreSQL on K8s.", "We run postgres on Kubernetes."),
        ("We support CSV and JSON.", "We support JSON and CSV."),
        ("The user is 52 years old.", "The user's age is 52."),
        ("Keep commits short.", "Commits should be short."),
        ("Admins can export.", "Administrators can export."),
        ("The fee is not paid yet.", "The fee remains unpaid."),
    ],
)
def test_another_spelling_of_an_anchor_is_no_loss(credulous, a, b):
    assert credulous.compare(a, b).likely


def test_the_text_with_the_extra_anchor_is_the_one_to_keep(credulous):
    assert (
        credulous.compare("Backups run every night.", "Backups run every night at 02:00.").label == "covered"
    )


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("User is allergic to nuts.", "User is allergic to pine nuts."),
        ("Never deploy on Fridays.", "Never deploy on Fridays without approval."),
        ("Ask before deleting files.", "Ask before deleting files outside the repo."),
        ("Deploy from main.", "Deploy from main only in emergencies."),
        ("Use tabs.", "Use tabs in the build files."),
        ("Tests need Redis.", "Integration tests need Redis."),
        ("All routes need a token.", "All admin routes need a token."),
        ("The job runs hourly.", "The job runs hourly on weekdays."),
        ("Delete the temp files.", "Delete the temp files older than a week."),
        ("Use port 80.", "Use port 80 as a fallback."),
        ("User is vegetarian.", "User is mostly vegetarian."),
    ],
)
def test_a_narrower_rule_does_not_cover_a_wider_one(wide, narrow):
    assert "narrows it" in objection(narrow, wide)


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("Never force-push.", "Never force-push, because it breaks the mirrors."),
        ("Never commit secrets.", "Never commit secrets or build output."),
        ("Use pnpm.", "Use pnpm for all installs."),
        ("User has a dog.", "User has a brown dog."),
        ("Backups run every night.", "Backups run every night at 02:00."),
    ],
)
def test_a_reason_or_a_detail_narrows_nothing(short, full):
    assert objection(full, short) == ""


def test_a_fact_about_the_user_needs_no_subject():
    assert Judge(None).compare("Prefers dark mode", "The user prefers dark mode.").likely
    assert Judge(None).compare("Tests are slow", "User tests are slow").label != "same"


def test_news_of_a_change_does_not_safely_cover_the_old_state(credulous):
    assert not credulous.compare(
        "We build with Webpack.", "We build with Vite, which replaced Webpack."
    ).likely


@pytest.mark.parametrize(
    ("first", "second", "safe"), [(0.95, 0.9, True), (0.95, 0.7, False), (0.7, 0.95, False)]
)
def test_a_doubtful_pair_must_be_sure_in_both_orders(monkeypatch, first, second, safe):
    def scores(_, pairs, quick):
        return [[same, 0, 0, 0, 0, 1 - same] for same in (first if a < b else second for a, b in pairs)]

    monkeypatch.setattr(classifier.Classifier, "scores", scores)
    assert Judge(None).compare("The job starts at night.", "The job begins at night.").likely == safe


def test_equal_words_never_conflict(monkeypatch):
    monkeypatch.setattr(classifier.Classifier, "scores", lambda _, pairs, quick: np.eye(6)[[3] * len(pairs)])
    verdict = Judge(None).compare("**Never** push directly to `main`.", "never push directly to main.")
    assert (verdict.label, verdict.likely) == ("same", False)


def test_a_name_is_not_covered_by_a_longer_one(credulous):
    assert not credulous.compare("The service is auth-api.", "The service is auth-api-v2.").likely


def test_reasons_point_at_the_difference():
    judge = Judge(None)
    changed = judge.compare("The API listens on port 8080.", "The API listens on port 8081.")
    assert (changed.label, changed.reason) == ("conflict", "same but for 8080 → 8081")
    added = judge.compare(
        "The dev script runs the API.", "The dev script runs the API and starts Redis first."
    )
    assert (added.label, added.reason) == ("covered", "B adds: starts Redis first")


def long_note(port=8080):
    steps = [
        f"Stage {n} of the import copies table t{n} into the warehouse and checks its rows."
        for n in range(15)
    ]
    return [*steps, f"The importer listens on port {port}."]


def test_long_notes_are_compared_sentence_by_sentence_and_never_safely_by_the_model():
    judge, note = Judge(None), " ".join(long_note())
    changed = judge.compare(note, " ".join(long_note(9090)))
    assert (changed.label, changed.reason) == ("conflict", "same but for 8080 → 9090")
    reworded = judge.compare(note, note.replace("listens on port", "is listening on port"))
    assert (reworded.label, reworded.likely) == ("same", False)


def test_in_any_language_a_note_covers_its_own_first_sentences():
    verdict = Judge(None).compare("备份任务每晚运行。结果写入日志。", "备份任务每晚运行。")
    assert (verdict.label, verdict.likely) == ("covers", True)


def test_the_cache_spares_the_model_and_holds_no_text(tmp_path, monkeypatch):
    pair, cache = ("The codename is Marzipan.", "Marzipan is the codename."), Cache(tmp_path / "cache.db")
    first = Judge(cache).compare(*pair)
    monkeypatch.setattr(classifier, "load", lambda: pytest.fail("the model was loaded"))
    assert Judge(cache).compare(*pair) == first
    cache.close()
    assert sqlite3.connect(tmp_path / "cache.db").execute("SELECT count(*) FROM entries").fetchone()[0]
    assert b"Marzipan" not in (tmp_path / "cache.db").read_bytes()


PIECES = [
    "the",
    "cache",
    "is",
    "not",
    "5",
    "-5 MB",
    "`x`",
    "~~old~~",
    "Bob",
    ".",
    "\n",
    "不",
    "**",
    "ſix",
    "٣",
    "",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join) | st.text(max_size=20)


@given(TEXTS, TEXTS)
def test_a_verdict_does_not_depend_on_the_order(a, b):
    forward, backward = Judge(None).compare_many([(a, b), (b, a)])
    assert (forward.label, forward.likely) == (mirrored(backward.label), backward.likely)


BACKUPS = ["Backups go to bucket kestrel", "Backups run at 02:00"]


@pytest.mark.parametrize(
    ("merged", "fault"),
    [
        ("Backups run nightly", "loses 02:00"),
        ("Backups run at 02:00", "kestrel"),
        ("Backups run at 02:00 and go to bucket kestrel on AWS", "adds AWS"),
        ("Backups run at 02:00 and never go to bucket kestrel", "does not say"),
    ],
)
def test_a_merge_that_loses_or_invents_is_refused(merged, fault):
    assert fault in " ".join(merge_faults(merged, BACKUPS, Judge(None)))


@pytest.mark.parametrize("merged", ["Backups run at 02:00 and go to bucket kestrel.", ". ".join(BACKUPS)])
def test_a_whole_merge_passes(merged):
    assert merge_faults(merged, BACKUPS, Judge(None)) == []


@pytest.mark.parametrize(
    ("older", "newer", "more"),
    [
        ("Ada lives in Paris.", "Ada moved to Rome.", False),
        ("Ada lives in Paris and works at Acme.", "Ada lives in Rome and works at Acme.", False),
        ("Ada lives in Paris and works at Acme.", "Ada lives in Rome.", True),
        ("Ada likes tea. She lives in Paris.", "Ada no longer likes tea.", True),
    ],
)
def test_whether_the_older_says_more(older, newer, more):
    assert says_more(older, newer) == more


@pytest.mark.parametrize(
    "setting", ["Redis runs on port", "The batch size defaults to", "Uploads are capped at"]
)
def test_a_setting_has_one_value(setting):
    assert Judge().compare(f"{setting} 6379", f"{setting} 6380").label == "conflict"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (
            "Removed the global fallbacks from the Toast widget, making its title and level props required.",
            "The Toast widget now works purely on explicit props, without any global fallbacks.",
        ),
        (
            "Has one queue system for managing many kinds of job",
            "Queue system was refactored to remove duplication between JobQueue and queue.ts",
        ),
    ],
)
def test_two_reports_of_one_change_do_not_conflict(a, b):
    assert Judge().compare(a, b).label != "conflict"


def test_the_month_of_may_is_no_hedge(credulous):
    assert not credulous.compare("The lease may end.", "The lease ends.").likely
    assert "may" not in credulous.compare("The user is on leave until May.", "The user is on leave.").doubt


def test_a_moved_word_is_named_once():
    why = reason("conflict", "Thai staff cook the food", "staff cook the Thai food")
    assert why == 'same but for the place of "Thai"'
