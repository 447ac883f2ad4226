"""Claims that the code contradicts although no single name or path has gone from it."""

import json

import pytest

from tests.checks.scene import Project, check, code, note, on

FILES = {
    "package.json": json.dumps({"scripts": {"dev": "vite"}, "dependencies": {"vitest": "1"}}),
    "Makefile": "lint fmt:\n\truff .\n",
    "src/prices.ts": "export class Prices {}\n",
    "api/orders.py": '@router.get("/{id}")\ndef one(): ...\n@router.patch("/{id}")\ndef edit(): ...\n'
    '@router.post("/bulk")\ndef bulk(): ...\n',
    "api/app.py": '@app.route("/api/report")\ndef report(): ...\n'
    '@app.route(\n    "/api/login",\n    methods=["GET", "POST"],\n)\ndef login(): ...\n',
    "web/client.js": 'axios.get("/v1/charges")\n',
}
GONE = {
    "jobs/mail-task.js": code("mail"),
    "jobs/bill-task.js": code("bill"),
    "api/guard.py": 'def old_guard():\n    return headers["X-Shop-Token"]\nSHOP_TOKEN = 1\n',
    "app/Screen.kt": "sealed class HomeScreen\n",
    "requirements.txt": "redis==5\n",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("projects") / "shop")
    project.commit("2026-01-01", FILES | GONE)
    project.commit("2026-03-01", dict.fromkeys(GONE) | {"jobs/mail-task.ts": code("mail")})
    for day in range(10, 21):
        project.commit(f"2026-03-{day}", {"busy.py": str(day)})
    return project


def found(project, text, written="2026-02-01"):
    memory = note(text, created_at=on(written))
    return [
        f for name in ("dead-name", "dead-path") for f in check(name, memory, repository=project.repository)
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Ship with `npm run deploy`.", "defines no `deploy`"),
        ("Ship with `make deploy`.", "defines no `deploy`"),
        ("Fill it with `yarn db:seed`.", "defines no `db:seed`"),
        ("`pnpm seed` runs scripts/seed.sh.", "defines no `seed`"),
        ("```ts\nimport { Prices, taxRate } from '@/prices';\n```", "`src/prices.ts` has no `taxRate`"),
        ("`PUT /orders/{order_id}` edits one.", "for GET, PATCH, but not PUT"),
        ("POST /api/report gives the totals.", "for GET, but not POST"),
        ("Each job is a `jobs/*-task.js`.", "No file matches `jobs/*-task.js`"),
        ("Keep `[job]-task.js` small.", "No file matches `[job]-task.js`"),
        ("Calls need the X-Shop-Token header.", "`X-Shop-Token` is gone"),
        ("The legacy `old_guard()` function still checks calls.", "`old_guard` is gone"),
        ("```kotlin\nsealed class HomeScreen\n```", "`HomeScreen` is gone"),
        ("The shop has Redis-backed sessions.", "`redis` was dropped"),
    ],
)
def test_a_contradicted_claim_is_a_warning_without_a_fix(project, text, reason):
    (finding,) = found(project, text)
    assert (finding.severity, finding.fix) == ("warning", None)
    assert reason in finding.message
    assert found(project, text, written="2026-03-19") == []


@pytest.mark.parametrize(
    "text",
    [
        "Use `npm run dev`, `make lint` and `make fmt`.",
        "Use `pnpm install`, `pnpm setup`, `yarn vitest` and `bun run index.ts`.",
        "Use `cd ../site && npm run deploy`.",
        "```sh\n# make sure that it is up\n```",
        "```ts\nimport { useState } from 'react';\n```",
        "`PATCH /orders/{order_id}`, `GET /orders/bulk` and `POST /api/login` need a session.",
        "Payments go to `POST /v1/charges`, and `PUT /users/{id}` edits a user.",
        "Each job is a `jobs/*-task.ts`, and no `*.kt` is built.",
        "Put each in `api/xxx_store.py` or `src/[shape].ts`.",
    ],
)
def test_leaves_what_may_be_true(project, text):
    assert found(project, text) == []


def test_a_makefile_that_includes_another_may_have_any_target(tmp_path):
    project = Project(tmp_path / "repo")
    for day in range(10, 22):
        project.commit(f"2026-03-{day}", {"Makefile": f"include ../shared.mk\nday{day}:\n"})
    assert found(project, "Ship with `make deploy`.") == []


@pytest.mark.parametrize(("left", "warned"), [("", 2), ("STORE_GIFT_CARD_ID = 1\n", 1)])
def test_prose_about_a_feature_is_false_when_no_name_of_it_is_left(tmp_path, left, warned):
    project = Project(tmp_path / "repo")
    project.commit(
        "2026-01-01", {"a.py": "class GiftCard: ...\ndef buy_gift_card(): ...\nGIFT_CARD_MAX = 9\n"}
    )
    project.commit("2026-03-01", {"a.py": "import os\n", "b.py": left})
    texts = ("`GiftCard` comes from `buy_gift_card`, up to `GIFT_CARD_MAX`.", "Customers pay by gift card.")
    notes = [note(text, created_at=on("2026-02-01")) for text in texts]
    findings = check("dead-name", *notes, repository=project.repository)
    assert sum(len(finding.memories) for finding in findings) == warned
    assert not any(finding.fix for finding in findings)


def test_only_the_last_labelled_line_of_a_lead_in_can_make_a_list_history(project):
    def under(lead_in):
        memory = note("Calls `old_guard`.", created_at=on("2026-02-01"), heading=(lead_in,))
        return check("dead-name", memory, repository=project.repository)

    assert len(under("**Size**: small, since we removed the cache\n**Features**:")) == 1
    assert under("**Size**: small\n**Removed**:") == []


def test_what_merely_takes_the_place_of_a_setting_or_a_folder_is_no_rename(tmp_path):
    project = Project(tmp_path / "repo")
    settings = '{0} = os.getenv("{0}", "")\nDEBUG = False\nPORT = 80\n'
    project.commit("2026-01-01", {"a.py": settings.format("MAIL_HOST"), "robot/.gitignore": code("a")})
    after = {"a.py": settings.format("FIRST_YEAR"), "robot/.gitignore": None, "site/.gitignore": "dist\n"}
    project.commit("2026-03-01", after)
    for text in ("`MAIL_HOST` is the relay.", "`robot/` drives the phone."):
        (finding,) = found(project, text)
        assert (finding.fix, "renamed" in finding.message) == (None, False)
