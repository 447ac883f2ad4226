"""A real PostgreSQL server for the whole test run, and a fresh database on it for each test."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from filelock import FileLock

_BINARIES = Path(
    os.environ.get("MEMTEND_TEST_POSTGRES_BIN") or Path(__file__).parents[1] / ".tools" / "postgres" / "bin"
)
_RUN_FOLDER = "MEMTEND_TEST_POSTGRES_RUN"  # how xdist's workers find the one server
_STARTED_RUN = pytest.StashKey[Path]()
_numbers = itertools.count()
# Neither PostgreSQL nor PgBouncer will run as root.
_USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
_POOLER_SETTINGS = """
[databases]
{url.database} = host={url.host} port={url.port} user={url.username} {password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = {size}
query_wait_timeout = 60
"""


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        folder = config.stash[_STARTED_RUN] = Path(tempfile.mkdtemp(prefix="memtend-pg-"))
        os.environ[_RUN_FOLDER] = str(folder)


def pytest_unconfigure(config):
    if folder := config.stash.get(_STARTED_RUN, None):
        if (folder / "data" / "postmaster.pid").exists():
            _run(folder, "pg_ctl", "stop", "-D", "data", "-m", "immediate")
        shutil.rmtree(folder)


def _run(folder, program, *arguments):
    if _USER:
        shutil.chown(folder, _USER)
    command = [_BINARIES.resolve() / program, *arguments]
    done = subprocess.run(command, cwd=folder, user=_USER, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _start(folder):
    if not shutil.which("initdb", path=_BINARIES):
        pytest.fail(
            f"No PostgreSQL in {_BINARIES}. Run `make test`, or set MEMTEND_TEST_POSTGRES_BIN"
            " or MEMTEND_TEST_POSTGRES_URL.",
            pytrace=False,
        )
    port = _free_port()
    _run(folder, "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
    options = f"-p {port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off -c max_connections=200"
    _run(folder, "pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)
    return f"postgresql://postgres@127.0.0.1:{port}/postgres"


@pytest.fixture(scope="session")
def postgres_server():
    """A superuser's URL."""
    if url := os.environ.get("MEMTEND_TEST_POSTGRES_URL"):
        return url
    folder = Path(os.environ[_RUN_FOLDER])
    with FileLock(folder / "lock"):
        if not (folder / "url").exists():
            (folder / "url").write_text(_start(folder))
    return (folder / "url").read_text()


@pytest.fixture
def new_postgres_url(postgres_server):
    """Call it for the URL of another empty database."""
    import psycopg
    from sqlalchemy import make_url

    prefix = f"test_{secrets.token_hex(4)}"
    names = []
    with psycopg.connect(postgres_server, autocommit=True) as server:

        def create():
            names.append(f"{prefix}_{next(_numbers)}")
            server.execute(f"CREATE DATABASE {names[-1]}")
            return make_url(postgres_server).set(database=names[-1]).render_as_string(hide_password=False)

        yield create
        for name in names:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
        for (role,) in server.execute("SELECT rolname FROM pg_roles WHERE rolname ~ %s", [prefix]).fetchall():
            server.execute(f"DROP ROLE {role}")


@pytest.fixture
def postgres_url(new_postgres_url):
    return new_postgres_url()


@pytest.fixture
def new_pooled_url(postgres_url):
    """Call it with a pool's size for a URL that reaches `postgres_url` by PgBouncer in transaction mode."""
    from sqlalchemy import make_url

    if not (program := shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")):
        pytest.fail("No PgBouncer. Run `make test`, or install the package pgbouncer.", pytrace=False)

    def start(size):
        url, port = make_url(postgres_url), _free_port()
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="memtend-pgbouncer-")))
        password = f"password={url.password}" if url.password else ""
        (folder / "ini").write_text(_POOLER_SETTINGS.format(url=url, password=password, port=port, size=size))
        if _USER:
            shutil.chown(folder, _USER)
        pooler = running.enter_context(subprocess.Popen([program, "ini"], cwd=folder, user=_USER))
        running.callback(pooler.kill)
        while not _listens(port):
            assert pooler.poll() is None
            time.sleep(0.01)
        return url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)

    with ExitStack() as running:
        yield start


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Where to make a store. A test that takes it runs on both databases."""
    return str(tmp_path / "team.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def database(location):
    from memtend.store.database import Database

    with Database(location) as opened:
        yield opened


@pytest.fixture
def embedder():
    from tests.embedder import WordEmbedder

    return WordEmbedder()


@pytest.fixture
def mem(location, embedder):
    """An open store, on both databases, with the test embedder."""
    from memtend.service.store import open_store

    with open_store(location, embedder=embedder) as opened:
        yield opened
