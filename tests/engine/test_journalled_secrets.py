"""The journal holds no credential, and undo is exact while the source does."""

import json
import sqlite3
from contextlib import closing

import pytest

import memtend
from memtend.checks.shared.fixes import retiring
from memtend.model.run import Plan
from memtend.service.checking import Checker
from memtend.service.runs import changes
from memtend.service.store import open_store
from memtend.sources.files import disk
from tests import command
from tests.engine.shelf import Killed, Shelf
from tests.engine.test_runs import TOKEN, stored_bytes
from tests.sources.files.tools import append, jsonl, one, snapshots, text, tree, write
from tests.upkeep.stores import twin_of

PASSWORD, OTHER = "Kd7w" + "Rb2xHs5n", "Pw7h" + "hd2LqY6c"
WIFI, NOTE = f"The wifi password is {PASSWORD}", "Tests need Redis."
TABLE = f"| service | user | password |\n|---|---|---|\n| wiki | admin | {PASSWORD} |"
ONLY = {"only": "duplicate", "include": "duplicate"}
# The file, and the secret.
STORES = {
    "beside.md": (f"- {WIFI}\n- {NOTE}\n- {NOTE}\n", PASSWORD),
    "twice.md": (f"- {WIFI}\n- {NOTE}\n- {WIFI}\n- The db password is {OTHER}\n", PASSWORD),
    "bare.md": (f"- {WIFI}\n" + f"- Guests type {PASSWORD} at the desk.\n" * 2, PASSWORD),
    "token.md": (f"- Deploy with {TOKEN}\r\n" * 2, TOKEN),
    "column.csv": ("text,password\n" + f"Printer login,{PASSWORD}\n" * 2, PASSWORD),
    "word.csv": ("text,password\n" + "Printer login,swordfish\n" * 2, "swordfish"),
    "table.jsonl": (jsonl({"text": TABLE}) * 2, PASSWORD),
    "escaped.json": (json.dumps([{"text": "Printer", "password": f'{PASSWORD}"é\\'}] * 2), PASSWORD),
    "number.jsonl": (jsonl({"text": "Printer", "password": 73914628}) * 2, "73914628"),
    "users.jsonl": (
        jsonl({"text": WIFI, "user_id": "bob"}, *[{"text": NOTE, "user_id": "ann"}] * 2),
        PASSWORD,
    ),
}


@pytest.mark.parametrize("later", [False, True], ids=["untouched", "edited"])
@pytest.mark.parametrize("name", STORES)
def test_no_file_and_no_diff_holds_the_secret_and_undo_is_exact(tmp_path, home, name, later):
    content, secret = STORES[name]
    path = one(tmp_path, name, content)
    repair = memtend.fix(path, namespace="ann" if name == "users.jsonl" else None, **ONLY)
    assert repair.outcome.done
    shown = command.memtend("history", repair.outcome.run).out
    assert "  - " in shown and secret not in shown and "~" not in shown
    assert secret.encode() not in stored_bytes(home)
    more = {".md": "- Later.\n", ".csv": "Later,\n", ".jsonl": jsonl({"text": "Later."})}.get(path.suffix, "")
    append(path, more * later)
    outcome = memtend.undo()
    assert (outcome.exit_code, outcome.masked) == (0, [])
    assert text(path).replace("\r", "") == (content + more * later).replace("\r", "")
    assert later or text(path) == content
    assert secret.encode() not in stored_bytes(home)


def test_the_journal_has_no_hash_to_test_a_guess_against_and_one_fix_can_still_be_undone(tmp_path, home):
    path = one(tmp_path, "n.md", f"- {WIFI}\n" * 2 + f"- {NOTE}\n" * 2)
    repair = memtend.fix(path, **ONLY)
    wifi, note = sorted(repair.plan.findings, key=lambda finding: NOTE in finding.memories[0].text)
    assert wifi.memories[0].version.encode() not in (home / "memtend" / "journal.db").read_bytes()
    assert memtend.undo(fixes=note.id).exit_code == 0
    assert text(path) == f"- {WIFI}\n" + f"- {NOTE}\n" * 2
    assert PASSWORD.encode() not in stored_bytes(home)


@pytest.mark.parametrize(
    ("now", "then", "masked"),
    [
        (f"- {NOTE}\n", f"- The wifi password is REDACTED\n- {NOTE}\n", True),
        (
            f"- {NOTE}\n- Wifi password: {PASSWORD}\n",
            f"- {WIFI}\n- {NOTE}\n- Wifi password: {PASSWORD}\n",
            False,
        ),
    ],
)
def test_undo_says_when_the_source_no_longer_holds_the_secret(tmp_path, now, then, masked):
    path = one(tmp_path, "n.md", f"- {WIFI}\n- {WIFI}\n- {NOTE}\n")
    memtend.fix(path, **ONLY)
    path.write_text(now)
    assert ("no longer holds" in command.memtend("undo", "--yes").out, text(path)) == (masked, then)


def test_a_token_that_was_replaced_since_is_not_copied(tmp_path):
    path = one(tmp_path, "n.md", f"- Deploy with {TOKEN}\n" * 2)
    memtend.fix(path, **ONLY)
    path.write_text(f"- Deploy with {(new := TOKEN[:4] + TOKEN[:3:-1])}\n")
    assert memtend.undo().masked
    assert text(path).count(new) == 1 and "REDACTED" in text(path)


