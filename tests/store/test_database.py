import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select

from memtend.model.errors import SourceError, UsageError
from memtend.store import migrations
from memtend.store.database import BusyError, Database
from memtend.store.schema.search import models, vectors


def names(database):
    with database.reading() as connection:
        return connection.scalars(select(models.c.name)).all()


def add(database, name):
    with database.transaction() as connection:
        connection.execute(database.insert(models).on_conflict_do_nothing(), {"name": name, "width": 1})


def test_nested_transactions_stand_or_fall_together(database):
    with pytest.raises(KeyError), database.transaction():
        add(database, "inner")
        assert names(database) == ["inner"]
        raise KeyError
    assert names(database) == []


def test_racing_openers_all_succeed(location):
    def open_and_write(number):
        with Database(location) as database:
            add(database, str(number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(open_and_write, range(4)))
    with Database(location) as database:
        assert len(names(database)) == 4


@pytest.mark.parametrize("count", [2, 300])
def test_loaded_vectors_come_back_exactly(database, count):
    vector = b"\x00\x00\x80\x3f\x00\x00\x00\xc0"
    shared = {
        "model": "m",
        "indexed": False,
        "owner": "o",
        "namespace": "n",
        "content": "c",
        "vector": vector,
    }
    with database.transaction() as connection:
        database.load(connection, vectors, [{"memory": str(n), **shared} for n in range(count)])
        connection.execute(vectors.insert(), {"memory": "one more", **shared})
        assert connection.scalars(select(vectors.c.vector)).all() == [vector] * (count + 1)


def test_a_kill_lets_go_of_a_lock(database, location):
    script = (
        "import sys; from memtend.store.database import Database\n"
        "with Database(sys.argv[1]).lock('job'): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, location], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(BusyError), database.lock("job", wait=False):
            pass
        holder.kill()
    with database.lock("job"):
        pass


def test_a_newer_schema_is_refused(database, location):
    with database.transaction() as connection:
        connection.execute(migrations.version_table.update().values(version_num="9999"))
    with pytest.raises(SourceError, match="newer memtend"):
        Database(location)


def test_read_only_refuses_writes(database, location):
    with Database(location, read_only=True) as reader, pytest.raises(SourceError, match=r"read.?only"):
        add(reader, "no")


def test_reading_changes_no_byte(tmp_path):
    with Database(str(tmp_path / "team.db")) as database:
        add(database, "kept")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with Database(str(tmp_path / "team.db"), read_only=True) as reader:
        assert names(reader) == ["kept"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert sys.platform == "win32" or stat.S_IMODE((tmp_path / "team.db").stat().st_mode) == 0o600


def test_other_files_are_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    (tmp_path / "notes.txt").write_text("not a database, " * 20)
    for name, cause in (("other.db", "not memtend's"), ("notes.txt", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(SourceError, match=cause):
            Database(str(tmp_path / name))
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(UsageError, match="mysql"):
        Database("mysql://localhost/notes")


def test_scrubbing_leaves_no_trace(database, tmp_path):
    add(database, "Marzipan")
    with database.transaction() as connection:
        connection.execute(models.delete())
    database.scrub()
    assert not any(b"Marzipan" in path.read_bytes() for path in tmp_path.iterdir())


def test_errors_and_locations_hold_no_password(postgres_url):
    url = postgres_url.replace("@", ":open-sesame@")
    with pytest.raises(SourceError, match="does not exist") as refusal:
        Database(f"{url}_missing")
    assert "open-sesame" not in str(refusal.value)


def test_links_are_indexed_only_where_they_are_set(database):
    definitions = "indexdef FROM pg_indexes" if database.dialect == "postgresql" else "sql FROM sqlite_master"
    with database.reading() as connection:
        found = connection.exec_driver_sql(f"SELECT {definitions}").scalars().all()
    assert sum("successor IS NOT NULL" in (definition or "") for definition in found) == 2


def test_a_note_leaves_later_writes_durable_and_patient(tmp_path):
    with Database(str(tmp_path / "team.db")) as database:
        for opening in (database.connection, database.transaction):
            with database.best_effort():
                pass
            with opening() as connection:
                assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
                assert connection.exec_driver_sql("PRAGMA busy_timeout").scalar() > 60_000
