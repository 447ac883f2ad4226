"""Safe and likely fixes leave equal words alone where they lean on different things."""

import json
import re
import tomllib
from pathlib import Path

import pytest

import memtend
from memtend.sources.files.markdown import note_context
from tests.sources.files.tools import one, text, tree, write

TWO_FACTS = {
    "two lists": "On staging\n\n- Debug logging is on.\n\nOn production\n\n- Debug logging is on.\n",
    "pronouns": "- Alpha uses Django.\n- It ships on Fridays.\n- Beta uses Rails.\n- It ships on Fridays.\n",
    "fields": "- Task: migrate billing\n- Status: done\n- Task: rebuild search\n- Status: done\n",
    "rules": "Runs the database.\n\nPrefers email.\n\n---\n\nDraws the icons.\n\nPrefers email.\n",
    "html": "<summary>Staging</summary>\n\n- Debug is on.\n\n<summary>Prod</summary>\n\n- Debug is on.\n",
    "code": "Run this next.\n\n```\nmake a\n```\n\nRun this next.\n\n```\nmake b\n```\n",
    "steps": "## Release procedure\n- Run the tests.\n- Bump the version.\n- Run the tests.\n",
    "answers": "Is staging public?\n\nNot yet.\n\nDo we ship to Norway?\n\nNot yet.\n",
    "code under items": "- Run this next.\n\n```\nmake a\n```\n\n- Run this next.\n\n```\nmake b\n```\n",
    "tables": "These hosts are old.\n\n| a |\n|---|\n\nThese hosts are old.\n\n| b |\n|---|\n",
    "preface again": "Never do this.\n\n- Push.\n\nDo this.\n\n- Test.\n\nNever do this.\n\n- Guess.\n",
    "labels as items": "- Alice:\n- Prefers tabs.\n- Bob:\n- Prefers tabs.\n",
    "bold items": "- **Staging**\n- Debug is on.\n- **Production**\n- Debug is on.\n",
    "loose nesting": "1. Staging cluster\n  - Debug is on.\n2. Production cluster\n  - Debug is on.\n",
    "parent again": "- On CI\n - Debug is on.\n- In Oslo\n - It rains.\n- On CI\n - Logs are off.\n",
    "comments": "<!-- staging -->\n- Debug is on.\n\n<!-- production -->\n- Debug is on.\n",
    "tags": "<staging>\n\n- Debug is on.\n\n</staging>\n\n<production>\n\n- Debug is on.\n\n</production>\n",
    "bare titles": "#Staging\n\nDebug is on.\n\nProduction\n\nDebug is on.\n",
    "people": "- Ines is the analyst.\n- Works from home.\n- Tariq is the tester.\n- Works from home.\n",
    "services": "- Mail is in Go.\n- The service runs on k3s.\n- Chat is in C.\n- The service runs on k3s.\n",
    "reasons": "Pin versions.\n\n**Why:** it broke a build.\n\nSign tags.\n\n**Why:** it broke a build.\n",
    "how to": "## How to publish\n- Build the site.\n- Clear the cache.\n- Build the site.\n",
    "two labels": "- **Given name:** Ola\n- **Login:** Ola\n",
    "arrows": "- Orders are copied shop -> ledger\n- Orders are copied shop <- ledger\n",
    "closed tags": "<b>Oslo</b>\n\n- Is shut.\n\n</div>\n<b>Bern</b>\n\n- Is shut.\n",
    "a title again": "Staging\n\nDebug is on.\n\nProduction\n\nLogs are kept.\n\nStaging\n\nMail is off.\n",
}
ONE_FACT = {
    "one list": "Some tips.\n\n- Use pnpm.\n- The tests need Redis.\n- Use pnpm.\n",
    "whole entries": "Use pnpm.\n\n---\n\nThe tests need Redis.\n\n---\n\nUse pnpm.\n",
    "a pronoun twice running": "- Alpha uses Django.\n- It ships on Fridays.\n- It ships on Fridays.\n",
    "one label": "- Tip: use pnpm\n- Tip: start Redis first\n- Tip: use pnpm\n",
    "fields of one record": "- Editor: Helix\n- Shell: fish\n- Editor: Helix\n",
    "code between": "- Use pnpm.\n- Build so.\n\n```\nmake\n```\n\n- Use pnpm.\n",
    "an agent's comments": "<!-- promoted: 17 -->\n- Use pnpm.\n<!-- promoted: 18 -->\n- Use pnpm.\n",
    "short paragraphs": "Likes tea\n\nUses Helix\n\nLikes tea\n",
    "round bullets": "• Use pnpm.\n• The tests need Redis.\n• Use pnpm.\n",
}


@pytest.mark.parametrize("notes", TWO_FACTS.values(), ids=TWO_FACTS)
def test_both_are_kept(tmp_path, notes):
    path = one(tmp_path, "notes.md", notes)
    memtend.fix(path, only="duplicate", likely=True)
    assert text(path) == notes


@pytest.mark.parametrize("notes", ONE_FACT.values(), ids=ONE_FACT)
def test_a_true_copy_still_goes(tmp_path, notes):
    assert len(memtend.fix(one(tmp_path, "notes.md", notes), only="duplicate", likely=True).outcome.done) == 1


@pytest.mark.parametrize(
    ("name", "matter"), [("db-copy.md", "---\nowner_team: billing\n---\n"), ("production/db.md", "")]
)
def test_a_topic_file_whose_frontmatter_or_folder_says_more_is_kept(tmp_path, name, matter):
    folder = write(tmp_path / "memory", {"MEMORY.md": "# Index\n", "db.md": "Runs Postgres 16.\n"})
    one(folder, name, f"{matter}Runs Postgres 16.\n")
    [finding] = memtend.fix(folder, only="duplicate").report.findings
    assert (finding.fix.safety, len(tree(folder))) == ("review", 3)


def test_records_under_keys_that_say_something_are_kept(tmp_path):
    keys = ("likes_tea", "owns_a_dog", "m1", "m2")
    path = one(tmp_path, "memory.json", json.dumps({key: {"value": "Yes, since childhood."} for key in keys}))
    memtend.fix(path, only="duplicate")
    assert list(json.loads(text(path)))[:2] == ["likes_tea", "owns_a_dog"]
    assert len(json.loads(text(path))) == 3


def test_each_pattern_of_wording_matches_its_examples():
    tables = tomllib.loads(Path(note_context.__file__).with_suffix(".toml").read_text("utf-8"))
    examples = [(table["pattern"], text) for table in tables.values() for text in table["examples"]]
    assert examples and [text for pattern, text in examples if not re.search(pattern, text)] == []
