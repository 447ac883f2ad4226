"""The instruction files that an agent loads beside its memory."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memtend.model.errors import LimitError, SourceError
from memtend.model.limits import MARKDOWN_BYTES
from memtend.model.snapshot import Instructions
from memtend.sources.files.disk import read_image, text_of

CLAUDE_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
PROJECT_INSTRUCTIONS = (*CLAUDE_INSTRUCTIONS, "AGENTS.md", "GEMINI.md")
WORKSPACE_INSTRUCTIONS = ("AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "HEARTBEAT.md")

_NAMES = frozenset(Path(name).name for name in (*PROJECT_INSTRUCTIONS, *WORKSPACE_INSTRUCTIONS))


def is_instruction_file(name: str) -> bool:
    return name in _NAMES or name.lower() == "claude.md" or name.endswith(("-instructions.md", ".mdc"))


def read_instructions(folder: Path, patterns: Iterable[str]) -> list[Instructions]:
    """Those of the files that exist and stay inside the folder."""
    paths = dict.fromkeys(path.resolve() for pattern in patterns for path in sorted(folder.glob(pattern)))
    found = []
    for path in paths:
        if path.is_relative_to(folder.resolve()):
            with suppress(SourceError, LimitError):  # the agent cannot load it either
                found.append(Instructions(str(path), text_of(read_image(path, MARKDOWN_BYTES))))
    return found
