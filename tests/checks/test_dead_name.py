import json

import pytest

from tests.checks.scene import Project, check, note, on

BEFORE = {
    "shop/cart.py": """import os
from decimal import ROUND_HALF_UP

def add_up(items):
    prices = [item.price for item in items]
    return sum(prices)

def apply_coupon(cart):
    return os.environ["COUPON_SALT"]

def make_slug(name):
    return name.lower()

class Order:
    paid_cents: int = 0
    note = ""
    status = "open"

def wait():
    sleep(5)
""",
    "shop/cli.py": """parser.add_argument("--fast-mode")
commands.add_parser("status")
app.get("/api/coupons")
def retired_soon():
    return 1
""",
    "shop/other.py": "status = sleep(5)\ndef make_slug(): ...\n",
    "package.json": json.dumps(
        {
            "scripts": {"preview": "vite", "check": "tsc"},
            "dependencies": {"axios": "1", "@upstash/redis": "1", "next": "14"},
        },
        indent=2,
    ),
    "Makefile": "seed:\n\tpython seed.py\nlint:\n\truff .\n",
    "poetry.lock": "locked",
    "tests/test_order.py": 'ROW = {"paid_cents": 1}\n',
}
AFTER = {
    "shop/cart.py": '''"""It once had apply_coupon."""

def total_of(items):
    prices = [item.price for item in items]
    return sum(prices)

# apply_coupon read COUPON_SALT
class Order:
    paid_amount: int = 0
    note = ""
''',
    "shop/cli.py": "def unrelated_thing():\n    return 2\n",
    "package.json": json.dumps(
        {"scripts": {"serve": "vite", "check": "tsc"}, "dependencies": {"next": "14"}}, indent=2
    ),
    "Makefile": "lint:\n\truff .\n",
    "poetry.lock": None,
    "uv.lock": "other",
    "CHANGELOG.md": "apply_coupon and COUPON_SALT are no more",
    "migrations/0001.py": "apply_coupon()",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("projects") / "shop")
    project.commit("2026-01-01", BEFORE)
    project.commit("2026-03-01", AFTER)
    for day in range(10, 20):
        project.commit(f"2026-03-{day}", {"shop/busy.py": str(day)})
    return project


def found(project, text, written="2026-02-01", **fields):
    return check(
        "dead-name", note(text, created_at=written and on(written), **fields), repository=project.repository
    )


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Discounts go through `apply_coupon()`.", "`apply_coupon`"),
        ("COUPON_SALT must be in the environment.", "`COUPON_SALT`"),
        ("Pass `--fast-mode` in CI.", "`--fast-mode`"),
        ("Call `retired_soon` first.", "`retired_soon`"),
        ("`shop status` prints the queue.", "`status`"),
        ("The list comes from GET /api/coupons.", "`/api/coupons`"),
        ("Fill the database with `make seed`.", "`make seed`"),
        ("`make_slug` in cart.py lowers the case.", "`make_slug` was removed from `shop/cart.py`"),
        ("cart.py blocks the loop with `sleep(5)`.", "`sleep(5)` was removed from `shop/cart.py`"),
        ("Look at `Order.status`.", "`Order.status`"),
        ("Requests go through Axios.", "`axios` was dropped from `package.json`"),
        ("Sessions are kept in Upstash.", "`@upstash/redis` was dropped"),
        ("Add packages with Poetry.", "The project uses uv"),
    ],
)
def test_a_name_that_only_comments_and_records_keep_is_a_warning_without_a_fix(project, text, name):
    (finding,) = found(project, text)
    assert (finding.severity, finding.fix) == ("warning", None)
    assert name in finding.message
    assert "2026-03-01" in finding.message


@pytest.mark.parametrize(
    ("text", "corrected"),
    [
        (
            "`add_up` ignores tax, so add_up() is too low.",
            "`total_of` ignores tax, so total_of() is too low.",
        ),
        ("Refunds read `paid_cents`.", "Refunds read `paid_amount`."),
        ("Start it with `npm run preview`.", "Start it with `npm run serve`."),
    ],
)
def test_a_rename_is_a_likely_fix(project, text, corrected):
    (finding,) = found(project, text)
    assert (finding.fix.tier, finding.fix.changes[0].text) == ("likely", corrected)
    assert found(project, corrected) == []


@pytest.mark.parametrize(
    "text",
    [
        "`total_of` and `make_slug` are pure; run `npm run check` and `make lint`.",
        "Round money with `ROUND_HALF_UP`.",  # a library's
        "`split_payment` handles two cards.",  # ahead of the code
        "`apply_coupon` was removed.",
        "Use `total_of`, not `add_up`.",
        "The sum is in `Order`, not `make_slug`/`add_up`.",
        "Where the wiki says `add_up`, read `total_of`.",
        "Wrote `apply_coupon` today.",
        "Check `git status` first, and make seed data small.",
        "other.py calls `sleep(5)`.",
    ],
)
def test_leaves_other_mentions(project, text):
    assert found(project, text) == []


def test_what_may_be_an_account_of_the_past_is_not_rewritten(project):
    (finding,) = found(project, "The first release had `add_up` on its hot path.")
    assert finding.fix is None
    plan = [
        note(text, file="/memory/plan.md", created_at=on("2026-02-01"))
        for text in ("Edit `add_up`.", "Test `total_of`.")
    ]
    (finding,) = check("dead-name", *plan, repository=project.repository)
    assert finding.fix is None


def test_an_author_who_wrote_later_knew_and_an_undated_one_may_have(project):
    assert found(project, "Mind `add_up`.", written="2026-04-01") == []
    (finding,) = found(project, "Mind `add_up`.", written=None)
    assert (finding.severity, finding.fix.tier) == ("info", "review")


def test_a_library_that_never_came_counts_only_in_a_settled_list_of_the_stack(project):
    stack = {"heading": ("Tech stack",)}
    (finding,) = found(project, "State: Zustand", **stack)
    assert finding.message == "Zustand is in no manifest and nowhere in the code."
    assert found(project, "State: Zustand", written="2026-03-18", **stack) == []
    assert found(project, "State: Zustand or Redux", **stack) == []
    assert found(project, "Ana likes Zustand.") == []


def test_a_word_in_capitals_that_was_only_a_string_is_no_name_of_the_code(tmp_path):
    project = Project(tmp_path / "repo")
    project.commit("2026-01-01", {"a.py": 'ask(["GET", key])\nos.environ.get("REGION")\n'})
    project.commit("2026-03-01", {"a.py": "ask(key)\n"})
    (finding,) = found(project, "Set `REGION`, then `GET` the page.")
    assert "`REGION` is gone" in finding.message
    assert "GET" not in finding.message
