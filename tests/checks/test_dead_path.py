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
    assert (finding.severity, finding.fix.safety) == ("warning", "review")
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


def test_a_tool_s_file_needs_no_ending(project):
    assert len(found(project, "The `Dockerfile` pins Python.")) == 1
    assert found(project, "Write a Dockerfile for it.") == []


def test_without_history_it_is_info_and_no_rename_is_guessed(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "taxes.py").touch()
    (finding,) = check("dead-path", "Rates are in src/tax.py.", repository=Repository(str(tmp_path)))
    assert (finding.severity, finding.fix) == ("info", None)


def test_a_rewritten_file_counts_only_for_older_memories(project):
    old, new = (note("search.py scans rows.", created_at=on(day)) for day in ("2026-02-01", "2026-05-01"))
    (finding,) = found(project, old, new, note("cart.py adds up.", created_at=on("2026-02-01")))
    assert finding.memories == (old,)
    assert "rewritten" in finding.message


@pytest.mark.parametrize(
    ("context", "written", "safety"),
    [
        ("src/app/tax.py", "2026-02-01", "safe"),
        ("src/app/tax.py:10, src/app/données.py", "2026-02-01", "safe"),
        ("src/app/tax.py", "2026-05-01", "review"),
        ("tax.py", "2026-02-01", "review"),
        ("/Users/dev/shop/src/app/tax.py", "2026-02-01", "safe"),
        ("/Users/dev/other/src/app/tax.py", "2026-02-01", "review"),
        ("src/app/tax.py and the billing rules", "2026-02-01", "review"),
        ("src/app/store.py", "2026-02-01", "review"),
        ("src/app/tax.py, src/app/cart.py", "2026-02-01", None),
    ],
)
def test_retiring_is_safe_only_on_proof_and_where_the_record_stays(project, context, written, safety):
    memory = note("Rates round half up.", context=context, created_at=on(written))
    (soft,), (hard,) = found(project, memory, capabilities=DATABASE), found(project, memory)
    assert (soft.fix and soft.fix.safety) == safety
    assert hard.fix is None or hard.fix.safety == "review"


@pytest.mark.parametrize("name", ["dead-path", "outdated"])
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
    for setting in ("core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "filter.x.clean"):
        project.git("config", setting, f"touch '{tmp_path.as_posix()}/ran'; false")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))

    def state():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = state()
    assert len(found(project, "See a.py.", note("See b.py.", created_at=on("2026-02-01")))) == 2
    assert check("outdated", "PR #12 is still open.", repository=project.repository) == []
    assert (
        "Git tracks"
        in check("secret", note("password=swordfish", file=str(project.root / "b.py")))[0].message
    )
    assert state() == before
