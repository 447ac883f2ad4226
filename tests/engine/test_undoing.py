"""Undoing one fix of a run, and undoing where the file is not the one that was fixed."""

import json
import os
import random
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import memtend
from memtend.service.store import open_store
from tests import command
from tests.engine.shelf import Shelf
from tests.sources.files.test_writing import FORMATS, each_format
from tests.sources.files.tools import append, one, text, tree, write
from tests.tasks.scene import notes_file, services

A, B, C, LATER = "Tests need Redis.", "The logo is teal.", "Invoices use cents.", "Backups go to Oslo."
ONLY = {"only": "duplicate"}
bullets = FORMATS["bullets.md"]


def fixed(path):
    """The run, and each fix's id by its text."""
    repair = memtend.fix(path, **ONLY)
    return repair.outcome.run, {f.memories[0].text: f.id for f in repair.plan.findings}


@each_format
def test_fixes_to_one_file_are_undone_one_by_one_in_any_order(tmp_path, name):
    path = one(tmp_path, name, FORMATS[name]([A, A, B, B, C, C]))
    run, ids = fixed(path)
    back = []
    for fact in random.Random(name).sample([A, B, C], 3):
        outcome = memtend.undo(run, fixes=ids[fact][:6])
        back.append(fact)
        assert (outcome.done, outcome.exit_code) == ([ids[fact]], 0)
        assert text(path) == FORMATS[name](sorted([A, B, C, *back], key=[A, B, C].index))
        assert [(r.fixes, bool(r.undone_at)) for r in memtend.history()] == [(3, len(back) == 3)]
        found = memtend.check(path, **ONLY).findings
        assert {f.id for f in found if f.fix.needs_person} == {ids[each] for each in back}


def test_history_names_the_fixes_and_one_is_undone_around_a_later_edit(tmp_path):
    path = one(tmp_path, "n.md", bullets([A, A, B, B]))
    run, ids = fixed(path)
    append(path, f"- {LATER}\n")
    rows = command.memtend("history", run).out.splitlines()
    assert all(any(id in row and fact in row for row in rows) for fact, id in ids.items())
    assert command.memtend("undo", run, "--fix", ids[B], "--yes").code == 0
    assert text(path) == bullets([A, B, B, LATER])
    assert [f["id"] for f in command.memtend("history", run, "--format=json").json[0]["findings"]] == [ids[A]]
    assert "holds no fix" in command.memtend("undo", run, "--fix", ids[B], "--yes").err
    assert memtend.undo().done == [ids[A]]
    assert text(path) == bullets([A, A, B, B, LATER])


def test_one_fix_to_a_record_is_undone():
    shelf = Shelf(A, A, B, B)
    run, ids = fixed(shelf)
    assert memtend.undo(run, fixes=[ids[B]], sources=[shelf]).done == [ids[B]]
    assert shelf.texts() == sorted([A, B, B])


def git(*arguments):
    identity = ("-c", "user.name=T", "-c", "user.email=t@example.com")
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit(facts=None):
    if facts:
        Path("n.md").write_text(bullets(facts))
    git("add", "n.md")
    git("commit", "--allow-empty", "-m", "notes")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (root := tmp_path / "repository").mkdir()
    monkeypatch.chdir(root)
    git("init", "-b", "main")
    commit([A, B])
    return root / "n.md"


def refused(path, cause):
    before = text(path)
    outcome = memtend.undo()
    assert (outcome.done, outcome.exit_code, text(path)) == ([], 3, before)
    assert cause in outcome.skipped[0].reason


@pytest.mark.parametrize("theirs", [None, [A, C], [A, A, B]])
def test_undo_on_another_branch_is_refused_until_one_is_back(repository, theirs):
    git("checkout", "-b", "other")
    commit(theirs)
    git("checkout", "main")
    commit([A, A, B])
    fixed(repository)
    commit()
    git("checkout", "other")
    refused(repository, "made on main")
    git("checkout", "main")
    assert memtend.undo().exit_code == 0
    assert text(repository) == bullets([A, A, B])


