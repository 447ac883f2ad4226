import os

import pytest

from memtend.model.finding import Unchecked
from memtend.model.snapshot import Repository
from tests.checks.scene import DATABASE, Project, check, code, note, on


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("projects") / "shop")
    names = ("cart", "tax", "auth", "search", "store", "données")
    project.commit(
        "2026-01-01", {f"src/app/{name}.py": code(name) for name in names} | {"web/ui/a.js": code("a")}
    )
    project.commit("2026-01-01", {"Dockerfile": code("image")})
    project.git("rm", "Dockerfile")
    project.git("mv", "src/app/auth.py", "src/app/login.py")
    project.git("mv", "web/ui", "web/views")
    project.commit("2026-03-01", {"src/app/tax.py": None, "src/app/données.py": None})
    project.git("mv", "src/app/login.py", "src/app/session.py")
    package = {"src/app/store.py": None, "src/app/store/core.py": code("core")}
    project.commit("2026-04-01", {"src/app/search.py": code("index"), **package})
    return project


def found(project, *memories, **fields):
    return check("dead-path", *memories, repository=project.repository, **fields)


@pytest.mark.parametrize(
    "path",
    [
        "src/app/tax.py",
        "./src/app/tax.py:12",
        "app/tax.py",
        "tax.py",
        "**tax.py**",
        "/Users/dev/shop/src/app/tax.py",
        "src\\app\\tax.py",
        "données.py",
    ],
)
def test_a_deleted_file_is_a_warning_however_it_is_spelt(project, path):
    (finding,) = found(project, f"Rates are rounded in {path}.")
    assert (finding.severity, finding.fix) == ("warning", None)
    assert "deleted in commit" in finding.message
    assert "2026-03-01" in finding.message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("src/app/auth.py", "src/app/session.py"),
        ("auth.py", "session.py"),
        ("/ci/shop/src/app/auth.py", "/ci/shop/src/app/session.py"),
        ("web/ui/", "web/views/"),
    ],
)
def test_renames_are_followed_and_rewritten(project, old, new):
    (finding,) = found(project, note(f"Look in `{old}` first.", context=old))
    (change,) = finding.fix.changes
    assert finding.fix.tier == "likely"
    assert (change.text, change.context) == (f"Look in `{new}` first.", new)
    assert found(project, note(change.text, context=change.context)) == []


@pytest.mark.parametrize(
    "memory",
    [
        "Totals are in cart.py and app/cart.py.",
        "We use Next.js and/or Node.js.",
        "Logs go to var/run/out.log and src/app/*.py is linted.",
        "See https://example.invalid/src/app/tax.py",
        "The other team has /srv/billing/tax.py.",
        "src/app/tax.py was removed in March.",
        "Do not copy from the old module src/app/tax.py.",
        "~~Rates are in src/app/tax.py.~~",
        "Use cart.py instead of src/app/tax.py.",
        "src/app/tax.py → src/app/cart.py",
        "[x] Round rates in src/app/tax.py",
        note("Edited src/app/tax.py.", role="log"),
        "In the billing repo, src/app/tax.py has the rates.",
        "Added rounding to src/app/tax.py.",
        "We could bring the rates into src/app/tax.py.",
        "The module src/app/<name>.py holds one concern.",
        note("Rates are in src/app/tax.py.", heading=("Recent changes",)),
        note("Rates are in src/app/tax.py.", file="/memory/journal/rates.md"),
        note("Rates are in src/app/tax.py.", file="/memory/2026_01_05_rates.md"),
    ],
)
def test_leaves_other_mentions(project, memory):
    assert found(project, memory) == []


@pytest.mark.parametrize(
    "text",
    [
        "src/app/tax.py rounds the rates of old invoices.",
        "`src/app/tax.py` skips deleted orders.",
        "Deleted orders are skipped by `src/app/tax.py`.",
        "Run src/app/tax.py; it fails if the rate is missing.",
        "The table in src/app/tax.py is country -> rate.",
        "Use src/app/tax.py instead of a constant.",
    ],
)
def test_something_else_being_old_or_gone_does_not_excuse_a_path(project, text):
    assert len(found(project, text)) == 1


