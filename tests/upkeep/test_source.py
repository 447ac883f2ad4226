import secrets
from datetime import timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

import memtend
from memtend.model.access import Actor
from memtend.model.fix import Add, Archive, Retire, Rewrite, Target
from memtend.service.store import open_store
from tests.command import memtend as command
from tests.upkeep.stores import make, rows, run_sql, state, traces, twin_of

ALICE = Actor("alice", "member")


def texts(mem):
    return sorted(record.text for record in mem.memories().items)


def test_check_fix_and_undo_by_path_or_url(mem, location):
    twin_of(mem, mem.remember("The default branch is main.", "repo.api"))
    before = state(mem)
    report = command("check", location, "--only", "duplicate", "--format", "json").json
    assert (report["sources"][0]["kind"], len(report["findings"])) == ("memtend", 1)
    assert command("fix", location, "--only", "duplicate", "--yes").code == 0
    assert len(mem.recall("default branch")) == 1
    assert not memtend.check(location, only="duplicate,drift").findings
    assert command("undo", "--yes").code == 0
    assert rows(mem, "memories", "used_at") == [
        {k: v for k, v in row.items() if k != "used_at"} for row in before["memories"]
    ]


def test_looking_changes_no_byte(tmp_path, embedder):
    with open_store(tmp_path / "team.db", embedder=embedder) as mem:
        twin_of(mem, mem.remember("Use tabs."))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert memtend.fix(tmp_path / "team.db", only="duplicate,drift", dry_run=True).plan.findings
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("kind", ["resolve", "supersede", "rewrite", "archive", "merge"])
def test_every_change_is_undone_exactly(mem, kind):
    a, b = (
        Target.of(mem.remember(t, tags=["x"], ttl="9 days"))
        for t in ("Backups go to kestrel.", "Backups run at 2.")
    )
    change = {
        "resolve": Retire(a, "done"),
        "supersede": Retire(a, "same", b),
        "rewrite": Rewrite(a, "Backups go to the bucket kestrel.", "ops"),
        "archive": Archive(a),
        "merge": Add("Backups go to kestrel at 2.", supersedes=(a, b)),
    }[kind]
    before = state(mem)
    outcome = make(mem, change)
    assert outcome.exit_code == 0 and state(mem) != before
    assert not memtend.check(mem.as_source(), only="drift").findings
    assert memtend.undo(outcome.run).exit_code == 0
    assert state(mem) == before


def test_a_rewording_keeps_its_date_and_a_merge_its_parts_details(mem):
    a = mem.remember("Rotate tomorrow.", metadata={"ticket": 7}, ttl=timedelta(days=1))
    b = mem.remember("Rotate the certs.")
    make(mem, Rewrite(Target.of(a), "Rotate on 2026-03-10."))
    assert mem.get(a.id).stated_at == a.stated_at
    make(mem, Add("Rotate the certs on 2026-03-10.", supersedes=(Target.of(mem.get(a.id)), Target.of(b))))
    (merged,) = mem.recall("certs")
    assert (merged.metadata, merged.expires_at, merged.stated_at) == ({"ticket": 7}, None, b.stated_at)


def test_a_changed_memory_is_skipped(mem):
    old = mem.remember("Use tabs.")
    mem.confirm(old.id)
    assert "changed since" in make(mem, Retire(Target.of(old), "noise")).skipped[0].reason


def test_a_fix_makes_no_second_row_and_revives_nothing_deleted(mem):
    a, b, gone = map(mem.remember, ("Use tabs.", "Indent with tabs.", "Use spaces."))
    mem.forget(gone.id)
    assert make(mem, Add("Use spaces.")).skipped
    make(mem, Rewrite(Target.of(a), b.text))
    assert texts(mem) == [b.text] and mem.get(a.id).successor == b.id


def test_undo_leaves_no_dangling_successor(mem):
    a, other = mem.remember("Backups run."), mem.remember("Backups happen.")
    merging = make(mem, Add("Backups run nightly.", supersedes=(Target.of(a),)))
    make(mem, Retire(Target.of(other), "same", Target.of(mem.get(mem.get(a.id).successor))))
    assert memtend.undo(merging.run).exit_code == 0
    assert texts(mem) == ["Backups happen.", "Backups run."]


def test_undo_makes_no_second_live_row(mem):
    old = mem.remember("Use tabs.")
    outcome = make(mem, Retire(Target.of(old), "noise"))
    again = mem.remember("Use tabs.")
    memtend.undo(outcome.run)
    assert texts(mem) == ["Use tabs."] and mem.get(old.id).successor == again.id


def test_undo_keeps_later_edits_and_never_moves_a_confirmation(mem):
    a, b = mem.remember("Use tabs."), mem.remember("Ship on Monday.")
    tagged, confirmed = (make(mem, Rewrite(Target.of(m), f"{m.text} Always.")) for m in (a, b))
    mem.edit(a.id, tags=["style"])
    mem.confirm(b.id)
    assert memtend.undo(tagged.run).exit_code == 0
    assert (mem.get(a.id).text, mem.get(a.id).tags) == (a.text, ("style",))
    assert "confirmed since" in memtend.undo(confirmed.run).skipped[0].reason


