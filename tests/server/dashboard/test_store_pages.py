"""The Memories, Audit, Database and Tasks pages, over HTTP, with providers that fail."""

import secrets

import pytest

import memtend
from memtend.model.errors import AccessError
from memtend.server.dashboard import memories
from memtend.service.tasks import Tasks
from tests.embedder import WordEmbedder
from tests.server.dashboard.test_forms import COPIES
from tests.server.dashboard.test_pages import copies
from tests.server.dashboard.visitor import Visitor
from tests.server.serving import until
from tests.tasks.conftest import model  # noqa: F401
from tests.tasks.scene import AGENT, UNRELATED, fill
from tests.tasks.test_background import MODEL, endpoint  # noqa: F401


def test_the_audit_log_is_in_plain_words_and_filters_in_any_case(location, serve):
    server = serve(db=location, work=False)
    member, agent = map(server.store.as_user, ("member", "agent"))
    id = agent.remember("Lunch is at noon.", "Office").id
    member.remember("Book the canteen.", derived_from=[id])
    member.confirm(id)
    with pytest.raises(AccessError):
        agent.forget(id)
    member.confirm(id, False)
    member.forget(id)
    Tasks(server.maintenance).disable("hygiene")
    admin = Visitor(server, "admin")
    log = admin.open("/audit?user=MEMBER")
    assert "Confirmation taken back." in log and "Forgotten. Along with the memory that it was" in log
    assert "Lunch" not in log and "Schedule saved" not in log and "True" not in log
    log = admin.open("/audit?agent=Agent&namespace=office&action=Forget&refused=true")
    assert "1 entry" in log and "Left for a person to decide" in log and "Forgotten" not in log
    assert "Enabled: no." in admin.open("/audit?task=Hygiene")
    assert "does not allow" in Visitor(server, "member").open("/audit?user=owner")
    assert "1 entry" in admin.open("/audit?action=audit&user=member&refused=true")


def test_an_expired_memory_can_be_restored_and_a_search_says_where_it_ends(server, monkeypatch):
    person, store = Visitor(server), server.store
    id = store.remember("The room is booked.", "global", expires_at="2020-01-01").id
    assert "Restore" in person.open("/memories?state=expired")
    assert "by global" not in person.open(f"/memories/{id}")
    person.press("Restore")
    assert store.get(id).expires_at is None
    person.press("Save", expiry="2999-03-09")
    assert str(store.get(id).expires_at.date()) == "2999-03-09"
    monkeypatch.setattr(memories, "PAGE_ITEMS", 32)
    store.remember_many({"text": f"Locker {number} holds a lamp."} for number in range(35))
    assert "A search ends after 32" in person.open("/memories?q=lamp&offset=30")


def test_a_new_store_shows_nothing_amber(location, serve):
    server = serve(db=location)
    server.scan()
    person = Visitor(server)
    page = person.open("/database")
    assert "Nothing that was measured needs attention" in page and "procrastinate" not in page
    assert "amber" not in person.response.text


def test_a_refused_reembedding_says_that_it_goes_on_and_can_be_stopped(
    location,
    serve,
    endpoint,  # noqa: F811
    monkeypatch,
):
    with memtend.open(location, embedder=WordEmbedder()) as store:
        fill(store, UNRELATED[:5], "a"), fill(store, UNRELATED[5:], "b")
    monkeypatch.setenv("MEMTEND_EMBEDDER_MODEL", "far")
    monkeypatch.setenv("MEMTEND_EMBEDDER_URL", endpoint.url)
    endpoint.refuse_at = 1
    server = serve(db=location, embedder=None, work=False)
    person = Visitor(server)
    person.open("/database")
    person.press("Start", model=MODEL)
    until(lambda: "failed Re-embedding" in person.open("/database"))
    assert person.open("/database").count("401 Unauthorized. The worker tries again") == 1
    member = Visitor(server, "member")
    assert "Last maintenancenone yet" in person.open("/")
    member.open("/")
    assert "Only an admin" in member.send("/database/embedding/stop")
    assert "Nothing that was measured" not in person.open("/database")
    page = person.press("Stop re-embedding")
    assert "tries again" not in page and "is unfinished" not in page
    endpoint.refuse_at = None
    assert server.store.run_embedding_jobs(patient=False).texts == 0
    assert server.store.embedding_status().models == {"words": 2}
    assert person.client.get("/database/embedding").headers["hx-retarget"] == "#page"
    server.store.reembed(MODEL)
    assert "Last maintenancejust now" in person.open("/")


@pytest.mark.parametrize("provider", ["openai", "anthropic", "bedrock"])
def test_a_providers_failure_is_a_failed_run_that_names_the_cause(
    model,  # noqa: F811
    serve,
    monkeypatch,
    provider,
):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, secrets.token_hex(10))
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("MEMTEND_LLM_PROVIDER", provider)
    server = serve(work=False)
    fill(server.store, UNRELATED[:1])
    person, tasks = Visitor(server), Tasks(server.maintenance)
    for failure, cause in ((401, "answered 401"), (b"<html>", "")):
        model.will(failure)
        page = person.open(f"/tasks/runs/{tasks.run(AGENT, write=True).id}")
        assert "Tidy failed" in page and "The model scripted failed" in page and cause in page
        assert "It ended before it decided" in page and "{" not in page, page
    assert "Last maintenancenone yet" in person.open("/")


def test_a_run_says_what_it_waits_for_and_what_an_undo_has_left(serve):
    server = serve(work=False)
    store, person, tasks = server.store, Visitor(server), Tasks(server.maintenance)
    copies(store, "Prices are in cents", "The cat sleeps all day")
    assert "What it found is in Review" in person.open(f"/tasks/runs/{tasks.run('scan').id}")
    run = tasks.run(COPIES).id
    person.open(f"/history/{run}")
    person.press("Undo this one")
    assert "Copies completed" in person.open(f"/tasks/runs/{run}")
    page = person.press("Undo the run")
    assert "Copies undone" in page and "Undone since" in page and store.counts().active == 4
    assert "start memtend worker" in person.open(f"/tasks/runs/{tasks.start(COPIES).id}")
