"""Each agent's memory is found where the agent keeps it, and read as the agent loads it."""

import json
import subprocess
from pathlib import Path
from unicodedata import normalize

import pytest

import memtend
from tests.sources.files.tools import jsonl, one, snapshots, text, write

SECRET = "- The staging database password is Vq7!mzR2x9Lp\n"
TWICE = "- The logo is teal.\n- The logo is teal.\n"


@pytest.fixture
def project():
    subprocess.run(["git", "init", "-q"], check=True)
    return write(Path.cwd(), {"pyproject.toml": "", "CLAUDE.md": "- Be brief.\n"})


def found(check, *sources):
    return [finding for finding in memtend.check(*sources, only=[check]).findings if finding.check == check]


def files_with_secrets():
    return {Path(finding.memories[0].file) for finding in found("secret")}


def test_a_password_is_found_in_every_agents_files(project, home):
    in_project = [
        ".claude/rules/api/v2/db.md",
        ".cursor/rules/db.mdc",
        ".cursorrules",
        ".windsurf/rules/db.md",
        ".windsurfrules",
        ".github/copilot-instructions.md",
        ".github/instructions/db.instructions.md",
        ".clinerules",
        "AGENTS.override.md",
    ]
    in_home = [
        ".claude/rules/db.md",
        ".gemini/GEMINI.md",
        ".gemini/tmp/shop/memory/MEMORY.md",
        ".codex/memories_v2/MEMORY.md",
        ".codex/AGENTS.md",
        ".codeium/windsurf/memories/global_rules.md",
        ".copilot/copilot-instructions.md",
        ".openclaw-work/workspace/MEMORY.md",
        ".openclaw/workspace/users/42/USER.md",
        ".openclaw/workspace/TOOLS.md",
    ]
    write(project, dict.fromkeys([*in_project, ".github/ISSUE_TEMPLATE/bug.md"], SECRET))
    write(home, dict.fromkeys([*in_home, ".gemini/extensions/x/README.md"], SECRET))
    assert files_with_secrets() == {project / n for n in in_project} | {home / n for n in in_home}


@pytest.mark.parametrize(
    ("variable", "inside"),
    [
        ("OPENCLAW_WORKSPACE_DIR", "MEMORY.md"),
        ("OPENCLAW_HOME", ".openclaw/workspace/MEMORY.md"),
        ("LOCALAPPDATA", "hermes/memories/MEMORY.md"),
        ("GEMINI_CLI_HOME", ".gemini/GEMINI.md"),
    ],
)
def test_a_variable_moves_an_agents_memory(project, tmp_path, monkeypatch, variable, inside):
    monkeypatch.setenv(variable, str(tmp_path))
    path = one(tmp_path, inside, SECRET)
    assert files_with_secrets() == {path}


def test_openclaws_settings_name_workspaces_in_json5(project, home):
    settings = """{ // mine
      agents: {defaults: {workspace: '~/claw',}, entries: {main: {workspace: "~/main"}, ops: {}}}}"""
    write(home, {".openclaw/openclaw.json": settings, "main/MEMORY.md": SECRET, "claw/ops/MEMORY.md": SECRET})
    assert files_with_secrets() == {home / "main/MEMORY.md", home / "claw/ops/MEMORY.md"}


@pytest.mark.parametrize("settings", ["[", "[1]", '{"agents": {"list": [3], "defaults": {"workspace": 7}}}'])
def test_broken_settings_hide_no_memory(project, home, settings):
    write(home, {".openclaw/openclaw.json": settings, ".claude/settings.json": settings})
    path = one(home, ".openclaw/workspace/MEMORY.md", SECRET)
    assert files_with_secrets() == {path}


@pytest.mark.parametrize("scope", ["user", "settings.json", "settings.local.json"])
def test_a_bare_fix_reaches_the_folder_that_the_users_own_settings_name(project, home, tmp_path, scope):
    settings = json.dumps({"autoMemoryDirectory": str(tmp_path)})
    write(
        *(
            (home, {".claude/settings.json": settings})
            if scope == "user"
            else (project, {f".claude/{scope}": settings})
        )
    )
    path = one(tmp_path, "MEMORY.md", TWICE)
    memtend.fix()
    assert text(path) == "- The logo is teal.\n"


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_settings_in_git_name_a_folder_only_inside_the_repository(project, tmp_path, name):
    inside, outside = one(project, "kept/MEMORY.md", TWICE), one(tmp_path, "MEMORY.md", TWICE)
    for path in (inside, outside):
        write(project, {f".claude/{name}": json.dumps({"autoMemoryDirectory": str(path.parent)})})
        subprocess.run(["git", "add", "-f", "."], check=True)
        memtend.fix()
    assert (text(inside), text(outside)) == ("- The logo is teal.\n", TWICE)
    assert [item.location for item in memtend.check().unchecked] == [str(tmp_path)]


