"""A default fix removes only proved copies, and `--likely` keeps events, owners and files apart."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import memtend
from memtend.service.checking import Checker
from memtend.text.normalise import is_same_text
from tests.checks.pair_checks import check, retired
from tests.command import memtend as run
from tests.sources.files.tools import tree, write

RULE = "The importer requires a licence file."
MONDAY, FRIDAY = {"created_at": "2026-11-02T08:00:00Z"}, {"created_at": "2026-11-06T08:00:00Z"}
EVENING = {"created_at": "2026-11-02T20:00:00Z"}


def records(text, *fields):
    return {"m.jsonl": "".join(json.dumps({"text": text} | own) + "\n" for own in fields)}


def topics(**files):
    return {"MEMORY.md": "# Index\n"} | {f"{name}.md": text for name, text in files.items()}


def notes(*lines):
    return {"notes.md": "".join(f"- {line}\n" for line in lines)}


BODY = "Snapshots are kept for a week.\n"
NAMED = f"---\nname: ad\n---\n{BODY}"
SAFE = {
    "undated": records(RULE, {}, {}),
    "generated ids": records(RULE, {"id": "mem_17"}, {"id": "4f1c9ab2e0"}),
    "a rule on two days": records(RULE, MONDAY, FRIDAY),
    "a preference on two days": records("User prefers window seats.", MONDAY, FRIDAY),
    "a retry": records("The shop is shut.", MONDAY, {"created_at": "2026-11-02T08:00:02Z"}),
    "a record's uid beside a user": records(RULE, {"user_id": "u", "uid": "1"}, {"user_id": "u", "uid": "2"}),
    "neighbours": notes("Works from home.", "works from home"),
    "the user as subject": notes("User prefers trains.", "User lives in Graz.", "User prefers trains."),
    "a copied file": topics(backups=BODY, **{"backups - Copy": BODY}),
    "a copy that gives the original's name": topics(ad=NAMED, ad_copy=NAMED),
    "a copy with the original's index line": topics(ad=BODY, ad_copy=BODY)
    | {"MEMORY.md": "- [Ads](ad.md)\n- [Ads](ad_copy.md)\n"},
    "row numbers": records(RULE, {"id": 1}, {"id": 2}),
    "row numbers with a gap": records(RULE, {"id": "m2"}, {"id": "m3", "text": "No."}, {"id": "m5"}),
    "row numbers as keys": {"m.json": json.dumps({key: {"text": RULE} for key in "12"})},
    "one number twice": records(RULE, {"id": 1041}, {"id": 1041}),
}
LIKELY = {
    "a state on two days": records("The shop is shut on holidays.", MONDAY, FRIDAY),
    "two sessions of one user": records("I like jazz.", *({"user_id": "u", "session_id": s} for s in "xy")),
    "two sessions about code": records(RULE, {"session_id": "x"}, {"session_id": "y"}),
    "two sessions on a rule": records("Prices are in cents.", {"session_id": "x"}, {"session_id": "y"}),
    "an unknown kind of id": records(RULE, {"id": "tk-1"}, {"id": "tk-2"}),
    "a capital inside": notes("The theme is Dark.", "The theme is dark."),
    "an order, apart": notes("Use tabs.", "Lunch starts at noon.", "Use tabs."),
    "the subject of the next note": notes(
        "User likes tea.", "Ola is new.", "User likes tea.", "Drinks it hot."
    ),
    "a trade on two days": records("User is a nurse.", MONDAY, FRIDAY),
    "a need on two days": records("The kettle needs descaling.", MONDAY, FRIDAY),
    "an undated event": records("Watered the ferns.", {}, {}),
    "random ids": records(RULE, {"id": "Qm7xTe_4LbV9-aZk2Rw8u"}, {"id": "p0Hc-5NsYd1fG_jX6vEo3"}),
    "a bare list": records("Prefers trains.", {}, {"text": "Ola is new."}, {}),
    "two customers": notes("Ines rang.", "User prefers post.", "Tariq rang.", "User prefers post."),
    "a step twice": {"notes.md": "## Reset steps\n- Hold the button.\n- Hold the button.\n"},
    "order numbers": records(RULE, {"id": 1041}, {"id": 1042}),
    "small ticket numbers": {"m.csv": f"id,text\n7,{RULE}\n12,{RULE}\n"},
    "numbers that other records share": records(RULE, {"id": 1}, {"id": 2}, {"id": 1, "text": "No."}),
    "a number that is its line's by chance": records(RULE, {"id": 40}, {"id": 2}),
    "invoice numbers": records(RULE, {"id": "2026-117"}, {"id": "2026-118"}),
    "item numbers": records(RULE, {"id": "item-310"}, {"id": "item-311"}),
    "staff numbers": records(RULE, {"id": "E10423"}, {"id": "E10424"}),
    "gates": records(RULE, {"id": "K"}, {"id": "T"}),
    "room numbers as keys": {"m.json": json.dumps({key: {"text": RULE} for key in ("101", "102")})},
    "order numbers under row numbers": {
        "m.json": json.dumps({n: {"id": 70 + n, "text": RULE} for n in (1, 2)})
    },
    "copy as a word": topics(ad=BODY, ad_copy=BODY),
    "copy as a word after a space": topics(ad=BODY, **{"ad copy": BODY}),
    "copy as a word in the index too": topics(ad=BODY, ad_copy=BODY)
    | {"MEMORY.md": "- [ad](ad.md)\n- [ad_copy](ad_copy.md)\n"},
    "names that differ in punctuation": topics(**{"v1.2": BODY, "v1-2": BODY}),
    "two parts": topics(**{"part (1)": BODY, "part (2)": BODY}),
    "a numbered file": topics(backups=BODY, **{"backups-2": BODY}),
}
KEPT = {
    "an event on two days": records("User watered the ferns.", MONDAY, FRIDAY),
    "an event twice in a day": records("Took the blue tablet.", MONDAY, EVENING),
    "a reworded event": records(
        "", MONDAY | {"text": "User ran 5 km."}, FRIDAY | {"text": "The user ran 5 km."}
    ),
    "an ailment on two days": records("User has a migraine.", MONDAY, FRIDAY),
    "a mood on two days": records("The user is feeling low.", MONDAY, FRIDAY),
    "an entry with no verb": records("Swimming lesson", MONDAY, FRIDAY),
    "an event in Italian": records("Ha preso la pastiglia.", MONDAY, FRIDAY),
    "two observations": records("Pulse is 72.", {"observed_at": "2026-11-02"}, {"observed_at": "2026-11-03"}),
    "labelled events": records("The lift is out.", MONDAY | {"type": "event"}, FRIDAY | {"type": "event"}),
    "a numeric uid": records("Needs a ramp.", {"uid": 1001}, {"uid": 1002}),
    "an unknown field": records("Needs a ramp.", {"who": "a"}, {"who": "b"}),
    "names as ids": records("Needs a ramp.", {"id": "ines7"}, {"id": "tariq9"}),
    "users' ids": records("Needs a ramp.", {"id": "u1"}, {"id": "u2"}),
    "names as keys": {"m.json": json.dumps({name: {"text": "Needs a ramp."} for name in ("ines", "tariq")})},
    "strangers' sessions": records("Needs a ramp.", {"session_id": "x"}, {"session_id": "y"}),
    "turns": records("Yes, go ahead.", {"role": "user"}, {"role": "user"}),
    "quoted turns": records("User: yes, go ahead.", {}, {}),
    "pointers": records(RULE, {"id": 1}, {"id": 2}, {"id": 3, "text": "It is in the safe.", "refs": [1, 2]}),
    "pointers in a text": records(
        RULE, {"id": "mem_1"}, {"id": "mem_2"}, {"text": "Read mem_1, then mem_2."}
    ),
    "files about two things": topics(eu_backups=BODY, us_backups=BODY),
    "two years": topics(**{"tax (2025)": BODY, "tax (2026)": BODY}),
    "two languages": topics(**{"c": BODY, "c++": BODY}),
    "a pronoun": records("She works from Graz.", {}, {"text": "Ola is new."}, {}),
    "an event twice on a date": records("Fed the cat.", {"date": "2026-11-02"}, {"date": "2026-11-02"}),
    "a purchase with no verb": records("Vegan roll, 4 EUR", MONDAY, FRIDAY),
    "chat users' ids": records("Needs a ramp.", {"id": 738291046}, {"id": 918273645}),
    "short ids in a text": records(RULE, {"id": "m1"}, {"id": "m2"}, {"id": "m3", "text": "See m1 and m2."}),
    "numbered servers": topics(**{"host-1": BODY, "host-2": BODY}),
    "two descriptions": topics(
        backups=f"---\ndescription: wiki\n---\n{BODY}",
        **{"backups copy": f"---\ndescription: mail\n---\n{BODY}"},
    ),
    "two index lines": topics(backups=BODY, **{"backups-copy": BODY})
    | {"MEMORY.md": "- [Wiki](backups.md)\n- [Mail](backups-copy.md)\n"},
    "a superseded note": {
        "notes.md": "<!-- status: superseded -->\n- Be brief.\n<!-- status: active -->\n- Be brief.\n"
    },
}


def changes(folder, files, **options):
    write(folder, files)
    before = tree(folder)
    memtend.fix(folder if len(files) > 1 else folder / next(iter(files)), only="duplicate", **options)
    return tree(folder) != before


@pytest.mark.parametrize("name", SAFE)
def test_a_proved_copy_goes_by_default(tmp_path, name):
    assert changes(tmp_path, SAFE[name])


@pytest.mark.parametrize("name", LIKELY)
def test_a_probable_copy_goes_only_with_likely(tmp_path, name):
    assert not changes(tmp_path, LIKELY[name])
    assert changes(tmp_path, LIKELY[name], likely=True)


@pytest.mark.parametrize("name", KEPT)
def test_what_may_be_two_facts_stays_even_with_likely(tmp_path, name):
    assert not changes(tmp_path, KEPT[name], likely=True)


@pytest.mark.parametrize(("ids", "tier"), [((1, 2, 3), "safe"), ((1041, 1042, 1043), "likely")])
def test_a_tables_key_says_nothing_only_if_it_counts_the_rows_of_all_users(tmp_path, ids, tier):
    with closing(sqlite3.connect(tmp_path / "m.db")) as database, database:
        database.execute("CREATE TABLE memories (id INTEGER PRIMARY KEY, user_id, text, status)")
        database.executemany(
            "INSERT INTO memories VALUES (?, ?, ?, 'active')", zip(ids, "uvu", [RULE] * 3, strict=True)
        )
    assert [
        finding.fix.tier
        for finding in memtend.check(tmp_path / "m.db", only="duplicate", map={"status": "status"}).findings
    ] == [tier]


def test_a_file_that_a_symlink_leads_to_stays(tmp_path):
    write(tmp_path, SAFE["a copied file"])
    assert memtend.check(tmp_path, only="duplicate").findings[0].fix.tier == "safe"
    (tmp_path / "mail.md").symlink_to("backups - Copy.md")
    assert not memtend.fix(tmp_path, only="duplicate", likely=True).plan.findings


def test_a_note_marked_superseded_contradicts_nothing(tmp_path):
    marked = "<!-- observed: 2026-0{}-01 | status: {} -->\n\n- The API listens on port {}.\n\n"
    write(tmp_path, {"USER.md": marked.format(1, "superseded", 80) + marked.format(2, "active", 81)})
    assert not memtend.check(tmp_path / "USER.md", only="conflict").findings


@pytest.mark.parametrize("above", ["---\nupdated: 2026-12-01\n---\n", "---\ndescription: for the EU\n---\n"])
def test_a_fix_is_skipped_once_its_file_has_a_new_date_or_description(tmp_path, above):
    path = write(tmp_path, SAFE["neighbours"]) / "notes.md"
    with Checker([path], {}) as checker:
        plan = checker.plan(checker.scan())
        path.write_text(above + path.read_text())
        assert [bool(found) for found in (plan.findings, checker.apply(plan).done)] == [True, False]


def test_the_command_line_counts_likely_fixes_and_makes_them_when_asked():
    write(Path(), records("", {"text": RULE}, {"text": RULE}, {"text": f"{RULE} It is in the safe."}))
    assert "1 safe fix, 1 likely and 0 to review" in run("check", "m.jsonl").out
    fixes = [finding["fix"] for finding in run("check", "m.jsonl", "--format", "json").json["findings"]]
    assert [(fix["safety"], fix["likely"]) for fix in fixes] == [("safe", False), ("review", True)]
    assert "1 likely fix: memtend fix --likely m.jsonl" in run("fix", "m.jsonl", "--dry-run").out
    assert run("fix", "m.jsonl", "--likely", "--yes").code == 0
    assert len(Path("m.jsonl").read_text().splitlines()) == 1


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("It’s  **due**\nsoon.", "it's due soon", True),
        ("Ask in May.", "Ask in may.", False),
        ("Stop!", "Stop.", False),
        ("Run git add .", "Run git add", False),
        ('Split on "  ".', 'Split on " ".', False),
        ("Use `a  b`.", "Use `a b`.", False),
        ("a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2", False),
        ("Mb is the unit.", "mb is the unit.", False),
    ],
)
def test_only_spacing_typography_and_the_ends_may_differ(a, b, same):
    assert is_same_text(a, b) == same


WORDS = st.sampled_from(["user", "User", "likes", "not", "tea", "Tea", "5", "must", "need", *"<>,!?."])
FIELDS = st.fixed_dictionaries(
    {},
    optional={
        "session": st.sampled_from("xy"),
        "context": st.sampled_from("xy"),
        "metadata": st.dictionaries(st.sampled_from("pq"), st.integers(1, 2)),
    },
)


@given(
    st.lists(WORDS, min_size=2, max_size=6), st.lists(st.tuples(st.integers(0, 9), WORDS, FIELDS), max_size=5)
)
def test_a_safe_fix_leaves_a_memory_with_the_same_words_and_fields(base, edits):
    entries = [(" ".join(base), {})] + [
        (" ".join([*base[:at], *[word][: len(base) > at], *base[at + 1 :]]), fields)
        for at, word, fields in edits
    ]
    entries = [(text, fields | {"created_at": None}) for text, fields in entries]

    def fact(text, fields):
        return text[0].lower() + text[1:], sorted((key, str(value)) for key, value in fields.items() if value)

    gone = retired(check(*entries))
    left = [fact(*entry) for number, entry in enumerate(entries) if number not in gone]
    assert all(fact(*entries[number]) in left for number in gone)


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("m.csv", f"text,team\n{RULE},ops\n", "team", "client"),
        (
            "m.jsonl",
            json.dumps({"type": "entity", "name": "I", "entityType": "job", "observations": [RULE]}),
            "job",
            "pet",
        ),
        ("m.jsonl", f'{{"id": "a", "text": "{RULE}"}}\n{{"text": "No.", "supersedes": "b"}}\n', '"b"', '"a"'),
    ],
)
def test_a_version_covers_what_is_said_of_a_record_elsewhere_in_its_file(tmp_path, name, text, old, new):
    def version(content):
        with Checker([write(tmp_path, {name: content}) / name], {}) as checker:
            [source] = checker.sources
            [snapshot] = source.read(source.namespaces())
        return next(memory.version for memory in snapshot.memories if memory.text == RULE)

    assert version(text) != version(text.replace(old, new))
