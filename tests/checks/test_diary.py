import pytest

import memtend
from tests.sources.files.tools import text, write

WORK = "- Added the export.\n- Updated six tests.\n- Fixed the totals.\n- Merged the export branch.\n"


def fixed(tmp_path, files):
    folder = write(tmp_path / "memory", files)
    memtend.fix(folder, only="diary", include="diary")
    return {path.relative_to(folder).as_posix(): text(path) for path in folder.rglob("*.md")}


def test_a_finished_plan_goes_with_its_index_line(tmp_path):
    plan = "- [x] Route\n- [x] CSV writer\n- [x] Billing link\n- [x] Tests\n"
    files = {"MEMORY.md": "- [Plan](export-plan.md)\n- [Pool](pool.md)\n", "pool.md": "Ten connections.\n"}
    assert fixed(tmp_path, files | {"export-plan.md": plan}) == files | {"MEMORY.md": "- [Pool](pool.md)\n"}
    assert [entry.text for entry in memtend.archived(tmp_path / "memory")] == [plan]


def test_a_section_goes_with_its_heading(tmp_path):
    left = fixed(tmp_path, {"notes.md": f"# Shop\n\n## Recent changes\n\n{WORK}\n## Rules\n\n- No tabs.\n"})
    assert left == {"notes.md": "# Shop\n\n## Rules\n\n- No tabs.\n"}


@pytest.mark.parametrize(
    "lasting",
    [
        "- Fixed the race, because the lock came too late.\n",
        "- Removed the cache. Never bring it back.\n",
        "- Added the route; the docs are still pending.\n",
        "- [ ] Add the docs\n",
        "\n✅ **Improved the export**\n\n- The export takes `--since`.\n",
        "- The pool holds ten connections.\n",
        "- Raised the timeout.\n\n**Why:** large accounts take minutes.\n",
        "\n```\nmake export\n```\n",
    ],
)
def test_a_lesson_a_fact_and_open_work_stay_under_their_heading(tmp_path, lasting):
    left = fixed(tmp_path, {"notes.md": f"## Recent changes\n\n{WORK}{lasting}"})
    assert left["notes.md"].split() == f"## Recent changes {lasting}".split()


@pytest.mark.parametrize(
    "files",
    [
        {"2026-03-02.md": f"## Done\n\n{WORK}"},
        {"notes.md": f"## Billing\n\n{WORK}"},
        {"notes.md": f"## Lessons from the session\n\n{WORK}"},
        {"progress.md": "## Completed\n\n- [x] Login\n- [x] CSV export\n- [x] Dark mode\n- [x] Search\n"},
    ],
)
def test_journals_facts_and_lists_of_features_are_left_alone(tmp_path, files):
    assert fixed(tmp_path, files) == files
