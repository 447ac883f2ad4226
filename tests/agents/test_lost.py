import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from memtend.history import file_versions
from memtend.history.file_versions import FileVersions
from memtend.service.session_news import AgentSession
from memtend.text.dropped_facts import Statements, dropped
from tests.agents.test_hooks import LEAK, PLANTED, TOKEN, before
from tests.command import memtend

NOTHING = Statements([])
RULE = "Never run migrations during the Friday freeze."
OLD = f"""# Shop

## Deploys

- Deploys go out from the release branch after review.
- {RULE}
- The staging database listens on port 5432.

## People

- Dana Okafor approves refunds above 500 euros.
"""
NEW = """# Shop

## Deploys

- After review, we deploy from the release branch.
- The staging database listens on port 6543.
"""
MOVED = "Dana Okafor approves refunds above 500 euros.\n"


def commit():
    for arguments in (
        ("init",),
        ("add", "."),
        ("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m."),
    ):
        subprocess.run(["git", *arguments], check=True, capture_output=True)


def lost(*arguments):
    result = memtend("lost", "memory", "--format", "json", *arguments)
    assert result.code == 0, result.err
    return {fact["text"]: fact for fact in result.json["lost"]}


@pytest.fixture
def notes():
    Path("memory").mkdir()
    Path("memory/shop.md").write_text(OLD)
    return Path("memory/shop.md")


def rewrite(path, text):
    before("Write", file_path=str(path), content=text)
    path.write_text(text)


@pytest.mark.parametrize("history", ["hooks", "committed", "uncommitted"])
def test_only_the_dropped_rule_is_named_and_it_can_be_put_back(history, notes):
    if history == "hooks":
        rewrite(notes, NEW)
    else:
        commit()
        notes.write_text(NEW)
    Path("memory/people.md").write_text(MOVED)
    if history == "committed":
        commit()
    assert list(facts := lost()) == [RULE] and facts[RULE]["location"] == "memory/shop.md:6"
    assert facts[RULE]["id"] in memtend("lost", "--since", "2d").out and not lost("--since", "2999-01-01")
    assert memtend("lost", "--restore", facts[RULE]["id"], "--yes").code == 0
    assert notes.read_text() == f"{NEW}- {RULE}\n" and not lost()
    assert memtend("undo", "--yes").code == 0 and notes.read_text() == NEW


def test_restoring_shows_the_change_and_makes_none_without_a_yes(notes):
    rewrite(notes, NEW)
    restore = ("lost", "memory", "--restore", lost()[RULE]["id"])
    unasked, dry = memtend(*restore), memtend(*restore, "--dry-run", "--yes")
    assert (unasked.code, dry.code, notes.read_text()) == (2, 0, NEW) and "--yes" in unasked.err
    assert all(
        f"+ {RULE}" in shown.out and "1 fact to memory/shop.md" in shown.out for shown in (unasked, dry)
    )
    assert memtend(*restore, "--yes", "--format", "json").json["done"] and RULE in notes.read_text()


def test_a_deleted_file_comes_back_under_its_headings(notes):
    Path("memory/other.md").write_text("Tests need Redis.\n")
    commit()
    notes.unlink()
    commit()
    assert not lost("--since", "HEAD")
    memtend("lost", "--restore", lost("--since", "HEAD~1")[RULE]["id"], "--yes")
    assert notes.read_text() == f"# Shop\n\n## Deploys\n\n- {RULE}\n"


def test_what_memtend_removed_is_no_loss(notes):
    notes.write_text(f"{OLD}- The discount code is valid until 2020-01-31.\n- {PLANTED}\n")
    commit()
    memtend("fix", "--include", "expired,injection", "--yes")
    assert "discount" not in notes.read_text() and not lost()


@pytest.mark.parametrize(
    ("old", "new", "missing"),
    [
        (
            "The pool holds 20 connections and waits 30 seconds.",
            "The pool holds 20 connections and waits.",
            ["30 seconds"],
        ),
        (
            "Build with make, and never edit generated files.",
            "Build with make.",
            ["never edit generated files"],
        ),
        ("Logs go to Loki through the `shipper` sidecar.", "Logs go to Loki through a sidecar.", ["shipper"]),
        ("**Owner**: the platform team", "**Owner**: whoever is on call", None),
        ("Die Tests brauchen Redis und Postgres.", "Redis und Postgres brauchen die Tests.", None),
    ],
)
def test_a_detail_can_be_lost_from_a_statement_that_stays(old, new, missing):
    assert next((found for _, found in dropped(old, new, NOTHING, NOTHING)), None) == missing


def kept(home):
    return (home / "memtend" / "versions.db").read_bytes().decode(errors="replace")


def test_the_history_holds_no_credential_and_goes_with_a_purge(notes, home):
    notes.write_text(f"{OLD}- {LEAK}\n")
    Path("memory/more.md").write_text("- Tests need Redis.\n" * 2)
    commit()
    memtend("fix", "--yes")
    rewrite(notes, NEW)
    assert "Okafor" in kept(home) and TOKEN not in kept(home) + str(lost()) and "REDACTED" not in str(lost())
    assert (
        memtend("history", memtend("history", "--format", "json").json[0]["id"], "--purge", "--yes").code == 0
    )
    assert "Okafor" not in kept(home)


def test_a_redaction_reaches_what_was_not_known_as_a_credential(notes, home):
    secret = "vT9qLm2xRb7wKz4p"
    notes.write_text(f"{OLD}- Ask for {secret} at the desk.\n")
    rewrite(notes, OLD)
    assert secret in kept(home)
    notes.write_text(f"{OLD}- The database password is {secret}\n")
    memtend("fix", "--include", "secret", "--yes")
    assert "Okafor" in kept(home) and secret not in kept(home)


def test_the_history_is_bounded(tmp_path):
    with closing(FileVersions(str(tmp_path))) as versions:
        for number in range(file_versions.MOST_VERSIONS + 5):
            versions.add({tmp_path: f"Version {number}\n"})
        versions.add({tmp_path: f"Version {number}\nand more\n"})
        texts = [text for _, text in versions.of(tmp_path)]
    assert len(texts) == file_versions.MOST_VERSIONS and texts[0] == "Version 5\n" and "more" in texts[-1]


@pytest.mark.parametrize(
    "arguments", [("--since", "whenever"), ("--since", "--output=x"), ("--restore", "abcd")]
)
def test_bad_input_is_named(arguments, notes):
    commit()
    result = memtend("lost", *arguments)
    assert result.code == 2 and arguments[1] in result.err


def test_an_entry_of_hermes_comes_back_as_one(home):
    (path := home / ".hermes" / "memories" / "MEMORY.md").parent.mkdir(parents=True)
    path.write_text(f"Tests need Redis\n§\n{RULE}")
    rewrite(path, "Tests need Redis")
    [fact] = memtend("lost", path.parent, "--format", "json").json["lost"]
    memtend("lost", path.parent, "--restore", fact["id"], "--yes")
    assert path.read_text() == f"Tests need Redis\n§\n{RULE}"


def test_a_session_is_told_when_a_rewrite_drops_much(notes):
    notes.write_text("".join(f"- Service {name} listens on port {ord(name)}.\n" for name in "BCDEFGHJKLMN"))
    (session := AgentSession("codex")).refresh()
    notes.write_text("Tests need Redis.\n")
    session.refresh()
    assert "12 facts dropped" in session.news()[1] and session.news() == ("", "")
