"""Through PgBouncer in transaction mode, memtend leaves nothing on the connections that others use next."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
from sqlalchemy import select

from memtend.model.access import Actor
from memtend.model.errors import AccessError, SourceError
from memtend.service.maintenance import Maintenance
from memtend.service.store import open_store
from memtend.service.tasks import Tasks
from memtend.store.backends.protocol import driver_of
from memtend.store.database import BusyError, Database
from memtend.store.prepared import Prepared
from memtend.store.recall import candidates
from memtend.store.schema.memories import answers, memories
from tests.command import memtend
from tests.sources.databases import tools
from tests.store.test_row_security import as_database_owner, run
from tests.tasks.scene import UNRELATED, active, eventually, working

FACT = "The tests need Redis."
STATE = """
SELECT pg_backend_pid(), current_user,
  ARRAY(SELECT name || '=' || setting FROM pg_settings WHERE source = 'session' ORDER BY 1),
  concat(current_setting('memtend.owner', true), current_setting('memtend.admin', true)),
  ARRAY(SELECT statement FROM pg_prepared_statements),
  ARRAY(SELECT name FROM pg_cursors),
  ARRAY(SELECT pg_listening_channels()),
  ARRAY(SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()),
  ARRAY(SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())
"""


class Application:
    """Another client of the pooler. It looks at every connection of the pool."""

    def __init__(self, url, size):
        self.url, self._size = url, size
        run(url, "CREATE TABLE orders AS SELECT 0 AS total")
        self._at_first = self._states()

    def _states(self):
        with ExitStack() as held:
            clients = [held.enter_context(psycopg.connect(self.url)) for _ in range(self._size)]
            states = [client.execute(STATE).fetchone() for client in clients]
            for client in clients:
                assert client.execute("UPDATE orders SET total = total + 1").rowcount == 1
                client.commit()
        return sorted(states)

    def is_undisturbed(self):
        assert self._states() == self._at_first

    def runs(self, *arguments):
        result = memtend(*arguments)
        assert result.code == 0, result.err
        self.is_undisturbed()
        return result


@pytest.fixture
def application(new_pooled_url):
    return lambda size: Application(new_pooled_url(size), size)


def fill_table(url):
    run(url, "CREATE TABLE memories (id serial PRIMARY KEY, text text, status text)")
    run(url, f"INSERT INTO memories (text) VALUES ('{FACT}'), ('{FACT}')")
    return ["--map", "status=status"]


def fill_mem0(url):
    with tools.mem0("pgvector", url, "history.db") as memory:
        for _ in range(2):
            memory.add(FACT, user_id="alice", infer=False)
    return ["--history", "history.db"]


def fill_langgraph(url):
    with tools.langgraph(url) as store:
        for key in ("0b0e8a52-63f1-4a7e-9c55-3f0d7a1c2e01", "7d4c1f90-2b6a-4e38-8a17-c59e0b3d4f02"):
            store.put(("memories", "alice"), key, {"text": FACT})
    return []


@pytest.mark.parametrize("fill", [fill_table, fill_mem0, fill_langgraph])
def test_another_tools_memory_is_checked_and_fixed_through_one_connection(postgres_url, application, fill):
    options, app = fill(postgres_url), application(1)

    def found():
        report = app.runs("check", app.url, *options, "--only", "duplicate", "--format", "json").json
        return len(report["findings"])

    assert found() == 1
    app.runs("fix", app.url, *options, "--yes", "--include", "duplicate")
    assert found() == 0
    app.runs("undo", "--yes", "--source", app.url)
    assert memtend("check", app.url, *options, "--format", "json").json["sources"][0]["memories"] == 2
    for command in ("health", "vacuum", "reindex"):
        app.runs("db", command, app.url)


def test_users_share_one_connection_and_keep_their_own_rows(application, embedder, monkeypatch):
    monkeypatch.setattr(candidates, "LARGE", 100)
    app, actors = application(1), [Actor("first", "member"), Actor("o'second%", "member")]
    owners = Prepared(select(memories.c.owner).distinct())
    with open_store(app.url, embedder=embedder) as mem:
        app.is_undisturbed()

        def use(actor):
            theirs = mem.acting_as(actor)
            theirs.remember_many({"text": f"Note {n}."} for n in range(250))
            for n in range(8):  # often enough for the driver to prepare a statement
                kept = theirs.remember(f"Private word{n}.")
                hits = theirs.recall(f"private word{n}")
                assert (hits[0].id, {hit.owner for hit in hits}) == (kept.id, {actor.user})
                assert mem.database.query(owners, {}, actor) == [(actor.user,)]
            assert theirs.answer(hits.answer).used

        with ThreadPoolExecutor() as threads:
            list(threads.map(use, actors))
        assert len(mem.database.query(owners, {})) == 2
        with (
            pytest.raises(SourceError, match="row-level security"),
            mem.database.best_effort(actors[0]) as note,
        ):
            note.execute(memories.update().values(owner=actors[1].user))
        app.is_undisturbed()
    app.runs("check", app.url, "--only", "duplicate")


def test_a_recall_sends_the_pooler_no_flush(new_pooled_url, embedder, tmp_path):
    """One that arrives after its transaction makes PgBouncer hold a connection for an idle client."""
    with open_store(new_pooled_url(1), embedder=embedder) as mem, (tmp_path / "trace").open("w+") as trace:
        mem.remember(FACT)
        with mem.database.reading() as connection:
            protocol = driver_of(connection).pgconn
        protocol.trace(trace.fileno())
        for _ in range(20):
            assert mem.recall("redis")
        protocol.untrace()
        trace.seek(0)
        messages = {line.split()[4] for line in trace.buffer if b"\tF\t" in line}
    assert messages & {b"Sync", b"Flush"} == {b"Sync"}


def test_a_stores_fixes_tasks_and_upkeep_need_two_connections(application, embedder, monkeypatch):
    app = application(2)
    monkeypatch.setenv("MEMTEND_DB", app.url)
    with open_store(app.url, embedder=embedder) as mem:
        mem.remember_many({"text": text} for text in [*UNRELATED, FACT, FACT.removesuffix(".")])
        for command, left in (
            (["fix", app.url, "--yes"], 11),
            (["run", "scan"], 11),
            (["undo", "--yes", "--source", app.url], 12),
        ):
            app.runs(*command)
            assert len(active(mem)) == left
        for upkeep in (mem.reindex, mem.vacuum, mem.health, mem.run_periodic_upkeep, mem.backup):
            upkeep()
            app.is_undisturbed()
        app.runs("db", "purge", mem.remember("Gone soon.").id, "--yes")
        assert len(active(mem)) == 12


def test_a_worker_takes_a_run_from_the_queue(application, embedder):
    app = application(3)
    with open_store(app.url, embedder=embedder) as mem:
        mem.remember_many({"text": text} for text in [*UNRELATED, FACT, FACT.removesuffix(".")])
        tasks = Tasks(maintenance := Maintenance(mem))
        started = tasks.start("consolidation")
        with working(maintenance):
            eventually(lambda: tasks.get(started.id).finished)
        assert (tasks.get(started.id).status, len(active(mem))) == ("completed", 11)
    app.is_undisturbed()


def test_locks_nest_and_exclude_other_clients(application):
    app = application(3)
    with Database(app.url) as first, Database(app.url) as second:
        with first.lock("outer"):
            with first.lock("inner"):
                for database in (first, second):
                    with pytest.raises(BusyError), database.lock("inner", wait=False):
                        pass
            with second.lock("inner", wait=False), pytest.raises(BusyError), second.lock("outer", wait=False):
                pass
        app.is_undisturbed()


def test_a_lock_does_not_keep_the_pools_last_connection(application):
    app = application(1)
    with Database(f"{app.url}?connect_timeout=2") as database:
        with pytest.raises(SourceError, match="no connection to spare"), database.lock("job"):
            pass
        app.is_undisturbed()


def test_a_lock_outlasts_the_servers_limit_on_idle_transactions(postgres_url):
    limited = f"{postgres_url}?options=-cidle_in_transaction_session_timeout%3D500"
    with Database(postgres_url) as other, Database(limited) as database, database.lock("job"):
        run(postgres_url, "SELECT pg_sleep(0.7)")
        with pytest.raises(BusyError), other.lock("job", wait=False):
            pass


def test_a_store_opened_to_read_refuses_every_write(postgres_url):
    Database(postgres_url).close()
    with Database(postgres_url, read_only=True) as database:
        for begin in (database.transaction, database.best_effort):
            with pytest.raises(SourceError, match="read-only"), begin() as connection:
                connection.execute(answers.delete())


def test_vacuum_says_so_if_the_login_does_not_inherit_the_owners_rights(postgres_url, embedder):
    run(postgres_url, "CREATE EXTENSION vector")
    url = as_database_owner(postgres_url, "CREATEROLE NOINHERIT")
    with open_store(url, embedder=embedder) as mem:
        mem.remember(FACT)
        with pytest.raises(AccessError, match="WITH INHERIT TRUE") as refusal:
            mem.database.scrub()
        run(postgres_url, str(refusal.value).partition("run: ")[2])
    with open_store(url, embedder=embedder) as mem:
        assert mem.database.scrub()
