"""Every page and the main flows, in a real browser."""

import re
from threading import Event

from playwright.sync_api import expect

from memtend.model.access import Actor
from memtend.model.tasks import Task
from memtend.server.http_server import serving
from memtend.service import demo_store, reviews
from memtend.service.tasks import Tasks
from tests.credentials import credentials

PAGES = ["/", "/review", "/history", "/memories", "/answers", "/database", "/tasks", "/audit", "/audit/users"]
HOSTILE = "\"'></textarea><img id=x src=x onerror=alert(1)><b hx-get=/ id=x>{{7*7}}"


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def told(page, words):
    expect(page.locator("#notices")).to_contain_text(words)


def copies(store, *texts):
    return [store.remember(wording).id for text in texts for wording in (f"{text}.", text)]


def test_the_example_fills_every_page_on_a_narrow_screen_without_a_model(browse, home, monkeypatch):
    monkeypatch.setattr(demo_store, "downloaded", lambda _: None)
    with demo_store.example() as example, serving(example, port=0, scan=False) as server:
        page = browse(server)
        page.set_viewport_size({"width": 360, "height": 700})
        for path in PAGES:
            assert page.goto(path).ok
            assert "Example data" in page.inner_text("main")
            assert page.locator(".empty").count() == 0, path
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        page.goto("/memories?q=roll+back+a+release")
        expect(page.locator(".memory").first).to_contain_text("make rollback")
        page.goto("about:blank")
        scratch = [example.project, example.project.parent / example.store.settings.home]
    assert not any(folder.exists() for folder in (*scratch, home / "memtend"))


def test_an_empty_store_says_what_to_do_and_the_theme_lasts(server, browse):
    page = browse(server)
    expect(page.locator("h1")).to_have_text("No memories yet")
    press(page, "Theme")
    for path in PAGES:
        assert page.goto(path).ok
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.keyboard.type("g2")
    expect(page.locator(".empty")).to_contain_text("Not everything has been checked")
    server.store.remember("The build takes a while.")
    page.goto("/")
    expect(page.locator("h1")).to_have_text("Not everything has been checked")
    press(page, "Scan now")
    expect(page.locator("h1")).to_have_text("The memory is healthy")


def test_review_by_key_and_in_bulk(server, browse):
    store = server.store
    copies(store, "Prices are in cents", "The cat sleeps all day", "Tea is served cold", "Logs rotate weekly")
    server.scan()
    page = browse(server)
    page.goto("/review?group=duplicates")
    findings = page.locator(".finding")

    def decide(key, said, left):
        page.keyboard.press(key)
        told(page, said)
        expect(findings).to_have_count(left)

    decide("d", "Dismissed 1", 3)
    decide("u", "taken back", 4)
    decide("a", "Accepted 1", 3)
    assert store.counts().active == 7
    decide("u", "Took back 1 fix", 4)
    assert store.counts().active == 8
    page.keyboard.press("j")
    other = findings.nth(1).locator(".side:not(.stays) a").get_attribute("href").rpartition("/")[2]
    decide("o", "Kept your choice", 3)
    assert not store.get(other).retired
    page.keyboard.press("e")
    page.locator("dialog[open] textarea").fill("My own words.")
    decide("Control+Enter", "Wrote your wording", 2)
    assert "My own words." in [memory.text for memory in store.memories().items]
    page.get_by_label("Select all on this page").check()
    decide("r", "Archived", 0)
    assert store.counts().hidden["archived"] == 2


def test_a_member_accepts_the_safe_fixes_in_the_background(server, browse, monkeypatch):
    store = server.store.acting_as(Actor("member", "member"))
    copies(store, "Prices are in cents", "The cat sleeps all day")
    server.scan()
    may_go_on, apply = Event(), reviews.apply
    monkeypatch.setattr(reviews, "apply", lambda *given: may_go_on.wait(60) and apply(*given))
    page = browse(server, server.tokens["member"])
    page.goto("/review")
    press(page, "Accept 2 safe fixes")
    with page.expect_response("**/review/accepting"):
        expect(page.get_by_text("Making the fixes")).to_be_visible()
    may_go_on.set()
    told(page, "Accepted 2")
    assert store.counts().active == 2
    page.keyboard.press("u")
    told(page, "Took back 2 fixes")


def test_a_secret_stays_masked_and_its_redaction_asks_first(server, browse):
    note, secret = next(pair for pair in credentials(1).values() if pair[1].startswith("ghp_"))
    id = server.store.remember(note, screen=False).id
    page = browse(server)
    for path in ("/memories", f"/memories/{id}"):
        assert secret not in page.goto(path).text()
    press(page, "Edit")
    page.get_by_label("Type").fill("fact")
    press(page, "Save")
    told(page, "Saved")
    server.scan()
    assert secret not in page.goto("/review?group=policy").text()
    page.keyboard.press("a")
    expect(page.locator("dialog[open]")).to_contain_text("cannot be undone")
    assert secret in server.store.get(id).text
    press(page, "Redact for good")
    told(page, "Redacted")
    assert secret not in server.store.get(id).text


