"""Conflicts in whole stores: what nominates them, what orders them, and what their fix touches."""

import json
import subprocess

import pytest

import memtend
from tests.checks.pair_checks import START, check, retired

OTHERS = ["Has a son named Ilya", "Has a son named Bram", "Enjoys pottery", "Speaks Danish", "Speaks Tamil"]
EMBER = "User prefers Ember for front-end work."


def conflicts(*entries):
    return [finding for finding in check(*entries) if finding.check == "conflict"]


def texts_of(findings):
    return sorted([memory.text for memory in finding.memories] for finding in findings)


def test_changes_that_share_no_word_are_found_among_facts_that_stand():
    found = check("Lives in Graz", "Works at Nokia", *OTHERS, "Moved to Bilbao", "Started a new job at Adobe")
    assert texts_of(found) == [
        ["Lives in Graz", "Moved to Bilbao"],
        ["Works at Nokia", "Started a new job at Adobe"],
    ]


def test_a_note_on_two_subjects_does_not_chain_them():
    both = "The API listens on port 8081 and the upload limit is 25 MB."
    texts = ["The API listens on port 8080.", both, "The upload limit is 250 MB."]
    assert texts_of(conflicts(*texts)) == [texts[:2], texts[1:]]


def fixed(tmp_path, texts, **options):
    rows = ({"text": text, "created_at": f"2026-03-{day:02}"} for day, text in enumerate(texts, 1))
    store = tmp_path / "m.jsonl"
    store.write_text("".join(json.dumps(row) + "\n" for row in rows))
    memtend.fix(store, include="conflict", **options)
    return [json.loads(line)["text"] for line in store.read_text().splitlines()]


@pytest.mark.parametrize("likely", [False, True])
def test_an_update_retires_every_wording_in_one_run(tmp_path, likely):
    wordings = ["User lives in Graz", "User resides in Graz", "User lives in Graz", "User's home is in Graz"]
    assert fixed(tmp_path, [*wordings, "User moved to Bilbao"], likely=likely) == ["User moved to Bilbao"]


def test_a_fact_that_came_back_is_one_finding():
    assert retired(
        conflicts("User lives in Graz", "User lives in Quito", "User resides in Graz"), "review"
    ) == {1}


def test_only_the_contradicted_sentence_goes(tmp_path):
    older = "Uploads are scanned for viruses. The upload limit is 25 MB. Dana owns the uploader."
    newer = "The upload limit is 250 MB."
    assert fixed(tmp_path, [older, newer]) == [
        "Uploads are scanned for viruses. Dana owns the uploader.",
        newer,
    ]


def test_notes_of_one_instant_conflict_only_in_one_value():
    def at_once(*texts):
        return conflicts(*((text, {"created_at": START.replace(hour=9)}) for text in texts))

    assert conflicts(EMBER, "User builds front ends in Qwik now.")
    assert at_once(EMBER, "User builds front ends in Qwik now.") == []
    assert at_once("The API listens on port 8080.", "The API listens on port 8081.")


def committed(root, *versions):
    (root / "memory").mkdir()
    git = ["git", "-C", root, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    for lines in versions:
        (root / "memory" / "notes.md").write_text("".join(f"- {line}\n" for line in lines))
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", "Remember"], check=True)
    return memtend.check(root / "memory", only="conflict").findings


def test_git_orders_undated_notes_whatever_their_place(tmp_path):
    [finding] = committed(tmp_path, ["Lives in Graz"], ["Moved to Bilbao", "Lives in Graz"])
    assert texts_of([finding]) == [["Lives in Graz", "Moved to Bilbao"]]
    assert [target.id for target in finding.fix.retires] == ["notes.md:2"]


def test_notes_of_one_commit_were_written_together(tmp_path):
    assert committed(tmp_path, ["Lives in Graz", "Moved to Bilbao"]) == []


@pytest.mark.parametrize(
    ("older", "newer"),
    [("Trabaja en Iberia", "Ya no trabaja en Iberia"), ("Er wohnt in Ulm", "Er wohnt nicht mehr in Ulm")],
)
def test_an_ended_fact_in_another_language_is_a_conflict(older, newer):
    assert [finding.check for finding in check(older, newer)] == ["conflict"]


def test_added_words_in_another_language_cover_nothing():
    assert not memtend.compare("Er wohnt in der Stadt Ulm", "Er wohnt kaum noch in der Stadt Ulm").repeats