@pytest.mark.parametrize("committed_first", [False, True])
def test_a_branch_that_took_the_fix_along_can_be_undone(repository, committed_first):
    commit([A, A, B])
    fixed(repository)
    if committed_first:
        commit()
    git("checkout", "-b", "next")
    commit()
    commit([A, B, LATER])
    assert memtend.undo().exit_code == 0
    assert text(repository) == bullets([A, A, B, LATER])


@pytest.mark.parametrize("committed", [False, True])
def test_a_stashed_fix_is_not_undone(repository, committed):
    repository.write_text(bullets([A, A, B, C]))
    if committed:
        commit()
    fixed(repository)
    git("stash")
    refused(repository, "stashed")
    git("stash", "pop")
    assert memtend.undo().exit_code == 0
    assert text(repository) == bullets([A, A, B, C])


@pytest.mark.parametrize(
    ("backup", "is_old"), [([A, A, B, C], False), ([A, A, B], False), ([A], True), ([LATER], False)]
)
def test_a_restored_backup_is_left_alone(tmp_path, backup, is_old):
    path = one(tmp_path, "n.md", bullets([A, A, B, C]))
    fixed(path)
    path.write_text("# Old\n" + bullets(backup).partition("\n")[2] if backup == [LATER] else bullets(backup))
    if is_old:
        os.utime(path, (10**9, 10**9))
    refused(path, "n.md")
    path.write_text(bullets([A, B, C]))
    assert memtend.undo().exit_code == 0


@pytest.mark.parametrize(
    ("fix", "old", "new", "named"),
    [
        ("old", "old", "new", "new"),
        ("old/n.md", "old/n.md", "m.md", "m.md"),
        ("old/n.md", "old", "new", "new"),
        ("old", "old/n.md", "old/m.md", "old/m.md"),
    ],
)
def test_undo_follows_a_move(tmp_path, fix, old, new, named):
    write(tmp_path, {"old/n.md": bullets([A, A, B, B]), "wrong/n.md": bullets([A, A, B, B])})
    run, ids = fixed(tmp_path / fix)
    (tmp_path / old).rename(tmp_path / new)
    path = tmp_path / new if new.endswith(".md") else tmp_path / new / "n.md"
    assert not memtend.undo().done
    assert command.memtend("undo", "--source", tmp_path / "wrong", "--yes").code
    assert command.memtend("undo", "--source", tmp_path / named, "--fix", ids[A], "--yes").code == 0
    assert text(path) == bullets([A, A, B])
    assert memtend.undo(run).done == [ids[B]]
    assert text(path) == bullets([A, A, B, B])
    assert not (tmp_path / old).exists()


def test_undo_follows_a_moved_database_and_brings_a_deleted_file_back_at_the_new_place(tmp_path):
    page = f"---\nname: ci\ndescription: CI\n---\n{A}\n"
    index = "- [CI](ci.md) — CI\n- [CI](ci-copy.md) — CI\n"
    folder = write(tmp_path / "old", {"MEMORY.md": index, "ci.md": page, "ci-copy.md": page})
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        database.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT, state TEXT)")
        database.executemany("INSERT INTO notes (text) VALUES (?)", [(B,)] * 2)
    original = tree(folder)
    assert memtend.fix(folder, include="duplicate", **ONLY).outcome.done
    assert memtend.fix(
        tmp_path / "a.db", table="notes", map={"status": "state"}, include="duplicate", **ONLY
    ).outcome.done
    assert memtend.undo(sources=[(tmp_path / "a.db").rename(tmp_path / "b.db")]).done
    assert memtend.undo(sources=[folder.rename(tmp_path / "new")]).done
    assert tree(tmp_path / "new") == original
    with closing(sqlite3.connect(tmp_path / "b.db")) as database:
        assert database.execute("SELECT count(*) FROM notes WHERE state IS NULL").fetchone() == (2,)


def test_an_undone_fix_waits_for_review_and_no_task_makes_it(embedder):
    source = notes_file([A, A])
    with open_store(embedder=embedder) as store:
        tasks, reviews = services(store, source)
        run = tasks.run("consolidation")
        [id] = tasks.undo(run.id).done
        assert reviews.ids() == [id]
        assert not tasks.run("consolidation").applied
        assert reviews.accept(id).done == [id]


