"""The API's description, as OpenAPI and as a page. It is the same on every server, so it needs no token."""

from collections.abc import Sequence
from functools import cache, partial
from importlib.resources import files

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment

from memtend.server.api.endpoint import Endpoint
from memtend.server.api.openapi import document

_FILES = files("memtend.server.api")


def router_for(endpoints: Sequence[Endpoint]) -> APIRouter:
    router, described = APIRouter(prefix="/api"), cache(partial(document, endpoints))

    @router.get("/openapi.json")
    def openapi() -> Response:
        return JSONResponse(described())

    @router.get("/docs")
    def page() -> Response:
        template = Environment(autoescape=True).from_string((_FILES / "reference.html").read_text("utf-8"))
        return HTMLResponse(template.render(described()))

    @router.get("/docs.css")
    def styles() -> Response:
        return Response((_FILES / "reference.css").read_bytes(), media_type="text/css")

    return router
