import os
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtend.model.errors import LimitError, SourceError
from memtend.model.fix import Add
from memtend.sources.files.markdown import blocks, hermes
from tests.sources.files.tools import (
    apply,
    attempt,
    fix,
    memories,
    one,
    redact,
    retire,
    rewrite,
    snapshots,
    source_at,
    text,
    texts,
    token,
    tree,
    undo,
    unreadable,
    write,
)


def topic(name, body="Deploy on Tuesdays.\n"):
    return (
        f"---\nname: {name}\ndescription: About {name}: all of it\nmetadata:\n  type: project\n---\n\n{body}"
    )


def test_a_memory_is_a_bullet_or_paragraph_with_what_is_nested_under_it(tmp_path):
    path = one(
        tmp_path, "n.md", "# A\n\n- one\n  - inner\n\n## B\n\nTwo\nlines.\n\n```\n- code\n```\n1. three\n"
    )
    found = [(m.text, m.heading, m.line) for m in memories(path)]
    assert found == [("one\n  - inner", ("A",), 3), ("Two\nlines.", ("A", "B"), 8), ("three", ("A", "B"), 14)]
    assert texts(path, {"markup"}) == ["# A", "## B", "```\n- code\n```"]


def test_labels_rules_and_stamps_are_not_memories(tmp_path):
    content = "Last updated: 2026-03-09\n\n**How to apply:**\n\n- Ask.\n\n---\n\nRest well.\n---\n"
    ask, rest = memories(one(tmp_path, "n.md", content))
    assert (ask.text, ask.heading, rest.text, rest.heading) == ("Ask.", ("How to apply",), "Rest well.", ())
    assert ask.updated_at == datetime(2026, 3, 9, tzinfo=UTC)


def test_the_same_words_under_other_lead_ins_headings_or_step_numbers_are_in_other_sections(tmp_path):
    content = (
        "Always:\n- Rebase\n\nNever:\n- Rebase\n\n# H\n- Rebase\n# H\n- Rebase\n\n1. Rebase\n2. Rebase\n"
    )
    assert len({memory.section for memory in memories(one(tmp_path, "n.md", content))}) == 6


def test_a_lead_in_is_not_the_twin_of_one_that_leads_elsewhere(tmp_path):
    lead = "When the build breaks on the release branch, run:\n\n"
    first, second = memories(one(tmp_path, "n.md", f"{lead}```\na\n```\n\n{lead}```\nb\n```\n"))
    assert first.scope != second.scope


def test_a_file_wrapped_in_a_fence_is_read_inside(tmp_path):
    path = one(tmp_path, "n.md", "```markdown\n# T\n\n- one\n\n```sh\nls\n```\n\n- two\n```\n")
    assert texts(path) == ["one", "two"]


def test_a_file_that_yields_no_memory_is_unchecked(tmp_path):
    write(tmp_path, {"code.md": "```\nls\n```\n", "empty.md": "\n", "latin.md": b"- caf\xe9\n- tea\n"})
    assert [fault.location for fault in unreadable(tmp_path)] == [
        f"{tmp_path}/code.md",
        f"{tmp_path}/latin.md:1",
    ]
    assert texts(tmp_path) == ["tea"]


def test_roles_and_dates_follow_from_names_and_headings(tmp_path):
    files = {
        "MEMORY.md": "## 2026-01-02\n- core <!-- importance: 7 -->\n",
        "memory/2026-03-09-standup.md": "- daily\n",
        "memory/work.md": "## 2026-02-03\n- dated\n## Now\n- 2026-04-05: plain\n- ~~gone~~\n",
    }
    found = {m.text: m for m in memories(write(tmp_path, files))}
    assert {said: (m.role, m.created_at and m.created_at.month) for said, m in found.items()} == {
        "core": ("note", 1),
        "daily": ("log", 3),
        "dated": ("log", 2),
        "2026-04-05: plain": ("note", 4),
        "~~gone~~": ("note", None),
    }
    assert found["~~gone~~"].retired
    assert memories(one(tmp_path, "CLAUDE.md", "- rule\n"))[0].role == "instruction"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeff- x\r\n- a\r\n- b", "\ufeff- a\r\n- b"),
        ("- a\n- x", "- a"),
        ("# H\n\nx\n\na\n", "# H\n\na\n"),
        ("a\n\nx\n\nx\n", "a\n"),
        ("- a\n\n- x\n  more\n\n- b\n", "- a\n\n- b\n"),
        ("a\n- x\n---\n", "a\n\n---\n"),
    ],
)
def test_removing_a_note_keeps_every_other_byte(tmp_path, before, after):
    path = one(tmp_path, "n.md", before)
    capture = apply(path, *(retire(memory) for memory in memories(path) if memory.text[0] == "x"))
    assert text(path) == after
    undo(path, capture)
    assert text(path) == before


