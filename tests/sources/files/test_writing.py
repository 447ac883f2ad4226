"""What holds for every format: other writers' work survives a fix and its undo."""

import csv
import io
import json
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memtend.model.errors import ChangedError, MemtendError
from memtend.sources.files.align import align
from tests.sources.files.tools import (
    append,
    apply,
    attempt,
    jsonl,
    memories,
    one,
    retire,
    rewrite,
    source_at,
    text,
    texts,
    undo,
    write,
)


def as_csv(facts):
    out = io.StringIO()
    csv.writer(out).writerows([("text", "type"), *((fact, "fact") for fact in facts)])
    return out.getvalue()


FORMATS = {
    "bullets.md": lambda facts: "# Notes\n\n" + "".join(f"- {fact}\n" for fact in facts),
    "prose.md": lambda facts: "# Notes\n" + "".join(f"\n{fact}\n" for fact in facts),
    ".hermes/memories/USER.md": "\n§\n".join,
    "m.jsonl": lambda facts: jsonl(*({"text": fact} for fact in facts)),
    "line.json": lambda facts: json.dumps({"results": [{"text": fact} for fact in facts]}),
    "tall.json": lambda facts: json.dumps([{"text": fact} for fact in facts], indent=2),
    "m.csv": as_csv,
    "graph.jsonl": lambda facts: json.dumps({"type": "entity", "name": "e", "observations": list(facts)}),
}
each_format = pytest.mark.parametrize("name", FORMATS)


def store(folder, name, facts):
    return one(folder, name, FORMATS[name](facts))


@each_format
def test_a_target_is_found_after_it_has_moved(tmp_path, name):
    path = store(tmp_path, name, ["a", "b", "a"])
    kept, _, copy = memories(path)
    store(tmp_path, name, ["new", "b", "a", "a", "last"])
    apply(path, retire(copy, kept))
    assert text(path) == FORMATS[name](["new", "b", "a", "last"])


@each_format
@pytest.mark.parametrize("now", [["changed", "b"], ["a", "changed"]])
def test_a_fix_is_skipped_if_its_target_or_survivor_changed(tmp_path, name, now):
    path = store(tmp_path, name, ["a", "b"])
    kept, copy = memories(path)
    store(tmp_path, name, now)
    capture = attempt(path, retire(copy, kept))
    assert (len(capture.skipped), capture.edits, texts(path)) == (1, [], now)


@each_format
def test_undo_restores_around_later_writes_and_only_once(tmp_path, name):
    path = store(tmp_path, name, ["a", "b", "a", "c", "d"])
    kept, _, copy, _, last = memories(path)
    capture = apply(path, retire(copy, kept), rewrite(last, "e"))
    store(tmp_path, name, ["first", "a", "b", "c", "e", "later"])
    for _ in range(2):
        undo(path, capture)
        assert text(path) == FORMATS[name](["first", "a", "b", "a", "c", "d", "later"])


@each_format
def test_undo_reports_a_clash(tmp_path, name):
    path = store(tmp_path, name, ["a", "b"])
    capture = apply(path, rewrite(memories(path)[1], "ours"))
    store(tmp_path, name, ["a", "theirs"])
    with pytest.raises(ChangedError):
        undo(path, capture)
    assert texts(path) == ["a", "theirs"]


facts = st.lists(st.sampled_from("abcde"), min_size=1, max_size=8)


@each_format
@given(facts=facts, choices=st.lists(st.sampled_from("kkrw"), min_size=8, max_size=8), written=st.booleans())
def test_any_fixes_are_undone_with_a_later_write_kept(tmp_path_factory, name, facts, choices, written):
    folder = tmp_path_factory.mktemp("store")
    path = store(folder, name, facts)
    chosen = list(zip(memories(path), choices, strict=False))
    fixes = [
        retire(m) if choice == "r" else rewrite(m, f"new {m.text}") for m, choice in chosen if choice != "k"
    ]
    left = [m.text if choice == "k" else f"new {m.text}" for m, choice in chosen if choice != "r"]
    capture = apply(path, *fixes)
    assert texts(path) == left
    # Unless `written`, the edit never reached the file, as after a kill.
    store(folder, name, [*(left if written else facts), "later"])
    undo(path, capture)
    assert text(path) == FORMATS[name]([*facts, "later"])


@pytest.mark.parametrize("dump", [jsonl, lambda *records: json.dumps(records)])
def test_undo_does_not_bring_back_an_erased_user(tmp_path, dump):
    ann, bob = ({"text": "tea", "user_id": user} for user in ("ann", "bob"))
    path = one(tmp_path, "m.json", dump(ann, ann, bob, bob))
    _, of_ann, _, of_bob = memories(path)
    capture = apply(path, retire(of_ann), retire(of_bob))
    path.write_text(dump(bob, bob | {"text": "new"}))
    undo(path, capture)
    assert text(path) == dump(bob, bob, bob | {"text": "new"})


