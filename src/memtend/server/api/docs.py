"""The API's description, as OpenAPI and in Swagger UI. It is the same everywhere, so it needs no token."""

import inspect
import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from fastapi import FastAPI, Query, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles

from memtend.server.api.routing import Endpoint
from memtend.server.errors import ErrorBody
from memtend.server.request_checks import CONTENT_POLICY

_WHO = {
    "token": "Any token.",
    "person": "A person's token, not an agent's.",
    "admin": "An admin's or the owner's token.",
}


def mount(app: FastAPI, endpoints: Sequence[Endpoint]) -> None:
    document = cache(lambda: _openapi(endpoints))
    app.add_api_route("/api/openapi.json", lambda: JSONResponse(document()))
    app.add_api_route("/api/docs", _swagger_ui)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))


def _swagger_ui() -> Response:
    page = get_swagger_ui_html(
        openapi_url="/api/openapi.json",
        title="memtend API",
        swagger_js_url="/static/swagger/swagger-ui-bundle.js",
        swagger_css_url="/static/swagger/swagger-ui.css",
        swagger_favicon_url="/static/icon.svg",
    )
    # FastAPI starts the page with an inline script, so the policy allows that one by its hash.
    (script,) = re.findall(rb"<script>(.*?)</script>", page.body, re.DOTALL)
    allowed = f"script-src 'sha256-{b64encode(sha256(script).digest()).decode()}'"
    page.headers["Content-Security-Policy"] = CONTENT_POLICY.replace("script-src", allowed)
    return page


def _route(endpoint: Endpoint) -> APIRoute:
    """The endpoint as FastAPI would declare it: without the caller, and with `query` marked as such."""
    _, *inputs = inspect.signature(endpoint.function).parameters.values()
    in_query = Annotated[endpoint.query, Query()]  # type: ignore[name-defined]

    def declaration() -> None: ...

    vars(declaration)["__signature__"] = inspect.Signature(
        [each.replace(annotation=in_query) if each.name == "query" else each for each in inputs]
    )
    return APIRoute(
        endpoint.path,
        declaration,
        methods=[endpoint.method],
        status_code=endpoint.status,
        operation_id=endpoint.name,
        tags=[endpoint.topic],
        summary=inspect.getdoc(endpoint.function),
        description=_WHO[endpoint.needs],
        responses={"default": {"description": "Failure"}},
    )


def _openapi(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    document = get_openapi(title="memtend", version=version("memtend"), routes=list(map(_route, endpoints)))
    # Results are msgspec values, which FastAPI cannot describe.
    (failure, *results), schemas = msgspec.json.schema_components(
        [ErrorBody, *(endpoint.gives for endpoint in endpoints)], ref_template="#/components/schemas/{name}"
    )
    for endpoint, result in zip(endpoints, results, strict=True):
        operation = document["paths"][endpoint.path][endpoint.method.lower()]
        for status, schema in ((str(endpoint.status), result), ("default", failure)):
            operation["responses"][status]["content"] = {"application/json": {"schema": schema}}
        if endpoint.body and not any(field.is_required() for field in endpoint.body.model_fields.values()):
            operation["requestBody"]["required"] = False
    document["components"]["schemas"] |= schemas
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"token": []}]}
