"""The HTTP API."""

from fastapi import FastAPI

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
        app.add_api_route(endpoint.path, endpoint.respond, methods=[endpoint.method])
    app.include_router(reference.router_for(ENDPOINTS))
