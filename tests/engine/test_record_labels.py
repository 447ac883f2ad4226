"""A password that only its record's key or title, or a parent bullet, marks as one."""

import json
import sqlite3
from contextlib import closing

import pytest

import memtend
from memtend.text.secrets import secrets_in
from tests import command
from tests.engine.test_runs import stored_bytes
from tests.sources.files.tools import jsonl, memories, one, text

PASSWORD, NOTE = "Kx7m" + "26Rw3Tz9b", "Tests need Redis."
PAIR, NOTES = {"key": "wifi_password", "value": "@"}, [{"text": NOTE}] * 2
STORES = {
    "pair.json": json.dumps([PAIR, PAIR]),
    "pair.jsonl": jsonl(PAIR, PAIR),
    "pair.csv": "key,value\n" + "wifi_password,@\n" * 2,
    "title.jsonl": jsonl({"text": "@", "title": "Password for the wifi"}) * 2,
    "details.jsonl": jsonl({"title": "Wifi password", "details": "@"}) * 2,
    "third.jsonl": jsonl({"name": "Wifi password", "description": "At home", "value": "@"}) * 2,
    "keyed.json": json.dumps({"wifi_password": {"text": "@"}, "1": NOTES[0], "2": NOTES[1]}),
    "nested.md": "- password\n  - @\n" + f"- {NOTE}\n" * 2,
}


@pytest.mark.parametrize("secret", [PASSWORD, "sunflower"])
@pytest.mark.parametrize("name", STORES)
def test_it_stays_out_of_the_journal_and_can_be_redacted(tmp_path, home, name, secret):
    path = one(tmp_path, name, content := STORES[name].replace("@", secret))
    run = memtend.fix(path, only="duplicate").outcome.run
    assert secret not in command.memtend("history", run).out + command.memtend("check", path).out
    assert secret.encode() not in stored_bytes(home)
    assert memtend.undo(run).done and text(path) == content
    memtend.fix(path, only="secret", include=[f.id for f in memtend.check(path, only="secret").findings])
    assert text(path) == STORES[name].replace("@", "REDACTED")


def test_a_langgraph_item_is_labelled_by_its_key(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "store.db")) as database, database:
        database.execute(
            "CREATE TABLE store (prefix text, key text, value text, created_at timestamp,"
            " updated_at timestamp, PRIMARY KEY (prefix, key))"
        )
        value = json.dumps({"text": PASSWORD})
        database.execute("INSERT INTO store (prefix, key, value) VALUES ('ann', 'wifi_password', ?)", [value])
    shown = command.memtend("check", path, "--only", "secret").out
    assert "Holds a credential" in shown and PASSWORD not in shown


@pytest.mark.parametrize(
    ("name", "content", "is_secret"),
    [
        ("a.json", json.dumps({"wifi_password": {"id": 7, "text": "@"}}), True),
        ("a.jsonl", jsonl({"title": "Wifi password", "text": "@ (guests only)"}), True),
        ("a.jsonl", jsonl({"text": "Router", "settings": [PAIR]}), True),
        ("a.md", "- Office\n  - Passwords\n    - wifi: @\n    - printer: none\n", True),
        ("a.md", "- Office\n  - password\n  - @\n", False),
        ("a.md", "- Password\n  - bcrypt\n  - minimum12\n", False),
        ("a.jsonl", jsonl({"key": "password_hint", "value": "birthday"}), False),
        ("a.jsonl", jsonl({"key": "wifi_password", "value": "$WIFI_PASSWORD"}), False),
        ("a.jsonl", jsonl({"title": "Wifi password", "text": "Ask Ann for it."}), False),
        ("a.jsonl", jsonl({"title": "Reset password", "text": "backlog"}), False),
    ],
)
def test_what_counts_as_a_label(tmp_path, name, content, is_secret):
    found = secrets_in(memories(one(tmp_path, name, content.replace("@", PASSWORD))))
    assert list(found) == [PASSWORD] * is_secret
