import shutil

import pytest

import memtend
from tests.checks.scene import Project

STALE = {
    "focus.md": "## 🎯 Current Work Focus\n\n- Faster checkout\n- Gift cards\n- ✅ Coupons\n",
    "sprint.md": "## Sprint 4 goals (payments)\n\n- Refunds by card\n",
    "label.md": "## Notes\n\n- **Current priority**: the wishlist\n- Prices are in cents.\n",
}
LASTING = {
    "next.md": "## Next steps\n\n- Translate the shop\n",
    "slow.md": "## In progress\n\n- Better search ranking\n",
    "design.md": "## Current architecture\n\n- One service, one database\n",
    "widget.md": "## Current task widget\n\n- It sits in the header.\n",
    "finished.md": "## Current status\n\nThe import is finished.\n",
    "lesson.md": "## Current focus\n\n### Lessons\n\n- Round each line, not the total.\n",
}


def shop(root, commits=20, day="2026-03-20", path="src/app.py"):
    project = Project(root / "shop")
    project.commit("2026-03-01", {f"memory/{name}": text for name, text in (STALE | LASTING).items()})
    for number in range(commits):
        project.commit(day, {path: f"x = {number}\n"})
    return project


def found(project, folder=None):
    return memtend.check(folder or project.root / "memory", repo=project.root, only="outdated").findings


def texts(project):
    return sorted([memory.text for memory in finding.memories] for finding in found(project))


def test_a_focus_that_the_code_has_left_behind_is_one_finding_without_a_fix(tmp_path):
    project = shop(tmp_path)
    assert texts(project) == [
        ["**Current priority**: the wishlist"],
        ["Faster checkout", "Gift cards"],
        ["Refunds by card"],
    ]
    for finding in found(project):
        assert (finding.severity, finding.fix) == ("warning", None)
        assert "20 commits" in finding.message
        assert "2026-03-01" in finding.message


@pytest.mark.parametrize("history", [{"commits": 19}, {"day": "2026-03-14"}, {"path": "docs/guide.md"}])
def test_it_takes_both_time_and_work_on_the_code(tmp_path, history):
    assert not found(shop(tmp_path, **history))


def test_a_file_that_is_still_edited_keeps_its_focus(tmp_path):
    project = shop(tmp_path)
    project.commit("2026-03-21", {"memory/focus.md": STALE["focus.md"] + "- Vouchers\n"})
    (project.root / "memory/label.md").write_text(STALE["label.md"] + "- Not committed.\n", encoding="utf-8")
    assert texts(project) == [["Refunds by card"]]
    assert not found(project, shutil.copytree(project.root / "memory", tmp_path / "elsewhere"))
