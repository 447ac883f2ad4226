"""Snapshots and repositories for the tests of single checks."""

import os
import subprocess
from datetime import UTC, datetime
from itertools import count

from memtend.checks import registry
from memtend.checks.context import Context
from memtend.model.memory import Memory
from memtend.model.snapshot import Repository, Snapshot
from memtend.model.source import Capabilities

FILE = Capabilities(changes=frozenset({"retire", "rewrite", "redact"}))
DATABASE = Capabilities(changes=frozenset({"retire", "rewrite", "redact", "archive"}), retires_softly=True)
_numbers = count(1)


def on(day):
    return datetime.fromisoformat(day).replace(tzinfo=UTC)


def note(text, **fields):
    number = next(_numbers)
    defaults = {"id": str(number), "ref": str(number), "line": number, "location": f"notes:{number}"}
    return Memory(text=text, version="1", **defaults | fields)


def check(name, *memories, **fields):
    """What one check reports on 1 June 2026."""
    notes = [note(memory) if isinstance(memory, str) else memory for memory in memories]
    snapshot = Snapshot(source="notes", namespace="main", memories=notes, **{"capabilities": FILE} | fields)
    return list(registry.load(name).find([snapshot], Context(now=on("2026-06-01"))))


class Project:
    def __init__(self, root):
        self.root = root
        self.repository = Repository(str(root), named=True)
        root.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments, day="2026-01-01"):
        who = {"NAME": "test", "EMAIL": "test@example.invalid", "DATE": f"{day}T12:00:00Z"}
        identity = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
        subprocess.run(
            ["git", "-C", self.root, *arguments], env=os.environ | identity, check=True, capture_output=True
        )

    def commit(self, day, files=None, message="Work"):
        """`files` maps a path to its text, or to None to delete it."""
        for name, text in (files or {}).items():
            path = self.root / name
            if text is None:
                self.git("rm", name)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message, day=day)


def code(name):
    return "".join(f"{name}_{number} = {number}\n" for number in range(20))