def test_a_rewrite_keeps_the_bullet_the_comment_and_the_line_ends(tmp_path):
    path = one(tmp_path, "n.md", "*   old\r\n    - inner <!-- trigger: x -->\r\n* next\r\n")
    apply(path, rewrite(memories(path)[0], "new\nmore\n    - inner"))
    assert text(path) == "*   new\r\n    more\r\n    - inner <!-- trigger: x -->\r\n* next\r\n"


def test_a_description_is_rewritten_and_unknown_keys_stay(tmp_path):
    path = one(tmp_path, "t.md", "---\nname: t\ndescription: >\n  still\n  open\nodd:   [1]\n---\nBody.\n")
    apply(path, rewrite(memories(path, {"summary"})[0], "done: merged"))
    assert text(path) == '---\nname: t\ndescription: "done: merged"\nodd:   [1]\n---\nBody.\n'


def test_an_edit_does_not_make_the_other_notes_look_fresh(tmp_path):
    path = one(tmp_path, "n.md", "- a\n- b\n")
    os.utime(path, (1_600_000_000, 1_600_000_000))
    kept, other = memories(path)
    apply(path, retire(other))
    assert (memories(path), kept.stated_at, kept.used_at.year) == ([kept], None, 2020)


@pytest.mark.parametrize(
    ("index", "mended"),
    [
        ("- [A](a.md) — one\n- [B](b.md) — two\n", "- [A](a.md) — one\n"),
        ("- Deploys: [A](a.md), [B](b.md), [C](c.md)\n", "- Deploys: [A](a.md), [C](c.md)\n"),
        ("- [A](a.md) · [B](b.md)\n", "- [A](a.md)\n"),
        ("- [B](b.md) — two\n", "- [B](a.md) — two\n"),
        ("- `a.md` — one\n- `b.md` — two\n", "- `a.md` — one\n"),
    ],
)
def test_a_copied_topic_file_goes_with_its_links_and_comes_back_exactly(tmp_path, index, mended):
    write(tmp_path, {"MEMORY.md": index, "a.md": topic("a"), "b.md": topic("bee"), "c.md": "See [[bee]].\n"})
    (tmp_path / "b.md").chmod(0o640)
    before = tree(tmp_path)
    kept, copy, _ = memories(tmp_path, {"file"})
    assert kept.text == copy.text
    capture = apply(tmp_path, retire(copy, kept))
    assert (text(tmp_path / "MEMORY.md"), text(tmp_path / "c.md")) == (mended, "See [[a]].\n")
    assert not (tmp_path / "b.md").exists()
    undo(tmp_path, capture)
    assert tree(tmp_path) == before


@pytest.mark.parametrize("order", [1, -1])
def test_two_fixes_cannot_remove_both_homes_of_a_fact(tmp_path, order):
    write(
        tmp_path,
        {"MEMORY.md": "", "a.md": topic("a", "One.\n\nTwo.\n"), "b.md": topic("b", "One.\n\nTwo.\n")},
    )
    (file_a, file_b), (in_a, _, in_b, _) = memories(tmp_path, {"file"}), memories(tmp_path)
    assert len(attempt(tmp_path, *[retire(file_b, file_a), retire(in_a, in_b)][::order]).skipped) == 1
    assert texts(tmp_path).count("One.") == 1


def test_an_addition_is_refused_when_it_would_pass_the_limit(tmp_path):
    write(tmp_path, {"memory/2026-01-05.md": "# Monday", "MEMORY.md": "- " + "x" * 19_897 + "\n"})
    assert "no room" in attempt(tmp_path, fix(Add("y" * 500))).skipped[0].reason
    apply(tmp_path, fix(Add("short")))
    assert text(tmp_path / "MEMORY.md").endswith("x\n- short\n")


@pytest.mark.parametrize(
    ("name", "content"), [("MEMORY.md", "- x\n" * 200), (".hermes/memories/USER.md", "x" * 1_275)]
)
def test_nor_may_an_addition_pass_another_agents_limit(tmp_path, home, name, content):
    path = one(home / ".claude/projects/-app/memory" if name == "MEMORY.md" else tmp_path, name, content)
    assert "no room" in attempt(path.parent, fix(Add("y" * 500))).skipped[0].reason
    assert text(path) == content


