"""When the machine fails: a clear error, nothing lost, and the next run works."""

import itertools
import os
import random
import shutil
import tempfile
import threading
from collections import Counter
from pathlib import Path

import psycopg
import pytest

import memtend as api
from memtend.model.errors import MemtendError
from tests import postgres
from tests.command import memtend
from tests.faults import scenes as s
from tests.faults.processes import FORKS, apart
from tests.sources.builders import files_of
from tests.upkeep.stores import rows

pytestmark = FORKS
resource = pytest.importorskip("resource")


def explained(result, *causes):
    said = result.out + result.err
    assert result.code in (2, 3) and "Traceback" not in said and any(c in said for c in causes), result
    return True


# A full disk


def with_room_for(size, work):
    """No file can grow past `size`. Gives the error, if there was one."""

    def capped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        try:
            return work()
        except MemtendError as error:
            return error

    return apart(capped)


@pytest.mark.parametrize(
    ("work", "kind"),
    [
        *itertools.product([s.Fix, s.Undo], [s.Folder, s.OtherSqlite, s.Sqlite]),
        (s.Redact, s.Folder),
        *itertools.product([s.Purge, s.Import, s.Reembed], [s.Sqlite]),
    ],
    ids=lambda part: part.__name__,
)
def test_a_full_disk(work, kind, tmp_path_factory, monkeypatch):
    def attempt():
        try:
            scene.work(lambda: None)
        except AssertionError as error:  # the outcome's exit code
            assert "failures=[]" not in str(error)
            return str(error)

    errors = []
    for size in (0, 40_000):
        folder = tmp_path_factory.mktemp("room")
        monkeypatch.setenv("MEMTEND_HOME", str(folder / "home"))
        scene = work(kind(folder, None), folder)
        errors.append(with_room_for(size, attempt))
        scene.verify()
    assert errors[0] and all("disk may be full" in str(error) for error in errors if error), errors


def test_a_file_that_does_not_fit_is_left_whole(tmp_path):
    record = {"text": "Use tabs.", "padding": "x " * 400_000}
    notes = s.jsonl(tmp_path / "notes.jsonl", [record, record])
    before = files_of(tmp_path)
    api.fix(notes, only="duplicate")
    fixed = files_of(tmp_path)
    for size in (900_000, 1_500_000):
        assert explained(with_room_for(size, lambda: memtend("undo", "--yes")), "may be full", "too large")
        assert files_of(tmp_path) == fixed
    assert memtend("undo", "--yes").code == 0 and files_of(tmp_path) == before


def test_a_backup_or_export_that_does_not_fit_replaces_nothing(tmp_path, home):
    target = s.Sqlite(tmp_path, None)
    with s.open_store(target.store) as store:
        store.remember_many({"text": f"Parcel {n} went by rail."} for n in range(200))
    for command in (["export", tmp_path / "all.jsonl"], ["db", "backup"]):
        assert memtend(*command, "--db", target.store).code == 0
        kept = (tmp_path / "all.jsonl").read_bytes(), files_of(home / "memtend" / "backups")
        result = with_room_for(50_000, lambda command=command: memtend(*command, "--db", target.store))
        assert explained(result, "too large")
        assert ((tmp_path / "all.jsonl").read_bytes(), files_of(home / "memtend" / "backups")) == kept
    assert sorted(path.name for path in tmp_path.glob("*.jsonl*")) == ["all.jsonl", "copies.jsonl"]


# A read-only folder


@pytest.fixture
def public_folder():
    """pytest's own folders are closed to other users."""
    folder = Path(tempfile.mkdtemp(prefix="memtend-test-"))
    yield folder
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o700)
    shutil.rmtree(folder)


def unprivileged(folder, work):
    def as_nobody():
        os.chdir(folder)
        os.environ["HOME"] = str(folder)
        if os.geteuid() == 0:
            for path in (folder, *folder.rglob("*")):
                shutil.chown(path, "nobody")
            os.setgroups([])
            os.setuid(folder.stat().st_uid)
        return work()

    return apart(as_nobody)


