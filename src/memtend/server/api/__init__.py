"""The HTTP API."""

from fastapi import FastAPI
from starlette.routing import Route

from memtend.server.api import accounts, answers, database, docs, findings, health, memories, tasks

ENDPOINTS = [
    endpoint
    for module in (memories, answers, findings, health, database, tasks, accounts)
    for endpoint in module.routes.endpoints
]


def mount(app: FastAPI) -> None:
    for endpoint in ENDPOINTS:
        route = Route(endpoint.path, endpoint.respond)
        route.methods = {endpoint.method}  # Starlette would add HEAD
        app.router.routes.append(route)
    docs.mount(app, ENDPOINTS)
