import json
import subprocess
import sys
from pathlib import Path

import pytest

from memtend.model.errors import SourceError
from memtend.model.source import SourceOptions
from memtend.sources.files.default_locations import usual_places
from memtend.sources.files.project import slug_of
from memtend.sources.registry import detect
from tests.sources.files.tools import jsonl, one, snapshots, texts, unreadable, write

NOTE, RECORD = "- A note.\n", jsonl({"text": "A record."})
PROJECT = {
    "package.json": '{"name": "app", "description": "An app"}',
    ".git/HEAD": "",
    "README.md": NOTE,
    "docs/guide.md": NOTE,
    "data/rows.jsonl": RECORD,
    "node_modules/x/MEMORY.md": NOTE,
    "CLAUDE.md": "- Be brief.\n",
    ".claude/agent-memory/reviewer/MEMORY.md": NOTE,
    ".mulch/expertise/a.jsonl": RECORD,
    ".mulch/expertise/b.jsonl": RECORD,
    "memory-bank/progress.md": NOTE,
}


def found_in(root):
    sources = detect(str(root), SourceOptions())
    for source in sources:
        again = detect(source.address.location, source.address.options)
        assert source.address in [other.address for other in again]
    return {Path(s.address.location).relative_to(root).as_posix(): s.address.kind for s in sources}


def test_in_a_project_only_agents_memory_is_found(tmp_path):
    assert found_in(write(tmp_path, PROJECT)) == {
        "CLAUDE.md": "markdown",
        ".claude/agent-memory/reviewer": "claude-code",
        ".mulch/expertise": "jsonl",
        "memory-bank": "memory-bank",
    }


def test_each_agents_folder_is_its_own_source(tmp_path):
    write(
        tmp_path, {"a/MEMORY.md": NOTE, "b/MEMORY.md": NOTE, "b/inner/MEMORY.md": NOTE, "b/log.jsonl": RECORD}
    )
    assert found_in(tmp_path) == {
        "a": "claude-code",
        "b": "claude-code",
        "b/inner": "claude-code",
        "b/log.jsonl": "jsonl",
    }


def test_a_table_that_nobody_named_is_not_taken_for_memory(tmp_path):
    table = "id,description\n1,Coffee\n2,Coffee\n"
    write(tmp_path, {"n.md": NOTE, "payments.csv": table, "bank/payments.csv": table, "memories.csv": table})
    assert found_in(tmp_path) == {".": "markdown", "memories.csv": "csv"}


def test_a_workspace_is_its_core_files_and_notes_without_its_dreams(tmp_path):
    ignored = [
        "DREAMS.md",
        "memory/dreaming/rem/x.md",
        "memory/.dreams/x.md",
        "skills/s/SKILL.md",
        "AGENTS.md",
    ]
    write(tmp_path, dict.fromkeys(ignored, "- No.\n") | {"MEMORY.md": "- Core.\n", "memory/x.md": NOTE})
    workspace = next(
        source for source in detect(str(tmp_path), SourceOptions()) if source.address.kind == "openclaw"
    )
    (snapshot,) = workspace.read(workspace.namespaces())
    assert [memory.text for memory in snapshot.memories] == ["Core.", "A note."]
    assert [Path(file.location).name for file in snapshot.instructions] == ["AGENTS.md"]


def test_memtends_own_output_is_never_memory(tmp_path, monkeypatch):
    report = json.dumps({"sources": [], "findings": [{"id": "1", "message": "x"}]}, indent=1)
    own = {"brief.md": "<!-- memtend report -->\n- x\n", "report.json": report}
    write(tmp_path, own | {"n.md": NOTE, ".memtend/x.md": "- x\n", "state/x.md": "- x\n"})
    monkeypatch.setenv("MEMTEND_HOME", str(tmp_path / "state"))
    assert texts(tmp_path) == ["A note."]
    for name in (*own, "state"):
        with pytest.raises(SourceError, match="memtend's"):
            detect(str(tmp_path / name), SourceOptions())


