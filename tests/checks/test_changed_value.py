import pytest

from tests.checks.scene import Project, check, note, on
from tests.credentials import credentials

TOKEN = credentials(2)["GitHub classic"][1]


def files(tries, size, model, port, react, python, token):
    return {
        "shop/limits.py": f"""MAX_TRIES = {tries}  # MAX_TRIES = 9 was too many
BATCH_SIZE: int = {size}
MODEL = "{model}"
WEB_PORT = int(os.getenv("WEB_PORT", "{port}"))
GITHUB_TOKEN = "{token}"
PAGE_SIZE = 50
WAIT_LIMIT = 30000
""",
        "shop/a.py": f"row_limit = {tries}\n",
        "shop/b.py": "row_limit = 70\n",
        "tests/test_limits.py": "MAX_TRIES = 3\n",
        "package.json": f'{{"dependencies": {{"react": "^{react}"}}}}',
        "pyproject.toml": f'[project]\nrequires-python = ">={python}"\n',
    }


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("projects") / "shop")
    project.commit("2026-01-01", files(3, "1_000", "small-1", 8000, "18.2.0", "3.9", "none"))
    project.commit("2026-03-01", files(5, 250, "large-2", 9000, "19.1.0", "3.12", TOKEN))
    for day in range(10, 13):
        project.commit(f"2026-03-{day}", {"shop/busy.py": str(day)})
    return project


def found(project, text, written="2026-02-01"):
    return check("changed-value", note(text, created_at=on(written)), repository=project.repository)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("`MAX_TRIES = {}` guards the queue.", "3", "5"),
        ("`MAX_TRIES` is set to {}.", "3", "5"),
        ("Mind the max tries ({}).", "3", "5"),
        ("BATCH_SIZE defaults to {}.", "1,000", "250"),
        ("We give up after {} tries (`MAX_TRIES`).", "3", "5"),
        ('MODEL is "{}".', "small-1", "large-2"),
        ("`WEB_PORT` (default {})", "8000", "9000"),
        ("Frontend: React {} with hooks", "18", "19"),
        ("Python {}+", "3.9", "3.12"),
    ],
)
def test_the_fix_writes_the_new_value(project, text, old, new):
    (finding,) = found(project, text.format(old))
    assert (finding.severity, finding.fix.tier) == ("warning", "likely")
    assert finding.fix.changes[0].text == text.format(new)
    assert "2026-03-01" in finding.message
    assert found(project, text.format(new)) == []


@pytest.mark.parametrize(
    "text",
    [
        "PAGE_SIZE is 50.0.",
        "Set MAX_TRIES to 3 when you debug.",
        "MAX_TRIES 3 → 5",
        "`row_limit` is 3.",
        "WAIT_LIMIT is 30 seconds.",
        "Since React 18, updates are batched.",
        "React 18 batches updates.",
        "It needs React 18+.",
    ],
)
def test_leaves_other_values(project, text):
    assert found(project, text) == []


def test_a_value_that_git_never_saw_has_no_fix_and_may_be_ahead_of_the_code(project):
    (finding,) = found(project, "PAGE_SIZE = 20")
    assert (finding.message, finding.fix) == ("`PAGE_SIZE` is 50 in `shop/limits.py`, not 20.", None)
    assert found(project, "PAGE_SIZE = 20", written="2026-03-12") == []


def test_a_credential_is_not_copied_from_the_code(project):
    (finding,) = found(project, 'GITHUB_TOKEN is "none".')
    assert finding.fix is None
    assert TOKEN not in finding.message
