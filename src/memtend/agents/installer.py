"""Puts memtend's hooks and skill into an agent's settings, and takes them out again."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memtend.agents.profiles import AgentProfile
from memtend.agents.settings_file import parsed, with_member, without_member
from memtend.model.digest import digest
from memtend.model.errors import UsageError
from memtend.model.source import Edit
from memtend.service.settings import load_settings, project_root
from memtend.sources.files import disk
from memtend.sources.files.known_agents import AGENTS
from memtend.text.cache import Cache

SKILL = Path(__file__).with_name("skill")
_OURS = re.compile(r"""memtend(?:\.exe)?['"]? hook [a-z-]+(?: \|\| true)?$""")
_WHOLE_FILE = "file"


def hook_command(agent: str, program: str = "memtend") -> str:
    """An agent takes some exit codes for a refusal, such as those of a missing or older memtend."""
    return f"{program} hook {agent}" + " || true" * (os.name != "nt")


class Installation:
    """The edits that install or remove. Nothing is written before `carry_out`."""

    def __init__(self, profile: AgentProfile, *, project: bool, remove: bool) -> None:
        agent = AGENTS[profile.name]
        self._folder = project_root() / agent.home if project else agent.own_folder()
        self._limit = project_root().resolve() if project else None
        self._home = Path(load_settings().home)
        # A project's settings are shared with other machines, where this installation's path means nothing.
        self.hooks = profile.hooks(hook_command(profile.name, "memtend" if project else _own_program()))
        self.settings = self._folder / profile.settings_file
        self.skill = self._folder / "skills" / "verify-memory"
        self.left_alone: list[Path] = []
        # What was in the settings before, and the hashes of the skill's files as they were installed.
        with closing(Cache(self._home / "installed.db")) as records:
            self._record: list[str] = json.loads(records.get_all("agents").get(str(self._folder), "[]"))
        edits = [self._settings_edit(remove), *self._skill_edits(remove)]
        self.edits = [edit for edit in edits if edit.before != edit.after]
        self._record = [] if remove else self._record

    def carry_out(self) -> None:
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for edit in self.edits:
            disk.replace(path := Path(edit.unit), edit.before, edit.after)
            with suppress(OSError):  # a folder that holds anything stays
                for folder in path.parents if edit.after is None else ():
                    if folder.is_relative_to(self._folder.resolve()):
                        folder.rmdir()
        with closing(Cache(self._home / "installed.db")) as records:
            records.put("agents", {str(self._folder): json.dumps(self._record).encode()})

    def _read(self, path: Path) -> tuple[Path, Any]:
        target = path.resolve()
        if self._limit and not target.is_relative_to(self._limit):
            raise UsageError(f"{path} leads out of the project, so nothing was changed.")
        return target, disk.read_image(target)

    def _settings_edit(self, remove: bool) -> Edit:
        path, before = self._read(self.settings)
        text = disk.exact_text_of(before) if before else ""
        text = text if text.strip() else "{}\n"
        try:
            events = parsed(text).get("hooks", {})
            ours = list(_own_hooks(events))
            if not all(isinstance(events.get(event, []), list) for event in self.hooks):
                raise ValueError("an event's hooks are not a list")
        except (ValueError, AttributeError, TypeError, RecursionError) as error:
            raise UsageError(
                f"Cannot read the hooks in {self.settings}, so nothing was changed: {error}"
            ) from error
        if not (ours or remove):
            self._record = [*[_WHOLE_FILE] * bool(before), *["hooks"] * ("hooks" in parsed(text)), *events]
        installed = [(event, events[event][group]) for event, group, _ in ours]
        if (not ours) if remove else (dict(installed) == self.hooks):
            return Edit(str(path), before, before, ())
        text = self._without_hooks(text)
        for event, entry in () if remove else self.hooks.items():
            if "hooks" not in parsed(text):
                text = with_member(text, (), "hooks", {event: [entry]})
            elif event not in parsed(text)["hooks"]:
                text = with_member(text, ["hooks"], event, [entry])
            else:
                text = with_member(text, ["hooks", event], None, entry)
        is_unused = text.strip() == "{}" and _WHOLE_FILE not in self._record
        after = None if is_unused else disk.image_of(text, before["mode"] if before else 0o644)
        return Edit(str(path), before, after, ())

    def _without_hooks(self, text: str) -> str:
        """What is left empty goes too, unless it was there before."""
        for event, group, index in reversed(list(_own_hooks(parsed(text).get("hooks", {})))):
            events = parsed(text)["hooks"]
            path: list[str | int] = ["hooks", event, group, "hooks", index]
            if len(events[event][group]["hooks"]) == 1:
                del path[3:]
                if len(events[event]) == 1 and event not in self._record:
                    del path[1 if len(events) == 1 and "hooks" not in self._record else 2 :]
            text = without_member(text, path)
        return text

    def _skill_edits(self, remove: bool) -> Iterator[Edit]:
        for file in sorted(SKILL.glob("*.md")):
            path, before = self._read(self.skill / file.name)
            text = file.read_text("utf-8")
            self._record.append(digest(text))
            if before and digest(disk.text_of(before)) not in self._record:
                self.left_alone.append(path)
            else:
                after = None if remove else disk.image_of(text, before["mode"] if before else 0o644)
                yield Edit(str(path), before, after, ())


def _own_hooks(events: dict[str, Any]) -> Iterator[tuple[str, int, int]]:
    for event, groups in events.items():
        for group, entry in enumerate(groups if isinstance(groups, list) else ()):
            for index, hook in enumerate(entry.get("hooks", ()) if isinstance(entry, dict) else ()):
                if _OURS.search(str(hook.get("command"))):
                    yield event, group, index


def _own_program() -> str:
    """The agent's PATH may lack the environment that memtend is installed in."""
    script = shutil.which("memtend", path=Path(sys.executable).parent)
    words = [script] if script else [sys.executable, "-P", "-m", "memtend"]
    return shlex.join(word.replace(os.sep, "/") for word in words)
