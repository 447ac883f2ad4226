"""The dependencies that a project's manifests declare, now and in history."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from memtend.repository.code import is_test
from memtend.repository.history import FileChange, FileHistory
from memtend.repository.work_tree import WorkTree

_MANIFEST = re.compile(
    r"(?:^|/)(?:(?:package|composer)\.json|(?:pyproject|Cargo)\.toml|requirements[\w-]*\.txt|go\.mod|Gemfile)$"
)
_LOCK_FILE = re.compile(
    r"(?:^|/)(?:(poetry|uv|pdm|yarn|bun)\.lockb?|(pnpm)-lock\.yaml|(package)-lock\.json)$"
)
_TABLE = re.compile(r"dependenc|^require(?:-dev)?$|^engines$", re.IGNORECASE)
_REQUIREMENT = re.compile(
    r"""^\s*(?:gem ["']|require )?([A-Za-z][\w./-]*)(?:\[.*\])?([^#;\n]*)""", re.MULTILINE
)
_VERSION = re.compile(r"\d+(?:\.\d+)*")
_MOST_VERSIONS = 1000


class Dependency(NamedTuple):
    name: str
    version: str  # the lowest that is allowed, or empty
    manifest: str


class Manifests:
    """Dependencies are found by `dependency_key`. A language is one, and so is a package manager."""

    def __init__(self, work_tree: WorkTree, history: FileHistory) -> None:
        self._work_tree, self._history = work_tree, history

    @cached_property
    def now(self) -> dict[str, list[Dependency]]:
        found: dict[str, list[Dependency]] = {}
        paths = sorted(filter(_is_manifest, self._work_tree.files))
        contents = dict(self._work_tree.read(filter(_MANIFEST.search, paths)))
        for path in paths:
            for dependency in _declared(path, contents.get(path, b"")):
                found.setdefault(dependency_key(dependency.name), []).append(dependency)
        return found

    @cached_property
    def past(self) -> dict[str, list[tuple[Dependency, FileChange]]]:
        """What older manifests declared, with the change that replaced each, newest first."""
        found: dict[str, list[tuple[Dependency, FileChange]]] = {}
        changes = [c for path, its in self._history.by_path.items() if _is_manifest(path) for c in its]
        changes.sort(key=lambda change: change.commit.age)
        locks = [(c, b"") for c in changes if c.status == "D" and _LOCK_FILE.search(c.path)]
        versions = self._history.versions(
            islice((c for c in changes if _MANIFEST.search(c.path)), _MOST_VERSIONS)
        )
        for change, content in (*locks, *versions):
            for dependency in _declared(change.path, content):
                found.setdefault(dependency_key(dependency.name), []).append((dependency, change))
        return found

    def package_manager(self, folder: str) -> str:
        """The one whose lock file is in this folder, if any."""
        locks = (d for its in self.now.values() for d in its if is_lock_file(d.manifest))
        return next((lock.name for lock in locks if posixpath.dirname(lock.manifest) == folder), "")


def dependency_key(name: str) -> str:
    """The same for "@tanstack/react-query" and "React Query", or for "next" and "Next.js"."""
    last = posixpath.basename(re.sub(r"/v\d+$", "", name))
    return re.sub(r"\.js$|[\W_]", "", last.lower())


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))


def _is_manifest(path: str) -> bool:
    return (
        bool(_MANIFEST.search(path) or _LOCK_FILE.search(path))
        and "node_modules/" not in path
        and not is_test(path)
    )


def _declared(path: str, content: bytes) -> Iterator[Dependency]:
    text = content.decode(errors="replace")
    if lock := _LOCK_FILE.search(path):
        pairs = [(lock[1] or lock[2] or "npm", "")]
    elif path.endswith((".json", ".toml")):
        try:
            pairs = list(_in_table(json.loads(text) if path.endswith(".json") else tomllib.loads(text)))
        except (ValueError, RecursionError):
            return
    else:
        pairs = _REQUIREMENT.findall(re.sub(r"(?m)^(?!\s*gem ).*", "", text) if "Gemfile" in path else text)
    for name, allowed in pairs:
        if not name.startswith("@types/") and "// indirect" not in allowed:
            version = _VERSION.search(re.sub(r"[<!]=?\s*[\d.]+", "", allowed))
            yield Dependency(name, version[0] if version else "", path)


def _in_table(table: Any, listing: bool = False) -> Iterator[tuple[str, str]]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if key == "requires-python":
            yield "python", str(value)
        elif isinstance(value, list) and (listing or _TABLE.search(key)):
            yield from _REQUIREMENT.findall("\n".join(item for item in value if isinstance(item, str)))
        elif listing:
            yield key, str(value.get("version", "") if isinstance(value, dict) else value)
        else:
            yield from _in_table(value, bool(_TABLE.search(key)))
