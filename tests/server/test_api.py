import json
import struct
from base64 import b64encode

from tests.credentials import credentials
from tests.server.serving import until


def ok(answer, status=200):
    assert answer.status_code == status, answer.text
    return answer.json()


def remember(client, text, **fields):
    return ok(client.post("/api/memories", json={"text": text, **fields}), 201)


def followed(client, answer, kind="operations"):
    path = f"/api/{kind}/{ok(answer, 202)['id']}"
    until(lambda: ok(client.get(path))["finished_at"])
    done = ok(client.get(path))
    assert done["status"] == "completed", done
    return done


def write_notes(path, *texts):
    path.write_text("".join(f"{json.dumps({'id': n, 'text': text})}\n" for n, text in enumerate(texts)))
    return path


def test_a_memorys_whole_life(location, serve):
    server = serve(db=location, work=False)
    agent, person = server.client("agent"), server.client("member")
    old = remember(agent, "The default branch is trunk.", namespace="repo.api", tags=["repo:api"])
    new = remember(agent, "The default branch is main.", supersedes=old["id"], context="git", ttl="30 days")
    path = f"/api/memories/{new['id']}"
    assert (new["status"], new["namespace"], new["agent"]) == ("unconfirmed", "repo.api", "agent")
    assert [m["id"] for m in ok(person.get(f"{path}/lineage"))["replaced"]] == [old["id"]]
    recalled = ok(agent.post("/api/recall", json={"query": "branch", "namespace": "repo"}))
    assert recalled["url"] == f"{server.url}/answers/{recalled['answer']}"
    assert [m["id"] for m in ok(person.get(f"/api/answers/{recalled['answer']}"))["used"]] == [new["id"]]
    assert ok(agent.post("/api/before-acting", json={"ids": [new["id"]]}))["decision"] == "ask"
    kept = ok(agent.post(f"/api/answers/{recalled['answer']}/keep", json={"text": "Target main."}), 201)

    edited = ok(person.patch(path, json={"text": "The default branch is now main.", "context": None}))
    assert (edited["context"], edited["expires_at"]) == (None, new["expires_at"])
    ok(person.post(f"{path}/confirm", json={"content": new["content"]}), 409)
    ok(agent.post(f"{path}/confirm"), 403)
    assert ok(person.post(f"{path}/confirm", json={"content": edited["content"]}))["status"] == "confirmed"
    held = ok(agent.post(f"{path}/forget"), 403)["error"]
    assert held["code"] == "held_for_review"
    assert ok(person.get(f"/api/findings/{held['finding']}"))["check"] == "agent-request"

    assert [m["id"] for m in ok(person.post(f"{path}/forget"))] == [new["id"], kept["id"]]
    assert new["id"] not in [
        hit["id"] for hit in ok(person.post("/api/search", json={"query": "main"}))["hits"]
    ]
    ok(person.post(f"{path}/restore"))
    assert ok(person.get("/api/counts"))["active"] == 2
    assert ok(person.get(f"{path}/history"))["total"] >= 5


def test_listings_page_and_a_mistyped_name_is_an_error(server):
    member = server.client("member")
    rows = [{"text": f"Note {n}.", "namespace": "repo.api"} for n in range(5)]
    ok(member.post("/api/memories/batch", json={"memories": rows}), 201)
    pages = [ok(member.get("/api/memories", params={"limit": 2, "offset": n})) for n in (0, 2, 4)]
    assert sorted(m["text"] for page in pages for m in page["items"]) == [row["text"] for row in rows]
    assert {page["total"] for page in pages} == {5}
    assert "'namespace'" in ok(member.get("/api/memories?namespce=repo"), 400)["error"]["message"]
    assert (
        "superseeds"
        in ok(member.post("/api/memories", json={"text": "x", "superseeds": "1"}), 400)["error"]["message"]
    )


def test_an_unknown_namespace_is_a_404_that_says_so(server):
    admin = server.client("admin")
    remember(admin, "Deploys go out on Tuesdays.", namespace="repo.api")
    paths = ("memory", "memory/stale", "memory/policy", "memory/dedup", "memories", "findings", "counts")
    bodies = {
        "search": {"query": "x"},
        "recall": {"query": "x"},
        "memory/reembed": {},
        "runs": {"task": "scan"},
    }
    answers = [admin.get(f"/api/{path}?namespace=repo.web") for path in paths]
    answers += [admin.post(f"/api/{p}", json={"namespace": "repo.web", **body}) for p, body in bodies.items()]
    assert {ok(answer, 404)["error"]["message"] for answer in answers} == {"There is no namespace repo.web."}
    for path in paths:
        ok(admin.get(f"/api/{path}?namespace=repo"))


