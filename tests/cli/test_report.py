from pathlib import Path

from tests.command import memtend
from tests.sources.files.tools import write


def test_a_report_names_each_folder_once_and_from_the_home_folder():
    copies = "- The logo is teal.\n- The logo is teal.\n"
    write(
        Path.home() / ".claude" / "agent-memory", {f"{name}/MEMORY.md": copies for name in ("dev", "my ops")}
    )
    out = memtend("check", "--all").out
    assert str(Path.home()) not in out
    naming = [line.count("agent-memory") for line in out.splitlines() if "agent-memory" in line]
    assert naming == [1, 1, 1, 1, 2]  # what each session loads, the findings, and the next command
    assert "Next: memtend fix ~/.claude/agent-memory/dev ~/'.claude/agent-memory/my ops'" in out


def test_a_file_whose_name_starts_with_a_tilde_is_read():
    Path("~draft.md").write_text("- The logo is teal.\n")
    assert memtend("check", "~draft.md").out.startswith("Healthy")
