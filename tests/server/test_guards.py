import re

import pytest

from memtend.model import limits
from memtend.server import authentication
from memtend.service.store import Store


def signed_in(server, role):
    browser = server.client()
    assert browser.post("/sign-in", data={"token": server.tokens[role]}).headers["location"] == "/"
    return browser


def test_the_link_signs_the_owner_in_and_leaves_no_secret_in_the_address(server):
    browser = server.client()
    assert browser.get(f"{server.link}x").headers["location"] == "/sign-in?problem=link"
    assert browser.get("/api/me").status_code == 401
    followed = browser.get(server.link)
    assert followed.headers["location"] == "/"
    assert re.search("HttpOnly.*SameSite=lax", followed.headers["set-cookie"])
    assert browser.get("/api/me").json()["role"] == "owner"


def test_a_session_changes_nothing_without_its_csrf_token(server):
    browser, memory = signed_in(server, "member"), {"text": "Deploys go out on Tuesdays."}
    for headers in ({}, {"X-CSRF-Token": "stale"}):
        assert browser.post("/api/memories", json=memory, headers=headers).status_code == 403
    assert browser.post("/sign-out").status_code == 403
    assert browser.get("/api/memories").json()["total"] == 0
    (cookie,) = browser.cookies.values()
    csrf = server.app.state.authenticator._sessions.find(cookie).csrf
    assert browser.post("/api/memories", json=memory, headers={"X-CSRF-Token": csrf}).status_code == 201
    kept = dict(browser.cookies)
    assert browser.post("/sign-out", data={"csrf": csrf}).status_code == 303
    browser.cookies.update(kept)
    assert browser.get("/api/me").status_code == 401


def test_revoking_a_token_ends_its_sessions(location, serve):
    server = serve(db=location)
    browser = signed_in(server, "member")
    assert server.client("admin").delete("/api/tokens/member").status_code == 200
    for client in (browser, server.client("member"), server.client("agent")):
        assert client.get("/api/me").status_code == 401


def test_an_agent_gets_no_session_and_a_session_gets_no_mcp(server):
    browser = server.client()
    assert (
        "problem=agent"
        in browser.post("/sign-in", data={"token": server.tokens["agent"]}).headers["location"]
    )
    assert not browser.cookies
    assert signed_in(server, "member").post("/mcp", json={}).status_code == 401


@pytest.mark.parametrize(
    "page", ["//example.com", "/\\example.com", "https://example.com", "/\t/example.com"]
)
def test_signing_in_leads_only_to_the_servers_own_pages(server, page):
    form = {"token": server.tokens["member"], "next": page}
    assert server.client().post("/sign-in", data=form).headers["location"] == "/"


def test_host_and_origin_are_checked(serve):
    owner = serve(url="https://memtend.example.com").client("owner")
    for host, status in {
        "example.com": 400,
        "[": 400,
        "localhost:1": 200,
        "MEMTEND.example.com": 200,
    }.items():
        assert owner.get("/api/me", headers={"Host": host}).status_code == status
    for foreign in ({"Origin": "http://example.com"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        for path in ("/api/search", "/mcp", "/sign-in"):
            assert owner.post(path, json={"query": "x"}, headers=foreign).status_code == 403
    assert owner.post("/api/search", json={"query": "x"}, headers={"Origin": str(owner.base_url)}).is_success


def test_failed_sign_ins_are_limited_and_lock_nobody_out(server):
    stranger, wrong = server.client(), {"Authorization": "Bearer wrong"}
    statuses = [
        stranger.get("/api/me", headers=wrong).status_code
        for _ in range(authentication.WRONG_TOKENS_A_MINUTE)
    ]
    assert set(statuses) == {401}
    limited = stranger.get("/api/me", headers=wrong)
    assert (limited.status_code, limited.headers["retry-after"]) == (429, "60")
    assert stranger.post("/sign-in", data={"token": "wrong"}).status_code == 429
    assert server.store.refusals() == authentication.WRONG_TOKENS_A_MINUTE
    assert server.client("member").get("/api/me").status_code == 200


def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_its_length(server, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 1000)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for path in ("/api/memories", "/mcp", "/sign-in"):
        for body in (b" " * 1001, iter([b" " * 600] * 2)):
            assert server.client("member").post(path, content=body, headers=form).status_code == 413, path


def test_every_failure_has_one_shape_and_the_headers(server, monkeypatch):
    monkeypatch.setattr(Store, "growth", lambda *_, **__: 1 / 0)
    member = server.client("member")
    answers = [
        (400, member.post("/api/memories", content=b'{"text": "\xff"}')),
        (400, member.post("/api/memories", content=b'{"text": "x", "metadata": {"a": ' + b"[" * 100_000)),
        (400, member.post("/api/memories", json={"text": "a\0b"})),
        (400, member.get("/api/memories", params={"offset": 10**30})),
        (400, member.get("/api/me", headers={"Host": "example.com"})),
        (401, server.client().get("/api/me")),
        (404, member.get("/api/nothing")),
        (405, member.put("/api/me")),
        (500, member.get("/api/growth")),
    ]
    for status, answer in answers:
        assert answer.json()["error"].keys() == {"status", "code", "message"}
        assert answer.status_code == answer.json()["error"]["status"] == status
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        assert "division" not in answer.text


def test_the_docs_page_loads_nothing_from_elsewhere(server):
    client = server.client()
    targets = re.findall(r'(?:href|src)="([^"]*)"', client.get("/api/docs").text)
    assert len(targets) == 3 and all(target.startswith("/static/") for target in targets)
    assert all(client.get(target).status_code == 200 for target in targets)