@pytest.mark.parametrize("closed", ["source", "home"])
@pytest.mark.parametrize("kind", [s.Folder, s.OtherSqlite, s.Sqlite], ids=lambda kind: kind.__name__)
def test_a_read_only_folder(kind, closed, public_folder, tmp_path, monkeypatch):
    def commands(target):
        options = ["--table", "facts", "--map", "status=state"] if target.options else []
        source = [target.location, "--only", "duplicate", *options]
        return memtend("check", *source), memtend("fix", *source, "--yes")

    commands(kind(tmp_path, None))  # another user may be unable to import what is not loaded yet
    (source := public_folder / "source").mkdir()
    (home := public_folder / "home").mkdir()
    monkeypatch.setenv("MEMTEND_HOME", str(home))
    target = kind(source, None)
    before = {path: data for path, data in files_of(source).items() if path.suffix != ".lock"}
    top = public_folder / closed
    folders = [top, *filter(Path.is_dir, top.rglob("*"))]
    for folder in folders:
        folder.chmod(0o555)
    check, fix = unprivileged(public_folder, lambda: commands(target))
    assert check.code == 0 and "duplicate" in check.out, check
    assert explained(fix, "read-only", "readonly", "Permission denied")
    assert {path: data for path, data in files_of(source).items() if path.suffix != ".lock"} == before
    for folder in folders:
        folder.chmod(0o755)
    assert unprivileged(public_folder, lambda: commands(target))[1].code == 0
    assert target.texts() == Counter(s.FACTS)


# Damaged files


