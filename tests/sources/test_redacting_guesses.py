"""A redaction destroys a guess only when its own finding is chosen."""

import msgspec
import pytest

import memtend
from memtend.model.fix import Change, Redact, Target
from tests.command import memtend as command
from tests.sources.files.tools import one, token

ADDRESS = "0x" + "5aF1c09B7e" * 4
PASSWORD = "Wk4nRt8qLz3v"


def texts_in(store):
    with store.open() as source:
        snapshots = source.read(source.namespaces())
        return "\n".join(memory.text for snapshot in snapshots for memory in snapshot.memories)


def findings_in(location, **options):
    """The certain ones, and the guesses."""
    findings = memtend.check(location, only="secret", **options).findings
    return [[f for f in findings if f.fix.one_by_one is guess] for guess in (False, True)]


def redact(findings, location, **options):
    assert memtend.fix(location, include=[f.id for f in findings], only="secret", **options).outcome.done


@pytest.mark.parametrize("kind", ["markdown", "json_lines", "csv_file", "own_sqlite", "langgraph_sqlite"])
def test_a_memory_loses_its_certain_secret_and_keeps_its_guess(build, kind):
    store = build(kind, [f"Pay with the DAI token: {ADDRESS}, user=ops pass={PASSWORD}", "Tests need Redis."])
    certain, (guess,) = findings_in(store.location, **store.options)
    assert "guess" in guess.message
    assert ADDRESS not in repr([certain, guess])
    redact(certain, store.location, **store.options)
    assert PASSWORD not in texts_in(store)
    if "Remove the memory" not in certain[0].fix.summary:
        assert ADDRESS in texts_in(store)
        redact(findings_in(store.location, **store.options)[1], store.location, **store.options)
    assert ADDRESS not in texts_in(store)


NOTES = f"""\
- The local database password is postgres.
- We use postgres for orders.
- The guest wifi password is marigold.
- User is allergic to marigold tea.
- The router password is Henrietta1991.
- User's handle is Henrietta1991, and CI pushes with {token()}
- Secret: "shop-db-v2" in the cloud console.
- DAI token: {ADDRESS}
"""


@pytest.mark.parametrize("matter", ["", "---\nname: home\n---\n"], ids=["notes", "topic file"])
def test_the_certain_fixes_leave_guesses_and_other_uses_of_a_word(tmp_path, matter):
    path = one(tmp_path, "notes.md", matter + NOTES)
    redact(findings_in(path)[0], path)
    kept = NOTES.replace(token(), "REDACTED")
    for password in ("postgres", "Henrietta1991"):
        kept = kept.replace(f"password is {password}", "password is REDACTED")
    assert path.read_text() == matter + kept


@pytest.mark.parametrize(
    ("line", "gone"), [(3, ["is marigold"]), (5, ["is Henrietta1991", token()]), (8, [ADDRESS])]
)
def test_a_chosen_guess_goes_and_the_others_stay(tmp_path, line, gone):
    path = one(tmp_path, "notes.md", NOTES)
    redact([f for f in findings_in(path)[1] if f.memories[0].line == line], path)
    kept = NOTES
    for text in gone:
        kept = kept.replace(text, "is REDACTED" if text.startswith("is ") else "REDACTED")
    assert path.read_text() == kept


@pytest.mark.parametrize("matter", ["", "---\nname: nas\n---\n"], ids=["notes", "topic file"])
@pytest.mark.parametrize("secret", [PASSWORD, "Henrietta1991", "marigold"])
@pytest.mark.parametrize(
    "layout",
    [
        "Root password:\n\n```\n{}\n```\n",
        "## NAS password\n```text\n{}\n```\n",
        "- The password of the NAS is:\n\n~~~\n{}\n~~~\n",
        "**Password**\n\n    {}\n",
    ],
)
def test_a_label_above_a_code_block(tmp_path, matter, layout, secret):
    before = f"{matter}Backups run at night.\n\n{layout}\nWe like tea.\n"
    path = one(tmp_path, "notes.md", before.format(secret))
    shown = [command("check", path), command("check", path, "--format", "json")]
    assert not any(secret in result.out for result in shown)
    certain, guesses = findings_in(path)
    assert (len(certain), len(guesses)) == ((0, 1) if secret.isalpha() else (1, 0))
    redact(certain + guesses, path)
    assert path.read_text() == before.format("REDACTED")


def test_a_redaction_that_was_stored_without_the_field_takes_no_guesses():
    stored = b'{"change": "redact", "target": {"id": "1", "ref": "1", "version": "1"}}'
    assert msgspec.json.decode(stored, type=Change) == Redact(Target("1", "1", "1"), guesses=False)


def test_including_the_check_redacts_no_guess(tmp_path):
    path = one(tmp_path, "notes.md", NOTES)
    for _ in range(2):
        command("fix", path, "--include", "secret", "--only", "secret", "--yes")
    left = path.read_text()
    assert left.count("REDACTED") == 3
    assert all(kept in left for kept in (ADDRESS, "password is marigold", "handle is Henrietta1991"))
