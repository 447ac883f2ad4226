import pytest

from memtend.checks import structure
from memtend.checks.context import Context
from memtend.sources.files.project import slug_of
from tests.sources.files.tools import apply, attempt, jsonl, one, snapshots, text, tree, undo, write


def findings(path):
    return list(structure.find(snapshots(path), Context()))


def indexed(count, hook="a hook"):
    lines = "".join(f"- [Topic {n}](t{n}.md) — {hook}\n" for n in range(count))
    return {"MEMORY.md": lines} | {f"t{n}.md": f"Fact {n}.\n" for n in range(count)}


def test_a_sound_folder_has_no_findings(tmp_path):
    index = "- [A](a.md#top), [B](<b c.md>)\n- `bare.md` — by name\n- [[By Name]]\n- [Docs](https://example.com/x.md)\n"
    files = {
        "a.md": "See [[by-name]] and [[bare]], not `[[code]]` or [the guide](../docs/guide.md).\n",
        "b c.md": "---\nname: b\ndescription: `x`: has a colon\n---\nIf [[ -f x ]] holds, go on.\n",
        "bare.md": "In R, rows[[1]] is the first.\n",
        "project_x.md": "---\nname: by-name\n---\nNamed.\n",
    }
    assert findings(write(tmp_path, {"MEMORY.md": index, **files})) == []


@pytest.mark.parametrize(("count", "hook", "lost"), [(215, "a hook", 15), (120, "word " * 45, 20)])
def test_entries_past_the_load_limit_are_named_and_compacted_without_loss(tmp_path, count, hook, lost):
    files = indexed(count, hook.strip())
    before = tree(write(tmp_path, files))
    (finding,) = findings(tmp_path)
    assert (finding.severity, len(finding.memories)) == ("error", lost)
    assert f"Topic {count - 1}" in finding.memories[-1].text
    capture = apply(tmp_path, finding.fix)
    assert findings(tmp_path) == []
    now = "".join(map(text, tmp_path.glob("MEMORY*")))
    assert all(line[2:] in now for line in files["MEMORY.md"].splitlines())
    undo(tmp_path, capture)
    assert tree(tmp_path) == before


def test_frontmatter_and_comments_do_not_count_against_the_limit(tmp_path):
    files = indexed(200)
    files["MEMORY.md"] = "---\nname: index\n---\n<!-- a\n\nb -->\n" + files["MEMORY.md"]
    assert findings(write(tmp_path, files)) == []


def test_hermes_limit_follows_its_settings(tmp_path):
    path = one(tmp_path, "memories/USER.md", "a" * 1000 + "\n§\n" + "b" * 1000)
    assert "1,375" in findings(path.parent)[0].message
    one(tmp_path, "config.yaml", "memory:\n  user_char_limit: 3000\n")
    assert findings(path.parent) == []


def test_the_index_is_mended(tmp_path):
    index = "- [Gone](gone.md) — x\r\n- [A](a.md), [Lost](lost.md)\r\n- [B](Big_B.md)\r\n"
    new = "---\nname: New\ndescription: Fresh\n---\nSee [[nowhere]].\n"
    write(tmp_path, {"MEMORY.md": index, "a.md": "A.\n", "big-b.md": "B.\n", "new.md": new})
    found = findings(tmp_path)
    assert len({finding.id for finding in found}) == 4
    assert {finding.fix.safety for finding in found if finding.fix} == {"review"}
    apply(tmp_path, *(finding.fix for finding in found if finding.fix))
    assert text(tmp_path / "MEMORY.md") == "- [A](a.md)\r\n- [B](big-b.md)\r\n- [New](new.md) — Fresh\r\n"
    assert [finding.severity for finding in findings(tmp_path)] == ["info"]


def test_dead_links_are_one_finding_whose_fix_keeps_what_an_entry_says(tmp_path):
    fact = "the pool holds ten connections and each job takes two"
    write(tmp_path, {"MEMORY.md": f"- [Pool](pool.md) — {fact}\n- [Gone](gone.md) — notes\n"})
    (finding,) = findings(tmp_path)
    apply(tmp_path, finding.fix)
    assert (text(tmp_path / "MEMORY.md"), findings(tmp_path)) == (f"- Pool — {fact}\n", [])


@pytest.mark.parametrize(
    ("matter", "said"),
    [
        ('---\nname: ""\n---\n', "empty name"),
        ("---\nname: a\n---\n\n---\nname: a\n---\n", "twice"),
        ("---\nname: a\n\n", "never closed"),
        ("---\nname: [a\n---\n", "not valid YAML"),
    ],
)
def test_broken_frontmatter_is_flagged(tmp_path, matter, said):
    (finding,) = findings(one(tmp_path, "t.md", matter + "Body.\n"))
    assert said in finding.message


def test_no_index_is_made_through_a_symlink_out_of_the_folder(tmp_path):
    folder = write(tmp_path / "agent-memory/a", {"t.md": "Fact.\n"})
    (folder / "MEMORY.md").symlink_to(tmp_path / "outside.md")
    (finding,) = findings(folder)
    assert attempt(folder, finding.fix).skipped
    (folder / "MEMORY.md").unlink()
    apply(folder, finding.fix)
    assert (text(folder / "MEMORY.md"), (tmp_path / "outside.md").exists()) == ("- [t](t.md)\n", False)


def test_a_large_topic_file_is_flagged_and_a_large_log_is_not(tmp_path):
    write(tmp_path, dict.fromkeys(["big.md", "2026-01-01.md"], "word " * 6000))
    assert [finding.location for finding in findings(tmp_path)] == [str(tmp_path / "big.md")]


def test_moving_a_project_strands_its_memory(tmp_path, home):
    (project := tmp_path / "app").mkdir()
    folder = write(home / ".claude/projects" / slug_of(project) / "memory", indexed(1))
    assert findings(folder) == []
    project.rename(tmp_path / "renamed")
    assert "stranded" in findings(folder)[0].message


def test_shared_ids_and_self_supersession_are_reported(tmp_path):
    first = jsonl(
        {"id": "x", "text": "a"}, {"id": "y", "text": "b", "supersedes": ["y"]}, {"id": 1, "text": "c"}
    )
    write(tmp_path, {"a.jsonl": first, "b.jsonl": jsonl({"id": "x", "text": "d"}, {"id": 1, "text": "e"})})
    itself, shared = (finding.message for finding in findings(tmp_path))
    assert "y supersedes itself" in itself
    assert "2 different records share the id x" in shared


def test_a_relation_to_no_entity_is_reported(tmp_path):
    entity = {"type": "entity", "name": "ann", "entityType": "person", "observations": []}
    relation = {"type": "relation", "from": "ann", "to": "bob", "relationType": "knows"}
    (finding,) = findings(one(tmp_path, "memory.jsonl", jsonl(entity, relation)))
    assert "'bob'" in finding.message


@pytest.mark.parametrize(("heading", "count"), [("Moved to docs/", 0), ("Topics", 1)])
def test_a_bare_name_under_a_folders_heading_is_no_dead_link(tmp_path, heading, count):
    write(tmp_path, {"MEMORY.md": f"## {heading}\n- `ferns.md` — how often to water\n"})
    assert len(findings(tmp_path)) == count
