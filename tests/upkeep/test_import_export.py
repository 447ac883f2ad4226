import json
from pathlib import Path

import pytest
from msgspec.structs import replace

import memtend
from memtend.model.access import Actor
from memtend.model.errors import NotFoundError, SourceError, UsageError
from memtend.model.fix import Retire, Target
from memtend.model.source import SourceOptions
from memtend.service.store import open_store
from tests.command import memtend as command
from tests.upkeep.stores import make, rows, state, twin_of


def live_in(mem):
    """Fill a store with one of everything. Give a token, and a run that can be undone."""
    old = mem.remember("The branch is trunk.", "repo.api", tags=["repo:api"], metadata={"b": 1, "a": [None]})
    new = mem.remember("The branch is main.\n备份", supersedes=old.id, session="s", ttl="9 days")
    mem.record_session("s", title="Rename")
    mem.confirm(new.id)
    twin_of(mem, new)
    mem.remember("Open PRs against main.", derived_from=new.id, answer=mem.recall("branch").answer)
    mem.archive(mem.remember("Old news.").id)
    mem.forget(mem.remember("A mistake.").id)
    mem.purge("memories", ids=mem.remember("Never again.").id)
    mem.remember("Be kind.", "global")
    mem.acting_as(Actor("alice", "member")).remember("I like tea.")
    return mem.create_token("alice")[1], make(mem, Retire(Target.of(mem.remember("Noise.")), "noise")).run


def everything(mem):
    names = ("models", "namespaces", "tombstones", "sessions", "answers", "users", "tokens")
    return state(mem) | {name: rows(mem, name) for name in names}


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def texts(mem):
    return sorted(record.text for record in mem.memories().items)


def test_a_store_moves_to_postgresql_and_back_whole(tmp_path, postgres_url, embedder, monkeypatch):
    with (
        open_store(tmp_path / "a.db", embedder=embedder) as first,
        open_store(postgres_url, embedder=embedder) as second,
        open_store(tmp_path / "c.db", embedder=embedder) as third,
    ):
        token, run = live_in(first)
        embedder.down = True
        second.import_from(tmp_path / "a.db")
        third.import_from(second.export(tmp_path / "all.jsonl").path)
        assert everything(first) == everything(second) == everything(third)
        assert texts(second.as_token(token)) == ["Be kind.", "I like tea."]
        assert third.import_from(tmp_path / "all.jsonl").added == 0

        monkeypatch.setenv("MEMTEND_HOME", str(tmp_path / "another machine"))
        monkeypatch.setenv("MEMTEND_DB", postgres_url)
        assert memtend.undo(run).exit_code == 0
        assert "Noise." in texts(second) and "Noise." not in texts(first)


def test_importing_again_revives_nothing(mem, tmp_path):
    notes = write_lines(tmp_path / "notes.jsonl", *({"id": n, "text": f"Lesson {n}."} for n in "abc"))
    assert mem.import_from(notes, namespace="lessons").added == 3
    mem.remember("Lesson b, in short.", "lessons", derived_from="b")
    exported = mem.export(tmp_path / "all.jsonl")
    mem.forget("a")
    mem.purge("memories", ids="b")
    again = mem.import_from(notes, namespace="lessons")
    assert (again.added, again.present, again.deleted) == (0, 1, 2)
    assert mem.import_from(exported.path).added == 0
    assert texts(mem) == ["Lesson c."]
    assert not mem.remember("Lesson a.", "lessons").repeated


def test_links_follow_memories_whose_ids_are_taken(mem, tmp_path):
    mem.import_from(write_lines(tmp_path / "a.jsonl", {"id": "2", "text": "Unrelated."}))
    mem.import_from(
        write_lines(
            tmp_path / "b.jsonl",
            {"id": "1", "text": "It is trunk.", "status": "superseded", "superseded_by": "2"},
            {"id": "2", "text": "It is main.", "tags": ["git"], "created_at": "2026-03-01", "ticket": 7},
            {"id": "3", "text": "It loops.", "status": "superseded", "superseded_by": "3"},
            {"id": "4", "text": "It holds \x00."},
        )
    )
    main = mem.get(mem.get("1").successor)
    assert (main.text, main.tags, main.metadata, main.stated_at.month) == (
        "It is main.",
        ("git",),
        {"ticket": 7},
        3,
    )
    assert (mem.get("3").status, mem.get("3").successor) == ("resolved", None)
    assert not memtend.check(mem.as_source(), only="drift").findings


def test_given_vectors_are_taken_over_only_under_their_models_name(mem, tmp_path, embedder):
    vector = embedder.embed(["kestrel"])[0].tolist()
    notes = write_lines(tmp_path / "notes.jsonl", {"text": "A bird.", "embedding": vector})
    assert mem.import_from(notes, namespace="a", options=SourceOptions(embedder="words")).vectors == 1
    assert mem.import_from(notes, namespace="b").vectors == 0
    assert mem.recall("kestrel")[0].namespace == "a"