@pytest.mark.parametrize("heading", ["Suggested commands", "When a task is completed", "Chat history"])
def test_nor_does_a_heading_that_only_sounds_like_the_past_or_a_proposal(project, heading):
    assert len(found(project, note("Run src/app/tax.py.", heading=(heading,)))) == 1


def test_a_tool_s_file_needs_no_ending(project):
    assert len(found(project, "The `Dockerfile` pins Python.")) == 1
    assert found(project, "Write a Dockerfile for it.") == []


def test_without_history_no_rename_is_guessed(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "taxes.py").touch()
    (finding,) = check("dead-path", "Rates are in src/tax.py.", repository=Repository(str(tmp_path)))
    assert (finding.severity, finding.fix) == ("info", None)


def test_a_lesson_outlives_its_file_and_a_bare_path_does_not(project):
    lesson = note("Rates round half up.", context="src/app/tax.py", created_at=on("2026-02-01"))
    assert found(project, lesson, capabilities=DATABASE)[0].fix is None
    bare = note("`src/app/tax.py`")
    (finding,) = found(project, lesson, bare, capabilities=DATABASE)
    assert (finding.fix.tier, [target.id for target in finding.fix.retires]) == ("review", [bare.id])


def test_a_moved_folder_is_one_finding_whose_fix_corrects_every_path(project):
    (finding,) = found(
        project, "Views are in web/ui/.", "`web/ui/a.js` calls src/app/auth.py.", "Lint web/ui/*.js"
    )
    assert finding.message.startswith("`web/ui` was renamed to `web/views` in commit")
    assert [change.text for change in finding.fix.changes] == [
        "Views are in web/views/.",
        "`web/views/a.js` calls src/app/session.py.",
        "Lint web/views/*.js",
    ]


@pytest.mark.parametrize(
    "block",
    [
        "shop/\n├── src/\n│   └── app/\n│       ├── cart.py\n│       └── auth.py  # sign-in\n└── web/",
        "src/\n  app/\n    auth.py",
        "python src/app/auth.py --check",
        "from app.auth import sign_in",
    ],
)
def test_code_blocks_are_read_and_corrected(project, block):
    (finding,) = found(project, note(f"```\n{block}\n```", role="markup", file="/memory/layout.md"))
    assert finding.fix.changes[0].text == f"```\n{block.replace('auth', 'session')}\n```"


def test_a_link_is_read_from_its_own_folder(project):
    link = "See [the code](../src/app/{0}.py) and [the same](<src/app/{0}.py>)."
    (finding,) = found(project, note(link.format("auth"), file=str(project.root / "memory" / "notes.md")))
    assert finding.fix.changes[0].text == link.format("session")


def test_a_file_that_became_a_package_points_to_it(project):
    (finding,) = found(project, "Orders are saved by src/app/store.py.")
    assert ("see `src/app/store/`" in finding.message, finding.fix) == (True, None)


def test_a_line_past_the_end(project):
    (finding,) = found(project, "Totals: src/app/cart.py:20.", "Discounts: src/app/cart.py:90.")
    assert finding.message == "`src/app/cart.py` has no line 90: it ends at line 20."


def test_a_path_that_moved_deeper_is_moved_but_its_short_form_stands(tmp_path):
    project = Project(tmp_path / "shop")
    project.commit("2026-01-01", {"src/cart.ts": code("cart"), "libs/pay/card.ts": code("card")})
    moved = {"apps/web/src/cart.ts": code("cart"), "libs/pay/src/card.ts": code("card")}
    project.commit("2026-02-01", {"src/cart.ts": None, "libs/pay/card.ts": None, **moved})
    dated = (
        ("Totals are in `src/cart.ts`.", "01"),
        ("Cards: `pay/card.ts`", "01"),
        ("Carts: `src/cart.ts`", "03"),
    )
    (finding,) = found(project, *(note(text, created_at=on(f"2026-{month}-09")) for text, month in dated))
    assert [change.text for change in finding.fix.changes] == ["Totals are in `apps/web/src/cart.ts`."]


