"""What a release wrote opens whole with today's code. make.py says how the fixtures were made."""

import json
import shutil
import sqlite3
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from msgspec import msgpack, to_builtins
from sqlalchemy import make_url

import memtend
from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews
from memtend.service.tasks import Tasks
from memtend.store import migrations
from memtend.store.database import Database
from tests.command import memtend as command
from tests.embedder import WordEmbedder

RELEASE = Path(__file__).parent / "327cf26"
FOLDER, SERVER = "/tmp/memtend-formats", "postgresql://formats"
STATES = ["deleted", "expired", "superseded", "resolved", "archived"]
EMBEDDER = WordEmbedder(width=16)


def fixture_text(name, folder=FOLDER, server=SERVER):
    """A fixture as the release would have written it in this folder, or on this server."""

    def moved(name):
        return (RELEASE / name).read_text("utf-8").replace(FOLDER, str(folder)).replace(SERVER, server)

    text = moved(name)
    for id, parts in json.loads(moved("identities.json")).items():
        # The release's hash, spelt out so that a change to memtend's own is noticed.
        text = text.replace(id, blake2b(msgpack.encode(parts), digest_size=16).hexdigest()[:12])
    return text


def load_sqlite(path, script):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA journal_mode = WAL; {script}")


def assert_has(found, written):
    """Every item is there with every field, but for `version`, which is computed. Fields may be added."""
    for now, then in zip(json.loads(json.dumps(to_builtins(found))), written, strict=True):
        kept = then.keys() - {"version"}
        assert {name: now[name] for name in kept} == {name: then[name] for name in kept}


def assert_whole(mem, written):
    assert_has(mem.memories(include=STATES).items, written["memories"]["owner"])
    assert_has(mem.as_user("ada").memories(include=STATES).items, written["memories"]["ada"])
    assert_has([mem.session("s1")], [written["session"]])
    assert_has(mem.tokens(), written["tokens"])
    answer = mem.answer(written["answer"])
    (pears,), (ladders,) = answer.used, answer.stored
    assert [hit.id for hit in mem.search("pruned", tags=["trees"])] == [pears.id]
    by_vector = mem.recall("zzz", vector=EMBEDDER.embed([ladders.text])[0])[0]
    assert (by_vector.id, by_vector.score) == (ladders.id, pytest.approx(1, abs=0.05))
    assert [memory.id for memory in mem.forget(pears.id)] in ([pears.id, ladders.id], [ladders.id, pears.id])


@pytest.fixture
def files(tmp_path, home):
    """The files as the runs left them, and their journal."""
    written = json.loads(fixture_text("files.json", tmp_path))
    for name, text in written["after"].items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    load_sqlite(home / "memtend" / "journal.db", fixture_text("journal.sql", tmp_path))
    return written


@pytest.fixture
def written(location, tmp_path):
    """Puts the release's store at `location`, and gives what the release said was in it."""
    if "://" in location:
        url, name = make_url(location), "postgresql"
        server = url._replace(password=None).render_as_string()
        roles = f"memtend_{url.database}"
        with psycopg.connect(location) as connection:
            connection.execute(f"CREATE ROLE {roles}_maintenance; CREATE ROLE {roles}_application")
            script = fixture_text("postgresql.sql", tmp_path, server)
            connection.execute(script.replace("memtend_formats", roles))
    else:
        server, name = SERVER, "sqlite"
        load_sqlite(Path(location), fixture_text("sqlite.sql", tmp_path))
    return json.loads(fixture_text(f"{name}.json", tmp_path, server))


@pytest.fixture
def store(location, written):
    with memtend.open(location, embedder=EMBEDDER) as mem:
        yield mem, written


def test_checking_or_importing_a_store_does_not_migrate_it(location, written, tmp_path):
    assert [finding.id for finding in memtend.check(location).dismissed] == [written["dismissed"]]
    with memtend.open(tmp_path / "copy.db", embedder=EMBEDDER) as copy:
        copy.import_from(location)
        assert_whole(copy, written)
    with Database(location, read_only=True) as database, database.reading() as connection:
        assert migrations.stored_version(connection, location) == "0001"


def test_the_journals_runs_undo_byte_for_byte(files, tmp_path):
    assert_has(memtend.history(), files["runs"])
    undone, *standing = files["runs"]
    assert command("undo", undone["id"], "--yes").code == 2
    for run in standing:
        assert command("history", run["id"]).out
        assert not memtend.undo(run["id"]).skipped
    left = {path.relative_to(tmp_path).as_posix(): path for path in tmp_path.rglob("*") if path.is_file()}
    assert {name: path.read_bytes().decode() for name, path in left.items()} == files["before"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [("dismissed.jsonl", {"Owls nest here."}), ("dismissed.md", set()), ("probable.jsonl", set())],
)
def test_a_dismissal_holds(files, tmp_path, name, shown):
    report = memtend.check(tmp_path / name, only="duplicate")
    assert {memory.text for finding in report.findings for memory in finding.memories} == shown


@pytest.mark.filterwarnings("ignore:Did not recognize type 'vector'", "ignore:Couldn't determine database")
def test_the_migrations_lead_to_the_present_schema(store):
    mem, _ = store
    postgres_only = ("ix_keywords_terms", "ix_vectors_waiting", "ix_vectors_hnsw_")
    options = {
        "version_table": migrations.version_table.name,
        "include_name": lambda name, *_: not str(name).startswith(postgres_only),
    }
    with mem.database.transaction() as connection:
        migrations.upgrade(connection)
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, migrations.whole_schema()) == []
        assert context.get_current_revision() == migrations.HEAD


def test_a_store_has_every_memory_and_field(store):
    mem, written = store
    assert_has(mem.audit(limit=200).items, written["audit"])
    assert_whole(mem, written)


def test_a_stores_task_history_is_there_and_its_run_undoes(store):
    mem, written = store
    tasks = Tasks(Maintenance(mem))
    assert [[run.id, run.task, run.status] for run in tasks.runs().items] == written["task_runs"]
    assert_has(tasks.decisions(written["run"]), written["decisions"])
    assert [schedule.task for schedule in tasks.schedules() if schedule.enabled] == ["hygiene"]
    assert mem.counts("seed").active == 1
    assert not tasks.undo(written["run"]).skipped
    assert mem.counts("seed").active == 2


def test_a_stores_queued_finding_can_be_decided_and_its_dismissal_holds(store):
    mem, written = store
    maintenance = Maintenance(mem)
    reviews, (queued,) = Reviews(maintenance), written["queued"]
    (finding,) = reviews.page().items
    assert (finding.id, finding.message) == (queued["id"], queued["message"])
    assert_has(finding.memories, queued["memories"])
    assert reviews.keep(finding.id, finding.memories[0].id).done
    assert mem.counts("pump").active == 1
    Tasks(maintenance).run("scan")
    assert reviews.ids(check="conflict") == []
    assert [finding.id for finding in memtend.check(mem.as_source()).dismissed] == [written["dismissed"]]


def test_an_export_imports(location):
    with memtend.open(location, embedder=EMBEDDER) as mem:
        mem.import_from(RELEASE / "export.jsonl")
        assert_whole(mem, json.loads(fixture_text("sqlite.json")))


def test_a_backup_restores(location, tmp_path):
    with memtend.open(location, embedder=EMBEDDER) as mem:
        mem.restore_backup(Path(shutil.copy(RELEASE / "backup.memtend", tmp_path)))
        assert_whole(mem, json.loads(fixture_text("sqlite.json")))
