"""Eight writer processes and a reader, while the store is consolidated, vacuumed and embedded again."""

import itertools
import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
from sqlalchemy import event

import memtend
from memtend.service.maintenance import Maintenance
from memtend.service.tasks import Tasks
from memtend.store.backends.sqlite import Sqlite
from tests.faults import scenes as s
from tests.faults.processes import FORKS, Child
from tests.server.serving import until
from tests.upkeep.stores import rows

pytestmark = FORKS
_PAUSE_SECONDS = 0.1
_WRITTEN_DURING_VACUUM = """
SELECT count(*) FROM pg_stat_progress_vacuum AS running JOIN pg_stat_activity USING (pid), memtend.memories
WHERE running.datname = current_database() AND relid = 'memtend.memories'::regclass
  AND created_at > query_start
"""


def vacuum_on_sqlite(store, folder, monkeypatch):
    """Hold VACUUM midway, with the write lock, until a writer has set out on a write."""
    scrub, overlapped = Sqlite.scrub, []

    def hold(action, table, column, schema, trigger):
        if table == "memories" and schema.startswith("vacuum") and not overlapped:  # as it copies the table
            (folder / "vacuuming").touch()
            overlapped.append(until(lambda: len(list(folder.glob("arrived *"))) > 1))  # one may be the reader
            time.sleep(2 * _PAUSE_SECONDS)
        return sqlite3.SQLITE_OK

    def held(backend, connection):
        connection.connection.driver_connection.set_authorizer(hold)
        return scrub(backend, connection)

    monkeypatch.setattr(Sqlite, "scrub", held)
    store.vacuum()
    return overlapped


def vacuum_on_postgres(store, folder, monkeypatch):
    """Throttle the VACUUM of the memories, until the server shows one that was written within it."""
    overlapped = []

    def throttle(connection, cursor, statement, *_):
        if statement.startswith("VACUUM"):
            delay = 30 if statement.endswith("memories") else 0
            cursor.execute(f"SET vacuum_cost_delay = {delay}; SET vacuum_cost_limit = 1", prepare=False)

    with store.database.connection() as connection:
        event.listen(connection.engine, "before_cursor_execute", throttle)
    with psycopg.connect(os.environ["MEMTEND_DB"], autocommit=True) as watcher, ThreadPoolExecutor() as pool:
        for _ in range(20):
            vacuum = pool.submit(store.vacuum)
            while not vacuum.done():
                overlapped += filter(None, watcher.execute(_WRITTEN_DURING_VACUUM).fetchone())
                time.sleep(0.02)
            if vacuum.result() and overlapped:
                break
    return overlapped


def test_no_write_is_lost_and_nothing_is_locked_out(location, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMTEND_DB", location)
    over = tmp_path / "over"
    with s.open_store(location) as store:
        store.import_from(s.jsonl(tmp_path / "copies.jsonl", ({"text": text} for text in s.FACTS * 2)))

    def repeat(step):
        def work(tell):
            with s.open_store(location) as store:
                for number in itertools.count():
                    is_last = over.exists()
                    if (tmp_path / "vacuuming").exists():
                        (tmp_path / f"arrived {os.getpid()}").touch()
                    tell(step(store, number))
                    if is_last:
                        return
                    time.sleep(_PAUSE_SECONDS)

        return Child(work)

    def read(store, _):
        hits = store.recall(s.FACTS[1])
        assert hits[0].text == s.FACTS[1] and not hits.degraded

    def writer(name):
        # Numbers alone, so that consolidation has nothing to ask the judge.
        return lambda store, number: store.remember(f"Ticket {name}{number:04}", f"agents.{name % 2}")

    children = [repeat(read), *(repeat(writer(name)) for name in range(1, 9))]
    try:
        acknowledged = [child.hear() for child in children]
        with s.open_store(location) as store:
            run = Tasks(Maintenance(store)).run("consolidation")
            assert (run.status, run.applied) == ("completed", len(s.FACTS)), run
            vacuum = vacuum_on_postgres if "://" in location else vacuum_on_sqlite
            assert vacuum(store, tmp_path, monkeypatch), "No write overlapped the vacuum."
            assert not store.reembed("other").embedded.errors
            store.reindex()
    finally:
        over.touch()
    acknowledged += [told for child in children for told in child.finish()]
    with s.open_store(location) as store:
        written = {row["id"] for row in rows(store, "memories") if row["namespace"] != "default"}
        assert written == {memory.id for memory in acknowledged if memory} and len(written) >= 16
        # A write that straddles the switch of models is told that its vector is queued.
        embedded = {row["memory"] for row in rows(store, "vectors")}
        assert all(memory.queued or memory.id in embedded for memory in acknowledged if memory)
        store.run_embedding_jobs()
        s.require_serving_vectors(store)
        assert not memtend.check(store.as_source(), only="drift").findings