def spoil(path, how):
    data, chance = path.read_bytes(), random.Random(how)
    path.write_bytes(
        {
            "overwritten": chance.randbytes(len(data)),
            "cut short": data[: len(data) // 3],
            "scribbled on": data[: len(data) // 4] + chance.randbytes(len(data) - len(data) // 4),
        }[how]
    )
    return path.read_bytes()


DAMAGE = pytest.mark.parametrize("how", ["overwritten", "cut short", "scribbled on"])


@DAMAGE
def test_a_damaged_cache_goes_unnoticed(how, tmp_path, home):
    target = s.Folder(tmp_path, None)
    first = memtend("check", target.location, "--format", "json")
    spoil(home / "memtend" / "cache.db", how)
    assert memtend("check", target.location, "--format", "json") == first
    assert memtend("fix", target.location, "--yes").code == 0


@DAMAGE
def test_a_damaged_journal_stops_writing_until_it_is_moved_aside(how, tmp_path, home):
    notes = s.jsonl(tmp_path / "notes.jsonl", [{"text": "Use tabs."}] * 2)
    assert memtend("fix", notes, "--yes").code == 0
    before = s.jsonl(notes, [{"text": "Use spaces."}] * 2).read_bytes()
    damaged = spoil(journal := home / "memtend" / "journal.db", how)
    for command in (["fix", notes, "--yes"], ["undo", "--yes"], ["history"], ["check", notes]):
        result = memtend(*command)
        assert explained(result, "journal.db is damaged") and "aside" in result.out + result.err
    assert (notes.read_bytes(), journal.read_bytes()) == (before, damaged)
    journal.rename(tmp_path / "damaged")
    assert memtend("fix", notes, "--yes").code == 0 and notes.read_text().count("spaces") == 1


@DAMAGE
def test_a_damaged_store_is_left_alone_and_its_backup_restored(how, tmp_path):
    target = s.Sqlite(tmp_path, None)
    with s.open_store(target.store) as store:
        backup = store.backup().path
    damaged, db = spoil(Path(target.store), how), ["--db", target.store]
    for command in (
        ["check", target.store],
        ["fix", target.store, "--yes"],
        ["export", "all.jsonl", *db],
        ["db", "vacuum", *db],
        ["db", "health", *db],
        ["db", "backup", *db],
        ["import", tmp_path / "copies.jsonl", "--no-embed", *db],
    ):
        assert explained(memtend(*command), "team.db")
    assert Path(target.store).read_bytes() == damaged and not Path("all.jsonl").exists()
    target.location = tmp_path / "new.db"
    assert memtend("db", "restore", backup, "--db", target.location, "--yes").code == 0
    assert target.texts() == Counter(s.FACTS * 2)


# PostgreSQL's disk

_FULL = """
CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  RAISE 'could not extend file: No space left on device' USING ERRCODE = 'disk_full';
END $$;
CREATE TRIGGER full_disk AFTER INSERT OR UPDATE OR DELETE ON {} FOR EACH ROW EXECUTE FUNCTION full_disk()
"""


@pytest.mark.parametrize(
    ("work", "kind", "table"),
    [
        (s.Fix, s.Postgres, "memtend.edits"),
        (s.Undo, s.OtherPostgres, "mem0"),
    ],
    ids=lambda part: getattr(part, "__name__", part),
)
def test_postgresql_runs_out_of_room(work, kind, table, postgres_url, tmp_path):
    """A trigger raises the server's error."""
    scene = work(kind(tmp_path, lambda _: postgres_url), tmp_path)
    with psycopg.connect(postgres_url, autocommit=True) as database:
        database.execute(_FULL.format(table))
        with pytest.raises((MemtendError, AssertionError), match=r"Cannot use postgresql://.*No space left"):
            scene.work(lambda: None)
        database.execute("DROP FUNCTION full_disk CASCADE")
    scene.verify()


def test_postgresql_meets_damaged_pages(own_server, tmp_path):
    url, stop, start = own_server
    target = s.Postgres(tmp_path, lambda _: url)
    with s.open_store(url) as store:
        backup = store.backup().path

    def damage(relation):
        with psycopg.connect(url, autocommit=True) as database:
            database.execute("CHECKPOINT")
            place = "SELECT current_setting('data_directory'), pg_relation_filepath(%s)"
            file = Path(*database.execute(place, [f"memtend.{relation}"]).fetchone())
        stop()
        spoil(file, "overwritten")
        start()

    damage("pk_memories")
    with s.open_store(url) as store:
        with pytest.raises(MemtendError, match=r"is damaged: .*db reindex"):
            store.remember("Refused.", s.LIVE)
        store.reindex()
        store.remember("Taken.", s.LIVE)
    assert target.texts() == Counter(s.FACTS * 2)
    damage("memories")
    for command in (["check", url], ["fix", url, "--yes"], ["export", "all.jsonl", "--db", url]):
        assert explained(memtend(*command), "db restore")
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("CREATE DATABASE new")
    target.location = f"{url.rpartition('/')[0]}/new"
    assert memtend("db", "restore", backup, "--db", target.location, "--yes").code == 0
    assert target.texts() == Counter(s.FACTS * 2)


# Servers that go away


@pytest.fixture
def own_server(request):
    """A server that no other test uses, and a way to pull its plug."""
    folder = Path(tempfile.mkdtemp(prefix="memtend-pg-"))
    url = postgres._start(folder)
    port = url.rpartition(":")[2].partition("/")[0]
    options = f"-p {port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off"

    def stop():
        postgres._run(folder, "pg_ctl", "stop", "-D", "data", "-m", "immediate")

    yield (
        url,
        stop,
        lambda: postgres._run(folder, "pg_ctl", "start", "-D", "data", "-l", "log", "-o", options),
    )
    if (folder / "data" / "postmaster.pid").exists():
        stop()
    shutil.rmtree(folder)


def test_postgresql_restarts(own_server, tmp_path):
    url, stop, start = own_server
    target = s.Postgres(tmp_path, lambda _: url)
    acknowledged, refused, under_way = [], [], threading.Event()
    with s.open_store(url) as store:

        def write():
            try:
                for number in itertools.count():
                    acknowledged.append(store.remember(f"Visitor {number} signed the book.", s.LIVE).id)
                    under_way.set()
            except MemtendError as error:
                refused.append(str(error))

        def pull_the_plug(doing, done, total):
            if doing == "Embedding" and not refused:
                stop()
                writer.join()

        (writer := threading.Thread(target=write)).start()
        assert under_way.wait(60)
        with pytest.raises(MemtendError, match="Cannot use postgresql://"):
            store.reembed("other", progress=pull_the_plug)
        assert refused[0].startswith("Cannot use postgresql://")
        assert explained(memtend("fix", url, "--yes"), "Cannot use postgresql://")
        start()
        assert set(acknowledged) <= {row["id"] for row in rows(store, "memories")}
        store.reembed("other")
        s.require_serving_vectors(store)
        for again in (
            store.vacuum,
            store.reindex,
            store.health,
            lambda: store.remember("Still here.", s.LIVE),
        ):
            with psycopg.connect(url, autocommit=True) as other:
                other.execute(
                    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                    " WHERE pid <> pg_backend_pid() AND backend_type = 'client backend'"
                )
            again()
    assert api.fix(url, only="duplicate").outcome.exit_code == 0 and target.texts() == Counter(s.FACTS)


def test_an_embedder_that_fails_on_the_second_of_three_texts(mem, embedder, tmp_path, monkeypatch):
    embed = embedder.embed

    def fussy(texts):
        embedder.down = any("mascot" in text for text in texts)
        return embed(texts)

    monkeypatch.setattr(embedder, "embed", fussy)
    stored = mem.remember_many({"text": text} for text in s.FACTS[:3])
    assert "down" in stored[1].queued and mem.search("mascot")[0].id == stored[1].id
    imported = mem.import_from(s.jsonl(tmp_path / "more.jsonl", [{"text": "The mascot has a name."}]))
    assert imported.added == 1 and "down" in imported.unembedded[0]
    assert mem.reembed().embedded.errors
    monkeypatch.setattr(embedder, "embed", embed)
    embedder.down = False
    assert not mem.reembed().embedded.errors
    s.require_serving_vectors(mem)
