"""The OpenAPI document, made from the endpoints' annotations."""

import inspect
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from memtend.server.api.endpoint import Endpoint
from memtend.server.errors import Failure

Json = dict[str, Any]

_WHO = {
    "token": "Any token.",
    "person": "A person's token, not an agent's.",
    "admin": "An admin's or the owner's token.",
}


def document(endpoints: Sequence[Endpoint]) -> Json:
    kinds = list(dict.fromkeys([Failure, *(kind for e in endpoints for kind in (e.body, e.gives) if kind)]))
    made, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(kinds, made, strict=True))
    paths: dict[str, Json] = {}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "memtend", "version": version("memtend")},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": dict(sorted(components.items())),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, schemas: Mapping[Any, Json]) -> Json:
    def content(kind: object) -> Json:
        return {"content": {"application/json": {"schema": schemas[kind]}}}

    operation: Json = {
        "operationId": endpoint.name,
        "tags": [endpoint.topic],
        "summary": inspect.getdoc(endpoint.function),
        "description": _WHO[endpoint.needs],
        "parameters": _parameters(endpoint),
        "responses": {
            str(endpoint.status): {"description": "Success", **content(endpoint.gives)},
            "default": {"description": "Failure", **content(Failure)},
        },
    }
    if endpoint.body:
        required = any(field.required for field in msgspec.structs.fields(endpoint.body))
        operation["requestBody"] = {"required": required, **content(endpoint.body)}
    return operation


def _parameters(endpoint: Endpoint) -> list[Json]:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"\{(\w+)\}", endpoint.path)
    ]
    (query,) = msgspec.json.schema_components([endpoint.query])[1].values()
    # A query cannot say null: the parameter is left out instead.
    in_query = [
        {"name": name, "in": "query", "schema": schema.get("anyOf", [schema])[0]}
        for name, schema in query["properties"].items()
    ]
    return in_path + in_query