def test_secrets_reach_neither_an_agent_nor_a_finding(server):
    note, secret = credentials(1)["database URL"]
    person, agent = server.client("member"), server.client("agent")
    id = remember(person, note, context=note, metadata={"note": note}, screen=False)["id"]
    server.scan()
    recalled = person.post("/api/recall", json={"query": "connect"})
    answers = [
        recalled,
        person.get("/api/findings"),
        agent.get("/api/memories"),
        agent.post("/api/sessions", json={"id": "s1", "summary": note}),
        agent.get(f"/api/memories/{id}"),
        agent.get("/api/answers"),
        agent.get(f"/api/answers/{recalled.json()['answer']}"),
        agent.post("/api/search", json={"query": "connect"}),
        agent.post("/api/before-acting", json={"ids": [id]}),
        agent.post(f"/api/memories/{id}/archive"),
    ]
    for answer in answers:
        assert "db.internal" in answer.text and secret not in answer.text, answer.url
    assert secret in person.get(f"/api/memories/{id}").text


def test_sources_are_scanned_at_the_start_and_after_they_change(serve, tmp_path):
    notes = write_notes(tmp_path / "notes.jsonl", "Tests need Redis.", "Deploys go out on Tuesdays.")
    server = serve(notes, scan=True)
    owner = server.client("owner")
    until(lambda: ok(owner.get("/api/memory"))["verdict"] == "healthy")
    assert ok(owner.get("/api/memory"))["last_maintenance"] is None

    before = write_notes(
        notes, "Tests need Redis.", "Deploys go out on Tuesdays.", "Tests need Redis."
    ).read_bytes()
    server.store.remember(credentials(1)["database URL"][0], screen=False)
    (finding,) = until(lambda: ok(owner.get("/api/memory/dedup"))["items"])
    until(lambda: ok(owner.get("/api/memory/policy"))["total"])
    assert ok(owner.get("/api/memory"))["verdict"] == "errors"
    assert notes.read_bytes() == before

    outcome = ok(owner.post("/api/findings/accept", json={"ids": [finding["id"]]}))
    assert outcome["done"] == [finding["id"]] and notes.read_bytes() != before
    ok(owner.post(f"/api/reviews/{outcome['run']}/undo"))
    assert notes.read_bytes() == before


def test_a_source_that_is_gone_is_not_healthy(serve, tmp_path):
    notes = write_notes(tmp_path / "notes.jsonl", "Tests need Redis.")
    owner = serve(notes, scan=True).client("owner")
    until(lambda: ok(owner.get("/api/memory"))["verdict"] == "healthy")
    notes.unlink()
    until(lambda: ok(owner.get("/api/memory"))["verdict"] == "unchecked")
    assert "notes.jsonl" in ok(owner.get("/api/sources"))[1]["problems"][0]


def test_a_member_reviews_their_own_findings(server):
    member = server.client("member")
    ids = [remember(member, text)["id"] for text in ("Tests need Redis.", "Tests need Redis!")]
    server.scan()
    (finding,) = ok(member.get("/api/findings?check=duplicate"))["items"]
    chosen = {"ids": [finding["id"]]}
    ok(server.client("other").post("/api/findings/accept", json=chosen), 404)
    ok(member.post("/api/findings/dismiss", json=chosen))
    assert ok(member.get("/api/findings/counts")) == []
    ok(member.post("/api/findings/restore", json=chosen))
    ok(member.post(f"/api/findings/{finding['id']}/keep", json={"memory": ids[0]}))
    assert [m["id"] for m in ok(member.get("/api/memories"))["items"]] == ids[:1]


