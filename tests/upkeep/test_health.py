import secrets
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from sqlalchemy import make_url

from memtend.model.access import Actor
from memtend.model.errors import AccessError
from memtend.model.upkeep import Health, IndexHealth, RecallMeasurement
from memtend.service.store import open_store
from memtend.store.upkeep import health_hints
from tests.command import memtend as command
from tests.embedder import WordEmbedder
from tests.upkeep.stores import rows, run_sql


def kinds(health):
    return [hint.kind for hint in health.hints]


def test_health_counts_and_measures(mem, location):
    mem.remember_many({"text": f"Fact {n} about topic {n % 7}."} for n in range(60))
    mem.run_periodic_upkeep()
    with pytest.raises(AccessError):
        mem.acting_as(Actor("alice", "member")).health()
    health = mem.health()
    assert (health.active, health.refusals, health.last_maintenance, kinds(health)) == (
        60,
        1,
        None,
        ["backup"],
    )
    assert health.recall[0].recall >= 0.9 and health.recall[0].queries == 20
    counts_scans = health.tables[0].sequential_scans is not None
    assert counts_scans == (mem.database.dialect == "postgresql")
    for action in ("vacuum", "reindex", "backup"):
        assert command("db", action, "--db", location).code == 0
    later = mem.health(measure=False)
    assert later.recall == health.recall and later.last_backup > later.last_maintenance and not later.hints
    assert "60 active memories; 1 refusal in 24 hours" in command("db", "health", location).out


def test_free_pages_earn_a_hint_until_a_vacuum(tmp_path, embedder):
    with open_store(tmp_path / "team.db", embedder=embedder) as mem:
        mem.remember("Short.", context="x" * 900_000, metadata={"x": "x" * 900_000})
        run_sql(mem, "UPDATE memories SET context = NULL, metadata = '{}'")
        assert "dead" in kinds(mem.health())
        mem.vacuum()
        assert "dead" not in kinds(mem.health())


def test_only_admins_do_upkeep_and_only_the_owner_moves_text(mem, tmp_path):
    for_admins = [
        *(
            lambda h, name=name: getattr(h, name)()
            for name in ("health", "vacuum", "reindex", "backup", "backups")
        ),
        *(
            lambda h, name=name: getattr(h, name)()
            for name in ("reembed", "preview_reembed", "embedding_status")
        ),
        lambda handle: handle.run_embedding_jobs(),
        lambda handle: handle.preview_purge("expired"),
        lambda handle: handle.purge("user", user="owner"),
        lambda handle: handle.preview_restore("name"),
        lambda handle: handle.restore_backup("name"),
        lambda handle: handle.as_source("bob"),
    ]
    for_owner = [
        lambda handle: handle.export(tmp_path / "all.jsonl"),
        lambda handle: handle.import_from(tmp_path),
        lambda handle: handle.restore_backup(tmp_path / "all.jsonl"),
    ]
    refused = [(Actor("root", "admin"), call) for call in for_owner]
    for actor in (Actor("alice", "member"), Actor("owner", "agent", "bot")):
        refused += [(actor, call) for call in for_admins + for_owner]
    for actor, call in refused:
        with pytest.raises(AccessError):
            call(mem.acting_as(actor))
    assert mem.refusals() == len(refused)


def test_writes_land_and_searches_answer_during_upkeep(mem):
    mem.remember_many({"text": f"Fact {n}."} for n in range(50))

    def write(writer):
        for n in range(12):
            mem.remember(f"Writer {writer} note {n}.")
            assert mem.search("fact")

    with ThreadPoolExecutor(4) as pool:
        writing = [pool.submit(write, n) for n in range(4)]
        mem.reembed(WordEmbedder("other"))
        mem.reindex()
        mem.vacuum()
        mem.backup()
        for done in writing:
            done.result()
    mem.run_embedding_jobs()
    assert [row["model"] for row in rows(mem, "vectors")] == ["other"] * 98


def test_another_tools_database_is_measured_tidied_and_otherwise_left_alone(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as other:
        other.execute("""
            CREATE EXTENSION vector; SELECT setseed(0);
            CREATE TABLE "100% :notes" (id int PRIMARY KEY, v vector(16)) WITH (autovacuum_enabled = false);
            INSERT INTO "100% :notes" SELECT n,
              array(SELECT random() - 0.5 + n * 0 FROM generate_series(1, 16))
              FROM generate_series(1, 1000) AS n;
            CREATE INDEX coarse ON "100% :notes" USING ivfflat (v vector_l2_ops) WITH (lists = 40);
            CREATE INDEX fine ON "100% :notes" USING hnsw (v vector_cosine_ops) WITH (m = 12);
            DELETE FROM "100% :notes" WHERE id > 600; SELECT pg_stat_force_next_flush()""")
        other.execute("SELECT 1")
        health = command("db", "health", postgres_url, "--format", "json").json
        recall = {one["index"]: one["recall"] for one in health["recall"]}
        assert recall["coarse"] < 0.7 and recall["fine"] > 0.9
        assert [hint["kind"] for hint in health["hints"]] == ["dead", "unused", "recall"]
        assert "m=12, ef_construction=64" in [index["settings"] for index in health["indexes"]]

        role = f"{make_url(postgres_url).database}_reader"
        other.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{(password := secrets.token_hex(8))}'")
        reader = make_url(postgres_url).set(username=role, password=password).render_as_string(False)
        assert "permission denied" in command("db", "health", reader).out
        for action in ("vacuum", "reindex"):
            refused = command("db", action, reader)
            assert refused.code == 2 and "Connect as its owner" in refused.err
            assert command("db", action, postgres_url).code == 0
        assert command("db", "health", postgres_url, "--format", "json").json["tables"][0]["dead"] == 0
        assert command("db", "backup", "--db", postgres_url).code == 2
        assert other.execute("SELECT to_regnamespace('memtend')").fetchone() == (None,)


def test_hints_for_wasted_reads_and_falling_recall():
    index = IndexHealth(
        name="i", table="t", method="btree", bytes=1, unique=False, tuples_read=9000, tuples_fetched=30
    )
    recall = RecallMeasurement(
        index="v", recall=0.92, previous=0.99, queries=20, settings="", measured_at=None
    )
    health = Health(
        location="", engine="", bytes=1, dead_share=0, tables=[], indexes=[index], recall=[recall]
    )
    assert [hint.kind for hint in health_hints.of_figures(health, own=False)] == ["reads", "recall"]
