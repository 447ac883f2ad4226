"""A small project whose memory is partly false, and the two steps on the command line."""

import json

import pytest

from tests.checks.scene import Project
from tests.command import memtend
from tests.tasks.conftest import model  # noqa: F401  a fixture

MAIL = """\
RETRIES = 3


def send(message):
    check(message)
    queue.put(message)


def footer():
    return "Regards"
"""
FALSE = "Mail is sent at once. Dana owns the templates."
CORRECTED = "Mail goes through a queue. Dana owns the templates."
TRUE = "A mail is tried 3 times."
PREFERENCE = "Ana likes short answers."
QUEUE = {"path": "src/mail.py", "quote": "queue.put(message)"}
RETRIES = {"path": "src/mail.py", "quote": "RETRIES = 3"}


class Mailer(Project):
    @classmethod
    def made_in(cls, tmp_path, monkeypatch):
        project = cls(tmp_path / "mailer")
        notes = f"# Mail\n\n- {FALSE}\n- {TRUE}\n\n# People\n\n- {PREFERENCE}\n"
        project.commit("2026-01-01", {"src/mail.py": MAIL, "memory/mail.md": notes, ".gitignore": ".env\n"})
        monkeypatch.chdir(project.root)
        return project

    def note(self, text, name="mail.md"):
        (self.root / "memory" / name).write_text(text, encoding="utf-8")

    def next(self):
        return memtend("verify", "memory", "--next", "--format", "json").json

    def due(self):
        return {memory["text"]: memory for memory in self.next()["memories"]}

    def submit(self, *verdicts):
        (file := self.root.parent / "verdicts.json").write_text(json.dumps(verdicts))
        return memtend("verify", "memory", "--submit", file, "--format", "json")

    def verdict(self, about, verdict, *evidence, **more):
        return {"id": self.due()[about]["id"], "verdict": verdict, "evidence": evidence, **more}

    def read_all(self):
        result = self.submit(
            self.verdict(FALSE, "false", QUEUE, text=CORRECTED),
            self.verdict(TRUE, "true", RETRIES),
            self.verdict(PREFERENCE, "unsure"),
        )
        assert result.code == 0, result

    def check(self):
        return memtend("check", "memory", "--only", "refuted", "--format", "json").json


@pytest.fixture
def project(tmp_path, monkeypatch):
    return Mailer.made_in(tmp_path, monkeypatch)
