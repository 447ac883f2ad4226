"""PostgreSQL's own enforcement, under raw SQL."""

import secrets
from threading import Timer

import numpy as np
import psycopg
import pytest
from sqlalchemy import event, make_url, select, text

from memtend.model.access import Actor
from memtend.model.errors import SourceError
from memtend.service.store import open_store
from memtend.store import vector_index
from memtend.store.migrations import whole_schema
from memtend.store.prepared import Prepared
from memtend.store.recall import candidates
from memtend.store.schema.memories import memories
from memtend.store.schema.search import vectors


def as_database_owner(url, attributes):
    """Hand the database to a new role that is no superuser, and give that role's URL."""
    parts, password = make_url(url), secrets.token_hex(8)
    role = f"{parts.database}_login"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE ROLE {role} LOGIN {attributes} PASSWORD '{password}'")
        server.execute(f"ALTER DATABASE {parts.database} OWNER TO {role}")
    return parts.set(username=role, password=password).render_as_string(hide_password=False)


def run(url, statements):
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(statements)


@pytest.mark.parametrize("login", ["superuser", "owner"])
def test_one_user_can_neither_read_nor_change_anothers_rows(postgres_url, embedder, login):
    if login == "owner":
        run(postgres_url, "CREATE EXTENSION vector")
    url = postgres_url if login == "superuser" else as_database_owner(postgres_url, "CREATEROLE")
    first, second = Actor("first", "member"), Actor("second", "member")
    with open_store(url, embedder=embedder) as mem:
        theirs = mem.acting_as(first)
        origin = theirs.remember("Private.", tags=["mine"])
        theirs.remember("Derived.", derived_from=origin.id, answer=theirs.recall("private").answer)
        theirs.record_session("s", title="Private title")
        mem.remember("Shared.", "global")

        def rows(actor, statement):
            with mem.database.transaction(actor) as connection:
                connection.execute(text("SET LOCAL memtend.terms = '{}'"))
                return connection.execute(text(statement)).rowcount

        for table in ("memories", "vectors", "keywords", "tags", "derivations", "sessions", "answers"):
            assert rows(first, f"SELECT FROM {table} WHERE owner = 'first'")
            assert not rows(second, f"SELECT FROM {table} WHERE owner = 'first'")
            assert not rows(second, f"UPDATE {table} SET owner = 'second'")
            assert not rows(second, f"DELETE FROM {table}")
        assert rows(second, "SELECT FROM memories") == 1
        assert not rows(second, "SELECT FROM audit")
        for statement in (
            "INSERT INTO tags VALUES ('id', 'planted', 'second')",
            "INSERT INTO tags VALUES ('id', 'planted', 'global')",
            "UPDATE memories SET owner = 'second'",
            "DELETE FROM audit",
            "SELECT FROM tokens",
            "TRUNCATE sessions",
        ):
            with pytest.raises(SourceError, match=r"row-level security|permission denied"):
                rows(first, statement)

        mighty = "SELECT FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolbypassrls)"
        assert rows(first, mighty) == rows(None, mighty) == 0
        forced = "SELECT FROM pg_class WHERE relnamespace = 'memtend'::regnamespace AND relforcerowsecurity"
        assert rows(None, forced) == len(whole_schema().tables)
        assert rows(None, "UPDATE memories SET type = 'migrated'") == 3


def test_an_owner_without_the_rights_is_told_what_a_superuser_must_run(postgres_url, embedder):
    url = as_database_owner(postgres_url, "NOCREATEROLE")
    with pytest.raises(SourceError, match="Have a superuser run") as refusal:
        open_store(url)
    run(postgres_url, str(refusal.value).partition("\n")[2])
    with open_store(url, embedder=embedder) as mem:
        mem.remember_many({"text": f"note {n}"} for n in range(250))
        assert mem.recall("note 7")[0].text == "note 7"
        assert mem.database.scrub()


