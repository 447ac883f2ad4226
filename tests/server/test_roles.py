"""Every route against every role, made from the application's own route list."""

import re
from itertools import product

from fastapi.routing import iter_route_contexts

from memtend.server import authentication
from memtend.server.api import ENDPOINTS
from tests.server.serving import ROLES

# Written apart from the routes. A route that no pattern names must need an admin.
OPEN = r"GET /(healthz|api/(openapi\.json|docs))"
FOR_PEOPLE = r"\w+ /api/(findings.*|reviews/.*|memories/\{id\}/(confirm|release))"
FOR_AGENTS = (
    r"\w+ /(mcp|api/(me|memories.*|search|recall|answers.*|before-acting|sessions|namespaces|counts|growth))"
)


def allowed(route):
    if re.fullmatch(OPEN, route):
        return {None, *ROLES}
    if re.fullmatch(FOR_PEOPLE, route):
        return {"owner", "admin", "member"}
    return set(ROLES) if re.fullmatch(FOR_AGENTS, route) else {"owner", "admin"}


def routes_of(server):
    return [
        f"{method} {route.path}"
        for route in iter_route_contexts(server.app.routes)
        for method in route.methods or ["POST"]
        if re.match("/(api|mcp|healthz)", route.path)
    ]


def test_every_route_admits_just_its_roles_and_counts_each_refusal(location, serve):
    server = serve(db=location, work=False)
    routes, clients = routes_of(server), {role: server.client(role) for role in (None, *ROLES)}
    assert len(routes) > len(ENDPOINTS) > 60
    assert len(routes) < authentication.MISSING_TOKENS_A_MINUTE
    for role, route in product(clients, routes):
        method, path = route.split()
        before = server.store.refusals()
        # The stray parameter keeps an admitted request from starting any work.
        answer = clients[role].request(method, re.sub(r"\{\w+\}", "nothing", path), params={"stray": 1})
        if role in allowed(route):
            assert answer.status_code in (200, 400, 406, 415), (role, route, answer.text)
        else:
            assert answer.status_code == (403 if role else 401), (role, route, answer.text)
            assert answer.json()["error"]["code"] == ("forbidden" if role else "unauthorized")
        assert server.store.refusals() - before == (role not in allowed(route)), route


def test_nobody_reaches_another_users_memory_by_any_route(location, serve):
    server = serve(db=location)
    member = server.client("member")
    id = member.post("/api/memories", json={"text": "The codename is Marzipan."}).json()["id"]
    answer = member.post("/api/recall", json={"query": "codename"}).json()["answer"]
    server.store.as_user("member").remember("The codename is Marzipan!")
    server.scan()
    assert "Marzipan" in member.get("/api/findings").text
    bodies = {"resolve": {"reason": "done"}, "keep_answer": {"text": "x"}}
    for role in ("owner", "admin", "other"):
        client = server.client(role)
        for endpoint in ENDPOINTS:
            if endpoint.path.startswith(("/api/memories/{id}", "/api/answers/{id}")):
                path = endpoint.path.format(id=answer if "answers" in endpoint.path else id)
                refused = client.request(endpoint.method, path, json=bodies.get(endpoint.name))
                assert refused.status_code == 404, (role, endpoint.name)
            elif endpoint.method == "GET" and "{" not in endpoint.path:
                listed = client.get(endpoint.path)
                assert listed.status_code in (200, 403) and "Marzipan" not in listed.text, (
                    role,
                    endpoint.name,
                )
        for path in ("/api/search", "/api/recall"):
            assert client.post(path, json={"query": "Marzipan"}).json()["hits"] == []
