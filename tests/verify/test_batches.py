"""What a reader is given, and what it is spared."""

import json

import pytest

from memtend.service.demo import made_up_token
from tests.command import memtend
from tests.verify.conftest import CORRECTED, FALSE, MAIL, PREFERENCE, QUEUE, TRUE


def test_only_what_can_be_false_is_offered(project):
    claims = [
        "Two workers share all of the work in this way:",
        "One for bills.",
        "See also [[post]], which Dana wrote.",
    ]
    project.note(
        "# Mail (`src/`)\n\nGo through this list before you start to work:\n\n- Breathe.\n\n"
        f"{claims[0]}\n\n- {claims[1]}\n\n{claims[2]}\n\nRelated: [[post]], [[fax]].\n"
    )
    assert set(project.due()) == {"Breathe.", *claims}


def test_a_code_block_comes_with_its_headings(project):
    project.note("# Mail\n\n## Setup\n\n### Old\n\n- Ask Dana.\n\n## Sending\n\n```\nsend(a)\n```\n")
    assert project.due()["```\nsend(a)\n```"]["why"].endswith('under "Mail > Sending"')


def test_a_lead_in_has_only_its_headings_in_a_batch_and_after_an_import(project, tmp_path):
    project.note("# Mail\n\nWhen `send` fails, we do this:\n\n- Wait a minute.\n")
    assert project.due()["When `send` fails, we do this:"]["why"].endswith('under "Mail"')
    assert memtend("import", "memory", "--no-embed").code == 0
    memtend("export", file := tmp_path / "all.jsonl")
    exported = file.read_text()
    assert "we do this" in exported
    assert "before " not in exported


@pytest.mark.parametrize(
    ("heading", "is_pending"),
    [
        ("Review checklist", False),
        ("Before committing", False),
        ("Mail", True),
        ("Release checklist\n\n## Next steps", True),
    ],
)
def test_a_reusable_checklist_is_not_pending_work(project, heading, is_pending):
    project.note(f"# {heading}\n\n- [ ] Update the templates\n")
    assert ("pending work" in project.due()["[ ] Update the templates"]["why"]) == is_pending


def test_a_description_in_broken_frontmatter_is_offered_and_its_correction_mends_that(project):
    project.note('---\nname: mail\ndescription: "at-once" is how mail goes\n---\n\nAsk Dana.\n')
    assert "not valid YAML" in memtend("check", "memory/mail.md").out
    verdict = project.verdict('"at-once" is how mail goes', "false", QUEUE, text='"queued" is how mail goes')
    assert project.submit(verdict).code == 0
    assert memtend("fix", "memory", "--include", "refuted", "--yes").code == 0
    assert "not valid YAML" not in memtend("check", "memory").out
    assert "queued" in (project.root / "memory/mail.md").read_text()


def test_absent_takes_a_whole_path_of_which_the_memory_has_the_end(project):
    project.note(text := "Faxes leave by `out/fax.py`.")
    assert project.submit(project.verdict(text, "false", {"absent": "src/layout/fax.py"})).code == 3
    assert project.submit(project.verdict(text, "false", {"absent": "src/out/fax.py"})).code == 0
    project.commit("2026-02-01", {"lib/out/fax.py": "FAX = 1\n"})
    assert "is not absent" in project.submit(project.verdict(text, "false", {"absent": "src/out/fax.py"})).out


def test_a_refused_memory_comes_back_with_the_reason(project):
    project.submit(project.verdict(FALSE, "false"))
    assert "refused: it has no evidence" in project.due()[FALSE]["why"]
    project.submit(project.verdict(FALSE, token := made_up_token()))
    assert token not in project.due()[FALSE]["why"]
    project.submit(project.verdict(FALSE, "false", QUEUE, text=CORRECTED))
    project.commit("2026-02-01", {"src/mail.py": MAIL.replace("check(", "screen(")})
    project.submit(project.verdict(FALSE, "true"))
    assert "changed; the last verdict was refused: it has no" in project.due()[FALSE]["why"]
    assert CORRECTED in project.check()["findings"][0]["message"]


def test_many_sources_are_not_repeated_after_a_submission(project, tmp_path):
    (file := tmp_path / "verdicts.json").write_text(json.dumps([project.verdict(FALSE, "false", QUEUE)]))
    for number in range(12):
        project.note(f"Office {number} is closed.", f"office-{number}.md")
    shown = memtend("verify", *sorted(project.root.glob("memory/*.md")), "--submit", file).out
    assert "--dry-run, with the same sources" in shown


def test_verdicts_do_not_make_the_checks_run_again(project, monkeypatch):
    read = project.verdict(FALSE, "false", QUEUE, text=CORRECTED)
    assert project.submit(read).code == 0
    assert [finding["check"] for finding in project.check()["findings"]] == ["refuted"]
    monkeypatch.setattr("memtend.engine.scan._check", lambda *_: pytest.fail("the checks ran again"))
    assert set(project.due()) == {TRUE, PREFERENCE}
