"""Every check's examples are found, fixed and then quiet, and undo takes the fixes back.

`examples/CHECK.toml` has a table for each example. `files` are written to a project whose memory is in
`memory/`, after the `commits`, each a day and its files (`false` deletes one). `{token}` stands for a made-up
credential. Or else `store` lists the texts of a memtend store, and `sql` damages it.
`verdicts` are a reader's answers, in the order of its batch.
"""

import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

import memtend
from memtend.checks.registry import NAMES, load
from memtend.model.finding import SEVERITIES
from memtend.service.demo import made_up_token
from tests.checks.scene import Project
from tests.sources.files.tools import tree, write

EXAMPLES = {
    (path.stem, title): example
    for path in sorted(Path(__file__).with_name("examples").glob("*.toml"))
    for title, example in tomllib.loads(path.read_text("utf-8")).items()
}


def build(example, root, embedder):
    if "store" in example:
        with memtend.open(path := root.with_suffix(".db"), embedder=embedder) as mem:
            mem.remember_many({"text": text} for text in example["store"])
        with closing(sqlite3.connect(path)) as database:
            database.executescript(example["sql"])
        return path
    project = Project(root)
    for commit in example.get("commits", ()):
        files = {name: text or None for name, text in commit["files"].items()}
        project.commit(commit["day"], files, commit.get("message", "Work"))
    write(
        root,
        {name: text.replace("{token}", made_up_token()) for name, text in example.get("files", {}).items()},
    )
    if verdicts := example.get("verdicts"):
        asked = zip(memtend.verify_next(root / "memory").memories, verdicts, strict=True)
        memtend.verify_submit(root / "memory", verdicts=[given | {"id": each.id} for each, given in asked])
    return root / "memory"


def test_every_check_has_examples():
    assert {check for check, _ in EXAMPLES} == set(NAMES)


@pytest.mark.parametrize(("check", "title"), EXAMPLES)
def test_an_example_is_found_fixed_and_then_quiet(check, title, tmp_path, embedder):
    source = build(EXAMPLES[check, title], tmp_path / "project", embedder)
    before = source.is_dir() and tree(source)
    repair = memtend.fix(source, only=check, include=check)
    assert repair.report.findings
    for finding in repair.report.findings:
        assert finding.id in repair.outcome.done
        assert SEVERITIES.index(finding.severity) >= SEVERITIES.index(load(check).severity)
    assert memtend.check(source, only=check).findings == []
    if before and not repair.plan.destroys:
        memtend.undo()
        assert tree(source) == before
