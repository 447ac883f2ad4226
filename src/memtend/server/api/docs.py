"""The API's description, as OpenAPI and in Swagger UI. It is the same everywhere, so it needs no token."""

import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import msgspec
from fastapi import FastAPI, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from memtend.server.api.routing import Endpoint
from memtend.server.errors import ErrorBody
from memtend.server.request_checks import CONTENT_POLICY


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


def _openapi(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    routes = [endpoint.described() for endpoint in endpoints]
    document = get_openapi(title="memtend", version=version("memtend"), routes=routes)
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
