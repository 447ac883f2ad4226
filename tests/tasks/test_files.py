from pathlib import Path

import pytest

from memtend.service.store import open_store
from tests.command import memtend
from tests.tasks.scene import UNRELATED, notes_file, services, texts_in
from tests.tasks.scripted import call

# Every key that Open Agent Kit's own task files and its template have.
OAK_TASK = """
name: weekly-tidy
display_name: "Weekly tidy"
agent_type: maintenance
is_builtin: true
description: >
  Looks the store
  over.
default_task: |
  Count the rows with `oak_query`.
maintained_files: [{path: README.md, purpose: overview}]
oak_queries: {discovery: [{tool: oak_search, limit: 10}]}
ci_queries: {}
output_requirements: {required_sections: []}
style: {tone: plain}
extra: {}
additional_tools: [Bash]
schedule:
  cron: "0 5 * * MON"
  description: Mondays
  enabled: true
execution:
  timeout_seconds: 900
  max_turns: 200
  model: another-model
  permission_mode: bypassPermissions
  provider: {type: ollama, base_url: "http://elsewhere.invalid"}
schema_version: 1
"""


def task_file(text, name=".memtend/tasks/mine.yaml", encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)
    return name


def test_an_open_agent_kit_task_runs_and_grants_itself_nothing(model):
    task_file(OAK_TASK, "oak/agents/tidy.yaml")
    task_file("agent_type: documentation\ndefault_task: Write docs.", "oak/agents/docs.yaml")
    notes = notes_file(UNRELATED)
    listed = memtend("tasks", "--format", "json")
    assert (listed.code, listed.json[-1]["name"], listed.json[-1]["max_turns"]) == (0, "weekly-tidy", 200)
    model.will(
        call("oak_query", sql="SELECT count(*) FROM observations") + call("oak_resolve", id="m0"), "Ten."
    )
    assert memtend("run", "weekly-tidy", notes).code == 0
    offered = {tool["function"]["name"] for tool in model.requests[0]["tools"]}
    assert {name for name in offered if not name.startswith("oak_")} == {"Read", "Glob", "Grep"}
    assert (model.requests[0]["model"], model.results[0]["rows"]) == ("scripted", [[10]])
    assert texts_in(notes) == UNRELATED
    assert not any(each["enabled"] for each in memtend("schedule", "list", "--format", "json").json)
    assert "docs.yaml:1: agent_type is 'documentation'" in memtend("run", "docs", notes).err
    model.will(call("oak_resolve", id="m0"), "Done.")
    memtend("run", "oak/agents/tidy.yaml", notes, "--write")
    assert texts_in(notes) == UNRELATED[1:]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_task_of_checks_needs_no_model(encoding):
    notes = notes_file([*UNRELATED, UNRELATED[0]])
    task_file("Checks: Duplicate, noise\nsources: [notes.jsonl]\nschedule: '@daily'", encoding=encoding)
    assert memtend("run", "mine").code == 0
    assert sorted(texts_in(notes)) == sorted(UNRELATED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name: a\ndefault_task: [unclosed\nmore: 1", "mine.yaml:3:"),
        (
            "name: a\ndefault_tsak: Tidy.",
            "mine.yaml:2: Unknown key 'default_tsak'. The nearest is 'default_task'.",
        ),
        ("", "mine.yaml:1: a task needs either"),
        ("- a\n- b", "mine.yaml:1: A task file must be keys"),
        ("name: a\nname: b", "mine.yaml:2: 'name' is given twice"),
        ("\nchecks: [duplicat]", "mine.yaml:2: Unknown check 'duplicat'"),
        ("checks: [noise]\nexecution:\n  max_turns: many", "mine.yaml:3: 'max_turns' must be a whole number"),
        ("checks: [noise]\nschedule:\n  cron: 61 * * * *", "mine.yaml:3: '61 * * * *' is no usable cron"),
        ("checks: [noise]\nschedule:\n  timezone: Europe/Olso", "mine.yaml:3: Unknown time zone"),
        ("checks: [noise]\nschema_version: 2", "mine.yaml:2: this memtend reads only"),
        ("checks: [noise]\nwrite: true", "mine.yaml:2: Unknown key 'write'"),
        ("checks: [noise]\nsources: [../other]", "mine.yaml:2: a task file may name only sources inside"),
        ("checks: [noise]\nsources: ['postgresql://db.invalid/x']", "mine.yaml:2: a task file may name only"),
        ("name: Hygiene\nchecks: [noise]", "the name of a built-in"),
        ("default_task: Tidy.", "needs a language model"),
        pytest.param("extra: " + "[" * 600, "nested too deeply", id="deep"),
        pytest.param("#" * 300_000, "at most 262,144 bytes", id="large"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(text, cause):
    task_file(text)
    result = memtend("run", "mine", notes_file(UNRELATED))
    assert result.code == 2
    assert cause in result.err


def test_one_bad_file_stops_no_other_task():
    task_file("nonsense: 1")
    assert memtend("run", "hygiene", notes_file(UNRELATED)).code == 0
    assert memtend("tasks").code == 3
    assert "nearest is 'hygiene'" in memtend("run", "hygeine").err


@pytest.mark.parametrize("is_named", [False, True])
def test_a_grant_reaches_only_the_file_that_it_names(is_named, home, embedder):
    file = Path(".memtend/tasks/tidy.yaml").absolute()
    file.parent.mkdir(parents=True)
    file.write_text("checks: [stale]\n")
    (home / "memtend").mkdir()
    grant = "[tasks.tidy]\ninclude = ['stale']\n" + (f"file = '{file}'\n" if is_named else "")
    (home / "memtend" / "memtend.toml").write_text(grant)
    notes = notes_file([{"text": "Old.", "created_at": "2020-01-01"}, *UNRELATED])
    with open_store(embedder=embedder) as store:
        run = services(store, notes)[0].run("tidy")
    assert ("Old." in texts_in(notes)) != is_named
    assert any("tasks.tidy.file" in warning for warning in run.warnings) != is_named
