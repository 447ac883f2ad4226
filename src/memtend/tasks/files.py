"""Reading a task file. It may have come with a cloned repository, so it grants nothing."""

import re
from pathlib import Path
from typing import NoReturn

import yaml

from memtend.checks.registry import NAMES
from memtend.model import limits
from memtend.model.errors import UsageError
from memtend.model.suggestions import unknown
from memtend.model.tasks import Task
from memtend.tasks.cron import next_tick

_KEYS = (
    "name display_name description agent_type default_task checks sources schedule execution schema_version"
)
# Open Agent Kit's keys for what memtend has no use for, or leaves to the user's settings.
_IGNORED_KEYS = (
    "is_builtin task_path maintained_files oak_queries ci_queries output_requirements style extra"
    " additional_tools"
)
_EXECUTION = "timeout_seconds max_turns model permission_mode provider"
_SCHEDULE = "cron timezone description enabled"
_NAME = re.compile(r"\w[\w .-]{0,99}")
_TIMEOUT_SECONDS, _LONGEST_SECONDS = 600, 86_400
_TURNS, _MOST_TURNS = 50, 500


class ForeignTaskError(UsageError):
    """The file is for one of Open Agent Kit's other agents."""


class _YamlSection:
    """A YAML mapping, kept as nodes so that every error has a line."""

    def __init__(self, file: Path, node: yaml.Node | None, what: str) -> None:
        self._file, self._node = file, node
        self._keys: dict[str, yaml.Node] = {}
        self._values: dict[str, yaml.Node] = {}
        if node is not None and not isinstance(node, yaml.MappingNode):
            self.fail("", f"{what} must be keys with values.")
        for key, value in node.value if node else ():
            name = str(key.value).lower() if isinstance(key, yaml.ScalarNode) else "?"
            repeated, self._keys[name] = name in self._keys, key
            if repeated:
                self.fail(name, f"'{name}' is given twice.")
            if not value.tag.endswith(":null"):
                self._values[name] = value

    def allow(self, known: str) -> "_YamlSection":
        for name in self._keys:
            if name not in known.split():
                self.fail(name, str(unknown("key", name, known.split())))
        return self

    def fail(self, key: str, cause: str, kind: type[UsageError] = UsageError) -> NoReturn:
        node = self._keys.get(key, self._node)
        raise kind(f"{self._file}:{node.start_mark.line + 1 if node else 1}: {cause}")

    def is_text(self, key: str) -> bool:
        return isinstance(self._values.get(key), yaml.ScalarNode)

    def text(self, key: str) -> str:
        if key in self._values and not self.is_text(key):
            self.fail(key, f"'{key}' must be text.")
        return str(self._values[key].value).strip() if key in self._values else ""

    def texts(self, key: str) -> list[str]:
        node = self._values.get(key)
        items = node.value if isinstance(node, yaml.SequenceNode) else [node] if node else []
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            self.fail(key, f"'{key}' must be a list of names.")
        return [item.value for item in items]

    def number(self, key: str, default: int, most: int) -> int:
        text = self.text(key) or str(default)
        if not re.fullmatch(r"[0-9]{1,9}", text) or not 1 <= int(text) <= most:
            self.fail(key, f"'{key}' must be a whole number from 1 to {most:,}.")
        return int(text)

    def section(self, key: str, known: str) -> "_YamlSection":
        return _YamlSection(self._file, self._values.get(key), f"'{key}'").allow(known)


def load_task(file: Path, root: Path) -> Task:
    """The task's sources are relative to `root`, and must lie inside it."""
    top = _YamlSection(file, _parse(file), "A task file")
    if (kind := top.text("agent_type").lower()) not in ("", "maintenance"):
        top.fail(
            "agent_type", f"agent_type is '{kind}', and memtend runs only 'maintenance'.", ForeignTaskError
        )
    top.allow(f"{_KEYS} {_IGNORED_KEYS}")
    if top.text("schema_version") not in ("", "1", "1.0"):
        top.fail("schema_version", "this memtend reads only schema_version 1.")
    name, prompt = top.text("name") or file.stem, top.text("default_task")
    if not _NAME.fullmatch(name):
        top.fail("name", "a name is up to 100 letters, digits, spaces, dots, dashes and underscores.")
    checks = " ".join(top.texts("checks")).lower().replace(",", " ").split()
    if bool(prompt) == bool(checks):
        top.fail("checks", "a task needs either 'default_task' (the prompt) or 'checks', and not both.")
    for check in checks:
        if check not in NAMES:
            top.fail("checks", str(unknown("check", check, NAMES)))
    execution = top.section("execution", _EXECUTION)
    cron, timezone = _schedule(top)
    return Task(
        name=name,
        display_name=top.text("display_name") or name,
        description=top.text("description"),
        file=str(file.absolute()),
        checks=tuple(checks),
        prompt=prompt or None,
        sources=tuple(_inside(root.resolve(), source, top) for source in top.texts("sources")),
        cron=cron or None,
        timezone=timezone or None,
        timeout_seconds=execution.number("timeout_seconds", _TIMEOUT_SECONDS, _LONGEST_SECONDS),
        max_turns=execution.number("max_turns", _TURNS, _MOST_TURNS),
    )


def _parse(file: Path) -> yaml.Node | None:
    try:
        if not file.is_file():
            raise UsageError(f"There is no task file at {file}.")
        if file.stat().st_size > limits.TASK_FILE_BYTES:
            raise UsageError(f"{file}: a task file may have at most {limits.TASK_FILE_BYTES:,} bytes.")
        node: yaml.Node | None = yaml.compose(file.read_bytes(), Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{file}:{line}: {error.problem}.") from error
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"{file}: {str(error).splitlines()[0]}.") from error
    except RecursionError:
        raise UsageError(f"{file}: it is nested too deeply.") from None
    return node


def _schedule(top: _YamlSection) -> tuple[str, str]:
    section, key = (
        (top, "schedule") if top.is_text("schedule") else (top.section("schedule", _SCHEDULE), "cron")
    )
    cron, timezone = section.text(key), section.text("timezone")
    for faulty_key, trial in ((key, (cron or "@daily", "UTC")), ("timezone", ("@daily", timezone or "UTC"))):
        try:
            next_tick(*trial)
        except UsageError as error:
            section.fail(faulty_key, str(error))
    return cron, timezone


def _inside(root: Path, source: str, top: _YamlSection) -> str:
    if (
        "://" in source
        or "\0" in source
        or source.startswith("~")
        or not (root / source).resolve().is_relative_to(root)
    ):
        top.fail(
            "sources", f"a task file may name only sources inside {root}. Name others on the command line."
        )
    return str(root / source)
