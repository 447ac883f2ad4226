"""`fix --interactive` in a real terminal, and what the report and the brief lead with."""

import json
import os
import pty
import subprocess
import sys
import termios
from pathlib import Path

from tests.cli.test_check_and_fix import memtend, notes
from tests.sources.files.tools import write
from tests.tasks.scene import eventually

NOISE = ("HEARTBEAT_OK", "N/A", "Let me check the logs.")
FACT = "The tests need Redis."


def review(source, keys, editor=""):
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "memtend", "fix", source, "--interactive", "--yes"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command, env=os.environ | {"VISUAL": editor}, **streams) as process:
        for key in keys:
            screen = b""
            while b"[q] finish" not in screen:
                screen += os.read(keyboard, 4096)
            # Switching a terminal to single keys discards what was typed before.
            eventually(lambda: not termios.tcgetattr(keyboard)[3] & termios.ICANON)
            os.write(keyboard, key.encode())
        assert process.wait(60) == 0
    os.close(terminal)
    os.close(keyboard)
    return [json.loads(line)["text"] for line in Path(source).read_text().splitlines()]


def test_one_key_accepts_all_that_are_left_of_a_sort():
    assert len(review(notes(*NOISE, FACT), "na")) == 2


def test_going_back_takes_a_choice_back():
    source = notes(*NOISE, FACT)
    assert review(source, "ybdbq") == [*NOISE, FACT]
    assert memtend("check", source, "--format", "json").json["quiet"] == 0


def test_a_warning_with_no_fix_can_be_edited():
    source = notes("PR #41 is still open, and Dana owns it.", "PR #41 was merged.")
    editor = f"{sys.executable} -c \"import sys; open(sys.argv[1], 'w').write('Dana owns PR #41.')\""
    assert review(source, "e", editor) == ["Dana owns PR #41.", "PR #41 was merged."]


def test_the_report_gives_what_every_session_loads_and_leads_with_it(tmp_path):
    index = "- [A](a.md)\n- [Gone](gone.md)\n" + "".join(f"\n<{n}>" for n in range(47)) + "\n"
    folder = write(tmp_path / "memory", {"MEMORY.md": index, "a.md": f"{FACT}\n\n{FACT}\n"})
    report = memtend("check", folder, "--format", "json").json
    assert report["sources"][0]["session_start"] == {"tokens": len(index) // 4, "index_fullness": 0.25}
    assert [finding["check"] for finding in report["findings"]] == ["structure", "duplicate"]
    assert f"each session {len(index) // 4} tokens, index 25% full" in memtend("check", folder).out


def test_only_what_fits_of_an_index_is_loaded(tmp_path):
    folder = write(tmp_path / "memory", {"MEMORY.md": "".join(f"- {n:05}\n" for n in range(300))})
    [source] = memtend("check", folder, "--only", "structure", "--format", "json").json["sources"]
    assert source["session_start"] == {"tokens": 400, "index_fullness": 1.5}


def test_the_brief_is_one_round_of_work():
    source = notes(*(text for n in range(100) for text in [f"Server {n} is called host{n}."] * 2))
    out = memtend("check", source, "--only", "duplicate", "--format", "prompt").out
    assert len(out) < 10_000
    left = 100 - out.count('"id"')
    assert f"{left} more will be listed" in out
