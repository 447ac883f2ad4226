"""A safe fix leaves equal words alone where they lean on different things."""

import pytest

import memtend
from tests.sources.files.tools import one, text

TWO_FACTS = {
    "two lists": "On staging\n\n- Debug logging is on.\n\nOn production\n\n- Debug logging is on.\n",
    "pronouns": "- Alpha uses Django.\n- It ships on Fridays.\n- Beta uses Rails.\n- It ships on Fridays.\n",
    "fields": "- Task: migrate billing\n- Status: done\n- Task: rebuild search\n- Status: done\n",
    "rules": "Runs the database.\n\nPrefers email.\n\n---\n\nDraws the icons.\n\nPrefers email.\n",
    "html": "<summary>Staging</summary>\n\n- Debug is on.\n\n<summary>Prod</summary>\n\n- Debug is on.\n",
    "code": "Run this next.\n\n```\nmake a\n```\n\nRun this next.\n\n```\nmake b\n```\n",
    "steps": "## Release procedure\n- Run the tests.\n- Bump the version.\n- Run the tests.\n",
    "answers": "Is staging public?\n\nNot yet.\n\nDo we ship to Norway?\n\nNot yet.\n",
}
ONE_FACT = {
    "one list": "Some tips.\n\n- Use pnpm.\n- The tests need Redis.\n- Use pnpm.\n",
    "whole entries": "Use pnpm.\n\n---\n\nThe tests need Redis.\n\n---\n\nUse pnpm.\n",
    "a pronoun twice running": "- Alpha uses Django.\n- It ships on Fridays.\n- It ships on Fridays.\n",
    "one label": "- Tip: use pnpm\n- Tip: start Redis first\n- Tip: use pnpm\n",
    "fields of one record": "- Editor: Helix\n- Shell: fish\n- Editor: Helix\n",
    "code between": "- Use pnpm.\n\n```\nmake\n```\n\n- Use pnpm.\n",
}


@pytest.mark.parametrize("notes", TWO_FACTS.values(), ids=TWO_FACTS)
def test_both_are_kept(tmp_path, notes):
    path = one(tmp_path, "notes.md", notes)
    memtend.fix(path, only="duplicate")
    assert text(path) == notes


@pytest.mark.parametrize("notes", ONE_FACT.values(), ids=ONE_FACT)
def test_a_true_copy_still_goes(tmp_path, notes):
    assert len(memtend.fix(one(tmp_path, "notes.md", notes), only="duplicate").outcome.done) == 1
