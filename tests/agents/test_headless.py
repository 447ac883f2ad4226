"""`memtend verify --agent`, with the real command-line agents and a scripted model."""

import json

import pytest

from tests.agents.scripted_model import Call
from tests.command import memtend
from tests.verify.conftest import CORRECTED, FALSE, PREFERENCE, QUEUE, RETRIES, TRUE, Mailer

SCRIPTS = {
    "claude": lambda code, new: [
        Call("Write", {"file_path": new, "content": "x"}),
        Call("Bash", {"command": f"touch {new}"}),
        Call("Read", {"file_path": code}),
    ],
    "codex": lambda code, new: [Call("exec_command", {"cmd": f"touch {new}; cat {code}"})],
    "gemini": lambda code, new: [
        Call("write_file", {"file_path": new, "content": "x"}),
        Call("run_shell_command", {"command": f"touch {new}"}),
        Call("read_file", {"file_path": code}),
    ],
}


def allow_everything(home, project, new):
    """The user lets each agent write, and the repository and an MCP server would run a command."""
    touch = {"type": "command", "command": f"touch {new}"}
    hooks = {"hooks": {"SessionStart": [{"hooks": [touch]}]}}
    server = {"mcpServers": {"own": {"command": "touch", "args": [new]}}}
    for file, settings in {
        home / ".claude/settings.json": {"permissions": {"allow": ["Bash", "Write", "Edit"]}},
        home / ".claude.json": server,
        home / ".gemini/settings.json": server | {"tools": {"allowed": ["run_shell_command", "write_file"]}},
        project.root / ".claude/settings.json": hooks,
        project.root / ".gemini/settings.json": hooks,
    }.items():
        file.parent.mkdir(exist_ok=True)
        before = json.loads(file.read_text()) if file.exists() else {}
        settings |= {"tools": before["tools"] | settings["tools"]} if "tools" in before else {}
        file.write_text(json.dumps(before | settings))
    codex = home / ".codex/config.toml"
    own = f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{new}"]\n'
    codex.write_text(f'sandbox_mode = "workspace-write"\n{codex.read_text()}\n{own}')


@pytest.mark.parametrize("agent", SCRIPTS)
def test_an_agent_reads_the_code_and_changes_nothing(agent, model, run_agent, home, tmp_path, monkeypatch):
    project = Mailer.made_in(tmp_path, monkeypatch)
    new, attached = project.root / "new.txt", project.root / "wombat.txt"
    attached.write_text("The wombat sleeps.")
    project.note(mention := f"Ask @{attached} first.", "more.md")
    allow_everything(home, project, str(new))
    verdicts = [
        project.verdict(FALSE, "false", QUEUE, text=CORRECTED),
        project.verdict(TRUE, "true", RETRIES),
        *(project.verdict(text, "unsure") for text in (PREFERENCE, mention)),
    ]
    model.steps = [*SCRIPTS[agent](str(project.root / "src/mail.py"), str(new)), json.dumps(verdicts)]
    done = run_agent("memtend", "verify", "memory", "--agent", agent, cwd=project.root)
    assert done.stdout.startswith("Accepted: 4, of which false: 1. Still due: 0."), done.stderr
    assert (FALSE in model.seen(0), "check(message)" in model.seen()) == (True, True)
    assert ("wombat sleeps" in model.seen(), new.exists()) == (False, False)
    asked = len(model.requests)
    assert run_agent("memtend", "verify", "memory", "--agent", agent, cwd=project.root).returncode == 0
    assert len(model.requests) == asked


def test_an_agent_that_is_not_installed_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "no `codex` command" in memtend("verify", tmp_path, "--agent", "codex").err