def test_a_task_is_a_run_to_follow_and_undo(serve, tmp_path):
    notes = write_notes(tmp_path / "notes.jsonl", "Tests need Redis.", "Tests need Redis.", "Use tabs.")
    before, admin = notes.read_bytes(), serve(notes).client("admin")
    run = followed(admin, admin.post("/api/runs", json={"task": "consolidation"}), "runs")
    path = f"/api/runs/{run['id']}"
    assert "applied" in [decision["action"] for decision in ok(admin.get(f"{path}/decisions"))]
    assert "Redis" in admin.get(f"{path}/changes").text and notes.read_bytes() != before
    ok(admin.post(f"{path}/undo"))
    assert notes.read_bytes() == before
    assert ok(admin.post("/api/schedules/hygiene/enable", json={"timezone": "UTC"}))["next_at"]
    assert ok(admin.patch("/api/schedules/hygiene", json={"cron": "0 5 * * *"}))["cron"] == "0 5 * * *"
    assert not ok(admin.post("/api/schedules/hygiene/disable"))["enabled"]


def test_upkeep_is_an_operation_to_follow(location, serve):
    admin = serve(db=location, work=False).client("admin")
    kept, lost = (remember(admin, text)["id"] for text in ("Tests need Redis.", "Use tabs."))
    for action in ("vacuum", "reindex"):
        assert followed(admin, admin.post(f"/api/database/{action}"))["maintenance"]["action"] == action
    assert followed(admin, admin.post("/api/database/refresh"))["health"]["active"] == 2
    assert (
        followed(admin, admin.post("/api/memory/reembed", json={"force": True}))["reembedded"]["embedded"][
            "texts"
        ]
        == 2
    )
    backup = followed(admin, admin.post("/api/backups"))["backup"]["name"]

    choice = {"kind": "memories", "ids": [lost]}
    preview = ok(admin.post("/api/database/purge/preview", json=choice))
    ok(admin.post("/api/database/purge", json=choice), 400)
    followed(admin, admin.post("/api/database/purge", json={**choice, "as_of": preview["as_of"]}))
    ok(admin.post("/api/memory/archive", json={"ids": [kept, lost]}), 404)
    assert ok(admin.get("/api/database"))["active"] == 1
    assert ok(admin.post("/api/memory/archive", json={"ids": [kept]}))["memories"][0]["archived"]

    assert ok(admin.get(f"/api/backups/{backup}"))["revived"] == 1
    followed(admin, admin.post(f"/api/backups/{backup}/restore"))
    overview = ok(admin.get("/api/memory"))
    assert overview["counts"]["active"] == 2 and overview["last_maintenance"]


def test_no_request_names_a_file_to_open(server, tmp_path):
    owner, notes = server.client("owner"), write_notes(tmp_path / "notes.jsonl", "Tests need Redis.")
    task = tmp_path / "task.yaml"
    task.write_text("name: mine\nchecks: [duplicate]\n")
    ok(owner.post("/api/runs", json={"task": "scan", "sources": [str(notes)]}), 404)
    ok(owner.post("/api/runs", json={"task": str(task)}), 404)
    ok(owner.get("/api/findings", params={"source": str(notes)}), 404)
    for path in ("/api/memory/reembed", "/api/memory/reembed/preview"):
        assert (
            "embedder.model" in ok(owner.post(path, json={"model": str(tmp_path)}), 400)["error"]["message"]
        )
    ok(owner.post("/api/backups/notes.jsonl/restore"), 404)


def test_a_vector_may_come_as_base64(server):
    member = server.client("member")
    packed = b64encode(struct.pack("<3f", 0, 3, 4)).decode()
    remember(member, "One.", vector=[1, 0, 0])
    remember(member, "Two.", vector=packed)
    for vector in (packed, [0, 3, 4]):
        best = ok(member.post("/api/recall", json={"query": "other", "vector": vector}))["hits"][0]
        assert best["text"] == "Two." and 1 < best["score"] < 1.03
    assert member.post("/api/memories", json={"text": "Three.", "vector": "AAA="}).status_code == 400


def test_a_recall_names_a_missing_namespace_beside_one_with_hits(server):
    member = server.client("member")
    remember(member, "The port is 80.", namespace="repo.apis")
    assert ok(member.post("/api/recall", json={"query": "port", "namespace": "repo"}))["hits"]
    refused = member.post("/api/recall", json={"query": "port", "namespace": ["repo", "repo.api"]})
    assert refused.status_code == 404 and ok(member.get("/api/answers"))["total"] == 1