def test_symlinks_out_of_a_folder_are_not_followed(tmp_path):
    write(tmp_path, {"private/diary.md": "- Private.\n", "notes/n.md": NOTE})
    notes = tmp_path / "notes"
    (notes / "out.md").symlink_to(tmp_path / "private/diary.md")
    (notes / "folder").symlink_to(tmp_path / "private")
    (notes / "alias.md").symlink_to("n.md")
    assert texts(notes) == ["A note."]
    assert [fault.location for fault in unreadable(notes)] == [str(notes / "folder"), str(notes / "out.md")]


@pytest.mark.parametrize(
    ("files", "target", "cause"),
    [
        ({"package.json": "{}", "README.md": NOTE}, ".", "no memory"),
        ({"a.png": b"\x89PNG\r\n\x1a\n\0\0"}, "a.png", "not UTF-8"),
        ({"a.csv": "text\na".encode("utf-16")}, "a.csv", "not UTF-8"),
        ({"a.py": "pass"}, "a.py", "not a kind"),
    ],
)
def test_what_is_not_memory_is_refused_with_the_cause(tmp_path, files, target, cause):
    with pytest.raises(SourceError, match=cause):
        detect(str(write(tmp_path, files) / target), SourceOptions())


def test_a_slug_leads_to_its_repository_and_instructions(tmp_path, home):
    project = write(tmp_path / "my_app.v2", PROJECT)
    (tmp_path / "my").mkdir()
    folder = write(home / ".claude/projects" / slug_of(project) / "memory", {"MEMORY.md": NOTE})
    (snapshot,) = snapshots(folder)
    assert snapshot.repository.root == str(project)
    assert [file.text for file in snapshot.instructions] == ["- Be brief.\n"]


def test_usual_places_keep_to_the_project_unless_asked(tmp_path, home):
    project = write(tmp_path, {".git/HEAD": "", "src/a.py": "", "CLAUDE.md": NOTE})
    own = f".claude/projects/{slug_of(project)}/memory"
    others = [".claude/projects/-other/memory", ".codex/memories", ".hermes/memories", ".openclaw/workspace"]
    write(home, {f"{folder}/MEMORY.md": NOTE for folder in (own, *others)})
    write(home, {".claude/projects/-other/session.jsonl": RECORD, ".claude/plugins/x/README.md": NOTE})
    (home / ".claude/projects/-empty/memory").mkdir(parents=True)
    (project / "memory-bank").symlink_to(home / others[0])
    here = [project / "CLAUDE.md", home / own]
    assert usual_places(project / "src", everywhere=False) == here
    assert usual_places(project, everywhere=True) == here + [home / folder for folder in others]
    assert set(found_in(home)) == {own, *others}


def test_a_record_file_loads_no_markdown_reader(tmp_path):
    code = (
        "import sys; from memtend.model.source import SourceOptions;"
        "from memtend.sources.registry import detect;"
        "[source] = detect(sys.argv[1], SourceOptions());"
        "list(source.read(source.namespaces()));"
        "print([name for name in sys.modules if 'markdown' in name or name in ('yaml', 'numpy')])"
    )
    path = one(tmp_path, "m.jsonl", RECORD)
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "[]"


def test_an_unchanged_folder_is_checked_again_without_its_parsers(tmp_path):
    path = one(tmp_path, "MEMORY.md", "- The deploy runs on Fridays.\n")
    code = (
        "import atexit, sys; from memtend.cli.main import main;"
        "atexit.register(lambda: print(*sys.modules)); main(['check', sys.argv[1]])"
    )
    first, second = (
        set(subprocess.check_output([sys.executable, "-c", code, path.parent], text=True).split())
        for _ in range(2)
    )
    parsers = {
        "markdown_it",
        "memtend.sources.files.markdown.notes",
        "memtend.sources.fields",
        "memtend.text.secrets",
    }
    assert parsers <= first
    assert not {*parsers, "numpy", "sqlalchemy", "yaml"} & second
