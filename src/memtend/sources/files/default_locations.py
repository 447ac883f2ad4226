"""Where agents keep their memory when nobody says otherwise."""

import json
import os
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from memtend.sources.files.instructions import PROJECT_INSTRUCTIONS
from memtend.sources.files.listing import MARKDOWN_SUFFIXES, RECORD_SUFFIXES
from memtend.sources.files.project import SLUG_LENGTH, agent_home, git_root, slug_of

_PATTERNS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
IN_AGENT_HOME: dict[str, list[str]] = _PATTERNS["in_agent_home"]


def usual_places(project: Path, *, everywhere: bool) -> list[Path]:
    """The places that hold memory: this project's, and with `everywhere` those of every agent."""
    project = project.resolve()
    root = git_root(project) or project
    root = project if root == Path.home().resolve() else root
    places = [place for folder in (project, root) for place in places_in_project(folder)]
    claude = agent_home(".claude")
    for slug in map(slug_of, (project, root, _main_work_tree(root))):
        pattern = slug if len(slug) <= SLUG_LENGTH else f"{slug[:SLUG_LENGTH]}-*"
        if len(found := matching(claude, [f"projects/{pattern}/memory"])) == 1:
            places += found
    if everywhere:
        for name, patterns in IN_AGENT_HOME.items():
            places += matching(agent_home(name), patterns)
        places += filter(_has_content, _configured(claude))
    return list({place.resolve(): place for place in places}.values())


def places_in_project(folder: Path) -> list[Path]:
    """The memory that agents keep inside a project. A symlink that leaves it is not followed."""
    from memtend.sources.files.markdown.agents import is_workspace

    if is_workspace(folder):
        places = [folder]
    else:
        places = matching(folder, ["MEMORY.md"])
        places += [path for path in matching(folder, ["memory", "memories"]) if not is_project(path)]
    places += matching(folder, (*_PATTERNS["in_project"], *PROJECT_INSTRUCTIONS))
    inside = {place.resolve(): place for place in sorted(places, key=Path.is_symlink, reverse=True)}
    return sorted(place for target, place in inside.items() if target.is_relative_to(folder.resolve()))


def places_in_home(folder: Path) -> list[Path]:
    """The memory in agents' own folders inside this one."""
    return [place for name, patterns in IN_AGENT_HOME.items() for place in matching(folder / name, patterns)]


def is_project(folder: Path) -> bool:
    """Whether a folder is code, whose documents and data are not memory."""
    if any(os.path.lexists(folder / mark) for mark in _PATTERNS["project_markers"]):
        return True
    if not os.path.lexists(folder / ".git"):
        return False
    notes = {*MARKDOWN_SUFFIXES, *RECORD_SUFFIXES, "", ".txt", ".lock", ".bak"}
    return any(path.suffix.lower() not in notes and path.name[0] != "." for path in folder.iterdir())


def matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if _has_content(path)]


def _has_content(path: Path) -> bool:
    if path.is_file():
        return True
    found = (file for pattern in ("*", "*/*") for file in path.glob(pattern))
    return any(file.suffix.lower() in MARKDOWN_SUFFIXES or file.suffix == ".jsonl" for file in found)


def _main_work_tree(root: Path) -> Path:
    """All work trees of a repository share the memory of the first."""
    try:
        git_dir = root / (root / ".git").read_text("utf-8", "replace").removeprefix("gitdir:").strip()
        # Only a repository that names this tree in turn counts: a clone could claim any other.
        claimed = git_dir / (git_dir / "gitdir").read_text("utf-8", "replace").strip()
    except (OSError, ValueError):
        return root
    is_linked = git_dir.parent.name == "worktrees" and claimed.resolve().parent == root
    return git_dir.resolve().parents[2] if is_linked and not git_dir.resolve().is_relative_to(root) else root


def _configured(claude: Path) -> Iterator[Path]:
    """Places that the user's own settings name."""
    if graph := os.environ.get("MEMORY_FILE_PATH"):
        yield Path(graph).expanduser()
    try:
        yield Path(json.loads((claude / "settings.json").read_bytes())["autoMemoryDirectory"]).expanduser()
    except (OSError, ValueError, KeyError, TypeError):
        return
