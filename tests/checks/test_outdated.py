import pytest

import memtend
from tests.checks.scene import Project, check, note, on

TOPIC = "/memory/project_auth_rework.md"


def topic(summary, *body):
    return [note(summary, role="summary", about=TOPIC), *(note(text, file=TOPIC) for text in body)]


@pytest.mark.parametrize(
    ("pending", "done"),
    [
        ("PR #41 is still open.", "PR #41 was merged on Monday."),
        ("The retry fix (PR #41) is awaiting review.", "Merged as #41."),
        ("The release is blocked on PAY-17.", "PAY-17 is done."),
        ("feat/retry is not yet merged.", "feat/retry landed in main."),
        ("TODO: add retry logic to the uploader", "Added retry logic to the uploader."),
        ("[ ] Rotate the signing certificate", "[x] Rotate the signing certificate"),
        ("The invoice export is in progress.", "The invoice export is finished."),
        ("Next: dark mode, invoice export", "Invoice export shipped on 2026-03-02."),
        ("[ ] Phase C1: installer script", "C1: Created the installer for Windows."),
        ("Order search is not yet exposed in the UI.", "Implemented order search in the API and UI."),
        ("Need to migrate billing to Postgres.", "Billing was migrated to Postgres."),
        ("User is planning to buy a road bike.", "User bought a road bike."),
        ("TODO: bump Node to 22", "Bumped Node to 22."),
        ("Migration to Vite is ongoing.", "Migrated to Vite."),
        ("PAY-17 is in progress.", "Closed PAY-17 after QA sign-off."),
        ("Blocked on the payments security review.", "The payments security review is complete."),
        ("PR #41 still needs a review.", "PR #41 was approved and merged."),
        ("The password reset flow is being built.", "The password reset flow is finished."),
        ("User will apply for a Canadian visa.", "User applied for a Canadian visa."),
        ("Sam plans to renew the passport.", "Sam renewed the passport."),
        ("TODO: renew the passport", "10:12 — Renewed the passport."),
        ("WIP: login with Google", "Login with Google is live."),
        ("Haven't deployed the webhook retry yet.", "Deployed the webhook retry."),
        ("数据库迁移进行中", "数据库迁移已完成"),
    ],
)
def test_another_memory_shows_the_work_done(pending, done):
    (finding,) = check("outdated", pending, done)
    assert [memory.text for memory in finding.memories] == [pending, done]
    assert pending in finding.message
    assert done.removeprefix("10:12 — ") in finding.message


@pytest.mark.parametrize(
    ("pending", "other"),
    [
        ("PR #41 is still open.", "PR #42 was merged."),
        ("PR #41 is still open.", "Deploy once PR #41 is merged."),
        ("PR #41 is still open.", "PR #41 is not merged."),
        ("PR #41 is awaiting review.", "PR #41 is implemented."),
        ("PR #41 deploy is pending.", "PR #41 was merged."),
        ("TODO: add the tests left out of PR #41", "PR #41 was merged."),
        ("PR #41 was pending for a week.", "PR #41 was merged."),
        ("~~PR #41 is still open.~~", "PR #41 was merged."),
        ("Issue #41 was reopened and is still open.", "Issue #41 was closed."),
        ("Phase 2 is next.", "Phase 2 is done."),
        ("TODO: fix the login page", "Added the login page."),
        ("TODO: add the login page", "Removed the login page."),
        ("[ ] Build API endpoints for tasks", "[x] Build API endpoints for task categories"),
        ("The invoice export is in progress.", "The invoice export is partly done."),
        ("TODO: add the invoice export", "Discussed the invoice export."),
        ("TODO: update the billing client", "Created the billing client."),
        ("TODO: migrate from MySQL to Postgres", "Migrated from Postgres to MySQL."),
        ("TODO: send the tax report to the Lisbon office", "Sent the tax report to the Porto office."),
        ("Need to update the lock file after installs.", "Updated the lock file after installs."),
        ("The site certificate needs to be renewed.", "The site certificate was not renewed."),
        ("Sam plans to renew the old family passport.", "Kim renewed the old family passport."),
        ("Stripe billing is in progress.", note("Set up Stripe billing", heading=("Next steps",))),
        ("Code review is pending.", "Code review is done."),
        ("Pending orders are retried.", "Orders are completed."),
        (note("PR #41 is still open.", role="log"), "PR #41 was merged."),
        (
            note("TODO: rotate the signing key", created_at=on("2026-05-01")),
            note("Rotated the signing key.", created_at=on("2026-01-01")),
        ),
    ],
)
def test_other_work_and_suppositions_prove_nothing(pending, other):
    assert check("outdated", pending, other) == []


