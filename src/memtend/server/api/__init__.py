"""The HTTP API."""

from fastapi import FastAPI
from starlette.routing import Route

from memtend.server.api import (
    accounts,
    answers,
    database,
    findings,
    health,
    memories,
    reference,
    tasks,
)
from memtend.server.api.endpoint import Endpoint

ENDPOINTS: list[Endpoint] = [
    endpoint
    for module in (memories, answers, findings, health, database, tasks, accounts)
    for endpoint in module.routes.endpoints
]


def mount(app: FastAPI) -> None:
    for endpoint in ENDPOINTS:
        # A plain route, since an endpoint does its own validation and needs nothing injected.
        route = Route(endpoint.path, endpoint.respond)
        route.methods = {endpoint.method}
        app.router.routes.append(route)
    app.include_router(reference.router_for(ENDPOINTS))
