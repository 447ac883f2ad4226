"""The application: the API, MCP and the dashboard."""

from fastapi import FastAPI, HTTPException, Request
from starlette.routing import Route

from memtend.server import api, dashboard, sign_in
from memtend.server.authentication import Authenticator, authenticator_of
from memtend.server.errors import handle_errors
from memtend.server.mcp.http import McpEndpoint
from memtend.service.status import is_reachable


def create_app(authenticator: Authenticator) -> FastAPI:
    mcp = McpEndpoint(authenticator)
    app = FastAPI(
        lifespan=mcp.lifespan,
        redirect_slashes=False,
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.authenticator = authenticator
    handle_errors(app)
    app.add_api_route("/healthz", _healthz)
    app.router.routes.append(Route("/mcp", mcp))
    api.mount(app)
    app.include_router(sign_in.router)
    dashboard.mount(app)
    return app


def _healthz(request: Request) -> dict[str, str]:
    """It needs no token, so it names no cause."""
    if not is_reachable(authenticator_of(request).services.store):
        raise HTTPException(503, "The database does not answer.")
    return {"status": "ok"}
