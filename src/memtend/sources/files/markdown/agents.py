"""Which agent a Markdown folder belongs to, and what that agent loads."""

import glob
import re
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from memtend.model.errors import SourceError
from memtend.model.snapshot import Instructions
from memtend.sources.files import agent_settings
from memtend.sources.files.disk import File, read_start
from memtend.sources.files.instructions import (
    PROJECT_INSTRUCTIONS,
    condition_of,
    is_instruction_file,
    read_instructions,
)
from memtend.sources.files.item_sequences import LINE_END
from memtend.sources.files.known_agents import AGENTS, CLAUDE, GEMINI, OPENCLAW, KnownAgent
from memtend.sources.files.markdown.hermes import SEPARATOR, lock_path
from memtend.sources.files.project import is_slug_folder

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
_MARKER_LENGTH = 110  # of the notice that OpenClaw puts where it cuts
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Excess(NamedTuple):
    """The first and the last line that an agent does not load, and why."""

    first: int
    last: int
    reason: str


@dataclass(frozen=True)
class Budget:
    """How much of a file its agent loads."""

    agent: str
    size: int
    lines: int | None = None  # with this, size is in bytes, and frontmatter and comments are free
    head: float = 1  # the shares of the size that are taken from the start and the end of a longer file
    tail: float = 0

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

    def overflow(self, text: str, body_line: int) -> Excess | None:
        counted = self.counted(text, body_line)
        sizes = (len(line.encode(errors="replace") if self.lines else line) + 1 for _, line in counted)
        ends = list(accumulate(sizes, initial=-1))
        if ends[-1] <= self.size and len(counted) <= (self.lines or len(counted)):
            return None
        room = self.size - (_MARKER_LENGTH if self.tail else 0)
        lost = [
            index
            for index in range(len(counted))
            if (ends[index + 1] > room * self.head or index >= (self.lines or len(counted)))
            and ends[index] < ends[-1] - room * self.tail
        ]
        if lost[0] == self.lines:
            reason = f"has {len(counted)} lines, and {self.agent} loads only the first {self.lines}"
        else:
            unit = "bytes" if self.lines else "characters"
            reason = f"has {ends[-1]:,} {unit}, and {self.agent}'s limit is {self.size:,}"
            reason += (
                ": it keeps the start and the end" if self.tail else "" if self.head else ": it loads none"
            )
        return Excess(counted[lost[0]][0], counted[lost[-1]][0], reason)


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
    has_core = any(any(folder.glob(pattern)) for pattern in OPENCLAW.memory.beside)
    is_placed = folder.name.startswith("workspace") and OPENCLAW.is_home(folder.parent)
    return has_notes + has_persona + has_core + is_placed >= 2


def has_separators(path: Path) -> bool:
    try:
        return path.is_file() and SEPARATOR.search(read_start(path, 1 << 14)) is not None
    except SourceError:
        return False  # reading the folder will report it


def budget_of(agent: Agent, folder: Path, name: str) -> Budget | None:
    known, path = _owner(agent, folder) or AGENTS.get(agent), Path("/", name)
    limits = [limit for key, limit in known.limits.items() if path.match(f"/{key}")] if known else []
    if not (known and limits):
        return None
    budget = Budget(known.title, **limits[0])
    if agent == "hermes":
        return replace(budget, size=agent_settings.hermes_limit(folder, name) or budget.size)
    if agent == "openclaw" and (size := agent_settings.openclaw_workspaces().get(folder.resolve())):
        return replace(budget, size=size if name == INDEX else min(size, budget.size))
    return budget


def is_always_loaded(agent: Agent, file: File, text: str) -> bool:
    """For a file with no budget. A memory bank's rules have the agent read its core files for each task."""
    if agent == "memory-bank":
        return re.sub(r"[_-]", "", file.name).lower().removesuffix(".md") in _MEMORY_BANK_CORE
    if is_instruction_file(file.path) or is_instruction_file(Path(file.name)):
        return not condition_of(text)
    return file.name == {"codex": "memory_summary.md", "claude-code": INDEX}.get(agent)


def instructions_of(agent: Agent, folder: Path, repository: Path | None) -> list[Instructions]:
    if agent == "openclaw":
        return read_instructions(folder, OPENCLAW.rules.beside)
    if agent in ("hermes", "codex"):
        return read_instructions(folder.parent, AGENTS[agent].rules.in_home)
    found, patterns = [], PROJECT_INSTRUCTIONS
    if owner := _owner(agent, folder):
        found = read_instructions(owner.own_folder(), owner.rules.in_home, imports_within=Path.home())
        patterns = (*owner.rules.in_project, f"{owner.home}/agents/{glob.escape(folder.name)}.md")
    return found + (read_instructions(repository, patterns, imports_within=repository) if repository else [])


def _owner(agent: Agent, folder: Path) -> KnownAgent | None:
    """Gemini CLI keeps its memory in the same form as Claude Code, so only the place tells them apart."""
    if agent == "claude-code" and GEMINI.is_home(folder.parent.parent.parent):
        return GEMINI
    return CLAUDE if agent == "claude-code" and (_is_claude(folder) or _is_moved(folder)) else None


def _is_moved(folder: Path) -> bool:
    files = agent_settings.claude_user_settings()
    return folder in map(agent_settings.claude_memory_folder, files)


def _is_claude(folder: Path) -> bool:
    above = folder.parent
    is_renamed = (
        folder.name == "memory" and above.parent.name == "projects" and CLAUDE.is_home(above.parents[1])
    )
    return is_slug_folder(above) or is_renamed or above.name in ("agent-memory", "agent-memory-local")


def _is_codex(folder: Path) -> bool:
    summary = folder / "memory_summary.md"
    return (
        _is_memories_of("codex", folder)
        or (folder / "raw_memories.md").is_file()
        or (summary.is_file() and read_start(summary, 4).strip()[:2] == "v1")
    )


def _is_hermes(folder: Path) -> bool:
    return _is_memories_of("hermes", folder) or any(
        lock_path(folder / name).exists() or has_separators(folder / name) for name in CORE_FILES
    )


def _is_memories_of(agent: Agent, folder: Path) -> bool:
    return folder.name in AGENTS[agent].memory.in_home and AGENTS[agent].is_home(folder.parent)
