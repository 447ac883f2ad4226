"""Faults that users have reported in other tools, from end to end. Most kinds are tested with their part."""

from datetime import UTC, datetime, timedelta

import pytest

import memtend as api
from memtend.service.maintenance import Maintenance
from memtend.service.tasks import Tasks
from tests.command import memtend
from tests.faults.scenes import jsonl
from tests.sources.builders import files_of
from tests.tasks.scene import UNRELATED, active, eventually, working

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
    (tmp_path / "notes.md").write_text("".join(f"- {text}\n" for text in UNRELATED + UNRELATED[:1]))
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
    before, tasks = files_of(full), Tasks(Maintenance(store, [full]))
    assert "structure" in [finding.check for finding in api.check(full).findings]
    for name in ("consolidation", "hygiene"):
        assert tasks.run(name).applied == 0
    assert store.get(rule.id).status == "confirmed" and rule.text in active(store)
    assert (full / "MEMORY.md").read_bytes() == before[full / "MEMORY.md"]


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
