"""Whether a Markdown file is an index, a topic, a log or instructions."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from memtend.model.memory import Role
from memtend.sources.files.instructions import is_instruction_file
from memtend.sources.files.markdown.agents import CORE_FILES, MORE_INDEX, Agent
from memtend.text.dates import DATE

_JOURNAL = re.compile(r"(?<![a-z])(?:(?:change|work|dev)?logs?|journal|diary|history)$")


@dataclass(frozen=True)
class MarkdownFileKind:
    """It follows from the file's name and folder."""

    role: Role = "note"
    is_index: bool = False
    is_topic: bool = False
    is_non_core: bool = False  # not a core file: what stands under a date as its heading is history
    is_journal: bool = False  # every dated note is history
    scope: str = ""  # whose notes they are, where a folder has a file for each user


def file_kind_of(agent: Agent, name: str, path: Path) -> MarkdownFileKind:
    inside = PurePosixPath(name)
    if is_instruction_file(Path(name)) or is_instruction_file(path):
        return MarkdownFileKind("instruction")
    is_regenerated = agent == "codex" and inside.parts[0] in ("rollout_summaries", "raw_memories.md")
    # A plan or decision with a date in its name, among Claude Code's topic files, is still a topic.
    is_topic = agent == "claude-code" and len(inside.parts) == 1 and not DATE.match(inside.name)
    if is_regenerated or (DATE.search("/".join(inside.parts[-3:]).replace("_", "-")) and not is_topic):
        return MarkdownFileKind("log")
    if inside.name in CORE_FILES or inside.name == "memory.md" or MORE_INDEX.fullmatch(inside.name):
        is_user = inside.name == "USER.md"
        scope = str(inside.parent) if is_user and inside.parts[1:] else ""
        return MarkdownFileKind(is_index=agent == "claude-code" and not is_user, scope=scope)
    return MarkdownFileKind(
        is_topic=agent == "claude-code" and inside.name.lower() != "readme.md",
        is_non_core=True,
        is_journal=_JOURNAL.search(inside.stem.lower()) is not None,
    )