def test_one_owners_source_reaches_no_other(mem):
    mine = mem.remember("Use tabs.")
    alice = mem.acting_as(ALICE)
    twin_of(alice, alice.remember("Use tabs."))
    source = alice.as_source()
    assert [(n.owner, n.size) for n in source.namespaces()] == [("alice", 2)]
    for owner in ("owner", "alice"):
        assert make(mem, Retire(Target.of(mine), "x"), source=source, place=(owner, "default")).skipped
    assert memtend.fix(source, only="duplicate").outcome.done
    assert texts(mem) == texts(alice) == ["Use tabs."]


def test_the_audit_log_names_actor_and_task(mem):
    old = mem.remember("Use tabs.")
    make(
        mem, Retire(Target.of(old), "x"), source=mem.acting_as(replace(mem.actor, task="hygiene")).as_source()
    )
    (entry,) = mem.audit(task="hygiene").items
    assert (entry.action, entry.memory, entry.detail["to"]) == ("resolve", old.id, "resolved")


def test_sessions_and_vectors_are_read(mem):
    mem.record_session("s1", title="Upgrade")
    mem.remember("Use tabs.", session="s1")
    source = mem.as_source()
    (snapshot,) = source.read(source.namespaces())
    assert (snapshot.sessions[0].title, snapshot.vectors.shape) == ("Upgrade", (1, 64))


def test_redaction_reaches_every_copy_and_names_the_backup(mem):
    token = f"ghp_{secrets.token_hex(18)}"
    leak = mem.remember(f"export GH={token} for the deploy", metadata={"note": token}, screen=False)
    mem.record_session("s1", summary=f"Set {token}", screen=False)
    archiving = make(mem, Archive(Target.of(leak)))
    backup = mem.backup()
    outcome = memtend.fix(mem.as_source(), only="secret", include="secret").outcome
    assert any(backup.path in copy for copy in outcome.unreachable)
    assert traces(mem, token) == [] and token in Path(backup.path).read_text()
    assert not [row for row in rows(mem, "edits") if row["unit"].startswith("vectors:")]
    memtend.undo(archiving.run)
    assert texts(mem) == ["export GH=REDACTED for the deploy"]


def test_drift_is_found_by_id_although_the_counts_match(mem):
    ids = [record.id for record in mem.remember_many({"text": f"Fact number {n}."} for n in range(10))]
    healthy = state(mem)
    run_sql(mem, f"UPDATE vectors SET memory = 'orphan' WHERE memory = '{ids[3]}'")
    run_sql(mem, f"UPDATE keywords SET content = 'old' WHERE memory = '{ids[5]}'")
    drifted = state(mem)
    repair = memtend.fix(mem.as_source(), only="drift")
    repairs = {(c.index, c.entry, c.action) for f in repair.report.findings for c in f.fix.changes}
    assert repairs == {
        ("vectors", ids[3], "add"),
        ("vectors", "orphan", "drop"),
        ("keywords", ids[5], "replace"),
    }
    assert state(mem) == healthy
    memtend.undo()
    assert state(mem) == drifted


def test_text_changed_behind_the_stores_back_is_indexed_again(mem):
    mem.remember("Use tabs.")
    run_sql(mem, "UPDATE memories SET text = 'Ship on Monday.'")
    assert len(memtend.fix(mem.as_source(), only="drift").outcome.done) == 2
    assert not memtend.check(mem.as_source(), only="drift").findings
    assert mem.embedding_status().done == mem.embedding_status().total


def test_a_repair_never_downloads_a_model(mem, location):
    mem.remember("Use tabs.")
    run_sql(mem, "DELETE FROM vectors")
    assert "memtend reembed" in memtend.fix(location, only="drift").outcome.skipped[0].reason


def test_a_session_that_left_no_memory_is_read_once(mem):
    for id in ("fruitful", "barren"):
        mem.record_session(id, summary="Worked on the build.")
    mem.remember("Use tabs.", "api", session="fruitful")
    mem.remember("Ship on Monday.")
    source = mem.as_source()
    read = {s.namespace: [session.id for session in s.sessions] for s in source.read(source.namespaces())}
    assert read == {"api": ["fruitful"], "default": ["barren"]}


def test_a_members_redaction_leaves_other_users_journals_alone(mem):
    word = secrets.token_hex(6)
    kept = mem.remember(f"The build is called {word}.")
    rewriting = make(mem, Rewrite(Target.of(kept), "The build has a new name."))
    alice = mem.acting_as(ALICE)
    alice.remember(f"The staging password is {word}", screen=False)
    assert memtend.fix(alice.as_source(), only="secret", include="secret").outcome.done
    memtend.undo(rewriting.run)
    assert texts(mem) == [kept.text]


def test_a_secret_that_only_a_session_holds_is_found_and_redacted(mem):
    token = f"ghp_{secrets.token_hex(18)}"
    mem.remember("Deploys run on Fridays.")
    assert not memtend.check(mem.as_source(), only="secret").findings
    mem.record_session("s1", title="Deploy", summary=f"Set {token}", screen=False)
    repair = memtend.fix(mem.as_source(), only="secret", include="secret")
    assert [finding.location for finding in repair.report.findings] == ["session s1"]
    assert token not in repr(repair) and repair.outcome.done
    assert (mem.session("s1").title, mem.session("s1").summary) == ("Deploy", "Set REDACTED")
    assert traces(mem, token) == []
    assert not memtend.check(mem.as_source(), only="secret").findings
