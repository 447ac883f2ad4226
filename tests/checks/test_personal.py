import json

import pytest

import memtend
from memtend.service.demo import made_up_token
from tests.checks.scene import Project, check, note

CARD = "4539 1488 0343 6467"


@pytest.mark.parametrize(
    ("text", "kind", "left"),
    [
        ("Pays with {}, expiry 04/29.", "card number", CARD),
        ("Her Visa is {}.", "card number", CARD.replace(" ", "")),
        ("Rent goes to {} monthly.", "IBAN", "NL20 INGB 0001 2345 67"),
        ("Account {} BIC GEBABEBB", "IBAN", "BE71 0961 2345 6769"),
        ("Account: {}", "IBAN", "FR14 2004 1010 0505 0001 3M02 606"),
        ("iban={}", "IBAN", "DE75512108001245126199"),
        ("SSN: {}.", "national id", "536-90-4399"),
        ("His BSN is {}", "national id", "111222333"),
        ("DNI {}", "national id", "54362315K"),
        ("National Insurance number: {}", "national id", "JG 10 37 59 A"),
        ("Passport no. {}, expires 2031", "national id", "X4821937"),
    ],
)
def test_identifiers_are_found_anywhere_and_not_shown(text, kind, left):
    (finding,) = check("personal", text.format(left))
    assert f"({kind})" in finding.message
    assert finding.memories[0].text == text.format("REDACTED")
    assert (finding.severity, finding.fix.tier, finding.fix.destroys) == ("warning", "review", True)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Write to ola.berg@postbox.no.", "email address"),
        ("Ola is on +47 412 34 567.", "phone number"),
        ("Call Sam at (415) 867-5309.", "phone number"),
        ("Mobile: 07911 123456", "phone number"),
        ("Lives at 14 Alder Row, Leeds.", "home address"),
        ("Ola was born on 9 March 1988.", "date of birth"),
        ("DOB: 03/09/1988", "date of birth"),
    ],
)
def test_contact_details_count_only_where_others_read_them(text, kind):
    assert check("personal", text, owner="ola") == []
    (finding,) = check("personal", text, owner="global")
    assert f"({kind})" in finding.message


@pytest.mark.parametrize(
    "text",
    [
        "Build 4539148803436467 passed.",
        f"Order {CARD} was shipped.",
        "Card 4539 1488 0343 6468 was refused.",
        "Pay with card 4242 4242 4242 4242 or Amex 378282246310005.",
        f"The sandbox card is {CARD}.",
        "Part 536-90-4399 is out of stock.",
        "Passport expires 2031-04-02.",
        "Mail ola@example.com, support@postbox.no or 1+ola@users.noreply.github.com.",
        'git commit --author "Ola <ola@postbox.no>"',
        "Clone git@github.com:ola/app.git, then ssh ola@box.postbox.no and add react@18.2.0.",
        "Call the API at 192.168.100.200 after 2026-03-01 10:30.",
        "Call +1 800 356 9377 for returns.",
        "The office address is 14 Alder Row.",
        "Her birthday is 9 March.",
        note("Uses tabs.", metadata={"author": "ola@postbox.no"}),
    ],
)
def test_what_is_no_personal_data(text):
    assert check("personal", text, owner="global") == []


def test_a_file_is_reported_once_git_tracks_it(tmp_path):
    project = Project(tmp_path / "project")
    project.commit("2026-01-01")
    (memory := project.root / "memory").mkdir()
    (memory / "notes.md").write_text("- Write to ola.berg@postbox.no.\n")
    assert memtend.check(memory, only="personal").findings == []
    project.git("add", "--all")
    assert len(memtend.check(memory, only="personal").findings) == 1


def test_a_credential_beside_it_does_not_bring_the_value_back(tmp_path):
    (path := tmp_path / "notes.md").write_text(f"- Card {CARD}, and the token is {made_up_token()}.\n")
    (finding,) = memtend.check(path, only="personal").findings
    assert CARD not in repr(finding)


def test_the_fix_takes_only_what_was_reported(tmp_path):
    record = {"user_id": "ola", "text": "BSN 111222333, mail ola@postbox.no", "order": 111222333000}
    (path := tmp_path / "notes.jsonl").write_text(json.dumps(record) + "\n")
    assert memtend.fix(path, likely=True).outcome.done == []
    memtend.fix(path, include="personal")
    assert json.loads(path.read_text()) == record | {"text": "BSN REDACTED, mail ola@postbox.no"}


def test_a_value_that_names_the_user_has_no_fix(tmp_path):
    (path := tmp_path / "notes.jsonl").write_text('{"user_id": "111222333", "text": "BSN 111222333"}\n')
    (finding,) = memtend.check(path, only="personal").findings
    assert finding.fix is None


def test_a_store_keeps_no_copy(tmp_path, embedder):
    with memtend.open(path := tmp_path / "store.db", embedder=embedder) as mem:
        mem.remember("Her BSN is 111222333.")
    assert memtend.fix(path, include="personal").outcome.done
    assert not any(b"111222333" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
