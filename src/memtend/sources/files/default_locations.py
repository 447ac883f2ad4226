"""Where agents keep their memory when nobody says otherwise."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from memtend.model.finding import Unchecked
from memtend.sources.files import agent_settings
from memtend.sources.files.instructions import PROJECT_INSTRUCTIONS
from memtend.sources.files.known_agents import AGENTS, CLAUDE, GEMINI, OPENCLAW, PROJECT_MARKERS, KnownAgent
from memtend.sources.files.listing import MARKDOWN_SUFFIXES, RECORD_SUFFIXES
from memtend.sources.files.project import SLUG_LENGTH, gemini_project, git_root, slug_of


def usual_places(project: Path, *, everywhere: bool, refused: list[Unchecked] | None = None) -> list[Path]:
    """The places that hold memory: this project's, and with `everywhere`, which only reads, every agent's."""
    project = project.resolve()
    root = git_root(project) or project
    root = project if root == Path.home().resolve() else root
    roots = list(dict.fromkeys((project, root, _main_work_tree(root))))
    places = [place for folder in (project, root) for place in places_in_project(folder)]
    names = [slug if len(slug) <= SLUG_LENGTH else f"{slug[:SLUG_LENGTH]}-*" for slug in map(slug_of, roots)]
    if os.environ.get("CLAUDE_CONFIG_DIR") and (name := os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")):
        names.append(Path(name).name)
    for name in names:
        if len(found := matching(CLAUDE.own_folder(), [f"projects/{name}/memory"])) == 1:
            places += found
    places += (p for p in matching(GEMINI.own_folder(), GEMINI.memory.in_home) if gemini_project(p) in roots)
    configured = list(map(agent_settings.claude_memory_folder, agent_settings.claude_user_settings()))
    for file, folder in _named_by_project(*roots):
        if folder.resolve().is_relative_to(root) or _is_users_own(file, without_git=everywhere):
            configured.append(folder)
        elif refused is not None:
            reason = f"only {file} names it, which may have come with a clone; name it to check it"
            refused.append(Unchecked(str(folder), reason))
    if everywhere:
        places += (p for agent in AGENTS.values() for home in agent.homes() for p in _in_home(agent, home))
        configured += agent_settings.openclaw_workspaces()
        if graph := os.environ.get("MEMORY_FILE_PATH"):
            configured.append(Path(graph).expanduser())
    places += filter(_has_content, filter(None, configured))
    by_target: dict[Path, Path] = {}
    for place in places:
        by_target.setdefault(place.resolve(), place)
    return list(by_target.values())


def places_in_project(folder: Path) -> list[Path]:
    """The memory that agents keep inside a project. A symlink that leaves it is not followed."""
    from memtend.sources.files.markdown.agents import is_workspace

    if is_workspace(folder):
        places = [folder, *matching(folder, OPENCLAW.rules.beside)]
    else:
        places = matching(folder, ["MEMORY.md"])
        places += [path for path in matching(folder, ["memory", "memories"]) if not is_project(path)]
    patterns = (pattern for agent in AGENTS.values() for pattern in agent.memory.in_project)
    places += matching(folder, (*patterns, *PROJECT_INSTRUCTIONS))
    places += (
        folder / named.resolve().relative_to(folder.resolve())
        for _, named in _named_by_project(folder)
        if folder.resolve() in named.resolve().parents
    )
    inside = {place.resolve(): place for place in sorted(places, key=Path.is_symlink, reverse=True)}
    return sorted(place for target, place in inside.items() if target.is_relative_to(folder.resolve()))


def places_in_home(folder: Path) -> list[Path]:
    """The memory in agents' own folders inside this one."""
    return [p for agent in AGENTS.values() for home in agent.homes_in(folder) for p in _in_home(agent, home)]


def places_in_own_folder(folder: Path) -> list[Path] | None:
    """The memory in an agent's own folder, or None if this is no such folder."""
    owners = [agent for agent in AGENTS.values() if agent.is_home(folder.resolve())]
    return _in_home(owners[0], folder) if owners else None


def _in_home(agent: KnownAgent, home: Path) -> list[Path]:
    return matching(home, (*agent.memory.in_home, *agent.rules.in_home))


def is_project(folder: Path) -> bool:
    """Whether a folder is code, whose documents and data are not memory."""
    if any(os.path.lexists(folder / mark) for mark in PROJECT_MARKERS):
        return True
    if not os.path.lexists(folder / ".git"):
        return False
    notes = {*MARKDOWN_SUFFIXES, *RECORD_SUFFIXES, "", ".txt", ".lock", ".bak"}
    return any(path.suffix.lower() not in notes and path.name[0] != "." for path in folder.iterdir())


def matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if _has_content(path)]


def _has_content(path: Path) -> bool:
    if os.path.isfile(path) or not os.path.isdir(path):  # noqa: PTH112, PTH113  they never raise
        return os.path.isfile(path)  # noqa: PTH113
    found = (file for pattern in ("*", "*/*", "*/*/*") for file in path.glob(pattern))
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


def _named_by_project(*folders: Path) -> Iterator[tuple[Path, Path]]:
    """Each settings file of a project that names a folder of memory, with that folder."""
    for file in (folder / name for folder in folders for name in agent_settings.CLAUDE_PROJECT_SETTINGS):
        if (named := agent_settings.claude_memory_folder(file)) and _has_content(named):
            yield file, named


def _is_users_own(settings: Path, *, without_git: bool) -> bool:
    """Whether a project's settings file was written here, and so did not come with a clone."""
    from memtend.repository.git import Git, GitError

    if settings in agent_settings.claude_user_settings():
        return True
    if not (root := git_root(settings)) or root == Path.home().resolve():
        return without_git
    if settings.resolve() != settings or root == settings.parent:  # a symlink or a submodule
        return False
    try:
        return not Git(root).run("ls-files", "--", f":(icase){settings.relative_to(root).as_posix()}")
    except GitError:
        return False