def test_both_searches_use_an_index_under_row_security(postgres_url, embedder, monkeypatch):
    monkeypatch.setattr(candidates, "LARGE", 1000)
    random = np.random.default_rng(0).standard_normal((6000, 8))
    rows = [{"text": f"note {n} word{n % 500}", "vector": vector} for n, vector in enumerate(random)]
    rows[:12] = [row | {"type": "rare"} for row in rows[:12]]
    with open_store(postgres_url, embedder=embedder) as mem:
        mem.remember("note word7 of another user", vector=random[7])
        member = mem.acting_as(Actor("member", "member"))
        member.remember_many(rows)
        assert member.recall("word7", vector=random[7])[0].text == "note 7 word7"
        assert vector_index.index_waiting(mem.database) == 6001
        with mem.database.connection() as connection:
            connection.execute(text("VACUUM ANALYZE"))
        plans = []

        def explain(connection, cursor, statement, parameters, *_):
            if "<#>" in statement or "keyword_matches" in statement:
                plans.extend(line for (line,) in cursor.execute(f"EXPLAIN {statement}", parameters))

        event.listen(connection.engine, "before_cursor_execute", explain)
        hits = member.recall("word7", vector=random[7], limit=20)
        assert (hits[0].text, len(hits), {hit.owner for hit in hits}) == ("note 7 word7", 20, {"member"})
        plan = "\n".join(plans)
        assert f"Index Scan using {vector_index.name_of('words')}" in plan
        assert "Bitmap Index Scan on ix_keywords_terms" in plan
        assert "current_setting('memtend.owner'" in plan
        assert [
            hit.type for hit in member.recall("word400", vector=random[400], type="rare", min_score=-1)
        ] == ["rare"] * 10


def test_a_dropped_connection_is_replaced(postgres_url, embedder):
    with open_store(postgres_url, embedder=embedder) as mem:
        mem.remember("Before.")
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        run(postgres_url, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        mem.remember("After.")
        assert mem.counts().active == 2


def test_a_lone_query_has_its_own_users_rights_whoever_asked_before(postgres_url, embedder):
    first, second = Actor("first", "member"), Actor("second", "member")
    everything = Prepared(select(memories.c.owner).order_by(memories.c.owner))
    with open_store(postgres_url, embedder=embedder) as mem:
        for actor in (first, second):
            mem.acting_as(actor).remember("Private.")
        for actor in (first, second, None, first, first):
            seen = [owner for (owner,) in mem.database.query(everything, {}, actor)]
            assert seen == ([actor.user] if actor else ["first", "second"])
        with mem.database.transaction(first) as connection:
            assert connection.scalar(text("SHOW synchronous_commit")) == "on"


def test_a_recall_waits_for_a_locked_table_but_recording_its_answer_does_not(postgres_url, embedder):
    with open_store(postgres_url, embedder=embedder) as mem, psycopg.connect(postgres_url) as other:
        mem.remember("Kept.")
        assert mem.recall("kept")
        other.execute("LOCK memtend.memories")
        Timer(0.3, other.commit).start()
        assert mem.recall("kept")
        other.execute("LOCK memtend.answers")
        answer = mem.recall("kept").answer
        other.commit()
        assert mem.answer(answer).used


def test_periodic_upkeep_indexes_single_writes_and_leave_a_bulk_to_reindex(
    postgres_url, embedder, monkeypatch
):
    monkeypatch.setattr(vector_index, "BULK", 5)
    monkeypatch.setattr(vector_index, "STEP", 2)
    with open_store(postgres_url, embedder=embedder) as mem:
        for count, indexed in ((3, 3), (5, 3)):
            mem.remember_many({"text": f"Note {n} of {count}."} for n in range(count))
            mem.run_periodic_upkeep()
            with mem.database.reading() as connection:
                assert sum(connection.scalars(select(vectors.c.indexed))) == indexed
