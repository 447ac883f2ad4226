"""Which agent a Markdown folder belongs to, and what that agent loads."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memtend.model.errors import SourceError
from memtend.model.snapshot import Instructions
from memtend.sources.files import instructions
from memtend.sources.files.disk import read_start
from memtend.sources.files.instructions import is_instruction_file, read_instructions
from memtend.sources.files.item_sequences import LINE_END
from memtend.sources.files.markdown.hermes import SEPARATOR, lock_path
from memtend.sources.files.project import agent_home, is_slug_folder

Agent = Literal["claude-code", "openclaw", "hermes", "codex", "memory-bank", "markdown"]

INDEX = "MEMORY.md"
MORE_INDEX = re.compile(r"MEMORY-more(?:-\d+)?\.md")
CORE_FILES = (INDEX, "USER.md")

_MEMORY_BANK_CORE = (
    "projectbrief",
    "productcontext",
    "activecontext",
    "systempatterns",
    "techcontext",
    "progress",
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HERMES_LIMIT = r"(?m)^\s+{}_char_limit: *(\d+)"


@dataclass(frozen=True)
class Budget:
    """How much of a file its agent loads."""

    agent: str
    size: int
    lines: int | None = None  # with this, size is in bytes, and frontmatter and comments are free

    def counted(self, text: str, body_line: int) -> list[tuple[int, str]]:
        """The lines that count against the budget, with their numbers."""
        text = LINE_END.sub("\n", text.rstrip().lstrip("\ufeff"))
        if not self.lines:
            return list(enumerate(text.split("\n"), 1))
        marked = _COMMENT.sub(lambda comment: "\0" + "\n\0" * comment[0].count("\n"), text)
        lines = list(enumerate(marked.split("\n"), 1))[body_line:]
        return [(n, line.replace("\0", "")) for n, line in lines if "\0" not in line or line.strip("\0 ")]

    def fullness(self, counted: list[tuple[int, str]]) -> float:
        """The share that these lines take of the limit that is the nearer."""
        text = "\n".join(line for _, line in counted)
        if not self.lines:
            return len(text) / self.size
        return max(len(text.encode(errors="replace")) / self.size, len(counted) / self.lines)

    def overflow(self, text: str, body_line: int) -> tuple[int, str] | None:
        """The first line that does not fit, and why."""
        counted = self.counted(text, body_line)
        sizes = [len(line.encode(errors="replace") if self.lines else line) + 1 for _, line in counted]
        used = -1
        for count, ((number, _), size) in enumerate(zip(counted, sizes, strict=True), 1):
            used += size
            if self.lines and count > self.lines:
                return number, f"has {len(counted)} lines, and {self.agent} loads only the first {self.lines}"
            if used > self.size:
                unit = "bytes" if self.lines else "characters"
                return number, f"has {sum(sizes) - 1:,} {unit}, and {self.agent}'s limit is {self.size:,}"
        return None


def agent_of(folder: Path) -> Agent:
    if any(_is_codex(parent) for parent in (folder, *folder.parents[:3])):
        return "codex"
    if _is_hermes(folder):
        return "hermes"
    if _is_claude(folder):
        return "claude-code"
    if is_workspace(folder):
        return "openclaw"
    if (folder / INDEX).is_file():
        return "claude-code"
    return "memory-bank" if folder.name in ("memory-bank", "memory_bank", "cline_docs") else "markdown"


def is_workspace(folder: Path) -> bool:
    """OpenClaw keeps daily notes under memory/, beside MEMORY.md and its persona."""
    has_notes = (folder / "memory").is_dir() and not (folder / "memory" / INDEX).exists()
    has_persona = (folder / "SOUL.md").is_file() and not (folder / "memories").is_dir()
    has_core = (folder / INDEX).is_file() or (folder / "memory.md").is_file()
    return has_notes + has_persona + has_core >= 2


def has_separators(path: Path) -> bool:
    try:
        return path.is_file() and SEPARATOR.search(read_start(path, 1 << 14)) is not None
    except SourceError:
        return False  # reading the folder will report it


def budget_of(agent: Agent, folder: Path, name: str) -> Budget | None:
    if agent == "claude-code" and name == INDEX:
        return Budget("Claude Code", 25_000, lines=200)
    if agent == "openclaw" and name in CORE_FILES:
        return Budget("OpenClaw", 20_000)
    if agent == "hermes" and name in CORE_FILES:
        key, usual = ("memory", 2200) if name == INDEX else ("user", 1375)
        settings = "".join(found.text for found in read_instructions(folder.parent, ["config.yaml"]))
        chosen = re.search(_HERMES_LIMIT.format(key), settings)
        return Budget("Hermes", int(chosen[1]) if chosen else usual)
    return None


def is_always_loaded(agent: Agent, name: str) -> bool:
    """For a file with no budget. A memory bank's rules have the agent read its core files for each task."""
    if agent == "memory-bank":
        return re.sub(r"[_-]", "", name).lower().removesuffix(".md") in _MEMORY_BANK_CORE
    return name == "memory_summary.md" if agent == "codex" else is_instruction_file(name)


def instructions_of(agent: Agent, folder: Path, repository: Path | None) -> list[Instructions]:
    if agent == "openclaw":
        return read_instructions(folder, instructions.WORKSPACE_INSTRUCTIONS)
    if agent == "hermes":
        return read_instructions(folder.parent, ["SOUL.md"])
    if agent == "codex":
        return read_instructions(folder.parent, ["AGENTS.md"])
    found = []
    patterns: tuple[str, ...] = (*instructions.PROJECT_INSTRUCTIONS, ".clinerules", ".clinerules/*.md")
    if _is_claude(folder):
        found = read_instructions(agent_home(".claude"), ["CLAUDE.md", "rules/*.md"])
        patterns = (
            *instructions.CLAUDE_INSTRUCTIONS,
            ".claude/rules/*.md",
            f".claude/agents/{folder.name}.md",
        )
    return found + (read_instructions(repository, patterns) if repository else [])


def _is_claude(folder: Path) -> bool:
    return is_slug_folder(folder.parent) or folder.parent.name in ("agent-memory", "agent-memory-local")


def _is_codex(folder: Path) -> bool:
    summary = folder / "memory_summary.md"
    return (
        _is_memories_of(".codex", folder)
        or (folder / "raw_memories.md").is_file()
        or (summary.is_file() and read_start(summary, 4).strip()[:2] == "v1")
    )


def _is_hermes(folder: Path) -> bool:
    return _is_memories_of(".hermes", folder) or any(
        lock_path(folder / name).exists() or has_separators(folder / name) for name in CORE_FILES
    )


def _is_memories_of(home: str, folder: Path) -> bool:
    return folder.name == "memories" and (folder.parent.name == home or folder.parent == agent_home(home))
