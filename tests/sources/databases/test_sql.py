"""Any table, and how SQL databases are opened."""

import secrets
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import make_url

import memtend
from memtend.model.errors import MemtendError, SourceError, UsageError
from tests.command import memtend as command
from tests.sources.builders import Built, files_of, fill, sqlite

FACT = "Backups go to the bucket kestrel."


def test_a_table_is_read_only_until_a_status_column_is_mapped(build, tmp_path):
    built = build("table_sqlite", [FACT, FACT])
    before = files_of(tmp_path)
    [finding] = memtend.fix(built.location).report.findings
    assert (finding.fix, "--map status=" in finding.message) == (None, True)
    assert files_of(tmp_path) == before
    assert memtend.fix(built.location, **built.options).outcome.done
    assert sorted(sqlite(tmp_path / "app.db", "SELECT state FROM facts")) == [("active",), ("superseded",)]


def test_odd_names_keys_and_json_columns(location):
    columns = '"the key" text, n int, "x:y" json, gone boolean, PRIMARY KEY ("the key", n)'
    fill(location, f'CREATE TABLE "a:b ""c""" ({columns})', [()])
    rows = [("it's", n, f'{{"note": "{FACT}", "user_id": "{user}"}}') for n, user in enumerate("aab")]
    fill(location, 'INSERT INTO "a:b ""c""" VALUES (?, ?, ?, false)', rows)
    mapping = {"text": "x:y.note", "deleted": "gone"}
    assert [
        finding.namespace for finding in memtend.fix(location, map=mapping, include="duplicate").plan.findings
    ] == ["a"]
    assert memtend.check(location, map=mapping).sources[0].memories == 2
    assert memtend.undo().exit_code == 0
    assert memtend.check(location, map=mapping).sources[0].memories == 3


def test_what_is_unclear_is_asked_about(tmp_path):
    path = tmp_path / "app.db"
    sqlite(path, "CREATE TABLE notes (id, text, live BOOLEAN)", "CREATE TABLE facts (text)")
    with pytest.raises(UsageError, match=r"--table\. It has: facts, notes"):
        memtend.check(path)
    with pytest.raises(UsageError, match="notes"):
        memtend.check(path, table="ntoes")
    with pytest.raises(UsageError, match="deleted=live"):
        memtend.check(path, table="notes", map={"status": "live"})
    sqlite(
        path, "INSERT INTO notes VALUES (1, 'a', 1), (1, 'b', 1)", "CREATE VIEW seen AS SELECT * FROM notes"
    )
    with pytest.raises(SourceError, match="does not tell the rows apart"):
        memtend.check(path, table="seen")