@pytest.mark.parametrize(
    "form", ["# {}\n", "```\nexport T={}\n```\n", "<!-- {} -->\n", "---\nkey: {}\n---\n", "[a]: /{}\n"]
)
def test_a_secret_outside_the_notes_is_seen_and_redacted(tmp_path, form):
    path = one(tmp_path, "n.md", form.format(token()) + "\nA note.\n")
    (holder,) = (memory for memory in memories(path, {"markup"}) if token() in memory.text)
    assert apply(path, redact(holder)).secrets == {token()}
    assert text(path) == form.format("REDACTED") + "\nA note.\n"


def test_after_a_redaction_git_history_and_backups_are_named(tmp_path):
    write(tmp_path, {".git/HEAD": "", "n.md": "- a\n", "n.md.bak.17": "- a\n"})
    named = "\n".join(source_at(tmp_path / "n.md").scrub([]))
    assert "git history" in named
    assert "n.md.bak.17" in named


def test_hermes_entries_are_edited_between_their_separators(tmp_path):
    path = one(tmp_path, "MEMORY.md", "One\nline two\n§\nCosts 5 § each\n§\nThree")
    first, _, last = memories(tmp_path)
    assert (first.text, last.line, source_at(tmp_path).address.kind) == ("One\nline two", 6, "hermes")
    apply(tmp_path, retire(last), rewrite(first, "Uno"))
    assert text(path) == "Uno\n§\nCosts 5 § each"


@pytest.mark.skipif(sys.platform == "win32", reason="flock")
def test_nothing_is_written_while_hermes_holds_its_lock(tmp_path, monkeypatch):
    import fcntl

    write(tmp_path, {"MEMORY.md": "a\n§\nb", "MEMORY.md.lock": ""})
    monkeypatch.setattr(hermes, "LOCK_WAIT", 0.05)
    with (tmp_path / "MEMORY.md.lock").open("a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(SourceError, match="lock"):
            apply(tmp_path, retire(memories(tmp_path)[0]))
    apply(tmp_path, retire(memories(tmp_path)[0]))
    assert texts(tmp_path) == ["b"]


def test_codex_is_read_only_even_file_by_file(tmp_path):
    write(tmp_path, {"memory_summary.md": "v1\n\n- a\n", "MEMORY.md": "- b\n"})
    for path in (tmp_path, tmp_path / "MEMORY.md"):
        assert not snapshots(path)[0].capabilities.changes
        assert "ad_hoc" in attempt(path, retire(memories(path)[0])).skipped[0].reason


LINES = [
    "",
    "",
    "text",
    "  text",
    "    text",
    "- a",
    "- a",
    "* b",
    "- **c**",
    "  - d",
    "1. e",
    "# H",
    "---",
    "===",
]
LINES += ["```", "  ```", "<!--", "x -->", "<div>", "> q", "[a]:", "`code`", "-", "- `a`"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(LINES), max_size=14))
def test_hiding_plain_lines_from_the_parser_changes_no_block(lines):
    assert blocks.blocks_of(lines, 0, "n.md") == blocks.blocks_of(lines, 0, "n.md", parse_every_line=True)


def test_endless_nesting_is_refused(tmp_path):
    with pytest.raises(LimitError, match="nested"):
        memories(one(tmp_path, "n.md", "> " * 5000 + "x\n"))
    assert texts(one(tmp_path, "m.md", "---\na: " + "[" * 100_000 + "\n---\nNote.\n")) == ["Note."]


def test_a_description_with_a_blank_line_is_rewritten_whole(tmp_path):
    path = one(tmp_path, "a.md", "---\ndescription: |\n  first\n\n  second\n\ntype: project\n---\nBody.\n")
    apply(path, rewrite(memories(path, {"summary"})[0], "new"))
    assert text(path) == "---\ndescription: new\n\ntype: project\n---\nBody.\n"


@pytest.mark.parametrize("new", ["New.\n\n# Never", "```\nopen", "New\n---", "<!-- open"])
def test_new_text_cannot_swallow_the_notes_below(tmp_path, new):
    path = one(tmp_path, "a.md", "One.\n\nTwo.\n")
    assert attempt(path, rewrite(memories(path)[0], new)).skipped
    assert texts(path) == ["One.", "Two."]


@pytest.mark.skipif(sys.platform == "win32", reason="symlinks")
def test_no_note_behind_a_symlink_is_passed_over_in_silence(tmp_path):
    write(tmp_path, {"memory/a.md": "- One.\n", "memory/b.txt": "- Two.\n", "elsewhere/c.md": "- Three.\n"})
    folder = tmp_path / "memory"
    for name, target in {"again.md": "a.md", "b.md": "b.txt", "shared": "../elsewhere"}.items():
        (folder / name).symlink_to(target)
    assert texts(folder) == ["One.", "Two."]
    assert [fault.location for fault in unreadable(folder)] == [str(folder / "shared")]
