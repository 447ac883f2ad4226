"""No command, route, page or MCP tool shows a planted credential. Each is listed from its application."""

import asyncio
import logging
import re
from functools import partial
from pathlib import Path

import pytest
import typer
from fastapi.routing import iter_route_contexts

import memtend as api
import memtend.service.store
from memtend.cli.main import build_app
from memtend.model.memory import Session
from memtend.server.api import ENDPOINTS
from memtend.text.display import Verbatim
from memtend.text.log import log
from memtend.text.masking import masked
from tests.command import memtend as run
from tests.credentials import credentials
from tests.embedder import WordEmbedder
from tests.server.serving import served
from tests.server.test_mcp import over_http
from tests.tasks.scene import notes_file

TOKEN = credentials(5)["GitHub classic"][1]
PASSWORD = credentials(5)["password in prose"][1]
RARE = credentials(5)["Linear"][1]  # only Kingfisher knows its form
NOTE = f"The deploy job pushes with {TOKEN}."
RUN_UNTIL_STOPPED = {"serve", "mcp", "worker"}  # their output is the routes, the tools and the log


def leaks(outputs):
    """A long piece of a credential counts too, since output is often cut short."""
    pieces = [TOKEN[4:20], PASSWORD, RARE[8:24]]
    return {where: text[:300] for where, text in outputs if any(piece in text for piece in pieces)}


def plant(store):
    """Give the ids of what holds a credential."""
    store.record_session("monday", title=NOTE)
    held = [
        store.remember(
            text,
            RARE,
            metadata={"password": PASSWORD},
            session="monday",
            tags=[f"repo:{TOKEN}"],
            screen=False,
        )
        for text in (NOTE, NOTE.replace(".", "!"))
    ]
    for text in ("The deploy job needs Redis.", "The deploy job needs Redis!"):
        store.remember(text)
    return {"memories": held[0].id, "answers": store.recall("deploy").answer, "backups": store.backup().name}


def commands(command, path=()):
    below = getattr(command, "commands", {})
    if not below or (path and command.invoke_without_command):
        yield path, command.params
    for name, each in below.items():
        yield from commands(each, (*path, name))


def test_no_command_prints_one(monkeypatch):
    opener = partial(memtend.service.store.open_store, embedder=WordEmbedder())
    monkeypatch.setattr(memtend.service.store, "open_store", opener)
    with opener() as store:
        ids = plant(store)
    source = notes_file([{"text": NOTE, "password": PASSWORD, "user_id": RARE}, *["Tests need Redis."] * 2])
    fixed = run("fix", source, "--yes")
    scan = run("run", "scan", "--format", "json")
    listed = run("review", "--format", "json").json["findings"]
    assert fixed.code in (0, 1) and listed
    by_name = {
        **dict.fromkeys(("id", "ids", "memory"), ids["memories"]),
        **dict.fromkeys(("finding", "findings"), listed[0]["id"]),
        "sources": source,
        "query": "deploy",
        "task": "scan",
        "backup": ids["backups"],
        "file": "export.jsonl",
        "runs": re.search(r'"id": "(\w+)"', scan.out)[1],
    }
    outputs = []
    for path, parameters in commands(typer.main.get_command(build_app())):
        if path[0] in RUN_UNTIL_STOPPED:
            continue
        options = {each.name for each in parameters}
        arguments = [each for each in parameters if each.param_type_name == "argument"]
        values = [
            by_name.get(path[0] if each.name == "run" else each.name, NOTE * each.required)
            for each in arguments
        ]
        usual = [*filter(None, values), *["--all"] * ("all" in options)]
        calls = [usual, [f"--{TOKEN}"], *[[*usual, "--format", "json"]] * ("format" in options)]
        # Without --yes, what would destroy the planted memories stops after its preview.
        outputs += [(f"{path} {call}", str(run(*path, *call))) for call in calls]
    assert len(outputs) > 100 and sum("REDACTED" in text for _, text in outputs) > 50
    assert not leaks(outputs)
    assert all(secret in Path("export.jsonl").read_text() for secret in (TOKEN, PASSWORD, RARE))


@pytest.fixture
def planted(tmp_path):
    with served(tmp_path / "store.db", work=False) as server:
        ids = plant(server.store)
        server.tokens["agent"] = server.store.create_token("coder", "agent")[1]
        server.scan()
        owner = server.client("owner")
        ids["findings"] = owner.get("/api/findings").json()["items"][0]["id"]
        ids["runs"] = ids["tasks"] = owner.get("/api/runs").json()["items"][0]["id"]
        yield server, ids