def test_a_journal_of_the_first_version_is_undone_and_its_undone_findings_are_shown(tmp_path, home):
    path = one(tmp_path, "m.csv", original := "text,password\n" + "Router login,Zq8vTn4kLm7q\n" * 2)
    run, ids = fixed(path)
    [id], mode = ids.values(), path.stat().st_mode & 0o777
    images = [json.dumps({"text": each, "mode": mode}) for each in (original, text(path))]
    with closing(sqlite3.connect(home / "memtend" / "journal.db")) as journal, journal:
        journal.execute("UPDATE edits SET fixes = ?, before = ?, after = ?", [id, *images])
    path.rename(away := tmp_path / "away.csv")
    shown = command.memtend("history", run).out
    assert id in shown and "Router login" in shown and "Zq8v" not in shown
    away.rename(path)
    assert memtend.undo(run).done == [id]
    assert text(path) == original
    with closing(sqlite3.connect(home / "memtend" / "journal.db")) as journal, journal:
        journal.execute("DELETE FROM quiet WHERE finding NOT LIKE ?", [f"%{id}%"])
        journal.execute("UPDATE quiet SET finding = ?", [id])
    assert [(f.id, f.fix.needs_person) for f in memtend.check(path, **ONLY).findings] == [(id, True)]


def test_one_repair_of_an_index_is_undone(tmp_path):
    pages = {
        f"{n}.md": f"---\nname: {n}\ndescription: {fact}\n---\n{fact}\n"
        for n, fact in zip("abc", (A, B, C), strict=True)
    }
    folder = write(tmp_path / "memory", {"MEMORY.md": f"- [a](a.md) — {A}\n- [d](d.md) — Gone\n", **pages})
    original = tree(folder)
    repair = memtend.fix(folder, only="structure", include="structure")
    [b] = [finding.id for finding in repair.plan.findings if "b.md" in finding.fix.summary]
    folder = folder.rename(tmp_path / "moved")
    assert memtend.undo(fixes=b, sources=[folder]).exit_code == 0
    assert [f"{n}.md" in text(folder / "MEMORY.md") for n in "abcd"] == [True, False, False, False]
    assert memtend.undo().exit_code == 0
    assert tree(folder) == original


@pytest.mark.parametrize("index", [[A, A, B], [B]], ids=["line and file", "file"])
@pytest.mark.parametrize("other", [["Unrelated."], [B]], ids=["unrelated", "without the survivors"])
def test_undo_refuses_a_folder_that_lacks_what_the_run_left(tmp_path, index, other):
    page = f"---\nname: db\ndescription: The database\n---\n{C}\n"
    folder = write(tmp_path / "memory", {"MEMORY.md": bullets(index), "db.md": page, "db (1).md": page})
    wrong = write(tmp_path / "else", {"MEMORY.md": bullets(other)})
    original, untouched = tree(folder), tree(wrong)
    fixed(folder)
    folder = folder.rename(tmp_path / "new")
    refusal = command.memtend("undo", "--source", wrong, "--yes")
    assert refusal.code and "not its new place" in refusal.err and tree(wrong) == untouched
    shown = command.memtend("undo", "--source", folder, "--yes").out
    assert ("2 fixes. Their findings" if A in index else "1 fix. Its finding") in shown
    assert tree(folder) == original


def test_undo_refuses_a_database_that_lacks_the_survivors(tmp_path):
    for name, facts in (("a.db", [A, A]), ("else.db", [B])):
        with closing(sqlite3.connect(tmp_path / name)) as database, database:
            database.execute(
                "CREATE TABLE store (prefix text, key text, value text, created_at timestamp,"
                " updated_at timestamp, PRIMARY KEY (prefix, key))"
            )
            rows = [(f"{name}{n}".encode().hex(), json.dumps({"text": fact})) for n, fact in enumerate(facts)]
            database.executemany("INSERT INTO store (prefix, key, value) VALUES ('ann', ?, ?)", rows)
    fixed(tmp_path / "a.db")
    moved = (tmp_path / "a.db").rename(tmp_path / "b.db")
    assert "not its new place" in command.memtend("undo", "--source", tmp_path / "else.db", "--yes").err
    assert memtend.undo(sources=[moved]).done
