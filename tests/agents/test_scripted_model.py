import pytest

from tests.agents.scripted_model import Call


@pytest.mark.parametrize(
    ("command", "call"),
    [
        (("claude", "-p", "Read it."), lambda path: Call("Read", {"file_path": path})),
        (
            ("codex", "exec", "--skip-git-repo-check", "Read it."),
            lambda path: Call("exec_command", {"cmd": f"cat {path}"}),
        ),
        (("gemini", "-p", "Read it."), lambda path: Call("read_file", {"file_path": path})),
    ],
    ids=["claude", "codex", "gemini"],
)
def test_an_agent_follows_the_script(command, call, model, run_agent, tmp_path):
    (tmp_path / "a.txt").write_text("The wombat sleeps.")
    model.steps = [call(str(tmp_path / "a.txt")), "It is read."]
    done = run_agent(*command, cwd=tmp_path)
    assert "It is read." in done.stdout, done.stderr
    assert "The wombat sleeps." in model.seen()
