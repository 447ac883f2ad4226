"""No error, and no command that memtend suggests, shows the password of a URL."""

import secrets
import socket

import pytest
from sqlalchemy import make_url

import memtend as api
from tests.command import memtend
from tests.faults import scenes as s
from tests.sources.builders import files_of

HEAD, TAIL = (secrets.token_hex(4).translate(str.maketrans("0123456789", "ghijklmnop")) for _ in range(2))


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def shows_none(*said):
    assert HEAD not in str(said) and TAIL not in str(said), said


@pytest.mark.parametrize("mark", ["", "@", "/", "?", "#", " ", "%"])
def test_a_server_that_cannot_be_reached(mark, closed_port, monkeypatch, tmp_path):
    login = f"app:{HEAD}{mark}{TAIL}@127.0.0.1:{closed_port}"
    url, web = f"postgresql://{login}/memory", f"http://{login}"
    notes = s.jsonl(tmp_path / "notes.jsonl", [{"text": "Use tabs."}])
    for command in (
        *(["check", source] for source in (url, web, f"mysql://{login}/x", f"postgresql:/{login}/x")),
        ["import", url],
        ["db", "health", url],
        ["db", "health", f"mysql://{login}/x"],
        ["recall", "tabs", "--db", url],
        ["recall", "tabs", url],
        ["reembed", url, "--model", "any", "--embedder-url", web],
        ["reembed", "--model", "any", "--embedder-url", web],
        ["run", "consolidation", url],
        ["history", url],
        ["check", notes, "--format", url],
    ):
        result = memtend(*command)
        assert result.code == 2 and "Traceback" not in result.err, (command, result)
        shows_none(command[0], result)
    with pytest.raises(api.MemtendError) as raised:
        api.open(url)
    shows_none(raised.value)
    monkeypatch.setenv("MEMTEND_DB", url)
    for command in (["check"], ["history"], ["db", "health"], ["token", "list"], ["runs"], ["review"]):
        result = memtend(*command)
        assert result.code == 2 and "Traceback" not in result.err, (command, result)
        shows_none(result)


def test_a_connection_string_that_is_no_url_names_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for location in (f"host=db user=app password={HEAD}", f"postgresql:/app:{HEAD}@db/memory"):
        for command in (["check", location], ["token", "list", "--db", location]):
            result = memtend(*command)
            assert result.code == 2 and "postgresql://" in result.err
            shows_none(result)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("kind", [s.OtherPostgres, s.Postgres])
def test_a_server_that_works(kind, tmp_path, request, home, closed_port):
    built = kind(tmp_path, request.getfixturevalue)
    address = make_url(built.location)
    password = address.password or f"{HEAD}@{TAIL}"  # the tests' own server takes any
    embedder = ["--embedder-url", f"http://app:{HEAD}@127.0.0.1:{closed_port}/v1"]
    refusal = memtend("fix", built.location, "--yes", *embedder)  # the journal would keep it
    assert refusal.code == 2 and "MEMTEND_EMBEDDER_API_KEY" in refusal.err
    url = address.set(password=password).render_as_string(hide_password=False)
    queried = address.update_query_dict({"password": password}).render_as_string(hide_password=False)
    only = ["--only", "duplicate"]
    results = [
        *(memtend("check", url, *only, "--format", form) for form in ("text", "json", "prompt")),
        memtend("check", queried, *only),
        memtend("fix", url, *only, "--dry-run"),
        memtend("fix", url, *only, "--yes", "--include", "duplicate"),
        memtend("history"),
        memtend("history", "--format", "json"),
        memtend("undo", "--yes", "--source", queried),
        memtend("db", "health", url),
        memtend("run", "hygiene", url),
    ]
    assert [result for result in results if result.code == 2] == []
    shows_none(refusal, results)
    assert [path.name for path, data in files_of(home).items() if HEAD.encode() in data] == []
