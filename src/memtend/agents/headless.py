"""Running a command-line agent as the reader of one batch, with tools that only read.

It starts in an empty folder, so that it loads none of the repository's settings, hooks or memory.
"""

import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from memtend.model.errors import ProviderError, UsageError
from memtend.text.display import one_line

if TYPE_CHECKING:
    from memtend.tasks.verify.reading import Reader

_BATCH_SECONDS = 1800
_OPTIONS = {
    "claude": "--print --safe-mode --strict-mcp-config --no-session-persistence --permission-mode dontAsk"
    " --tools Read,Grep,Glob",
    "codex": "exec --sandbox read-only --ephemeral --skip-git-repo-check --ignore-rules"
    " -c web_search=disabled --disable hooks --disable memories --disable apps --disable plugins",
    # Its plan mode is no guard: headless, it goes on to carry out the plan.
    "gemini": "--skip-trust --policy policy.toml --extensions none --allowed-mcp-server-names none",
}
_ADD_FOLDER = {"claude": "--add-dir", "gemini": "--include-directories"}
_GEMINI_POLICY = """\
rule = [
  { toolName = ["read_file", "grep_search", "glob", "list_directory"], decision = "allow", priority = 999 },
  { toolName = "*", decision = "deny", priority = 998 },
]
"""


def headless_reader(agent: str) -> "Reader":
    if not (program := shutil.which(agent)):
        raise UsageError(
            f"There is no `{agent}` command on the PATH. Install it and sign in, or name another."
        )

    def read(prompt: str, repository: str | None) -> str:
        options = _OPTIONS[agent].split()
        options += [_ADD_FOLDER[agent], repository] if repository and agent in _ADD_FOLDER else []
        with TemporaryDirectory(prefix="memtend-") as folder:
            Path(folder, "policy.toml").write_text(_GEMINI_POLICY, encoding="utf-8")
            if agent == "codex":  # its MCP servers run outside the sandbox
                for server in json.loads(_run([program, "mcp", "list", "--json"], folder)):
                    options += ["-c", f"mcp_servers.{server['name']}.enabled=false"]
            # An agent attaches the file that "@path" names. In a JSON reply, this escape is an @ again.
            return _run([program, *options], folder, prompt.replace("@", "\\u0040"))

    return read


def _run(command: list[str], folder: str, prompt: str = "") -> str:
    name = Path(command[0]).stem
    try:
        done = subprocess.run(
            command,
            input=prompt.encode(),
            cwd=folder,
            capture_output=True,
            timeout=_BATCH_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ProviderError(f"{name} did not finish a batch in {_BATCH_SECONDS // 60} minutes.") from None
    if done.returncode:
        said = (done.stdout.strip() or done.stderr.strip()).decode(errors="replace")
        raise ProviderError(
            f"{name} failed ({done.returncode}): {one_line(' '.join(said.splitlines()[-3:]), 400)}"
        )
    return done.stdout.decode(errors="replace")