def test_markdown_keeps_its_headings_and_code(mem, tmp_path):
    (tmp_path / "notes.md").write_text("# Deploys\n\n- Ship on Monday.\n\n```sh\nmake ship\n```\n")
    mem.import_from(tmp_path / "notes.md")
    assert mem.recall("Monday")[0].context == "Deploys"
    assert any("make ship" in text for text in texts(mem))


def test_a_note_in_an_index_is_imported_although_it_holds_a_link(mem, tmp_path):
    note = "Never deploy on Fridays; see [the steps](deploy.md)."
    (folder := tmp_path / "memory").mkdir()
    (folder / "MEMORY.md").write_text(f"- {note}\n- [Deploy](deploy.md) - how\n- deploy.md: how\n")
    (folder / "deploy.md").write_text("---\ndescription: How to deploy\n---\nShip on Monday.\n")
    mem.import_from(folder)
    assert sorted(texts(mem)) == [note, "Ship on Monday."]


def test_the_import_command_says_what_it_could_not_do(tmp_path):
    notes = write_lines(tmp_path / "notes.jsonl", {"text": "Fine."}, {"text": "It holds \x00."})
    done = command("import", notes, "--no-embed", "--db", tmp_path / "team.db")
    assert done.code == 3 and "Imported 1 memory" in done.out and "notes.jsonl:2" in done.err
    assert command("export", tmp_path / "all.jsonl", "--db", tmp_path / "team.db").code == 0
    for precious in (notes, tmp_path / "team.db"):
        assert "no memtend export" in command("export", precious, "--db", tmp_path / "team.db").err
    assert "itself" in command("import", tmp_path / "team.db", "--db", tmp_path / "team.db").err


def test_backups_rotate_and_restore(mem, location):
    live_in(mem)
    mem.settings = replace(mem.settings, backups_kept=2)
    taken = [mem.backup() for _ in range(3)]
    assert mem.backups() == taken[:0:-1]
    before, (token,) = state(mem), mem.tokens()
    mem.purge("user", user="alice")
    mem.revoke_token(token.id)
    late = mem.remember("Written after the backup.")
    assert mem.recall("written after")[0].id == late.id
    preview = mem.preview_restore(taken[1].name)
    assert (preview.lost, preview.revived) == (1, 1)

    assert command("db", "restore", taken[1].name, "--db", location, "--yes").code == 0

    assert state(mem) == before and mem.tokens()[0].revoked_at
    assert late.id not in [hit.id for hit in mem.search("written after")]
    mem.restore_backup(mem.backups()[0].name)
    assert mem.get(late.id)


def test_a_bad_backup_leaves_the_store_intact(mem, tmp_path):
    mem.remember_many({"text": f"Fact {n}."} for n in range(3))
    whole = Path(mem.backup().path).read_bytes()
    mem.remember("Newer.")
    before, bad = state(mem), tmp_path / "bad.memtend"
    lines = whole.splitlines(keepends=True)
    for content, cause in [
        (b"", "no memtend backup"),
        (b"\xff\xfe junk", "no memtend backup"),
        (whole[: len(whole) // 2], "damaged"),
        (b"".join(lines[:-1]), "cut short"),
        (b"".join(line for line in lines if b"Fact 1" not in line), "does not hold"),
        (whole.replace(b"Fact 1", b"Fact 9"), "has changed"),
    ]:
        bad.write_bytes(content)
        with pytest.raises(SourceError, match=cause):
            mem.restore_backup(bad)
    with pytest.raises(NotFoundError):
        mem.restore_backup(str(bad))
    with pytest.raises(UsageError):
        mem.import_from(bad, namespace="elsewhere")
    assert state(mem) == before


def test_an_export_that_is_cut_short_imports_nothing(mem, tmp_path, embedder):
    with open_store(tmp_path / "other.db", embedder=embedder) as other:
        other.remember("Use tabs.")
        file = Path(other.export(tmp_path / "all.jsonl").path)
    lines = file.read_bytes().splitlines()
    file.write_bytes(b"\n".join(lines[:-1]))
    with pytest.raises(SourceError, match="cut short"):
        mem.import_from(file)
    assert rows(mem, "memories") == []
    file.write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join(lines))
    assert mem.import_from(file).added == 1


def test_several_sources_stay_apart(tmp_path, embedder):
    files = [write_lines(tmp_path / name, {"text": "Use tabs."}) for name in ("api.jsonl", "web.jsonl")]
    with open_store(tmp_path / "team.db", embedder=embedder) as mem:
        assert mem.import_from(*files, namespace="repo").added == 2
        assert [namespace.name for namespace in mem.namespaces()] == ["repo.api-jsonl", "repo.web-jsonl"]