def test_nor_their_records_of_an_agent_that_the_fix_emptied(tmp_path):
    ann, bob = ({"text": "tea", "user_id": user} for user in ("ann", "bob"))
    path = one(tmp_path, "m.jsonl", jsonl(ann | {"agent_id": "old"}, ann, bob))
    capture = apply(path, retire(memories(path)[0]))
    path.write_text(jsonl(bob))
    undo(path, capture)
    assert text(path) == jsonl(bob)


def test_a_restored_bullet_does_not_adopt_anothers_new_children(tmp_path):
    path = one(tmp_path, "n.md", "- a\n- b\n")
    capture = apply(path, retire(memories(path)[1]))
    append(path, "  - under a\n\n# Other\n- b\n")
    undo(path, capture)
    assert text(path) == "- a\n  - under a\n- b\n\n# Other\n- b\n"


def test_a_write_between_capture_and_apply_survives(tmp_path):
    path = one(tmp_path, "n.md", "- a\n- b\n")
    source = source_at(path)
    capture = source.capture([retire(memories(path)[0])])
    append(path, "- c\n")
    with pytest.raises(ChangedError):
        source.apply(capture.edits)
    assert [(file, text(file)) for file in tmp_path.iterdir()] == [(path, "- a\n- b\n- c\n")]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
def test_a_file_that_an_agent_keeps_open_is_left_alone(tmp_path):
    path = one(tmp_path, "n.md", "- a\n- b\n")
    with path.open("a") as agent:
        assert "open for writing" in attempt(path, retire(memories(path)[0])).skipped[0].reason
        agent.write("- c\n")
    assert texts(path) == ["a", "b", "c"]


def test_a_named_symlink_and_the_mode_are_kept(tmp_path):
    real = one(tmp_path, "dotfiles/n.md", "- a\n- b\n")
    real.chmod(0o640)
    (link := tmp_path / "link.md").symlink_to(real)
    apply(link, retire(memories(link)[0]))
    assert (link.is_symlink(), text(real), real.stat().st_mode & 0o777) == (True, "- b\n", 0o640)


@given(st.lists(st.integers(0, 12)), st.lists(st.integers(0, 12)), st.sampled_from([0, 1 << 26]))
def test_an_alignment_pairs_equal_items_in_order(old, new, exact_cells):
    pairs = sorted(align(old, new, exact_cells).items())
    assert all(old[i] == new[j] for i, j in pairs)
    assert [j for _, j in pairs] == sorted({j for _, j in pairs})
    assert bool(pairs) == bool(set(old) & set(new))


FRAGMENTS = [
    *(
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        " ",
        "  ",
        "\t",
        "\ufeff",
        "\0",
        "\u2028",
        "\x0c",
        "\udce9",
        "é",
        "word",
        "a b",
    ),
    *("- ", "1. ", "# ", "> ", "---\n", "===\n", "```", "```markdown\n", "<!--", "-->", "**", ":", "§", "~~"),
    *("name: ", "description: ", "metadata:\n  ", "[a](a.md)", "[[a]]", "a.md", "2026-01-02", "31/31/2026"),
    *(
        "{",
        "}",
        "[",
        "]",
        ",",
        ";",
        '"',
        "\\",
        "null",
        "1e999",
        '"text":',
        '{"text":"t"}',
        '"metadata":',
        '"id":',
    ),
    *(
        '{"text":"t","created_at":',
        '"tags":',
        '"embedding":',
        '{"type":"entity","name":"e","observations":["o",',
    ),
]
STARTS = {"MEMORY.md": "", "t.md": "---\n", "m.jsonl": "", "m.json": '[{"text":"t"},', "m.csv": "text,date\n"}


@pytest.mark.parametrize("name", STARTS)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join), st.booleans())
@example("", False)
def test_any_text_is_refused_clearly_or_read_edited_and_restored(tmp_path_factory, name, content, started):
    data = (STARTS[name] * started + content).encode("utf-8", "surrogateescape")
    path = one(tmp_path_factory.mktemp("fuzz"), name, data)
    try:
        found = memories(path, {"note", "log", "summary", "markup"})
    except MemtendError:
        return
    assert max(Counter(memory.ref for memory in found).values(), default=1) == 1
    assert data.count(b"word") <= sum(string.count("word") for m in found for string in m.strings()) or (
        name == "m.csv"  # the header, and dates
    )
    fixes = [retire(memory) if index % 2 else rewrite(memory, "new") for index, memory in enumerate(found)]
    undo(path, attempt(path, *fixes))
    assert path.read_bytes() == data


def test_a_batch_lists_its_folder_once_to_clear_a_killed_runs_drafts(tmp_path, monkeypatch):
    drafts = {".0.md.memtend-abc": "half", ".other.md.memtend-abc": "another run's"}
    folder = write(tmp_path, drafts | {f"{number}.md": "- one\n- two\n" for number in range(20)})
    source, listings, glob = source_at(folder), [], Path.glob
    edits = source.capture([retire(memory) for memory in memories(folder)[::2]]).edits
    monkeypatch.setattr(Path, "glob", lambda *arguments: listings.append(arguments) or glob(*arguments))
    source.apply(edits)
    assert (len(edits), len(listings)) == (20, 1)
    assert [name for name in drafts if (folder / name).exists()] == [".other.md.memtend-abc"]
