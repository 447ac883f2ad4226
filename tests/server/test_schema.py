"""Schemathesis sends every route valid and invalid requests, as the owner.

For a longer run, set MEMTEND_TEST_EXAMPLES to the number of requests for each route.
"""

import json
import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from memtend.server.api import ENDPOINTS
from tests.server.serving import until

EXAMPLES = int(os.environ.get("MEMTEND_TEST_EXAMPLES", 3))
CHECKS = [schemathesis.checks.not_a_server_error, content_type_conformance, response_schema_conformance]
# What PostgreSQL, SQLite or a date cannot hold, in place of each string and number.
AWKWARD = {"string": ["a\0b", "x" * 5000, "0001-01-01"], "integer": [2**63, -(2**63)], "number": [1e308]}


def things_in(server):
    """What the paths name, so that requests get further than a 404."""
    owner, store = server.client("owner"), server.store
    memory = [store.remember(text) for text in ("Tests need Redis.", "Tests need Redis!", "Use tabs.")][-1]
    server.scan()
    return {
        "memories": memory.id,
        "answers": store.recall("tabs").answer,
        "findings": owner.get("/api/findings").json()["items"][0]["id"],
        "runs": owner.get("/api/runs").json()["items"][0]["id"],
        "backups": store.backup().name,
        "operations": owner.post("/api/database/refresh").json()["id"],
        "schedules": "scan",
        "tokens": "other",
        "reviews": "nothing",
    }


def assert_no_operation_broke(owner):
    until(lambda: all(each["finished_at"] for each in owner.get("/api/operations").json()["items"]))
    assert "bug in memtend" not in owner.get("/api/operations").text


def test_generated_requests_get_no_server_error(location, serve):
    server = serve(db=location, work=False)
    owner, things = server.client("owner"), things_in(server)
    schema = schemathesis.openapi.from_dict(owner.get("/api/openapi.json").json())
    schema.validate()
    headers = {"Authorization": f"Bearer {server.tokens['owner']}"}
    for endpoint in ENDPOINTS:
        operation = schema[endpoint.path][endpoint.method]
        modes = [schemathesis.GenerationMode.POSITIVE]
        if EXAMPLES > 10 and (endpoint.body or endpoint.query.model_fields):
            modes.append(schemathesis.GenerationMode.NEGATIVE)

        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
        @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]), st.booleans())
        def send(case, at_random):
            if case.path_parameters and not at_random:
                case.path_parameters = dict.fromkeys(case.path_parameters, things[case.path.split("/")[2]])
            case.call_and_validate(base_url=server.url, headers=headers, checks=CHECKS)

        send()
    assert_no_operation_broke(owner)


def awkward_values(schema):
    for one in schema.get("anyOf", [schema]):
        yield from AWKWARD.get(one.get("type"), ())
        if "items" in one:
            yield from ([value] for value in awkward_values(one["items"]))
        if one.get("type") == "object":
            yield from ({"a\0": "a\0b"}, {"a": 2**70})


def test_awkward_values_in_each_field_get_no_server_error(location, serve):
    server = serve(db=location, work=False)
    owner, things = server.client("owner"), things_in(server)
    document = owner.get("/api/openapi.json").json()
    usual = {
        "ids": [things["memories"]],
        "kind": "expired",
        "task": "scan",
        "as_of": "2026-03-09",
        "memories": [],
    }
    broken = []
    for endpoint in ENDPOINTS:
        operation = document["paths"][endpoint.path][endpoint.method.lower()]
        named = [one["name"] for one in operation.get("parameters", ()) if one["in"] == "path"]
        path = endpoint.path.format_map({name: things[endpoint.path.split("/")[2]] for name in named})
        shape = document["components"]["schemas"][endpoint.body.__name__] if endpoint.body else {}
        body = {name: usual.get(name, "plain") for name in shape.get("required", ())}
        requests = [(endpoint.path.format_map({name: "a%00b"}), {}, body) for name in named]
        requests += [
            (path, {one["name"]: value}, body)
            for one in operation.get("parameters", ())
            if one["in"] == "query"
            for value in awkward_values(one["schema"])
        ]
        requests += [
            (path, {}, body | {name: value})
            for name, field in shape.get("properties", {}).items()
            for value in awkward_values(field)
        ]
        for url, query, sent in requests:
            answer = owner.request(endpoint.method, url, params=query, content=json.dumps(sent))
            if answer.status_code >= 500:
                broken.append(f"{endpoint.name} {url} {query!a:.60} {sent!a:.90}: {answer.text:.150}")
    assert not broken, "\n".join(broken)
    assert_no_operation_broke(owner)