def test_generated_files_and_memories_ahead_of_the_code_are_not_false(tmp_path):
    project = Project(tmp_path / "shop")
    project.commit("2026-01-01", {"src/made.py": "1"})
    project.commit("2026-01-02", {"src/made.py": None, ".gitignore": "made.py\n"})
    for day in range(10, 21):
        project.commit(f"2026-01-{day}", {"src/b.py": str(day)})
    (project.root / "src" / "new.py").touch()
    texts = ("See `src/made.py`.", "See `src/new.py`.", "See `src/never.py`.")
    old = [note(text, created_at=on("2026-01-01")) for text in texts]
    (finding,) = found(project, *old, note("See `src/next.py`.", created_at=on("2026-01-19")))
    assert finding.memories == (old[-1],)


@pytest.mark.parametrize("name", ["dead-path", "dead-name", "changed-value", "outdated"])
@pytest.mark.parametrize("root", ["missing", "."])
def test_an_unmounted_repository_cannot_be_verified(tmp_path, name, root):
    (result,) = check(
        name, "Rates are in src/tax.py.", repository=Repository(str(tmp_path / root), named=True)
    )
    assert isinstance(result, Unchecked)
    assert "cannot verify" in result.reason


def test_a_damaged_repository_is_not_checked(tmp_path):
    (tmp_path / ".git").write_text("damaged")
    (result,) = check("dead-path", "Rates are in src/tax.py.", repository=Repository(str(tmp_path)))
    assert isinstance(result, Unchecked)


def test_a_repository_runs_nothing_and_is_not_written(tmp_path, monkeypatch):
    project = Project(tmp_path / "clone")
    project.commit(
        "2026-01-01", {"a.py": code("a"), "b.py": code("b"), ".gitattributes": "* diff=x filter=x"}
    )
    project.commit("2026-03-01", {"a.py": None, "b.py": code("c")})
    (project.root / "b.py").write_text(code("d"))
    project.git("add", "b.py")
    os.utime(project.root / ".git" / "index", (1, 1))  # so that git would read every file again
    for setting in ("core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "filter.x.clean"):
        project.git("config", setting, f"touch '{tmp_path.as_posix()}/ran'; false")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))

    def state():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = state()
    assert (
        len(found(project, "See a.py."))
        == len(check("dead-name", "See `a_1`.", repository=project.repository))
        == 1
    )
    assert check("outdated", "PR #12 is still open.", repository=project.repository) == []
    assert (
        "Git tracks"
        in check("secret", note("password=swordfish", file=str(project.root / "b.py")))[0].message
    )
    assert state() == before


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ("/srv/\n├── app/\n│   ├── rates.py\n└── logs/", 0),
        ("Backups/\n├── app/\n│   ├── rates.py\n└── logs/", 0),
        ("app/\n├── cart.py\n└── rates.py", 1),
    ],
)
def test_a_diagram_of_another_tree_is_not_held_against_the_repository(tmp_path, lines, count):
    project = Project(tmp_path / "shop")
    for day in range(10, 25):
        project.commit(f"2026-01-{day}", {"src/app/cart.py": code(f"cart{day}")})
    diagram = note(f"```\n{lines}\n```", created_at=on("2026-01-11"))
    assert len(found(project, diagram)) == count


def test_a_path_with_a_folder_left_out_is_not_said_to_be_missing(tmp_path):
    project = Project(tmp_path / "repo")
    project.commit("2026-01-01", {"crates/audio/src/mixer.rs": "fn mix() {}"})
    for day in range(10, 23):
        project.commit(f"2026-02-{day}", {"count.txt": str(day)})
    (finding,) = found(
        project, note("See `audio/mixer.rs` and `audio/fader.rs`.", created_at=on("2026-01-02"))
    )
    assert "fader" in finding.message
    assert "mixer" not in finding.message
