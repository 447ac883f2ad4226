"""A second check of a Markdown folder reads no note, and never gives an answer that is out of date."""

import os
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

import memtend
from memtend.engine.scan import ScanScope, scan
from memtend.engine.workspace import Workspace
from memtend.model.source import SourceOptions
from memtend.service.settings import load_settings
from memtend.sources.files.markdown.source import MarkdownSource
from memtend.sources.registry import detect

NOTES = """\
- The request handlers live in `src/handlers.py`.
- The schema is in `src/schema.sql`.
- Always run the linter before every commit.
- The deploy freeze is in force until 2031-03-09.
- The retry limit is described in [the guide](guide.txt) and in [the plan](plan.md).
"""
WRITTEN = datetime(2031, 3, 1, 12, tzinfo=UTC)


def git(project, *arguments):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    subprocess.run(["git", "-C", project, *who, *arguments], check=True, capture_output=True)


@pytest.fixture(params=["git", "no git"])
def folder(request, tmp_path):
    project = tmp_path / "project"
    folder = project / ".claude" / "agent-memory" / "coder"
    folder.mkdir(parents=True)
    (project / "src").mkdir()
    (project / "src" / "handlers.py").write_text("pass\n")
    (folder / "MEMORY.md").write_text(NOTES)
    os.utime(folder / "MEMORY.md", (WRITTEN.timestamp(),) * 2)
    if request.param == "git":
        git(project, "init")
        for name in ("handlerz.py", "schema.sql"):
            (project / "src" / name).touch()
        git(project, "add", "src")
        git(project, "commit", "-m", "Start")
        git(project, "rm", "src/handlerz.py", "src/schema.sql")
        git(project, "commit", "-m", "Tidy")
    return folder


def check(folder, now=WRITTEN, *, cached=True, **settings):
    usual = load_settings()
    [source] = detect(str(folder), SourceOptions())
    with (
        Workspace(replace(usual, check=replace(usual.check, enable=("stale",), **settings))) as workspace,
        closing(source),
    ):
        return scan(workspace, [source], ScanScope(now=now, observe=None if cached else len))


def reword(folder):
    """Its size and its time stay as they were."""
    (folder / "MEMORY.md").write_text(NOTES.replace("handlers.py", "handlerz.py"))
    os.utime(folder / "MEMORY.md", (WRITTEN.timestamp(),) * 2)


def delete_code(folder):
    project = folder.parents[2]
    (project / "src" / "handlers.py").unlink()
    if (project / ".git").exists():
        git(project, "commit", "-am", "Drop the handlers")


CHANGES = {
    "a note": reword,
    "a new file": lambda folder: (folder / "topic.md").write_text("Tabs are four columns wide.\n"),
    "a file's time": lambda folder: os.utime(folder / "MEMORY.md", (1e9, 1e9)),
    "a link's target": lambda folder: (folder / "plan.md").mkdir(),
    "deleted code": delete_code,
    "untracked code": lambda folder: (folder.parents[2] / "src" / "schema.sql").touch(),
    "instructions": lambda folder: (folder.parents[2] / "CLAUDE.md").write_text(NOTES),
}


def test_an_unchanged_folder_is_not_read_again(folder, monkeypatch):
    (folder / "only-code.md").write_text("```\nmake\n```\n")
    first = check(folder)
    assert first.unchecked
    monkeypatch.setattr(MarkdownSource, "read", None)
    assert first.findings
    assert check(folder, WRITTEN + timedelta(hours=1)) == first


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen(folder, change):
    first = check(folder)
    CHANGES[change](folder)
    second = check(folder)
    assert second != first
    assert second == check(folder, cached=False)


@pytest.mark.parametrize("days", [9, 90, 91])
def test_the_passing_of_time_is_seen(folder, days):
    before = WRITTEN + timedelta(days=days, hours=-13 if days == 9 else -1)
    first, second = check(folder, before), check(folder, before + timedelta(hours=2))
    assert second != first
    assert check(folder, before) == first


def test_a_setting_is_seen(folder):
    later = WRITTEN + timedelta(days=5)
    assert check(folder, later) != check(folder, later, stale_days=2)


def test_a_dismissal_is_seen(folder):
    finding = memtend.check(folder).findings[0]
    memtend.dismiss(finding.id)
    assert memtend.check(folder).dismissed == [finding]


def test_every_look_at_the_disk_is_made_again(folder, monkeypatch):
    """This fails if a check or the reader comes to look at a path without a probe or the stamp."""
    delete_code(folder)
    looked_at = []

    def watched(look):
        def watch(path=".", *arguments, **options):
            looked_at[-1].add(str(path))
            return look(path, *arguments, **options)

        return watch

    for name in ("stat", "lstat", "listdir", "scandir"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    for _ in range(2):
        looked_at.append(set())
        check(folder)
    first, second = ({p for p in paths if p.startswith(str(folder.parents[2]))} for paths in looked_at)
    assert first == second


def test_a_source_that_reused_another_one_s_reading_of_the_repository_notices_a_change(folder):
    other = folder.with_name("reviewer")
    other.mkdir()
    (other / "MEMORY.md").write_text(NOTES)

    def found_in_other():
        sources = [source for each in (folder, other) for source in detect(str(each), SourceOptions())]
        with Workspace(load_settings()) as workspace:
            findings = scan(workspace, sources, ScanScope(now=WRITTEN)).findings
        return [f.message for f in findings if f.source == sources[1].address.key]

    before = found_in_other()
    (folder.parents[2] / "src" / "handlers.py").unlink()
    assert found_in_other() != before
