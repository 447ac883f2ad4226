"""A credential that serves as a name is reported, and shown nowhere."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import memtend as api
from memtend.checks.context import Context
from memtend.checks.shared.repository_access import codebase_at
from memtend.engine.workspace import Workspace
from memtend.server.dashboard.page_request import render
from memtend.service.settings import load_settings
from memtend.service.store import open_store
from memtend.text.masking import masked
from memtend.text.secrets import kingfisher, secrets_by_value
from tests.checks.scene import note
from tests.command import memtend
from tests.credentials import credentials
from tests.server.serving import served
from tests.tasks.conftest import model  # noqa: F401
from tests.tasks.scene import AGENT, notes_file, services
from tests.tasks.scripted import call

TOKEN = credentials(2)["GitHub classic"][1]
RARE = credentials(2)["Linear"][1]  # only Kingfisher knows its form
FACT = "Invoices are numbered per calendar year."
FIELDS = ["id", "user_id", "type", "session_id"]


def is_cached(secret):
    return secret.encode() in (Path(os.environ["MEMTEND_HOME"]) / "cache.db").read_bytes()


def in_field(field):
    return lambda folder, secret: notes_file([{"text": FACT, field: secret}] * 2 + [FACT] * 2)


def as_key(folder, secret):
    return notes_file([{"text": FACT, "seen": {secret: True}}] * 2)


def as_file_name(folder, secret):
    (folder / "MEMORY.md").write_text("- [Other](other.md)\n")
    for name in (secret, "other"):
        (folder / f"{name}.md").write_text(f"- {FACT}\n- {FACT}\n")
    return folder


def as_heading(folder, secret):
    (folder / "notes.md").write_text(f"## Account {secret}\n\n- {FACT}\n- {FACT}\n")
    return folder


def as_primary_key(folder, secret):
    with closing(sqlite3.connect(folder / "agent.db")) as database, database:
        database.execute("CREATE TABLE memories (id TEXT PRIMARY KEY, text TEXT, created_at TEXT)")
        database.executemany(
            "INSERT INTO memories VALUES (?, ?, '2020-01-01')", [(secret, FACT), ("2", FACT)]
        )
    return folder / "agent.db"


PLACES = {field: in_field(field) for field in FIELDS}
PLACES |= {place.__name__: place for place in (as_key, as_file_name, as_heading, as_primary_key)}


@pytest.mark.parametrize("place", PLACES)
def test_it_is_reported_and_no_report_task_or_model_shows_it(place, tmp_path, model, embedder):  # noqa: F811
    secret = RARE if place == "user_id" else TOKEN
    source = PLACES[place](tmp_path, secret)
    report = api.check(source)
    assert [finding.check for finding in report.findings].count("secret") == 1
    assert "duplicate" in [finding.check for finding in report.findings]
    assert api.check(source) == report and api.check(source, only="duplicate,structure").findings
    assert not is_cached(secret)
    shown = [repr(report), memtend("check", source, "--all").out, memtend("fix", source, "--dry-run").out]
    model.will(call("ci_query", sql="SELECT * FROM observations") + call("Glob", pattern="*"), "Done.")
    with open_store(embedder=embedder) as store:
        tasks, reviews = services(store, source, repo=tmp_path)
        key = report.sources[0].address.key
        runs = [tasks.run(task, [key]) for task in (AGENT, "consolidation")]
        assert [run.status for run in runs] == ["completed"] * 2
        shown += map(repr, (runs, reviews.page(), tasks.scans(), *(tasks.decisions(run.id) for run in runs)))
    shown += [model.heard, *(memtend("history", run.id).out for run in api.history())]
    assert FACT in model.heard
    assert [text for text in shown if secret in text] == []
    assert not is_cached(secret)


@pytest.mark.parametrize("field", ["owner", "run_id", "superseded_by"])
def test_nor_does_it_show_as_a_rarer_field(field, tmp_path):
    report = api.check(in_field(field)(tmp_path, TOKEN), only="secret,duplicate")
    assert report.findings[0].check == "secret" and TOKEN not in repr(report)


@pytest.mark.parametrize("place", ["id", "type", "as_key", "as_heading"])
def test_a_name_that_nothing_depends_on_is_redacted(place, tmp_path):
    source = PLACES[place](tmp_path, TOKEN)
    assert api.fix(source, only="secret", include="secret").outcome.exit_code == 0
    assert TOKEN not in (source if source.is_file() else source / "notes.md").read_text()
    assert not api.check(source, only="secret").findings


def test_two_users_named_by_their_keys_are_never_made_one():
    users = [TOKEN, credentials(3)["GitHub classic"][1]]
    source = notes_file({"text": f"Calls come in with {user}.", "user_id": user} for user in users)
    before = source.read_bytes()
    report = api.fix(source, include="secret").report
    assert source.read_bytes() == before
    assert len({finding.namespace for finding in report.findings}) == 2


def test_a_source_that_is_named_after_one_is_masked_in_history_and_on_pages():
    Path(TOKEN).mkdir()
    source = notes_file([FACT] * 2, f"{TOKEN}/notes.jsonl")
    said = [memtend("check", source, "--format", "json"), memtend("fix", source, "--yes")]
    said += [memtend("history"), memtend("history", "--format", "json")]
    assert "Rotate" in said[0].out and json.loads(said[3].out)
    assert TOKEN not in f"{said}" and not is_cached(TOKEN)
    assert b"REDACTED" in render("error.html", request=None, heading="", message=TOKEN).body


def test_pages_mask_a_namespace_that_only_the_scanner_knows(tmp_path):
    harmless = f"user_{RARE[8:]}"[::-1]
    with served(tmp_path / "team.db") as server:
        for namespace in (RARE, harmless):
            server.store.remember(FACT, namespace)
        (browser := server.client()).get(server.link, follow_redirects=True)
        for path in ("/audit", "/memories", "/memories?q=invoices"):
            page = browser.get(path).text
            assert harmless in page and "REDACTED" in page and RARE not in page, path


def test_nor_is_it_cached_from_the_history_of_a_repository(tmp_path, home):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=tmp_path, check=True, capture_output=True)

    (tmp_path / f"{TOKEN}.md").write_text(FACT)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Add"], ["mv", f"{TOKEN}.md", "notes.md"]):
        git(*arguments)
    git("commit", "-m", "Rename")
    with Workspace(load_settings()) as workspace:
        assert "notes.md" in codebase_at(str(tmp_path), Context(cache=workspace.cache)).history.by_path
    assert not is_cached(TOKEN)


def test_nor_while_the_scanner_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(kingfisher, "get_binary_path", lambda: tmp_path / "missing")
    report = api.check(in_field("user_id")(tmp_path, RARE))
    assert report.unchecked and report.findings and not is_cached(RARE)


def test_the_store_masks_and_redacts_a_type(embedder, tmp_path):
    with open_store(embedder=embedder) as store:
        store.import_from(notes_file([{"text": FACT, "type": TOKEN}]), screen=False)
        assert TOKEN not in repr(masked(store.memories().items))
        assert api.fix(store.as_source(), include="secret").outcome.done
        assert [memory.type for memory in store.memories().items] == ["REDACTED"]


def test_of_many_ids_made_alike_the_scanner_sees_a_few_unless_those_are_secrets(monkeypatch):
    seen, scan = [], kingfisher.scan
    monkeypatch.setattr(kingfisher, "scan", lambda texts: seen.extend(texts) or scan(texts))
    keys = [credentials(seed)["Linear"][1] for seed in range(30)]
    ids = [f"mem_{key[8:]}" for key in keys]
    found = secrets_by_value([note(FACT, id=name) for name in (*keys, *ids)])
    assert [list(secrets) for secrets in found] == [[key] for key in keys] + [[]] * 30
    assert len(set(seen) & set(ids)) < 10