def test_a_password_written_after_the_scan_is_kept_out_too(tmp_path, home):
    path = one(tmp_path, "n.md", f"- {NOTE}\n" * 2)
    with Checker([path], {}) as checker:
        plan = checker.plan(checker.scan())
        append(path, f"- {WIFI}\n")
        assert checker.apply(plan).done
    assert PASSWORD.encode() not in stored_bytes(home)


def test_a_deleted_file_or_record_gets_its_secret_from_the_survivor(tmp_path, home):
    page = f"---\nname: wifi\ndescription: Wifi\n---\n{WIFI}\n"
    index = "- [Wifi](wifi.md) — Wifi\n- [Wifi](wifi-copy.md) — Wifi\n"
    folder = write(tmp_path / "memory", {"MEMORY.md": index, "wifi.md": page, "wifi-copy.md": page})
    shelf, original = Shelf(WIFI, WIFI), tree(folder)
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        database.execute(
            "CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT, password INTEGER, state TEXT)"
        )
        database.executemany("INSERT INTO notes (text, password) VALUES (?, 73914628)", [(WIFI,)] * 2)
    assert len(memtend.fix(folder, shelf, **ONLY).outcome.done) == 2
    assert memtend.fix(tmp_path / "a.db", table="notes", map={"status": "state"}, **ONLY).outcome.done
    assert len(tree(folder)) == 2
    assert PASSWORD.encode() not in stored_bytes(home) and b"73914628" not in stored_bytes(home)
    assert memtend.undo().exit_code == memtend.undo(sources=[shelf]).exit_code == 0
    assert (tree(folder), shelf.texts()) == (original, [WIFI] * 2)
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        assert database.execute("SELECT text, password FROM notes").fetchall() == [(WIFI, 73914628)] * 2


def test_no_fix_removes_the_last_copy_of_a_secret(tmp_path):
    path = one(tmp_path, "m.jsonl", jsonl({"text": WIFI}, {"text": NOTE}))
    [snapshot] = snapshots(path)
    findings = [
        snapshot.finding("noise", "info", "", [m], retiring(snapshot, [m], "")) for m in snapshot.memories
    ]
    with Checker([path], {}) as checker:
        outcome = checker.apply(Plan(findings))
    assert (len(outcome.done), text(path)) == (1, jsonl({"text": WIFI}))
    assert "last copy" in outcome.skipped[0].reason


def test_one_of_two_records_comes_back_from_the_archive_beside_a_secret(tmp_path, home):
    expired = [{"text": said, "expires_at": "2020-01-01"} for said in (NOTE, "The logo is teal.")]
    path = one(tmp_path / "memory", "m.jsonl", jsonl({"text": WIFI}, *expired))
    original = tree(path.parent)
    findings = memtend.fix(path, only="expired", include="expired").plan.findings
    assert memtend.undo(fixes=[f.id for f in findings if f.memories[0].text == NOTE]).exit_code == 0
    assert (text(path), len(memtend.archived(path))) == (jsonl({"text": WIFI}, expired[0]), 1)
    assert PASSWORD.encode() not in stored_bytes(home)
    assert memtend.undo().exit_code == 0
    assert tree(path.parent) == original


@pytest.mark.parametrize("writes", range(2))
@pytest.mark.parametrize("killed", ["fix", "undo"])
def test_recovery_is_exact(killed, writes, home):
    shelf = Shelf(WIFI, WIFI)
    if killed == "undo":
        memtend.fix(shelf, **ONLY)
    before, shelf.writes_left = shelf.copy(), writes
    with pytest.raises(Killed):
        memtend.fix(shelf, **ONLY) if killed == "fix" else memtend.undo(sources=[shelf])
    assert PASSWORD.encode() not in stored_bytes(home)
    shelf.writes_left = None
    with Checker([shelf], {}) as checker:
        checker.recover()
    assert shelf.units == before


def test_a_killed_redaction_neither_journals_nor_masks_the_secret_beside_it(tmp_path, home, monkeypatch):
    path = one(tmp_path, "n.md", f"- {WIFI}\n- The db password is {OTHER}\n")
    chosen = next(f.id for f in memtend.check(path).findings if "wifi" in f.memories[0].text)

    def die(*_):
        raise Killed

    with monkeypatch.context() as killing, pytest.raises(Killed):
        killing.setattr(disk, "replace", die)
        memtend.fix(path, include=chosen)
    assert OTHER.encode() not in stored_bytes(home)
    memtend.fix(path)
    assert text(path) == f"- The wifi password is REDACTED\n- The db password is {OTHER}\n"


def test_the_history_of_a_store_masks_a_secret_that_only_another_memory_names(tmp_path, embedder):
    with open_store(tmp_path / "own.db", embedder=embedder) as store:
        store.import_from(
            one(tmp_path, "m.jsonl", jsonl({"text": WIFI}, {"text": f"Typed {PASSWORD} today."})),
            screen=False,
        )
        twin_of(store, next(m for m in store.memories().items if "Typed" in m.text))
        run = memtend.fix(store.as_source(), **ONLY).outcome.run
    fixes = []
    assert PASSWORD not in repr((list(changes(run, fixes.extend)), fixes)) and fixes