@pytest.mark.parametrize(
    ("summary", "body"),
    [
        ("Phase 1 done, phase 2 next", "Phase 2 (token refresh) is complete."),
        ("Phase 1 done; next: phase 2", "Phases 1-3 shipped."),
        ("Auth rework, in progress", "**Status:** done"),
        ("[Auth rework](project_auth_rework.md) — PR pending", "**MERGED 2026-03-02** as PR #7."),
        ("Why sessions moved, and the cookie rename still open", "The cookie rename landed in March."),
        ("Plan in three phases; phase 3 pending", "All three phases are complete."),
        ("Backend merged; admin screen next", "The admin screen with role editing and audit view shipped."),
        ("Fix in PR #9, pending user review", "Update: PR #9 merged (squash)."),
        ("Design agreed, implementation not started", "Implementation finished on 2026-03-02."),
        ("Plan for the auth rework (not yet implemented)", "Status: implemented and deployed."),
        ("Auth rework in flight", "DONE 2026-03-02."),
        ("Auth rework, uncommitted", "Committed and pushed as 3f2a1c9."),
        ("Auth rework, needs deploy", "Deployed to production."),
        ("Auth rework — blocked on API keys", "The auth rework shipped."),
        ("Auth rework — 3 of 5 tasks done", "All 5 tasks are done."),
        ("Auth rework; unresolved cookie bug", "The cookie bug is resolved."),
        ("Unfinished auth rework", "Squash-merged into main."),
        ("Implemented, not yet deployed", "Deployed on 2026-03-02."),
    ],
)
def test_a_summary_lags_behind_its_file(summary, body):
    (finding,) = check("outdated", *topic(summary, body))
    assert (finding.memories[0].role, finding.fix) == ("summary", None)


@pytest.mark.parametrize(
    "texts",
    [
        ("Auth rework, in progress", "Phase 1 is done."),
        ("Auth rework, in progress", "The cookie rename is done."),
        ("Phase 2 next", "The phase 2 design is done."),
        ("Awaiting review", "Implemented on 2026-03-02."),
        ("Auth rework, in progress", "Committed as 3f2a1c9."),
        ("Auth rework, needs deploy", "Deployed to staging."),
        ("Auth rework, in progress", "The plan is finished."),
        ("Auth rework — 5 of 5 tasks done", "All 5 tasks are done."),
        ("Auth rework, awaiting release", "Merged on 2026-03-02."),
        ("PR #8 pending", "Merged as PR #7."),
    ],
)
def test_a_summary_of_unfinished_work_stands(texts):
    assert check("outdated", *topic(*texts)) == []


def test_headings_tell_tasks_apart_and_give_their_state():
    def task(text, *heading):
        return note(text, file=TOPIC, heading=heading)

    assert check("outdated", task("[ ] Write tests", "Login"), task("[x] Write tests", "Logout")) == []
    assert check("outdated", task("Invoice export", "Next steps"), task("Invoice export", "Completed"))


@pytest.mark.parametrize(
    ("heading", "task", "done"),
    [
        ("Open loops", "Renew the passport", "Renewed the passport."),
        ("Current work focus", "Implementing the CSV export", "✅ CSV export"),
        ("Known issues", "Avatar upload fails on Safari", "Fixed avatar upload on Safari."),
    ],
)
def test_a_heading_makes_its_items_pending(heading, task, done):
    assert check("outdated", note(task, heading=(heading,)), done)


def test_a_known_fault_is_not_answered_by_the_feature_being_built():
    fault = note("Avatar upload fails on Safari", heading=("Known issues",))
    assert check("outdated", fault, "Added avatar upload on Safari.") == []


def test_fixes_tick_or_retire_and_rely_on_the_evidence():
    done = note("Added retry logic to the uploader.", role="log")
    tick, retire = check(
        "outdated", "[ ] Add retry logic to the uploader", "TODO: uploader retry logic", done
    )
    assert tick.fix.changes[0].text == "[x] Add retry logic to the uploader"
    assert retire.fix.retires
    assert [(f.fix.safety, f.fix.keeps[0].ref) for f in (tick, retire)] == [("review", done.ref)] * 2


def test_the_git_log_is_evidence(tmp_path):
    project = Project(tmp_path / "shop")
    project.commit("2026-03-01", {"a.py": ""}, "Merge pull request #41 from shop/feat/retry")
    for message in (
        "Speed up search (#42)",
        "Round rates\n\nCloses #43",
        "Look at #44",
        "feat: add invoice export",
        "Undo me (#45)",
    ):
        project.commit("2026-03-02", {"a.py": message}, message)
    project.git("revert", "--no-edit", "HEAD", day="2026-03-03")
    done = [
        "PR #41 is open.",
        "feat/retry is unmerged.",
        "PR #42 in review",
        "Issue #43 is still open.",
        "[ ] Invoice export",
    ]
    later = note("[ ] Invoice export", created_at=on("2026-04-01"))
    findings = check(
        "outdated", *done, "#44 is still open.", "PR #45 is pending.", later, repository=project.repository
    )
    assert [finding.memories[0].text for finding in findings] == done
    assert "Speed up search (#42)" in findings[2].message