def test_a_member_tends_their_own_memories(server, browse):
    shared = server.store.remember("Dates are in UTC.", "global").id
    server.store.remember("The owner's own note.")
    page = browse(server, server.tokens["member"], expected=[400, 403])
    expect(page.locator(".rail nav a")).to_have_text(["Overview", "Review", "History", "Memories", "Answers"])
    page.goto(f"/memories/{shared}")
    assert page.locator("main button").count() == 0
    assert "own note" not in page.goto("/memories").text()
    press(page, "Write a memory")
    page.get_by_label("Text").fill("Lunch is at noon.\nBring a fork.")
    page.get_by_label("Expires").fill("soon")
    press(page, "Store it")
    expect(page.locator("dialog[open] [role=alert]")).to_contain_text("length of time")
    page.get_by_label("Expires").fill("")
    press(page, "Store it")
    told(page, "Stored")
    agent = server.store.as_user("agent")
    hits = agent.recall("lunch", limit=1)
    assert hits[0].text == "Lunch is at noon.\nBring a fork."
    press(page, "Forget")
    told(page, "Forgotten")
    page.keyboard.press("u")
    told(page, "Restored")
    page.goto(f"/answers/{hits.answer}")
    press(page, "Confirm")
    expect(page.get_by_role("button", name="Confirmed", pressed=True)).to_be_focused()
    assert agent.get(hits[0].id).status == "confirmed"
    assert server.store.refusals() == 0
    assert [page.goto(path).status for path in PAGES[5:]] == [403] * 4


def test_upkeep_and_tasks(location, serve, browse):
    server = serve(db=location)
    store = server.store
    copies(store, "Prices are in cents")
    store.remember("The room is booked.", ttl=0.001)
    page = browse(server)
    page.goto("/database")
    for button, said in (("Vacuum", "Vacuum"), ("Back up now", "Backup"), ("Refresh", "Refresh")):
        press(page, button)
        expect(page.locator("#live-operations")).to_contain_text(re.compile(rf"completed\s+{said}"))
    page.get_by_role("link", name="Purge expired").click()
    press(page, "Destroy 1 expired memory")
    expect(page.locator("#live-operations")).to_contain_text("Destroyed 1 memory")
    press(page, "Re-embed")
    page.get_by_label("Make every vector again").check()
    press(page, "Start")
    expect(page.locator("#live-operations")).to_contain_text(re.compile(r"completed\s+Re-embedding"))
    press(page, "Sync the indexes")
    expect(page.locator("h1")).to_have_text("Index sync completed")

    page.goto("/tasks")
    press(page, "Schedule")
    press(page, "Turn on")
    expect(page.get_by_role("region", name="Consolidation")).to_contain_text("Next run in")
    press(page, "Run now")
    page.get_by_role("link", name="See the changes").wait_for()
    press(page, "Undo the run")
    expect(page.locator("h1")).to_contain_text("undone")
    assert store.counts().active == 2

    page.goto("/database")
    page.get_by_role("link", name="Restore").first.click()
    press(page, "Restore the backup")
    expect(page.locator("#live-operations")).to_contain_text("now has 3 memories")


def test_a_new_schedule_is_in_the_browsers_time_zone(server, browse):
    page = browse(server, timezone_id="Pacific/Nauru")
    page.goto("/tasks")
    press(page, "Schedule")
    press(page, "Turn on")
    expect(page.get_by_role("region", name="Consolidation")).to_contain_text("03:00, Pacific/Nauru time")
    assert "+12" in page.locator("time").first.evaluate(
        "time => (time.dispatchEvent(new Event('pointerover', {bubbles: true})), time.title)"
    )


def test_a_token_is_shown_once_and_revoked_after_asking(server, browse):
    store, page = server.store, browse(server)
    page.goto("/audit/users")
    page.get_by_label("Name").fill("visitor")
    press(page, "Create a token")
    secret = page.inner_text("#secret")
    assert store.holder_of(secret).actor.user == "visitor"
    assert secret not in page.reload().text()
    press(page.get_by_role("row", name="visitor"), "Revoke")
    press(page, "Revoke for good")
    told(page, "Revoked 1")
    assert store.holder_of(secret) is None


def test_hostile_text_stays_text(server, browse):
    store, tasks = server.store, Tasks(server.maintenance)
    store.create_token(HOSTILE, "agent")
    agent = store.as_user(HOSTILE)
    agent.record_session(HOSTILE, title=HOSTILE)
    fields = dict.fromkeys(("namespace", "type", "context", "session"), HOSTILE.replace("*", "+"))
    fields |= {"tags": [HOSTILE, f"repo:{HOSTILE}"], "metadata": {HOSTILE: HOSTILE}, "session": HOSTILE}
    first, *_ = (agent.remember(text, **fields) for text in (f"{HOSTILE} Hi.", f"{HOSTILE} Hi"))
    agent.remember(f"Back\u202ewards {HOSTILE}", **fields, ttl=0.001)
    answer = agent.recall("img", in_session=HOSTILE).answer
    run = tasks.run(Task(name="copies", display_name=HOSTILE, checks=("duplicate",)))
    assert run.applied and HOSTILE[:12] in run.output
    tasks.undo(run.id)
    for text in (f"Another {HOSTILE} note.", f"Another {HOSTILE} note"):
        agent.remember(text, **fields)
    made = tasks.run(Task(name="copies", display_name=HOSTILE, checks=("duplicate",))).id
    server.scan()
    page = browse(server)
    details = [f"/memories/{first.id}", f"/answers/{answer}", f"/tasks/runs/{run.id}", f"/history/{made}"]
    for path in [*PAGES, *details, "/database/purge?kind=expired"]:
        assert page.goto(path).ok
        assert page.locator("#x").count() == 0, path
        text = page.inner_text("main")
        assert path == "/database" or "</textarea><img" in text, path
        assert "\u202e" not in text