def test_no_route_gives_one_but_to_the_person_who_stored_it(planted):
    server, ids = planted
    usual = {"query": "deploy", "text": NOTE, "id": "monday", "ids": [ids["memories"]], "memories": []}
    usual |= {"kind": "duplicates", "task": "scan", "name": "new", "as_of": "2020-01-01"}
    outputs = []
    # Reads first, while the memories are still in use.
    for endpoint in sorted(ENDPOINTS, key=lambda each: (each.method != "GET", "{" in each.path)):
        path = re.sub(r"\{\w+\}", ids.get(endpoint.path.split("/")[2], TOKEN), endpoint.path)
        fields = endpoint.body.model_fields if endpoint.body else {}
        body = {name: usual.get(name, NOTE) for name, field in fields.items() if field.is_required()}
        role = "agent" if endpoint.needs == "token" else "owner"
        answer = server.client(role).request(endpoint.method, path, json=body)
        if endpoint.name not in ("confirm", "release"):  # a person's own memory
            outputs.append((endpoint.name, answer.text))
        refused = server.client(role).request(endpoint.method, path, params={TOKEN: 1})
        outputs.append((f"{endpoint.name} refused", refused.text))
        if endpoint.name == "list_memories":
            assert TOKEN in server.client("owner").get(path).text
        if endpoint.name == "recall":
            outputs.append(("a person's recall", server.client("owner").post(path, json=body).text))
        if endpoint.name == "create_token":
            assert server.store.holder_of(answer.json()["secret"])
    assert sum("REDACTED" in text for _, text in outputs) > len(ENDPOINTS)
    assert not leaks(outputs)


def test_no_page_shows_one(planted):
    server, ids = planted
    (browser := server.client()).get(server.link)
    csrf = re.search(r'name="csrf" value="([^"]+)"', browser.get("/").text)[1]
    query = {"kind": "memories", "id": ids["memories"], "name": ids["backups"], "changes": 1}
    pages = [
        (method, re.sub(r"\{\w+\}", ids.get(route.path.split("/")[1], "safe"), route.path))
        for route in iter_route_contexts(server.app.routes)
        for method in route.methods or ()
        if not re.match("/(api|mcp|static|sign-out)", route.path)
    ]
    outputs = []
    for method, path in sorted(pages):
        form = {"csrf": csrf, "text": NOTE, "id": ids["findings"], "content": "", "memory": TOKEN}
        sent = {"params": query} if method == "GET" else {"data": form, "headers": {"referer": "/review"}}
        outputs.append((path, browser.request(method, path, follow_redirects=True, **sent).text))
    assert len(outputs) > 30 and sum("REDACTED" in text for _, text in outputs) > 8
    assert not leaks(outputs)


def test_no_mcp_tool_gives_one(planted):
    server, ids = planted
    usual = {"query": "deploy", "id": ids["memories"]}

    async def call_all():
        async with over_http(server, "agent") as client:
            return [
                (
                    tool.name,
                    str(
                        await client.call_tool(tool.name, {name: given.get(name, NOTE) for name in required})
                    ),
                )
                for tool in (await client.list_tools()).tools
                for required in [tool.input_schema.get("required", ())]
                for given in (usual, {})
            ]

    outputs = asyncio.run(call_all())
    assert "pushes with REDACTED" in str(outputs)
    assert not leaks(outputs)


def test_the_log_masks_messages_and_tracebacks_for_any_handler(caplog):
    with caplog.at_level(logging.WARNING):
        log.warning("In %s: %s", RARE, NOTE, exc_info=api.MemtendError(f"password={PASSWORD}"))
    assert caplog.text.count("REDACTED") == 3 and not leaks([("log", caplog.text)])


def test_a_field_gives_its_value_away_and_the_rest_stays():
    long_id = f"user_{RARE[8:]}"[::-1]
    value = {"password": PASSWORD, "rows": [(long_id, RARE)], "secret": 12345678, "new": Verbatim(TOKEN)}
    assert masked(value) == value | {"password": "REDACTED", "rows": [(long_id, "REDACTED")]}
    assert masked(Session(id=long_id, title=NOTE)) == Session(id=long_id, title=masked(NOTE))
