"""Archiving memories from files, undoing that, and restoring them without the journal."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import memtend
from memtend.checks.shared.fixes import archiving
from memtend.engine.apply import apply
from memtend.engine.workspace import Workspace
from memtend.model.errors import UsageError
from memtend.model.run import Plan
from memtend.model.snapshot import Snapshot
from memtend.model.source import Capabilities
from memtend.service.settings import load_settings
from tests.command import memtend as run
from tests.sources.files.tools import append, jsonl, memories, one, source_at, text, texts, token, tree, write

NOTES = ("note", "log")
TOPIC = "---\nname: deploy\ndescription: How we deploy\n---\n\nDeploys go out from main.\n"
INDEX = "# Index\n\n- [Deploy](deploy.md) — how we ship\n- [Mail](mail.md) — the queue\n"
FOLDER = {"MEMORY.md": INDEX, "deploy.md": TOPIC, "mail.md": "Mail goes through a queue.\n"}
PAGE = (
    "# Team\n\n## Never\n\n- Deploy on Fridays 🚫\n- Skip the tests\n  - even small ones\n\n"
    "## Setup\n\nRun this first.\n\n```sh\nmake\n```\n\n**Why:**\n\nIt builds the parser.\n"
)
RECORDS = [{"id": n, "text": f"Fact {n}: café.", "extra": {"deep": [n, None]}} for n in range(3)]
ENTITY = {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Tea", "Cats", "Chess"]}
FILES = {
    "notes.md": PAGE,
    "windows.md": "\ufeff" + PAGE.replace("\n", "\r\n"),
    "bare.md": "- One thing\n- Another thing",
    "USER.md": "Likes tea.\n§\nHas a cat,\nand a dog.\n§\nPlays chess.",
    "notes.jsonl": jsonl(*RECORDS),
    "windows.jsonl": jsonl(*RECORDS).replace("\n", "\r\n"),
    "textless.json": json.dumps({"results": [{"id": 9, "text": None}, *RECORDS]}, indent=2),
    "lines.json": jsonl(*RECORDS),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 2, "results": RECORDS}, indent=4) + "\n",
    "keyed.json": json.dumps({f"m{r['id']}": r for r in RECORDS}, indent=1),
    "notes.csv": 'Export\r\nid;text;who\r\n1;"Two\r\nlines";ada\r\n2;Likes tea;bo\r\n3;Has a cat;cy\r\n',
    "graph.jsonl": jsonl(ENTITY, {"type": "relation", "from": "Ada", "to": "Ada", "relationType": "is"}),
}


def archive(path, chosen=lambda memory: memory.role in NOTES):
    source = source_at(path)
    findings = [
        snapshot.finding("stale", "info", "Old.", wanted, archiving(snapshot, wanted, "stale"))
        for snapshot in source.read(source.namespaces())
        if (wanted := list(filter(chosen, snapshot.memories)))
    ]
    with Workspace(load_settings()) as workspace:
        return apply(workspace, Plan(findings), [source])


def saying(words):
    return lambda memory: words in memory.text and memory.role != "file"


def is_deploy_file(memory):
    return memory.role == "file" and memory.id == "deploy.md"


def restore(path, words=""):
    return memtend.unarchive([entry.id for entry in memtend.archived(path) if words in entry.text], path)


def everything(root):
    return tree(root), sorted(root.rglob("*"))


@pytest.mark.parametrize("name", FILES)
def test_all_comes_back_byte_for_byte_by_undo_and_without_the_journal(tmp_path, name):
    path = one(tmp_path, name, FILES[name])
    before, count = everything(tmp_path), len(memories(path))
    outcome = archive(path)
    assert not memories(path)
    assert len(memtend.archived(path)) == count > 1
    assert memtend.undo(outcome.run).exit_code == 0
    assert everything(tmp_path) == before

    archive(path)
    shutil.rmtree(os.environ["MEMTEND_HOME"])
    archived = everything(tmp_path)
    restored = restore(path)
    assert everything(tmp_path) == before
    assert memtend.undo(restored.run).exit_code == 0
    assert everything(tmp_path) == archived


@pytest.mark.parametrize("name", FILES)
def test_what_went_in_two_runs_comes_back_in_its_order(tmp_path, name):
    path = one(tmp_path, name, FILES[name])
    for words in texts(path)[1::-1]:
        assert archive(path, saying(words)).done
    assert restore(path).exit_code == 0
    assert text(path) == FILES[name]


BLOCKS = [
    "# A",
    "## B",
    "### C",
    "**Why:**",
    "Never do these:",
    "- x{}",
    "1. y{}",
    "Prose {}.",
    "```\nc\n```",
]


@given(st.lists(st.tuples(st.sampled_from(BLOCKS), st.sampled_from(["\n", "\n\n"])), max_size=12), st.data())
def test_any_notes_come_back_under_their_headings(tmp_path_factory, blocks, data):
    content = "".join(block.format(n) + gap for n, (block, gap) in enumerate(blocks))
    path = one(tmp_path_factory.mktemp("page"), "notes.md", content)
    before = [(memory.heading, memory.text) for memory in memories(path)]
    chosen = {words for _, words in before if data.draw(st.booleans())}
    archive(path, lambda memory: memory.role == "note" and memory.text in chosen)
    assert restore(path).exit_code == 0
    assert [(memory.heading, memory.text) for memory in memories(path)] == before


def test_the_archive_is_readable_private_and_out_of_sight(tmp_path):
    path = one(tmp_path, "notes.md", PAGE)
    path.chmod(0o640)
    archive(tmp_path, saying("Skip the tests"))
    kept = tmp_path / ".memtend-archive" / "notes.md.yaml"
    assert "      - Skip the tests\n        - even small ones\n" in text(kept)
    (entry,) = yaml.safe_load(text(kept))
    assert (entry["memory"]["file"], entry["memory"]["under"]) == ("notes.md", ["# Team", "## Never"])
    assert kept.stat().st_mode & 0o777 == 0o600
    assert text(kept.with_name(".gitignore")) == "*\n"
    assert list(tmp_path.rglob("*.md")) == [path]
    assert not any("Skip" in words for words in texts(tmp_path))
    assert "is an archive" in run("check", kept).err


@pytest.mark.parametrize("rules", [".clinerules", ".kilocode/rules/memory-bank"])
def test_no_archive_lies_in_a_folder_that_is_loaded_whole(tmp_path, rules):
    folder = write(tmp_path / rules, {"notes.md": PAGE})
    archive(folder, saying("Fridays"))
    assert [path.name for path in folder.rglob("*")] == ["notes.md"]
    assert len(memtend.archived(tmp_path)) == len(restore(folder).done) == 1
    assert text(folder / "notes.md") == PAGE


def test_a_topic_file_takes_its_index_line_along(tmp_path):
    (write(tmp_path, FOLDER) / "deploy.md").chmod(0o640)
    before = everything(tmp_path)
    outcome = archive(tmp_path, is_deploy_file)
    assert not (tmp_path / "deploy.md").exists()
    assert text(tmp_path / "MEMORY.md") == "# Index\n\n- [Mail](mail.md) — the queue\n"
    assert not memtend.check(tmp_path).findings
    memtend.undo(outcome.run)
    assert everything(tmp_path) == before
    archive(tmp_path, lambda memory: memory.role == "file")
    assert len(restore(tmp_path).done) == 2
    assert everything(tmp_path) == before


def test_a_topic_file_that_is_stale_throughout_goes_whole(tmp_path):
    os.utime(write(tmp_path, FOLDER) / "deploy.md", (0, 0))
    assert "Archive this file" in run("fix", tmp_path, "--include", "stale", "--yes").out
    assert [entry.text for entry in memtend.archived(tmp_path)] == [TOPIC]
    assert "deploy" not in text(tmp_path / "MEMORY.md")


@given(st.text(st.sampled_from("a '\"#:-|\\\t\x85\u2028\x1b\ufeff😀é\n\r"), max_size=12))
def test_any_characters_survive_the_archive(tmp_path_factory, odd):
    path = one(tmp_path_factory.mktemp("odd"), "USER.md", content := f"First{odd}.\n§\nSecond.")
    assert archive(path, saying("First")).done
    restore(path)
    assert text(path).replace("\r", "\n").split("§")[0].strip() == f"First{odd}.".replace("\r", "\n")
    assert texts(path) == texts(one(path.parent, "MEMORY.md", content))


def test_a_folders_only_file_can_be_archived_and_undone(tmp_path):
    before = everything(write(tmp_path, {"deploy.md": TOPIC}))
    assert "name its folder" in archive(tmp_path / "deploy.md", is_deploy_file).skipped[0].reason
    assert memtend.undo(archive(tmp_path, is_deploy_file).run).exit_code == 0
    assert everything(tmp_path) == before


def test_a_section_goes_and_comes_back_as_one(tmp_path):
    path = one(tmp_path, "notes.md", PAGE + "\n## Last\n\n- Stays\n")
    archive(path, lambda memory: 9 <= memory.line < 21)
    assert text(path) == PAGE.partition("## Setup")[0] + "## Last\n\n- Stays\n"
    assert len(restore(path).done) == 1
    assert text(path) == PAGE + "\n## Last\n\n- Stays\n"


def test_notes_find_their_sections_in_a_file_that_has_grown(tmp_path):
    archive(path := one(tmp_path, "notes.md", PAGE))
    grown = {"# Team\n": "# Team\n\nNew intro.\n", "## Setup": "## Tools\n\n- Use uv\n\n## Setup"}
    content, expected = text(path), PAGE
    for old, new in grown.items():
        content, expected = content.replace(old, new), expected.replace(old, new)
    path.write_text(content)
    restore(path)
    assert text(path) == expected


def test_headings_that_are_gone_are_written_again(tmp_path):
    path = one(tmp_path, "notes.md", PAGE)
    archive(path, saying("Fridays"))
    path.write_text("# Team\n\n## Always\n\n- Write tests\n")
    restore(path)
    assert text(path) == "# Team\n\n## Always\n\n- Write tests\n\n## Never\n\n- Deploy on Fridays 🚫\n"


def test_a_row_comes_back_into_a_table_with_other_columns(tmp_path):
    path = one(tmp_path, "notes.csv", "id,text\n1,Likes tea\n2,Has a cat\n")
    archive(path, saying("tea"))
    path.write_text("text;mood;id\nHas a cat;calm;2\n")
    restore(path)
    assert text(path) == "text;mood;id\nLikes tea;;1\nHas a cat;calm;2\n"


@pytest.mark.parametrize(
    ("name", "since", "reason"),
    [
        ("keyed.json", json.dumps({"m0": {"text": "New."}}), "under the same key"),
        ("graph.jsonl", jsonl(ENTITY | {"name": "Bo"}), "no longer has 'Ada'"),
        ("notes.csv", "id;text\n", "no longer has the column 'who'"),
        ("array.json", jsonl(*RECORDS), "no longer in the format json"),
    ],
)
def test_what_has_no_place_any_more_stays_archived(tmp_path, name, since, reason):
    archive(path := one(tmp_path, name, FILES[name]))
    path.write_text(since)
    before = everything(tmp_path)
    assert reason in restore(path).skipped[0].reason
    assert everything(tmp_path) == before


def test_a_new_file_is_not_overwritten(tmp_path):
    archive(write(tmp_path, FOLDER), is_deploy_file)
    before = everything(write(tmp_path, {"deploy.md": "New.\n"}))
    assert "rename it first" in restore(tmp_path).skipped[0].reason
    assert everything(tmp_path) == before


def test_undoing_an_earlier_run_keeps_a_later_ones_entries(tmp_path):
    path = one(tmp_path, "notes.jsonl", FILES["notes.jsonl"])
    first, _ = archive(path, saying("Fact 0")), archive(path, saying("Fact 2"))
    append(path, jsonl({"text": "Later."}))
    assert memtend.undo(first.run).exit_code == 0
    assert texts(path) == ["Fact 0: café.", "Fact 1: café.", "Later."]
    assert [json.loads(entry.text) for entry in memtend.archived(path)] == RECORDS[2:]


def test_undo_keeps_in_the_archive_what_it_does_not_put_back(tmp_path):
    users = ["ada", "ada", "bo"]
    path = one(
        tmp_path, "notes.jsonl", jsonl(*(r | {"user_id": u} for r, u in zip(RECORDS, users, strict=True)))
    )
    first, _ = archive(path, saying("Fact 0")), archive(path, saying("Fact 1"))
    assert "archive restore" in memtend.undo(first.run).skipped[0].reason
    assert len(restore(path).done) == 2
    assert texts(path) == [record["text"] for record in RECORDS]


def test_the_archive_is_written_before_the_text_leaves(tmp_path):
    source = source_at(write(tmp_path, FOLDER))
    (snapshot,) = source.read(source.namespaces())
    edits = source.capture(
        [archiving(snapshot, list(filter(is_deploy_file, snapshot.memories)), "old")]
    ).edits
    assert [Path(edit.unit).name for edit in edits] == ["deploy.md.yaml", "MEMORY.md", "deploy.md"]


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"notes.jsonl": jsonl({"text": "The old box.", "password": "swordfish"})}, saying("old box")),
        ({"notes.md": f"# Key {token()}\n\n- The old box.\n"}, saying("old box")),
        (FOLDER | {"MEMORY.md": INDEX.replace("ship", token())}, is_deploy_file),
        (FOLDER | {"deploy.md": f"{TOPIC}\n```\n{token()}\n```\n"}, is_deploy_file),
    ],
)
def test_a_credential_must_be_redacted_before_it_is_archived(tmp_path, files, chosen):
    before = everything(write(tmp_path, files))
    assert "redact it before archiving" in archive(tmp_path, chosen).skipped[0].reason
    assert everything(tmp_path) == before
    memtend.fix(tmp_path, include=[f.id for f in memtend.check(tmp_path, only="secret").findings])
    assert archive(tmp_path, chosen).done


def test_a_redaction_reaches_an_archived_repeat_of_the_secret(tmp_path):
    path = one(tmp_path, "notes.md", "- We tried Xk7qLm29vRt on the old box.\n")
    assert archive(path).done
    append(path, "- The root password is Xk7qLm29vRt\n")
    memtend.fix(path, include=[finding.id for finding in memtend.check(path, only="secret").findings])
    assert not any(b"Xk7qLm29vRt" in content for content, _ in tree(tmp_path).values())
    restore(path)
    assert "We tried REDACTED on the old box." in texts(path)


@pytest.mark.parametrize("damage", ["- id: [", "- id: 1\n"])
def test_a_damaged_archive_is_reported_and_not_overwritten(tmp_path, damage):
    before = everything(write(tmp_path, {"notes.md": PAGE, ".memtend-archive/notes.md.yaml": damage}))
    assert "is damaged" in archive(tmp_path).skipped[0].reason
    assert "is damaged" in run("archive", "list", tmp_path).err
    assert everything(tmp_path) == before


def test_an_archive_reaches_nothing_outside_its_folder(tmp_path):
    folder, outside = write(tmp_path / "memory", {"notes.md": PAGE}), write(tmp_path / "out", {"a.md": "A"})
    archive(folder, saying("Fridays"))
    (folder / ".memtend-archive/notes.md.yaml").rename(folder / ".memtend-archive/..%2Fout%2Fa.md.yaml")
    assert not memtend.archived(folder)
    assert not memtend.archived(tmp_path)
    shutil.rmtree(folder / ".memtend-archive")
    (folder / ".memtend-archive").symlink_to(outside)
    assert "symlink" in archive(folder).skipped[0].reason


def test_from_the_command_line(tmp_path):
    old = {"body": "Allergic to peanuts.", "created_at": "2020-01-01"}
    over = {"body": "The office is shut.", "expires_at": "2020-02-01"}
    path = one(tmp_path, "notes.jsonl", jsonl(old, over))
    assert run("fix", path, "--yes").code == 0
    assert text(path) == jsonl(old)
    assert "Archive this memory" in run("fix", path, "--include", "stale", "--yes").out
    listed = run("archive", "list", path, "--format", "json").json
    assert [(e["reason"], json.loads(e["text"])) for e in listed] == [("expired", over), ("stale", old)]
    assert "peanuts" in run("archive", "list", tmp_path).out
    assert "no archived memory" in run("archive", "restore", "ffffffffffff", "--source", path).err
    assert "Restored 1 memory" in run("archive", "restore", listed[1]["id"][:8], "--source", path).out
    assert text(path) == jsonl(old)
    assert run("archive", "restore", "--all", "--source", path, "--yes").code == 0
    assert text(path) == jsonl(old, over)


def test_a_source_with_no_archive_refuses_rather_than_deletes():
    can = Capabilities(changes=frozenset({"retire"}))
    with pytest.raises(UsageError, match="has no archive"):
        archiving(Snapshot(source="db", namespace="n", capabilities=can, memories=()), [], "stale")
