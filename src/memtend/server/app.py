"""The application: the API, MCP and the dashboard, behind one guard."""

from urllib.parse import urlsplit

from fastapi import FastAPI
from starlette.types import ASGIApp

from memtend.server import dashboard, sign_in
from memtend.server.access import Door
from memtend.server.errors import handle_errors
from memtend.server.guard import Guard


def create_app(door: Door) -> ASGIApp:
    app = FastAPI(
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.door = door
    handle_errors(app)
    app.include_router(sign_in.router)
    dashboard.mount(app)
    # Outside the application, so that even the answer to a bug has the headers.
    return Guard(app, [urlsplit(door.url).hostname or ""])
