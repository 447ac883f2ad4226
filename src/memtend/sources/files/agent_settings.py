"""What agents' own settings say about where their memory is, and how much of it they load."""

import json
import os
import re
from pathlib import Path
from typing import Any

from memtend.model.errors import SourceError
from memtend.sources.files.disk import read_start
from memtend.sources.files.known_agents import CLAUDE, OPENCLAW

_LARGEST = 1 << 20  # bytes
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")
CLAUDE_PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")


def claude_user_settings() -> list[Path]:
    managed = [Path(folder, "managed-settings.json") for folder in _MANAGED]
    return [CLAUDE.own_folder() / "settings.json", *filter(Path.is_absolute, managed)]


def claude_memory_folder(settings: Path) -> Path | None:
    return _path(_table(_read(settings)).get("autoMemoryDirectory"))


def openclaw_workspaces() -> dict[Path, int | None]:
    """The workspaces that OpenClaw's settings name or imply, each with its `bootstrapMaxChars`."""
    homes = OPENCLAW.homes()
    files = [Path(os.environ.get("OPENCLAW_CONFIG_PATH") or homes[0] / "openclaw.json").expanduser()]
    files += [home / "openclaw.json" for home in homes[1:]]
    found: dict[Path, int | None] = {}
    for home, file in reversed(list(zip(homes, files, strict=True))):
        agents = _table(_table(_read(file)).get("agents"))
        defaults, older = _table(agents.get("defaults")), agents.get("list")
        entries = {name: _table(entry) for name, entry in _table(agents.get("entries")).items()}
        entries |= {str(e.get("id")): e for e in map(_table, older if isinstance(older, list) else ())}
        root = _path(defaults.get("workspace"))
        usual = (root, _path(os.environ.get("OPENCLAW_WORKSPACE_DIR")), home / "workspace")
        settings = {folder: defaults for folder in usual if folder}
        for name, entry in entries.items():
            implied = (root or home) / (name if root else f"workspace-{name}")
            inherited = next(filter(None, usual)) if len(entries) == 1 else implied
            settings[_path(entry.get("workspace")) or inherited] = defaults | entry
        for folder, values in settings.items():
            size = values.get("bootstrapMaxChars")
            found[folder.resolve()] = size if isinstance(size, int) and size > 0 else None
    return found


def hermes_limit(folder: Path, name: str) -> int | None:
    key = Path(name).stem.lower()
    chosen = re.search(rf"(?m)^\s+{key}_char_limit: *(\d+)", _text(folder.parent / "config.yaml"))
    return int(chosen[1]) if chosen else None


def _text(file: Path) -> str:
    try:
        return read_start(file, _LARGEST) if os.path.isfile(file) else ""  # noqa: PTH113  it never raises
    except SourceError:
        return ""


def _read(file: Path) -> Any:
    """None if the agent cannot read it either."""
    try:
        try:
            return json.loads(text := _text(file) or "{}")
        except ValueError:
            import json5  # OpenClaw's format; slow, so JSON is tried first

            return json5.loads(text) if file.parent.name != ".claude" else None
    except (ValueError, RecursionError):
        return None


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _path(value: Any) -> Path | None:
    is_text = isinstance(value, str) and value.isprintable()
    path = Path(os.path.expanduser(value) if is_text else "")  # noqa: PTH111  Path's raises for "~x"
    return path if path.is_absolute() else None
