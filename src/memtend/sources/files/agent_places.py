"""Which memory a running agent reads, and which a file that it writes belongs to."""

from collections.abc import Iterable
from pathlib import Path

from memtend.sources.files.default_locations import is_project, matching, usual_places
from memtend.sources.files.known_agents import AGENTS
from memtend.sources.files.project import absolute


def session_places(project: Path, agent: str) -> list[Path]:
    """The project's memory, and what the agent keeps for all projects."""
    known = AGENTS[agent]
    shared = [pattern for pattern in (*known.memory.in_home, *known.rules.in_home) if "*" not in pattern]
    return [*usual_places(project, everywhere=False), *matching(known.own_folder(), shared)]


def place_holding(path: Path, project: Path, named: Iterable[Path]) -> Path | None:
    """The memory folder or file that a path belongs to, or will once it is written."""
    existing = {place.resolve() for place in (*usual_places(project, everywhere=True), *named)}
    patterns = [(project, name) for name in ("MEMORY.md", "memory", "memories")]
    for agent in AGENTS.values():
        for places in (agent.memory, agent.rules):
            patterns += [(project, pattern) for pattern in places.in_project]
            patterns += [(home, pattern) for home in agent.homes() for pattern in places.in_home]

    def is_usual(place: Path) -> bool:
        return any(
            place.match(pattern) and top.resolve() in place.parents[pattern.count("/") :][:1]
            for top, pattern in patterns
        )

    above = (place for file in (absolute(path), path.resolve()) for place in (file, *file.parents))
    return next((p for p in above if (p in existing or is_usual(p)) and not is_project(p)), None)
