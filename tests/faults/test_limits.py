"""Each stated limit, at it and past it, under caps on processor time and memory."""

import asyncio
import json
import re
from pathlib import Path

import pytest

import memtend as api
from memtend.model import limits
from memtend.model.errors import UsageError
from tests.command import memtend
from tests.faults import scenes as s
from tests.faults.processes import FORKS, capped
from tests.server.serving import served
from tests.server.test_mcp import over_http
from tests.sources.builders import BUILDERS

pytestmark = FORKS
SECONDS = 20


def words(length):
    return (f"word {'-' * 994} " * (length // 1_000 + 1))[: length - 1] + "."


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


# Field -> its limit, and a value of a given size.
FIELDS = {
    "text": (limits.MEMORY_CHARACTERS, words),
    "context": (limits.MEMORY_CHARACTERS, words),
    "namespace": (limits.NAME_CHARACTERS, lambda size: "n" * size),
    "type": (limits.NAME_CHARACTERS, lambda size: "t" * size),
    "tags": (limits.TAGS, lambda size: [f"tag-{number}" for number in range(size)]),
    "metadata": (limits.NESTING_DEPTH, nested),
}


def memories(beyond):
    for name, (limit, value) in FIELDS.items():
        yield name, f"{limit:,}", {"text": f"About {name}.", name: value(limit + beyond)}


def test_the_page_states_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    for name, size in vars(limits).items():
        if name.endswith("BYTES"):
            shift, unit = next(pair for pair in ((30, "GB"), (20, "MB"), (10, "KB")) if size >> pair[0])
            assert f"| {size >> shift} {unit} " in page, name
        elif name.isupper() and isinstance(size, int):
            assert re.search(rf"\| {size:,} ", page), name


def test_from_python_and_the_command_line(location):
    def attempt():
        with s.open_store(location) as store:
            for _, _, fields in memories(0):
                assert store.get(store.remember(**fields).id).text == fields["text"]
            for _, limit, fields in memories(1):
                with pytest.raises(UsageError, match=limit):
                    store.remember(**fields)
            with pytest.raises(UsageError, match="1,000,000"):
                store.remember("Heavy.", metadata={"note": words(limits.MEMORY_CHARACTERS)})
            with pytest.raises(UsageError, match="16,000"):
                store.remember("Wide.", "wide", vector=[1.0] * (limits.VECTOR_WIDTH + 1))
            with pytest.raises(UsageError, match="1,000"):
                store.memories(limit=limits.PAGE_ITEMS + 1)
            assert store.search(words(limits.MEMORY_CHARACTERS))
            assert len(store.memories(limit=limits.PAGE_ITEMS).items) == len(FIELDS)
        return memtend("remember", words(limits.MEMORY_CHARACTERS + 1), "--db", location)

    refusal = capped(attempt, seconds=SECONDS)
    assert refusal.code == 2 and "1,000,000" in refusal.err and len(refusal.err) < 200


def test_over_http_and_mcp(tmp_path):
    async def over_mcp(server):
        async with over_http(server, "agent") as client:
            for name, limit, fields in memories(1):
                if name in ("text", "namespace", "tags"):
                    result = await client.call_tool("remember", fields)
                    assert result.is_error and limit in result.content[0].text
            assert not (
                await client.call_tool("remember", {"text": words(limits.MEMORY_CHARACTERS)})
            ).is_error

    def attempt():
        with served(tmp_path / "team.db") as server:
            client = server.client("other")
            for name, _, fields in memories(0):
                assert client.post("/api/memories", json=fields).is_success, name
            for _, limit, fields in memories(1):
                refusal = client.post("/api/memories", json=fields)
                assert refusal.is_client_error and limit in refusal.text
            body = b'{"text": "Padded."}'.ljust(limits.REQUEST_BYTES)
            assert client.post("/api/memories", content=body).is_success
            for path in ("/api/memories", "/mcp"):
                assert client.post(path, content=body + b" ").status_code == 413
                assert client.post(path, content=b"[" * limits.REQUEST_BYTES).is_client_error
            asyncio.run(over_mcp(server))

    capped(attempt, seconds=SECONDS, megabytes=2_000)


@pytest.mark.parametrize(
    "kind", ["markdown", "json_lines", "csv_file", "mcp_graph", "mem0_qdrant", "table_sqlite"]
)
def test_too_long_a_memory_is_reported_and_the_rest_is_checked(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.sources.builders.vectors_for", lambda texts: [[1.0] * 32 for _ in texts])
    built = BUILDERS[kind](tmp_path, [words(limits.MEMORY_CHARACTERS + 1), *["Use tabs."] * 2], None)
    report = capped(lambda: api.check(built.location, only="duplicate", **built.options), seconds=SECONDS)
    assert len(report.findings) == 1
    [skipped] = report.unchecked
    assert "longer than the limit" in skipped.reason


@pytest.mark.parametrize(
    ("name", "start", "limit"),
    [
        ("notes.md", "- A note.\n", limits.MARKDOWN_BYTES),
        ("notes.jsonl", '{"text": "A note."}\n', limits.FILE_BYTES),
        ("notes.json", '[{"text": "A note."},\n', limits.FILE_BYTES),
        ("notes.csv", "text\nA note.\n", limits.FILE_BYTES),
    ],
)
def test_too_large_a_file_is_not_read(name, start, limit, tmp_path):
    with (path := tmp_path / name).open("w") as file:
        file.write(start * 10_000)
        file.truncate(limit + 1)
    commands = (["check", path], ["import", path, "--no-embed"])
    for result in capped(lambda: [memtend(*command) for command in commands], seconds=SECONDS, megabytes=500):
        assert result.code in (2, 3) and f"limit of {limit >> 20} MB" in result.out + result.err, result


@pytest.mark.parametrize(
    ("name", "start", "item", "end"),
    [
        ("notes.md", "", "- a\n", ""),
        ("notes.jsonl", '{"text": "a"}\n', '"a"\n', ""),
        ("notes.csv", "text\r", "a\r", ""),
        ("notes.json", "[", '"a",', '"a"]'),
    ],
    ids=["md", "jsonl", "csv", "json"],
)
def test_nor_is_one_of_too_many_short_lines(name, start, item, end, tmp_path):
    (tmp_path / name).write_text(start + item * (limits.FILE_ITEMS + 1) + end, newline="")
    result = capped(lambda: memtend("check", tmp_path / name), seconds=SECONDS, megabytes=500)
    assert result.code in (2, 3) and f"limit of {limits.FILE_ITEMS:,}" in result.out + result.err, result


def test_nor_one_of_too_many_deep_lines(tmp_path):
    (path := tmp_path / "notes.md").write_text(f"{'> - ' * 20}Deep.\n\n" * (limits.FILE_ITEMS // 40 + 1))
    result = capped(lambda: memtend("check", path), seconds=SECONDS, megabytes=500)
    assert result.code in (2, 3) and "list and quote marks" in result.out + result.err, result


DEEPEST = json.dumps({"text": "Use tabs.", "a": nested(limits.NESTING_DEPTH - 2)})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.jsonl", f"{DEEPEST}\n" * 2),
        ("notes.json", f"[{DEEPEST}, {DEEPEST}]"),
        ("notes.md", "- Use tabs.\n" * 2 + "- " * (limits.NESTING_DEPTH // 2) + "Deep.\n"),
        ("notes.md", f"---\na: {json.dumps(nested(limits.NESTING_DEPTH - 1))}\n---\n" + "- Use tabs.\n" * 2),
    ],
    ids=["jsonl", "json", "lists", "frontmatter"],
)
def test_nesting_just_under_the_limit_is_fixed_and_undone(name, content, tmp_path):
    (path := tmp_path / name).write_text(content)

    def attempt():
        fixed = api.fix(path, only="duplicate,structure")
        assert [finding.check for finding in fixed.report.findings] == ["duplicate"], fixed.report
        assert not fixed.report.unchecked and path.read_text().count("Use tabs.") == 1
        assert api.undo().exit_code == 0 and path.read_text() == content

    capped(attempt, seconds=SECONDS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.jsonl", '{"text": "A note."}\n{"text": "Deep.", "a": ' + "[" * 100_000 + "]" * 100_000 + "}"),
        ("notes.json", '[{"text": "Deep.", "a": ' + "[" * 100_000 + "]" * 100_000 + "}]"),
        ("notes.md", "> " * 100_000 + "Deep."),
        ("notes.md", "---\na: " + "[" * 100_000 + "\n---\nA note.\n"),
    ],
    ids=["jsonl", "json", "quotes", "frontmatter"],
)
def test_endless_nesting_is_refused(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    result = capped(lambda: memtend("check", tmp_path / name, "--only", "structure", "-a"), seconds=SECONDS)
    assert re.search("nested|not valid YAML", result.out + result.err) and "Traceback" not in result.err, (
        result
    )


def test_too_large_a_task_file_is_refused(tmp_path):
    (task := tmp_path / "task.yaml").write_text("#" * (limits.TASK_FILE_BYTES + 1))
    result = capped(lambda: memtend("run", task), seconds=SECONDS)
    assert result.code == 2 and f"{limits.TASK_FILE_BYTES:,}" in result.err
