"""Which project a memory folder belongs to."""

import os
import re
from contextlib import suppress
from pathlib import Path

from memtend.sources.files.known_agents import GEMINI

SLUG_LENGTH = 200  # Claude Code cuts a longer slug here and adds a hash
_SLUG = re.compile(r"-[A-Za-z0-9-]*|(?P<drive>[A-Za-z])--[A-Za-z0-9-]*")


def absolute(path: Path) -> Path:
    """An absolute path that keeps its own last name, even if that is a symlink."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def git_root(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)


def slug_of(path: Path | str) -> str:
    """Claude Code's name for a project. It counts in UTF-16, so an emoji becomes two hyphens."""
    return re.sub(r"[^A-Za-z0-9]", lambda other: "--" if ord(other[0]) > 0xFFFF else "-", str(path))


def is_slug_folder(folder: Path) -> bool:
    return folder.parent.name == "projects" and _SLUG.fullmatch(folder.name) is not None


def is_stranded(slug_folder: Path) -> bool:
    """Whether the project that the folder is named after is known not to be there."""
    if len(slug_folder.name) > SLUG_LENGTH:
        return False
    try:
        return _unslug(slug_folder.name) is None
    except OSError:
        return False


def gemini_project(folder: Path) -> Path | None:
    """The project of a memory folder in Gemini CLI's own, which notes it in a file beside it."""
    with suppress(OSError, ValueError):
        if folder.parent.parent.name == "tmp" and GEMINI.is_home(folder.parents[2]):
            project = Path((folder.parent / ".project_root").read_text("utf-8").strip())
            return project if project.is_absolute() and project.is_dir() else None
    return None


def repository_of(folder: Path) -> Path | None:
    """The code that memory in this folder is about, as far as its place shows."""
    if project := gemini_project(folder):
        return project
    for parent in (folder, *folder.parents):
        if is_slug_folder(parent):
            try:
                return _unslug(parent.name)
            except OSError:
                return None
    root = git_root(folder)
    if root is None:
        holders = (
            p.parent for p in (folder, *folder.parents) if p.name in (".claude", ".mulch", "memory-bank")
        )
        root = next(holders, None)
    # A repository of dotfiles is not what the memory in it talks about.
    return None if root is None or root == Path.home().resolve() or root.name.startswith(".") else root


def _unslug(slug: str) -> Path | None:
    """A slug cannot be reversed, so walk down through the folders whose names fit it."""
    drive = match["drive"] if (match := _SLUG.fullmatch(slug)) else None
    trails = [(Path(f"{drive}:\\"), slug[3:]) if drive else (Path("/"), slug[1:])]
    blocked = None
    while trails:
        folder, rest = trails.pop()
        if not rest:
            return folder
        try:
            names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208  paths are slow to make
        except OSError as error:
            blocked = error
            continue
        for name in (name for name in names if rest[0] in ("-", name[0])):
            part = slug_of(name)
            if (rest == part or rest.startswith(f"{part}-")) and (folder / name).is_dir():
                trails.append((folder / name, rest[len(part) + 1 :]))
    if blocked:
        raise blocked
    return None
