"""Faults that users have reported in other tools, from end to end. Most kinds are tested with their part."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

import memtend as api
from memtend.model.access import Actor
from memtend.model.settings import TaskSettings
from memtend.service.checking import Checker
from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews
from memtend.service.tasks import Tasks
from tests.command import memtend
from tests.faults.scenes import jsonl
from tests.sources.builders import files_of
from tests.tasks.conftest import model, overlap_on  # noqa: F401
from tests.tasks.scene import AGENT, OVERLAPPING, UNRELATED, active, eventually, fill, services, working
from tests.tasks.scripted import call
from tests.upkeep.stores import state, twin_of

RULES = [
    *UNRELATED,
    "Never force-push to main.",
    "Spell colour the British way.",
    "Squirrels chew through outdoor cables.",
    "Keep functions under forty lines.",
    "Visitors wear orange badges.",
    "Translations arrive as spreadsheets.",
    "Avoid jargon in error messages.",
    "Coffee grounds belong in compost.",
    "Rotate photographs before cropping.",
    "Contracts require two signatures.",
    "Umbrellas stay downstairs.",
    "Prefer composition over inheritance.",
    "Bicycles park behind building C.",
    "Meetings begin with apologies.",
    "Lighthouse keepers log fog.",
    "Bread dough rests overnight.",
    "Chess clocks run backwards.",
    "Name branches after tickets.",
    "Volcanic ash grounds flights.",
    "Cats dislike citrus peel.",
]


@pytest.fixture
def store(embedder):
    with api.open(embedder=embedder) as opened:
        yield opened


@pytest.mark.parametrize(
    ("form", "name"), [("prompt", "brief.md"), ("json", "report.json"), ("text", "report.md")]
)
def test_a_report_saved_in_the_folder_is_not_read_back(form, name, tmp_path):
    (tmp_path / "notes.md").write_text("".join(f"- {text}\n" for text in UNRELATED[:1] + UNRELATED))
    (tmp_path / name).write_text(memtend("check", tmp_path, "--all", "--format", form).out)
    assert len(api.fix(tmp_path).outcome.done) == 1
    after = files_of(tmp_path)
    again = api.fix(tmp_path)
    assert not again.report.findings and files_of(tmp_path) == after
    assert [source.memories for source in again.report.sources] == [len(UNRELATED)]


def test_consolidating_twenty_distinct_notes_leaves_twenty_to_find(store):
    store.remember_many({"text": text} for text in RULES[:20])
    assert Tasks(Maintenance(store)).run("consolidation").status == "completed"
    assert active(store) == sorted(RULES[:20])
    assert [store.search(text)[0].text for text in RULES[:20]] == RULES[:20]


def test_a_scheduled_run_loses_none_of_thirty_rules_and_is_undone_byte_for_byte(store, tmp_path):
    for number, rule in enumerate(RULES):
        (tmp_path / f"rule-{number}.md").write_bytes(f"- {rule}\r\n".encode() * (1 if number else 2))
    before, maintenance = files_of(tmp_path), Maintenance(store, [tmp_path])
    tasks = Tasks(maintenance)
    tasks.enable("consolidation", list(maintenance.sources))
    maintenance.worker().fire_due(datetime.now(UTC) + timedelta(days=40))
    with working(maintenance):
        [run] = eventually(lambda: [run for run in tasks.runs().items if run.finished])
    assert (run.status, run.applied) == ("completed", 1)
    assert sorted(files_of(tmp_path).values()) == sorted(f"- {rule}\r\n".encode() for rule in RULES)
    assert RULES[0] in memtend("history", run.id).out
    assert tasks.undo(run.id).exit_code == 0 and files_of(tmp_path) == before


def test_a_standing_rule_is_not_dropped_to_save_room(store, tmp_path):
    rule = store.remember("Never force-push to main.", observed_at="2020-01-01")
    store.confirm(rule.id)
    store.remember("Force-pushing to main is allowed.")
    full = tmp_path / ".hermes" / "memories"
    full.mkdir(parents=True)
    (full / "MEMORY.md").write_text("\n§\n".join(f"{text} {'#' * 60}" for text in RULES))
    granted = TaskSettings(include=("conflict", "stale", "overlap"))
    store.settings = replace(store.settings, tasks={"consolidation": granted})
    store.remember_many({"text": text} for text in UNRELATED)  # or the brake would hold any fix
    before, tasks = files_of(full), Tasks(maintenance := Maintenance(store, [full]))
    assert "structure" in [finding.check for finding in api.check(full).findings]
    for name in ("consolidation", "hygiene"):
        assert tasks.run(name).applied == 0
    assert store.get(rule.id).status == "confirmed" and rule.text in active(store)
    assert (full / "MEMORY.md").read_bytes() == before[full / "MEMORY.md"]
    reviews = Reviews(maintenance)
    assert rule.id in [
        memory.id for found in reviews.page(check="conflict").items for memory in found.memories
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The default branch is trunk.", "The default branch is main."),
        ("The team likes squash merges.", "The team dislikes squash merges."),
        ("Migrations are allowed on Fridays.", "Migrations are not allowed on Fridays."),
        ("Upload limit is 25 MB.", "Upload limit is 250 MB."),
        ("Caching is enabled.", "Caching is disabled."),
    ],
)
def test_a_change_leaves_one_current_fact_and_its_history(old, new, store):
    first, second = (
        store.remember(t, observed_at=on) for t, on in ((old, "2026-03-01"), (new, "2026-06-01"))
    )
    assert api.fix(store.as_source()).outcome.done == [] and len(active(store)) == 2
    api.fix(store.as_source(), include="conflict")
    assert active(store) == [new]
    assert (store.get(first.id).text, store.get(first.id).status) == (old, "superseded")
    assert [hit.id for hit in store.recall(old)] == [second.id]


def test_links_may_name_frontmatter_and_an_index_may_list_bare_names(tmp_path):
    (tmp_path / "MEMORY.md").write_text("- feedback_tabs.md: indentation\n- `ops.md`: deploys\n")
    (tmp_path / "feedback_tabs.md").write_text(
        "---\nname: use-tabs\ndescription: Indentation\n---\nUse tabs.\n"
    )
    (tmp_path / "ops.md").write_text(
        "---\nname: ops\ndescription: Deploys\n---\nSee [[use-tabs]] and [[gone]].\n"
    )
    [finding] = api.check(tmp_path, only="structure").findings
    assert "gone" in finding.message and "use-tabs" not in finding.message


def test_one_sentence_under_two_tenants_is_never_merged(tmp_path):
    records = [{"text": RULES[0], "tenant": tenant} for tenant in "AB"]
    assert api.check(jsonl(tmp_path / "notes.jsonl", records), only="duplicate").findings == []


def test_two_users_copies_are_neither_merged_nor_shown_to_each_other(store):
    users = [store.acting_as(Actor(name, "member")) for name in "ab"]
    ids = [user.remember(RULES[0]).id for user in users]
    tasks, reviews = services(store)
    assert (tasks.run("consolidation").applied, reviews.page().total) == (0, 0)
    assert [[hit.id for hit in user.search(RULES[0])] for user in users] == [[id] for id in ids]


def test_a_rejected_merge_stays_rejected_over_five_more_runs(overlap_on, store):  # noqa: F811
    fill(store, [*UNRELATED, *OVERLAPPING])
    tasks, reviews = services(store)
    tasks.run("consolidation")
    assert len(reviews.dismiss(reviews.ids(check="overlap"))) == 1
    before = state(store)
    runs = [tasks.run("consolidation") for _ in range(5)]
    assert [(run.applied, run.queued) for run in runs] == [(0, 0)] * 5
    assert state(store) == before and reviews.page().total == 0


def test_an_agents_merge_that_drops_a_name_and_a_time_is_refused(model, store):  # noqa: F811
    ids = fill(store, ["Backups go to bucket kestrel", "Backups run at 02:00", *UNRELATED])
    model.will(call("ci_remember", observation="Backups run nightly", supersedes=ids[:2]), "Done.")
    before, (tasks, reviews) = state(store), services(store)
    tasks.run(AGENT, write=True)
    assert "kestrel" in model.results[0]["error"] and "02:00" in model.results[0]["error"]
    assert state(store) == before and reviews.page().total == 0


@pytest.mark.parametrize(("left", "said"), [(3, "has shrunk sharply: from 30"), (0, "no memory")])
def test_losing_most_files_between_scans_is_loud(left, said, store, tmp_path):
    for number, rule in enumerate(RULES):
        (tmp_path / f"rule-{number}.md").write_text(f"- {rule}\n")
    maintenance = Maintenance(store, [tmp_path])
    tasks = Tasks(maintenance)
    assert tasks.run("scan").exit_code == 0
    for path in sorted(tmp_path.glob("*.md"))[left:]:
        path.unlink()
    run = tasks.run("scan")
    assert run.exit_code in (2, 3) and said in f"{run.output} {run.error}"


def test_thirty_repeats_do_not_outweigh_one_correction(store):
    old = store.remember("The default branch is trunk.", observed_at="2026-03-01")
    for _ in range(29):
        twin_of(store, old)
    store.remember("The default branch is main.", observed_at="2026-06-01")
    for _ in range(2):
        api.fix(store.as_source(), include="conflict")
    assert [(memory.text, memory.status) for memory in store.memories().items] == [
        ("The default branch is main.", "unconfirmed")
    ]


def test_a_forgotten_fact_is_recalled_by_no_route_and_no_other_handle(mem, location, embedder):
    secret = mem.remember("Codename is Marzipan.")
    with api.open(location, embedder=embedder) as other:
        answers = [handle.recall("Marzipan") for handle in (mem, other)]
        assert all(answers)
        mem.forget(secret.id)
        for upkeep in (lambda: None, mem.reindex, lambda: mem.reembed(force=True)):
            upkeep()
            for handle, hits in zip((mem, other), answers, strict=True):
                assert not handle.search("Marzipan") and not handle.recall("Codename is Marzipan.")
                assert not handle.context("codename") and not handle.memories().items
                assert not handle.answer(hits.answer).used


@pytest.mark.parametrize("upkeep", ["reindex", "vacuum"])
def test_search_answers_at_each_step_of_upkeep(upkeep, mem, location, embedder):
    fill(mem, UNRELATED)
    found = []
    with api.open(location, embedder=embedder) as other, ThreadPoolExecutor(1) as pool:

        def search(*_):
            found.append(pool.submit(other.search, "heron").result(30)[0].text)

        getattr(mem, upkeep)(search)
    assert set(found) == {UNRELATED[1]}


def test_a_line_appended_between_plan_and_apply_survives(tmp_path):
    (notes := tmp_path / "notes.md").write_text(f"- {RULES[0]}\n" * 2)
    with Checker([notes], {}) as checker:
        plan = checker.plan(checker.scan())
        notes.write_text(f"{notes.read_text()}- {RULES[1]}\n")
        [source] = checker.sources
        capture, late = source.capture, [RULES[2]]

        def overtaken(fixes):
            captured = capture(fixes)
            if late:
                notes.write_text(f"{notes.read_text()}- {late.pop()}\n")
            return captured

        source.capture = overtaken
        assert checker.apply(plan).done
    assert notes.read_text() == "".join(f"- {rule}\n" for rule in RULES[:3])


def test_repeated_labels_rules_and_stamps_are_no_duplicates(tmp_path):
    parts = (f"Last updated: 2026-03-09\n\n**How to apply:**\n\n{rule}\n\n---\n\n" for rule in RULES[:4])
    (tmp_path / "notes.md").write_text("".join(parts))
    report = api.check(tmp_path, only="duplicate")
    assert (report.findings, report.sources[0].memories) == ([], 4)


def test_a_fix_among_records_that_share_an_id_takes_only_the_copy(tmp_path):
    notes = jsonl(tmp_path / "notes.jsonl", ({"id": "x", "text": text} for text in (*RULES[:4], RULES[1])))
    before = notes.read_text()
    assert len(api.fix(notes).outcome.done) == 1
    assert sorted(notes.read_text().splitlines()) == sorted(set(before.splitlines()))
    assert api.undo().exit_code == 0 and notes.read_text() == before
