"""A redaction reaches the secret where nothing names it, and under a source's earlier names."""

import base64
import os
import random
from pathlib import Path

import pytest

import memtend
from tests.command import memtend as command
from tests.sources.files.tools import jsonl, one, token

PASSWORD = "Zq" + random.Random(5).randbytes(6).hex()
NAMED, BARE = f"The db password is {PASSWORD} for now.", f"Log in with {PASSWORD} on the box."


def holding(folder):
    files = [path for root in (folder, os.environ["MEMTEND_HOME"]) for path in Path(root).rglob("*")]
    return [path.name for path in files if path.is_file() and PASSWORD.encode() in path.read_bytes()]


@pytest.mark.parametrize("kind", ["markdown", "json_lines", "own_sqlite", "langgraph_sqlite"])
def test_a_bare_repeat_is_masked_and_redacted(build, tmp_path, kind):
    store = build(kind, [BARE, NAMED, BARE[:-1], "The tests need Redis."])
    assert PASSWORD not in repr(memtend.check(store.location, **store.options).findings)
    assert memtend.fix(store.location, include="secret", only="secret", **store.options).outcome.done
    assert not holding(tmp_path)


@pytest.mark.parametrize("linked", [True, False], ids=["link", "move"])
def test_the_journal_of_another_name_is_cleared(tmp_path, linked):
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    (second if linked else first).write_text(jsonl({"text": NAMED}, {"text": NAMED}))
    if linked:
        first.symlink_to(second)
    assert memtend.fix(first).outcome.done
    if not linked:
        first.rename(second)
    memtend.fix(second, include="secret")
    assert not holding(tmp_path)


def test_the_counts_by_tag_are_masked(tmp_path):
    path = one(
        tmp_path, "notes.jsonl", jsonl({"text": "Push there.", "tags": [f"repo:https://{token()}@h/r"]})
    )
    assert token() not in command("check", path).out + command("check", path, "--format", "json").out


@pytest.mark.parametrize("header", ["", "Proc-Type: 4,ENCRYPTED\n"])
def test_a_private_key_with_a_blank_line_is_redacted_whole(tmp_path, header):
    body = base64.encodebytes(random.Random(3).randbytes(200)).decode()
    kind = "PGP PRIVATE KEY BLOCK-----"
    path = one(
        tmp_path, "notes.md", f"Signing.\n\n-----BEGIN {kind}\n{header}\n{body}-----END {kind}\n\nMore.\n"
    )
    memtend.fix(path, include="secret")
    assert path.read_text() == "Signing.\n\nREDACTED\n\nMore.\n"


def test_a_redacted_title_row_gains_no_cells(tmp_path):
    path = one(tmp_path, "notes.csv", f"Made with {token()}\nid,text\n1,Likes tea.\n")
    memtend.fix([path], include="secret")
    assert path.read_text() == "Made with REDACTED\nid,text\n1,Likes tea.\n"