@pytest.mark.parametrize(
    ("pending", "message"),
    [
        ("PR #40 is not merged yet.", "Merged in feature/wishlist (pull request #40)"),
        ("PR #40 is not merged yet.", "Merged PR 40: Wishlist"),
        ("The `dark-mode` branch is unmerged.", "Merge branch 'dark-mode'"),
    ],
)
def test_each_host_words_a_merge_in_its_own_way(tmp_path, pending, message):
    project = Project(tmp_path / "shop")
    project.commit("2026-03-01", {"a.py": ""}, message)
    assert check("outdated", pending, repository=project.repository)


@pytest.mark.parametrize(
    ("pending", "other"),
    [
        ("Need to renew the domain.", "Renewed the domain last year."),
        ("Need to pay the rent for January.", "Paid the rent for December."),
        ("TODO: migrate the billing database.", "Migrated the billing database on staging."),
        ("Need to phone the plumber.", "Phoned the plumber but nobody answered."),
        ("Need to rotate the signing keys.", "Rotated half of the signing keys."),
        ("Need to submit the expense claim.", "Kim submitted her expense claim."),
        ("Need to send the lease.", "Sent the wrong lease."),
        ("PAY-17 is in progress.", "Discussed PAY-17."),
        ("Login and signup are next.", "Billing and search are done."),
        ("Update `docs/TODO.md` first.", "Updated `docs/TODO.md`."),
        ("[ ] Enhanced search ranking", "Enhanced search ranking"),
    ],
)
def test_work_that_is_partial_failed_or_another_closes_nothing(pending, other):
    assert check("outdated", pending, other) == []


@pytest.mark.parametrize("part", ["iter 2", "PR2", "Phase 2", "#2"])
def test_a_numbered_part_belongs_to_its_own_plan(part):
    pending = note(f"Next: {part} (steering).", file="/memory/driving.md")
    assert check("outdated", pending, note(f"{part} DONE", file="/memory/animation.md")) == []
    assert check("outdated", pending, note(f"{part} DONE", file="/memory/driving.md"))


def test_an_index_line_lags_behind_a_plan_that_is_all_done():
    assert check("outdated", *topic("plan 7 (researched, NOT built)", "Plan 7: **ALL 3 PHASES DONE**."))


def in_project(tmp_path, memory, before, after, message="Work"):
    project = Project(tmp_path / "shop")
    project.commit("2026-03-01", {"src/app.py": "import os\n"} | before)
    project.commit("2026-03-02", {"memory/notes.md": memory})
    project.commit("2026-03-03", after, message)
    return memtend.check(project.root / "memory", repo=project.root, only="outdated").findings


@pytest.mark.parametrize(
    "line",
    [
        "TODO: write `retry_upload()` for the flaky bucket",
        "Next: src/upload.py",
        "Add `retry_upload` to the client.",
        "There is no `retry_upload` yet.",
        "## Remaining\n\n- A retry_upload helper",
    ],
)
def test_pending_work_names_what_the_code_has_gained(tmp_path, line):
    upload = {"src/upload.py": "def retry_upload(): ...\n"}
    (finding,) = in_project(tmp_path, f"{line}\n", {}, upload)
    assert ("src/upload.py" in finding.message, finding.fix) == (True, None)
    (tmp_path / "again").mkdir()
    assert in_project(tmp_path / "again", f"{line}\n", upload, {"src/upload.py": "retry_upload = 1\n"}) == []


def test_a_name_in_a_comment_or_among_missing_ones_proves_nothing(tmp_path):
    memory = "- TODO: write `retry_upload`\n- TODO: `load_rates`, `save_rates` and `drop_rates`\n"
    assert in_project(tmp_path, memory, {}, {"src/app.py": "# retry_upload\nload_rates = 1\n"}) == []


def test_a_list_of_which_most_is_done_is_one_finding(tmp_path):
    tasks = ["Build the invoice export", "Build a wishlist", "Build coupons", "Build gift cards"]
    memory = "## Tasks\n\n" + "".join(f"- [ ] {task}\n" for task in tasks)
    files = {f"src/{name}.py": "x = 1\n" for name in ("wishlist", "coupon")}
    (finding,) = in_project(tmp_path, memory, {}, files, "feat: invoice export")
    assert [memory.line for memory in finding.memories] == [3, 4, 5]
    assert [change.text for change in finding.fix.changes] == ["[x] Build the invoice export"]
    (tmp_path / "again").mkdir()
    assert in_project(tmp_path / "again", memory, {}, files) == []