def test_check_needs_only_select_and_no_password_is_shown_or_kept(build, postgres_url, home):
    built = build("mem0_pgvector", [FACT, FACT])
    url, password = make_url(postgres_url), secrets.token_hex(8)
    role = f"{url.database}_reader"
    with psycopg.connect(postgres_url) as database:
        database.execute(f"CREATE ROLE {role} LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
    reader = url.set(username=role, password=password).render_as_string(hide_password=False)
    results = [
        command("check", reader, "--format", "json", "--only", "duplicate"),
        command("fix", reader, "--yes"),
        command("fix", f"{built.location}?password={password}", "--yes"),
        command("history"),
        command("undo", "--yes"),
        command("check", f"{reader}_absent"),
        command("check", reader.replace(password, f"a@{password}")),
        command("check", reader.replace("postgresql", "nosuchsql")),
    ]
    assert [result.code for result in results] == [0, 2, 0, 0, 0, 2, 2, 2]
    assert len(results[0].json["findings"]) == 1
    assert "permission denied" in results[1].err + results[1].out
    assert password not in str(results)
    assert not [path for path, data in files_of(home).items() if password.encode() in data]


@pytest.mark.parametrize("state", ["closed", "open", "killed", "log only", "read-only", "unfinished write"])
def test_reading_sqlite_changes_no_byte(state, tmp_path, monkeypatch):
    live, copy = tmp_path / "live", tmp_path / "copy"
    live.mkdir()
    with closing(sqlite3.connect(live / "app.db", isolation_level=None)) as agent:
        agent.execute(f"PRAGMA journal_mode = {'DELETE' if state == 'unfinished write' else 'WAL'}")
        agent.executescript(f"CREATE TABLE notes (text); INSERT INTO notes VALUES ('{FACT}')")
        if state == "unfinished write":
            agent.executescript(
                "PRAGMA cache_size = 1; BEGIN; INSERT INTO notes VALUES (hex(randomblob(200000)))"
            )
        if state in ("closed", "read-only"):
            agent.close()
        folder = live if state == "open" else shutil.copytree(live, copy)
        if state == "log only":
            (copy / "app.db-shm").unlink()
        if state == "read-only":
            monkeypatch.setattr("os.access", lambda *arguments: False)  # root may write anywhere
        # The agent's shared memory notes each reader in its own process.
        before = {
            path: data
            for path, data in files_of(folder).items()
            if state != "open" or "-shm" not in path.name
        }
        assert memtend.check(folder / "app.db", only="duplicate").sources[0].memories == 1
        assert files_of(folder).items() >= before.items()
        assert len(files_of(folder)) == len(before) + (state == "open")


def test_a_damaged_database_gets_a_clear_error(build, tmp_path):
    build("table_sqlite", [f"{FACT} {number}" for number in range(500)])
    whole = (tmp_path / "app.db").read_bytes()
    for damaged in (whole[:5000], whole[:100] + bytes(len(whole) - 100)):
        (tmp_path / "app.db").write_bytes(damaged)
        with pytest.raises(MemtendError, match="malformed"):
            memtend.check(tmp_path / "app.db")


def imported_by_checking(path):
    script = "import sys, memtend; memtend.check(sys.argv[1], only='drift'); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script, path], text=True).split())


def test_only_what_is_found_is_imported(build, tmp_path):
    build("markdown", [FACT])
    assert not imported_by_checking(tmp_path) & {"sqlalchemy", "memtend.sources.databases.sql"}
    for kind in ("mem0_qdrant", "langgraph_sqlite", "oak"):
        build(kind, [FACT])
    kinds = [source.address.kind for source in memtend.check(tmp_path).sources]
    assert {"mem0", "langgraph", "oak"} < set(kinds)
    assert not imported_by_checking(tmp_path) & {"chromadb", "qdrant_client", "psycopg", "psutil", "pydantic"}


def test_rows_under_keys_that_say_something_are_not_safe_to_merge(tmp_path):
    path = tmp_path / "app.db"
    sqlite(path, "CREATE TABLE profile (topic TEXT PRIMARY KEY, value TEXT, state TEXT)")
    topics = ("favourite_colour", "car_colour", "ann@example.com", "bo@example.com")
    fill(path, "INSERT INTO profile VALUES (?, 'Dark blue, as always.', NULL)", zip(topics))
    assert not memtend.fix(path, map={"status": "state"}).plan.findings


def test_a_table_of_an_absent_extension_does_not_hide_the_others(tmp_path):
    path = tmp_path / "app.db"
    sqlite(
        path, "CREATE TABLE notes (text, tags TEXT)", f"""INSERT INTO notes VALUES ('{FACT}', '["a", "b"]')"""
    )
    virtual = "('table', 'near', 'near', 0, 'CREATE VIRTUAL TABLE near USING vec0(embedding float[4])')"
    sqlite(path, "PRAGMA writable_schema = ON", f"INSERT INTO sqlite_master VALUES {virtual}")
    with Built(path).open() as source:
        [snapshot] = source.read(source.namespaces())
    assert [(memory.text, memory.tags) for memory in snapshot.memories] == [(FACT, ("a", "b"))]
    with pytest.raises(SourceError, match="vec0"):
        memtend.check(path, table="near")


def test_a_date_that_cannot_be_read_is_reported(tmp_path):
    path = tmp_path / "app.db"
    sqlite(path, "CREATE TABLE notes (text, expires)", f"INSERT INTO notes VALUES ('{FACT}', '01/02/2020')")
    [unchecked] = memtend.check(path).unchecked
    assert (unchecked.location, "01/02/2020" in unchecked.reason) == ("notes:1", True)


def test_undo_does_not_take_another_row_for_the_one_that_had_its_number(build, tmp_path):
    built, path = build("table_sqlite", [FACT, FACT]), tmp_path / "app.db"
    assert memtend.fix(built.location, **built.options).outcome.done
    sqlite(path, "UPDATE facts SET body = 'The logo was red.' WHERE state = 'superseded'")  # as after VACUUM
    assert memtend.undo().skipped
    assert sqlite(path, "SELECT state FROM facts WHERE body LIKE '%red.'") == [("superseded",)]


def test_values_that_json_or_python_lacks(postgres_url):
    fill(
        postgres_url, "CREATE TABLE notes (id serial PRIMARY KEY, text text, score float8, state text)", [()]
    )
    fill(postgres_url, "INSERT INTO notes (text, score) VALUES (?, 'NaN')", [(FACT,), (FACT,)])
    assert memtend.fix(postgres_url, map={"status": "state"}).outcome.done
    assert memtend.undo().exit_code == 0
    assert memtend.check(postgres_url, map={"status": "state"}).sources[0].memories == 2
    fill(postgres_url, "ALTER TABLE notes ADD expires timestamptz DEFAULT 'infinity', ADD more jsonb", [()])
    assert not memtend.check(postgres_url).unchecked
    fill(postgres_url, "UPDATE notes SET more = ?", [("[" * 3000 + "]" * 3000,)])
    with pytest.raises(SourceError, match="column more"):
        memtend.check(postgres_url)


def test_a_search_index_is_passed_over_and_a_time_is_written_in_its_columns_kind(tmp_path):
    path = tmp_path / "app.db"
    sqlite(path, "CREATE TABLE notes (text, gone_at REAL)", "CREATE VIRTUAL TABLE notes_fts USING fts5(text)")
    fill(path, "INSERT INTO notes (text) VALUES (?)", [(FACT,), (FACT,)])
    assert memtend.fix(path, map={"deleted": "gone_at"}).outcome.done
    assert sqlite(path, "SELECT typeof(gone_at) FROM notes ORDER BY 1") == [("null",), ("real",)]