def test_a_bare_fix_finds_the_projects_folder_under_another_name(project, tmp_path, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "shop")
    write(home, {".gemini/tmp/shop/.project_root": str(project), ".gemini/tmp/blog/.project_root": str(home)})
    own = [
        one(root, "shop/memory/MEMORY.md", TWICE) for root in (tmp_path / "projects", home / ".gemini/tmp")
    ]
    other = one(home, ".gemini/tmp/blog/memory/MEMORY.md", TWICE)
    memtend.fix()
    assert [text(path).count("teal") for path in (*own, other)] == [1, 1, 2]


def test_rule_files_are_never_fixed_without_review(project):
    path = one(project, ".claude/rules/style.md", TWICE)
    memtend.fix()
    assert text(path) == TWICE
    assert [finding.fix.safety for finding in found("duplicate")] == ["review"]


def test_the_instructions_are_those_that_every_session_loads(project, tmp_path):
    outside = one(tmp_path, "private.md", "- Private.\n")
    files = {
        "CLAUDE.md": f"See @docs/style.md, not `@docs/code.md`, me@docs/code.md or @{outside}.\n",
        "docs/style.md": "@../CLAUDE.md @more.txt\n",
        "docs/more.txt": "More.\n",
        "docs/code.md": "Code.\n",
        ".claude/rules/web/css.md": "- Use rem.\n",
        ".claude/rules/api.md": '---\npaths:\n  - "src/api/**"\n---\n- Validate input.\n',
        ".claude/agent-memory/reviewer/MEMORY.md": "- A note.\n",
    }
    (snapshot,) = snapshots(write(project, files) / ".claude/agent-memory/reviewer")
    names = {Path(file.location).name for file in snapshot.instructions}
    assert names == {"CLAUDE.md", "style.md", "more.txt", "css.md"}


@pytest.mark.parametrize(
    ("name", "setting", "lost"),
    [
        ("MEMORY.md", None, None),
        ("MEMORY.md", 2000, (15, 46)),
        ("USER.md", 30_000, (30, 41)),
        ("users/7/USER.md", None, (1, 50)),
    ],
)
def test_openclaw_drops_the_middle_of_a_long_file(home, name, setting, lost):
    notes = "".join(f"- Note {number:02} {'x' * 89}\n" for number in range(1, 51))  # 100 characters each
    write(
        home,
        {".openclaw/openclaw.json": json.dumps({"agents": {"defaults": {"bootstrapMaxChars": setting}}})},
    )
    findings = found("structure", write(home / ".openclaw/workspace", {name: notes}))
    assert [(f.memories[0].line, f.memories[-1].line) for f in findings] == ([lost] if lost else [])


def test_openclaws_scores_hide_no_copy_and_its_projects_and_users_are_kept_apart(home):
    notes = (
        "- Backups go to Glacier. [score=0.900 recalls=5 avg=1.000 source=memory/2026-05-08.md:3-3]\n"
        "- Backups go to Glacier. [score=0.811 recalls=7 avg=0.482 source=memory/2026-05-10.md:1-1]\n"
        "- The dev server uses port 3000. <!-- project: example.com/shop -->\n"
        "- The dev server uses port 4000. <!-- project: example.com/blog -->\n"
        "- The dev server uses port 3000. <!-- project: example.com/wiki -->\n"
    )
    users = {f"users/{user}/USER.md": "- The user prefers tea.\n" for user in (1, 2)}
    (finding,) = memtend.check(write(home / ".openclaw/workspace", {"MEMORY.md": notes, **users})).findings
    assert (finding.check, finding.memories[0].text) == ("duplicate", "Backups go to Glacier.")


@pytest.mark.parametrize(
    ("names", "alike"),
    [
        (("Harbor_App", "harbor app"), True),
        (("Zoë", "Zoe\u0308"), True),
        (("C", "C++"), False),
        (("1-12", "11-2"), False),
    ],
)
def test_entities_whose_names_differ_only_in_case_or_spacing_are_reported(tmp_path, names, alike):
    entities = ({"type": "entity", "name": n, "entityType": "x", "observations": ["Is new"]} for n in names)
    assert len(found("structure", one(tmp_path, "memory.jsonl", jsonl(*entities)))) == alike


def test_decomposed_accents_give_the_same_findings_and_are_redacted(tmp_path):
    notes = (
        "## Préférences\n- The naïve parser in Müller's module drops accents.\n"
        "- Müller's naïve parser drops accents in his module.\n- The staging password is Vq7!mzR2é9Lp\n"
    )
    paths = [one(tmp_path, f"{form}/MEMORY.md", normalize(form, notes)) for form in ("NFC", "NFD")]
    composed, decomposed = ([f.check for f in memtend.check(path).findings] for path in paths)
    assert composed == decomposed == ["secret", "duplicate"]
    memtend.fix(paths[1], include="secret")
    assert text(paths[1]).startswith(normalize("NFD", notes.partition("Vq7")[0]))
    assert "Vq7" not in text(paths[1]) and "9Lp" not in text(paths[1])
