"""Undo finds a source again although it would now be detected as something else."""

import pytest

import memtend
from tests.sources.files.tools import append, jsonl, one, text, write

FACT = "Backups go to the bucket kestrel."
COPIES = jsonl({"id": 1, "text": FACT}, {"id": 2, "text": FACT})
OTHER = jsonl({"id": 3, "text": "The logo is teal."})


def test_lines_in_a_json_file_that_the_fix_cut_down_to_one(tmp_path):
    path = one(tmp_path, "memory.json", COPIES)
    assert memtend.fix(path).outcome.done
    append(path, OTHER)
    memtend.undo()
    assert text(path) == COPIES + OTHER


@pytest.mark.parametrize(("name", "held"), [("a.jsonl", COPIES), ("a.md", f"- {FACT}\n- {FACT}\n")])
def test_a_folder_that_has_lost_a_file_and_become_a_project(tmp_path, name, held):
    folder = write(tmp_path / "memory", {name: held, "b.jsonl": OTHER})
    assert memtend.fix(folder).outcome.done
    (folder / "b.jsonl").rename(folder / "Makefile")
    assert (memtend.undo().exit_code, text(folder / name)) == (0, held)
