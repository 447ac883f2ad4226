"""The instruction files that an agent loads beside its memory."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from memtend.model.errors import LimitError, SourceError
from memtend.model.limits import MARKDOWN_BYTES
from memtend.model.snapshot import Instructions
from memtend.sources.files.disk import read_image, text_of
from memtend.sources.files.known_agents import AGENTS
from memtend.sources.files.listing import MARKDOWN_SUFFIXES

PROJECT_INSTRUCTIONS = tuple(name for agent in AGENTS.values() for name in agent.rules.in_project)

_ALL = [name for agent in AGENTS.values() for name in (*agent.rules.in_home, *agent.rules.beside)]
_NAMES = {PurePosixPath(name).name for name in (*PROJECT_INSTRUCTIONS, *_ALL) if name.endswith(".md")}
_FOLDERS = [name for name in PROJECT_INSTRUCTIONS if not name.endswith(".md")]
_FRONTMATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)\n---", re.DOTALL)
_CONDITION = re.compile(r"^(paths|globs|applyTo|alwaysApply|trigger):(.*(?:\n[ \t-].*)*)", re.MULTILINE)
_ALWAYS = {"alwaysApply": ("true",), "trigger": ("always_on",), "applyTo": ("**", "**/*"), "paths": ("**",)}
_IMPORT = re.compile(r"^ *```.*?(?:^ *```|\Z)|`[^`\n]*`|(?<!\S)@(\S*[\w/])", re.MULTILINE | re.DOTALL)
_IMPORT_DEPTH = 5


def is_instruction_file(path: Path) -> bool:
    name = path.name
    if name in _NAMES or name.lower() == "claude.md" or name.endswith(("-instructions.md", ".mdc")):
        return True
    where = f"{path.as_posix()}/"
    return any(f"/{folder}/" in where for folder in _FOLDERS) or any(
        agent.is_home(parent.parent)
        for agent in AGENTS.values()
        for folder in agent.rules.in_home
        if f"/{folder}/" in where
        for parent in path.parents
        if parent.name == folder
    )


def condition_of(text: str) -> str:
    """What a rule file's frontmatter limits it to, such as some paths. Empty if it is always loaded."""
    found = _CONDITION.findall(matter[1]) if (matter := _FRONTMATTER.match(text)) else []
    values = {key: " ".join(re.findall(r"[^\s\"'\[\],-][^\s\"'\[\],]*", value)) for key, value in found}
    if any(value in _ALWAYS.get(key, ()) for key, value in values.items()):
        return ""
    return " ".join(f"{key}: {value}" for key, value in sorted(values.items()) if value)


def read_instructions(
    folder: Path, patterns: Iterable[str], *, imports_within: Path | None = None
) -> list[Instructions]:
    """Those of the files that are always loaded and stay inside the folder, and their `@path` imports."""
    places = [place for pattern in patterns for place in sorted(folder.glob(pattern))]
    below = (sorted(f for f in p.rglob("*") if f.suffix in MARKDOWN_SUFFIXES) or [p] for p in places)
    bounds = [bound.resolve() for bound in (folder, imports_within) if bound]
    pending = [(path, 0) for paths in below for path in paths]
    found: dict[Path, Instructions] = {}
    for named, depth in pending:  # grows as it goes
        with suppress(SourceError, LimitError, ValueError):  # the agent cannot load it either
            path = Path(os.path.realpath(named))
            if path in found or not any(map(path.is_relative_to, bounds)):
                continue
            if (text := text_of(read_image(path, MARKDOWN_BYTES))) and (depth or not condition_of(text)):
                found[path] = Instructions(str(path), text)
                names = (
                    _IMPORT.findall(text) if imports_within and depth < _IMPORT_DEPTH and "@" in text else ()
                )
                pending += [(path.parent / os.path.expanduser(name), depth + 1) for name in names if name]  # noqa: PTH111
    return list(found.values())
