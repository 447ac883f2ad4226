"""Small things that happen at a terminal."""

import os
import subprocess
import sys

import pytest

from tests.command import memtend
from tests.tasks.scene import notes_file


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes")
def test_a_closed_pipe_is_not_taken_for_findings():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "memtend", "check", notes_file(["Use tabs."]), "--only", "expired"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_mistyped_map_key_is_refused_on_markdown(tmp_path):
    (tmp_path / "notes.md").write_text("- Use tabs.\n")
    result = memtend("check", tmp_path, "--map", "txet=body")
    assert result.code == 2 and "txet" in result.err


def test_a_read_only_file_is_skipped_even_by_root():
    notes = notes_file(["Use tabs."] * 2)
    before = notes.read_bytes()
    notes.chmod(0o444)
    assert "read-only" in memtend("fix", notes, "--yes").out
    assert notes.read_bytes() == before


def test_a_fix_that_deletes_a_file_says_so(tmp_path):
    for name in ("style", "style (1)"):
        (tmp_path / f"{name}.md").write_text("- Use tabs in every makefile.\n")
    (tmp_path / "MEMORY.md").write_text("- [Style](style.md)\n")
    fixes = [finding["fix"] for finding in memtend("check", tmp_path, "--format", "json").json["findings"]]
    summaries = [fix["summary"] for fix in fixes if fix and fix["safety"] == "safe"]
    assert summaries == ["Delete the file style (1).md"]
