"""`stale`, `expired` and `relative-date`."""

import pytest

from memtend.model.fix import Archive, Retire
from memtend.model.layout import Layout
from memtend.model.source import Capabilities
from tests.checks.scene import DATABASE, FILE, check, note, on

OLD, RECENT, MONDAY = on("2026-01-01"), on("2026-05-20"), on("2026-03-09")
SOFT = Capabilities(changes=FILE.changes, retires_softly=True)


def test_stale_is_info_and_archives_where_it_can():
    (finding,) = check("stale", note("Use tabs.", created_at=OLD), capabilities=DATABASE)
    assert (finding.severity, finding.fix.safety, type(finding.fix.changes[0])) == ("info", "review", Archive)
    assert "151 days" in finding.message


@pytest.mark.parametrize("capabilities", [FILE, SOFT])
def test_stale_has_no_fix_where_there_is_no_archive(capabilities):
    (finding,) = check("stale", note("Allergic to peanuts.", created_at=OLD), capabilities=capabilities)
    assert finding.fix is None


@pytest.mark.parametrize(
    "fields",
    [
        {"used_at": RECENT},
        {"updated_at": RECENT},
        {"role": "log"},
        {"status": "confirmed"},
        {"archived": True},
        {"created_at": None},
    ],
)
def test_what_is_not_stale(fields):
    assert check("stale", note("Use tabs.", **{"created_at": OLD} | fields)) == []


def test_many_stale_records_make_one_finding_a_month():
    notes = [note(f"Rule {n}.", created_at=OLD.replace(year=2025, month=1 + n % 2, day=9)) for n in range(12)]
    assert len(check("stale", *notes[:10])) == 10
    assert [list(finding.memories) for finding in check("stale", *notes)] == [notes[::2], notes[1::2]]


def test_a_stale_markdown_file_is_one_finding():
    notes = [note(text, file="/memory/style.md", used_at=OLD) for text in ("Use tabs.", "Sort imports.")]
    (finding,) = check("stale", *notes, layout=Layout(root="/memory"))
    assert list(finding.memories) == notes


@pytest.mark.parametrize(("capabilities", "change"), [(DATABASE, Archive), (SOFT, Retire), (FILE, None)])
def test_expiry_has_a_fix_only_where_the_record_stays(capabilities, change):
    past, future = note("On leave.", expires_at=RECENT), note("On call.", expires_at=on("2026-07-01"))
    (finding,) = check("expired", past, future, capabilities=capabilities)
    assert finding.memories == (past,)
    assert (finding.fix and (finding.fix.safety, type(finding.fix.changes[0]))) == (
        change and ("safe", change)
    )


@pytest.mark.parametrize(
    "text",
    [
        "Deploys are frozen until 2026-03-01.",
        "The voucher is valid through March 3, 2026.",
        "No merges until May 2026.",
        "The staging certificate expires on 2026-04-01.",
        "Valid until: 2026-04-01",
        "Deploys are frozen until\xa02026-03-01.",
        "Hiring is paused through Q1 2026.",
        note("Offer ends 30 April 2026.", created_at=MONDAY),
        note("Do not merge before 2026-03-20.", created_at=MONDAY),
        note("The office is closed from 2026-04-01 to 2026-04-05.", created_at=MONDAY),
        note("Bob covers on-call until Apr 3.", created_at=MONDAY),
        note("Code freeze until 20 January.", used_at=OLD),
    ],
)
def test_an_end_in_the_text_has_passed(text):
    (finding,) = check("expired", text, capabilities=DATABASE)
    assert finding.fix.safety == "review"


@pytest.mark.parametrize(
    "memory",
    [
        "Deploys are frozen until June 2026.",
        "Deploys were frozen until 2026-03-01.",
        "We used Jenkins until 2026-03-01.",
        "Frozen until 2026-13-45.",
        "The manual said the opposite until 2026-03-01.",
        "The table is filled through 2026-03-01.",
        "Code freeze until March 20.",
        'The banner is "Closed until 2026-03-01".',
        note("Blocked until March 3.", created_at=MONDAY),
        note("The pool is open until April 30 each year.", created_at=MONDAY),
        note("The bug existed until 2026-03-09.", created_at=MONDAY),
        note("Jenkins until 2026-03-01.", created_at=RECENT),
        note("Deploys are frozen until 2026-03-01.", role="log"),
    ],
)
def test_what_has_not_expired(memory):
    assert check("expired", memory) == []


def test_tomorrow_is_anchored_and_shown_as_past():
    (finding,) = check("relative-date", note("Cert rotation is tomorrow", created_at=MONDAY))
    assert "2026-03-10, which is past" in finding.message


@pytest.mark.parametrize(
    ("text", "anchored"),
    [
        ("Cert rotation is tomorrow", "Cert rotation is on 2026-03-10"),
        ("2026-03-09: The demo is tomorrow", "2026-03-09: The demo is on 2026-03-10"),
        ("Yesterday we moved the queue.", "On 2026-03-08 we moved the queue."),
        ("The report is due by next Friday.", "The report is due by 2026-03-13."),
        ("The audit starts next week.", "The audit starts in the week of 2026-03-16."),
        ("User moved house three months ago.", "User moved house in December 2025."),
        ("The trial will end in 10 days.", "The trial will end on 2026-03-19."),
        ("Launch is in two weeks.", "Launch is in the week of 2026-03-23."),
        ("It ships a fortnight from now.", "It ships in the week of 2026-03-23."),
        ("Report due by end of this week.", "Report due by end of the week of 2026-03-09."),
        ("The freeze starts this coming Monday.", "The freeze starts on 2026-03-16."),
        ("We shipped it this Friday.", "We shipped it on 2026-03-06."),
        ("Demo moved to this Friday.", "Demo moved to 2026-03-13."),
        ("Prices change next quarter.", "Prices change in Q2 2026."),
        ("Bought a car last December.", "Bought a car in December 2025."),
        ("Had surgery a few weeks ago.", "Had surgery a few weeks before 2026-03-09."),
        ("Tomorrow's standup is cancelled.", "2026-03-10's standup is cancelled."),
        ("Review the PR later today.", "Review the PR later on 2026-03-09."),
        ("User has an interview today.", "User has an interview on 2026-03-09."),
    ],
)
def test_the_fix_writes_the_date_and_settles(text, anchored):
    (finding,) = check("relative-date", note(text, created_at=MONDAY))
    assert (finding.fix.safety, finding.fix.changes[0].text) == ("review", anchored)
    assert check("relative-date", note(anchored, created_at=MONDAY)) == []


@pytest.mark.parametrize(
    "text",
    [
        "That branch is unreachable today.",
        "Two callers pass zero today.",
        "The Tomorrow tab lists what is due.",
        "The job copies yesterday's rows.",
        'The parser accepts "next week".',
        "A field added tomorrow is covered too.",
        "Tokens expire in 30 days.",
        "Invoices are due in 14 days.",
        "The report compares this month with last month.",
        "User graduated a few years ago.",
        "The chart covers the last month.",
        "The launch is tomorrow (2026-03-10).",
    ],
)
def test_a_relative_date_needs_an_event(text):
    assert check("relative-date", note(text, created_at=MONDAY)) == []


def test_without_a_date_nothing_is_rewritten():
    undated, in_old_file = check(
        "relative-date", "The demo is tomorrow.", note("The demo is tomorrow.", used_at=OLD)
    )
    assert [(f.severity, f.fix) for f in (undated, in_old_file)] == [("info", None), ("warning", None)]
