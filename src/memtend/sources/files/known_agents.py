"""Where each agent keeps its memory, what it loads, and its limits. The facts are in known_agents.toml."""

import os
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Any

from msgspec import Struct, convert

from memtend.text.word_lists import toml_beside


class Places(Struct, frozen=True, forbid_unknown_fields=True):
    in_home: tuple[str, ...] = ()
    in_project: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()


class KnownAgent(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    home: str = ""
    moved_to: tuple[str, ...] = ()
    has_profiles: bool = False
    memory: Places = Places()
    rules: Places = Places()
    limits: dict[str, dict[str, Any]] = {}

    def own_folder(self) -> Path:
        variables = {name: value for name, value in os.environ.items() if value}
        for template in self.moved_to:
            with suppress(KeyError):
                return Path(Template(template).substitute(variables)).expanduser()
        return Path.home() / self.home

    def homes_in(self, folder: Path) -> list[Path]:
        """Its own folders, if this is a user's home."""
        profiles = sorted(folder.glob(f"{self.home}-*")) if self.has_profiles else []
        return [folder / self.home, *profiles] if self.home else []

    def homes(self) -> list[Path]:
        return [self.own_folder(), *self.homes_in(Path.home())[1:]] if self.home else []

    def is_home(self, folder: Path) -> bool:
        patterns = (self.home, f"{self.home}-*") if self.has_profiles else (self.home,)
        return bool(self.home) and (any(map(folder.match, patterns)) or folder == self.own_folder().resolve())


_FACTS = toml_beside(__file__)
PROJECT_MARKERS: list[str] = _FACTS["project_markers"]
AGENTS = convert(_FACTS["agents"], dict[str, KnownAgent])
CLAUDE, GEMINI, OPENCLAW = AGENTS["claude-code"], AGENTS["gemini"], AGENTS["openclaw"]
