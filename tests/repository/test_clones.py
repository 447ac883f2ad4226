"""The checks of claims about code, through the command line, on the clones that people have."""

import os
import shutil
import subprocess

import pytest

from tests.checks.scene import Project, code
from tests.command import memtend

ONLY = ("--only", "dead-path", "--only", "dead-name", "--only", "changed-value")
NOTES = """# Shop

- `add_up` in `src/cart.py` stops at MAX_ITEMS = 10.
- Rates are in `src/tax.py`.

## Layout

```
src/
└── cart.py
```
"""
CART = code("cart") + "MAX_ITEMS = {}\ndef {}(items):\n    total = sum(items)\n    return total\n"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "shop")
    files = {"src/cart.py": CART.format(10, "add_up"), "src/tax.py": code("tax"), "memory/notes.md": NOTES}
    project.commit("2026-01-01", files)
    return project


def change(project):
    files = {"src/cart.py": None, "src/basket.py": CART.format(25, "total_of"), "src/tax.py": None}
    project.commit("2026-01-01", files)  # in the same second


def found(root, folder="memory"):
    result = memtend("check", root / folder, "--repo", root, *ONLY, "--format", "json")
    assert result.code == 0, result
    return [(finding["check"], finding["message"]) for finding in result.json["findings"]]


def clone(project, *options):
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", *options, project.root.as_uri(), "../clone")
    return project.root.parent / "clone"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_fixes_correct_prose_and_diagrams_and_can_be_undone(project, line_end):
    notes = project.root / "memory" / "notes.md"
    notes.write_bytes(original := NOTES.replace("\n", line_end).encode())
    change(project)
    assert [name for name, _ in found(project.root)] == [
        "dead-path",
        "dead-path",
        "dead-name",
        "changed-value",
    ]
    for _ in range(3):
        memtend("fix", notes.parent, *ONLY, "--likely", "--yes")
    corrected = (
        original.replace(b"cart.py", b"basket.py").replace(b"add_up", b"total_of").replace(b"10", b"25")
    )
    assert notes.read_bytes() == corrected
    assert len(found(project.root)) == 1
    for _ in range(3):
        memtend("undo", "--yes")
    assert notes.read_bytes() == original


def test_an_untracked_line_keeps_its_age_when_a_fix_corrects_it(project):
    notes = project.root.parent / "notes.md"
    notes.write_text("- `add_up` in `src/cart.py` is slow.\n")
    os.utime(notes, (1_767_300_000, 1_767_300_000))  # some hours after the first commit
    project.commit("2026-03-01", {"src/cart.py": None, "src/basket.py": CART.format(10, "total_of")})
    for _ in range(2):
        memtend("fix", notes, "--repo", project.root, *ONLY, "--likely", "--yes")
    assert notes.read_text() == "- `total_of` in `src/basket.py` is slow.\n"


def test_the_work_tree_counts_and_the_cache_follows_it(project):
    assert found(project.root) == []
    cart = project.root / "src" / "cart.py"
    cart.write_text(CART.format(10, "total_of"))
    renamed = "`add_up` was renamed to `total_of` in the uncommitted changes."
    assert found(project.root) == [("dead-name", renamed)]
    (project.root / "src" / "new.py").write_text("def add_up(): ...\n")
    moved = "`add_up` was removed from `src/cart.py` in the uncommitted changes."
    assert found(project.root) == [("dead-name", moved)]
    cart.write_text(CART.format(10, "add_up"))
    (project.root / "src" / "tax.py").unlink()
    assert found(project.root) == [("dead-path", "`src/tax.py` was deleted in the uncommitted changes.")]


def test_a_line_committed_after_the_change_is_left_alone_even_when_its_file_moves(project):
    change(project)
    project.commit("2026-02-01", {"memory/notes.md": NOTES + "\nTabs are fine.\n"})
    project.commit("2026-02-02", {"memory/notes.md": NOTES + "\nCustomers ask about `add_up`.\n"})
    project.git("mv", "memory", "notes")
    project.commit("2026-02-03")
    result = memtend("check", project.root / "notes", "--only", "dead-name", "--format", "json").json
    assert [memory["text"][:8] for found in result["findings"] for memory in found["memories"]] == [
        "`add_up`"
    ]


def test_an_untracked_memory_keeps_the_time_when_it_was_first_seen(project, tmp_path):
    notes = tmp_path / "private" / "notes.md"
    notes.parent.mkdir()
    notes.write_text("- Totals come from `add_up`.\n")
    os.utime(notes, (1_768_000_000, 1_768_000_000))  # in January
    assert found(project.root, notes.parent) == []
    project.commit("2026-03-01", {"src/cart.py": CART.format(10, "total_of")})
    notes.write_text("- Totals come from `add_up`.\n- Tabs are fine.\n")
    result = memtend("check", notes.parent, "--repo", project.root, *ONLY, "--format", "json").json
    assert [finding["severity"] for finding in result["findings"]] == ["warning"]


def test_a_missing_blob_costs_only_its_own_evidence(project):
    change(project)
    asked = ["git", "-C", project.root, "rev-parse", "HEAD~:src/tax.py"]
    blob = subprocess.run(asked, capture_output=True, text=True, check=True).stdout.strip()
    (project.root / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    assert {name for name, _ in found(project.root)} == {"dead-path", "dead-name", "changed-value"}


@pytest.mark.parametrize(("lacking", "checks"), [("blob:none", {"dead-path"}), ("tree:0", set())])
def test_a_partial_clone_is_read_and_fetches_nothing(project, lacking, checks):
    change(project)
    root = clone(project, f"--filter={lacking}")
    packs = sorted((root / ".git" / "objects").rglob("*"))
    assert {name for name, _ in found(root)} == checks
    assert sorted((root / ".git" / "objects").rglob("*")) == packs


def test_the_blobs_that_a_partial_clone_has_are_used(project):
    project.commit("2026-01-01", {"src/large.py": code("large") * 50})
    project.commit("2026-01-01", {"src/large.py": None})
    change(project)
    assert len(found(clone(project, "--filter=blob:limit=2k"))) == 4


def test_a_shallow_clone_says_more_once_it_is_deepened(project):
    change(project)
    root = clone(project, "--depth=1")
    assert all("no history to say why" in message for _, message in found(root))
    project.git("-C", root, "fetch", "--unshallow")
    assert len(found(root)) == 4


def test_what_a_sparse_checkout_leaves_out_is_still_there(project):
    project.commit("2026-02-01", {"src/cart.py": CART.format(10, "add_up") + "# more\n"})
    project.git("sparse-checkout", "set", "memory")
    assert not (project.root / "src").exists()
    assert found(project.root) == []


def test_a_project_in_a_folder_of_its_repository(project):
    inside = project.root / "apps" / "shop"
    shutil.copytree(project.root, inside, ignore=shutil.ignore_patterns(".git", "apps"))
    project.commit("2026-02-01")
    project.commit("2026-03-01", {"apps/shop/src/cart.py": CART.format(10, "total_of")})
    assert [name for name, _ in found(inside)] == ["dead-name"]
