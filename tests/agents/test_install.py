import json
from pathlib import Path

import pytest

from memtend.agents.profiles import PROFILES
from memtend.sources.files.known_agents import AGENTS
from tests.command import memtend

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
SETTINGS = {
    "absent": None,
    "empty": "{}",
    "one line": '{"model":"opus","hooks":{"SessionStart":[]}}',
    "tabs and CRLF": json.dumps({"hooks": {"SessionEnd": [THEIRS]}, "a": "é"}, indent="\t").replace(
        "\n", "\r\n"
    ),
    "no hooks yet": '\ufeff{\n    "hooks": {\n    },\n    "url": "http://localhost/*"\n}\n',
    "comments": '// mine\n{\n  /* "hooks": 1, */\n  "theme": "dark" // for now, }\n}\n',
}


def files(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("agent", PROFILES)
@pytest.mark.parametrize("style", SETTINGS)
def test_removing_gives_back_the_same_bytes(agent, style, home):
    folder = home / AGENTS[agent].home
    path = folder / PROFILES[agent].settings_file
    if SETTINGS[style] is not None:
        folder.mkdir()
        path.write_bytes(SETTINGS[style].encode())
    before = files(folder)
    assert f"hook {agent}" in memtend("install", agent, "--yes").out
    installed = files(folder)
    assert path.read_text().count(f"hook {agent}") == len(PROFILES[agent].hooks(""))
    assert "already" in memtend("install", agent, "--yes").out and files(folder) == installed
    assert memtend("install", agent, "--remove", "--yes").code == 0
    assert files(folder) == before


def test_it_shows_what_it_would_add_and_waits_for_a_yes(home):
    result = memtend("install", "claude-code")
    assert result.code == 2 and "PreToolUse" in result.out and "SKILL.md" in result.out
    assert not (home / ".claude").exists()


def test_later_changes_outlast_the_removal():
    memtend("install", "claude-code", "--project", "--yes")
    path, skill = Path(".claude/settings.json"), Path(".claude/skills/verify-memory/SKILL.md")
    settings = json.loads(path.read_text())
    assert settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].startswith("memtend hook")
    settings["hooks"]["PreToolUse"].append(THEIRS)
    settings["hooks"]["SessionEnd"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(settings | {"model": "opus"}, indent=2))
    skill.write_text("Mine now.")
    memtend("install", "claude-code", "--project", "--remove", "--yes")
    hooks = {"PreToolUse": [THEIRS], "SessionEnd": [{"hooks": THEIRS["hooks"]}]}
    assert path.read_text() == json.dumps({"hooks": hooks, "model": "opus"}, indent=2)
    assert skill.read_text() == "Mine now."


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": []}', '{"hooks": {"SessionStart": 1}}'])
def test_settings_that_cannot_be_read_stay(text, home):
    (path := home / ".claude" / "settings.json").parent.mkdir()
    path.write_text(text)
    result = memtend("install", "claude-code", "--yes")
    assert result.code == 2 and "Cannot read the hooks" in result.err and path.read_text() == text


def test_a_projects_link_to_elsewhere_is_not_followed(tmp_path):
    Path(".claude").symlink_to(tmp_path)
    assert "leads out of the project" in memtend("install", "claude-code", "--project", "--yes").err
    assert not files(tmp_path)
