"""The Review page does what it showed, in a real browser."""

import re
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

import memtend
from memtend.service.reviews import Reviews
from memtend.service.tasks import Tasks
from memtend.tasks.cron import local_zone
from tests.embedder import WordEmbedder
from tests.server.dashboard.test_pages import copies, press, told
from tests.server.dashboard.visitor import scanning
from tests.tasks.rivals import Rivals, requeue
from tests.tasks.scene import UNRELATED, fill, notes_file, texts_in
from tests.tasks.test_background import MODEL, endpoint  # noqa: F401


def test_a_fix_that_turned_round_is_refused_and_shown_afresh(location, serve, browse, tmp_path):
    rivals = Rivals(tmp_path)
    server = serve(rivals.folder, db=location)
    server.scan()
    page = browse(server)
    page.goto("/review?group=conflicts")
    going = page.locator(".side:not(.stays)")
    expect(going).to_contain_text("10 MB")
    rivals.turn_round()
    server.scan()
    page.locator("button.accept").click()
    page.locator("#notices .notice").wait_for()
    assert rivals.sizes == [10, 25]
    told(page, "changed since it was shown")
    expect(going).to_contain_text("25 MB")
    page.locator("button.accept").click()
    told(page, "Accepted 1")
    assert rivals.sizes == [10]


def test_no_decision_takes_a_record_that_gained_a_context(serve, browse):
    notes = notes_file([UNRELATED[0]] * 2)
    server = serve(notes)
    server.scan()
    page = browse(server)

    def edit():
        press(page, "Edit the merge")
        page.locator("dialog[open] textarea").fill("My own words.")
        press(page, "Save this wording")
        told(page, "My own words.")

    def accept_selected():
        page.get_by_label("Select all on this page").check()
        press(page, "Accept selected")

    decisions = [
        lambda: press(page, "Accept 1 safe fix"),
        lambda: press(page, "Keep this"),
        edit,
        accept_selected,
    ]
    for number, decide in enumerate(decisions):
        page.goto("/review")
        before = notes_file([{"text": UNRELATED[0], "context": f"shop {number}"}] * 2).read_text()
        server.scan()
        decide()
        told(page, "changed since")
        assert notes.read_text() == before


def test_likely_fixes_are_counted_filtered_labelled_and_accepted_together(serve, browse):
    notes = notes_file(UNRELATED[:3] * 2)
    server = serve(notes)
    server.scan()
    proved, *probable = Reviews(server.maintenance).page().items
    requeue(server.store, probable, safety="review", likely=True)
    page = browse(server)
    expect(page.locator(".verdict")).to_contain_text("1 with a safe fix, 2 with a likely fix")
    page.goto("/review")
    expect(page.get_by_role("button", name="Accept 1 safe fix")).to_be_visible()
    page.get_by_role("combobox", name="Fix").select_option("likely")
    expect(page.locator(".finding")).to_have_count(2)
    expect(page.locator(".finding .likely")).to_have_count(2)
    page.keyboard.press("L")
    told(page, "Accepted 2")
    assert sorted(texts_in(notes)) == sorted([*UNRELATED[:3], proved.memories[0].text])


def test_archive_is_offered_only_where_the_source_can(serve, browse, tmp_path):
    with closing(sqlite3.connect(tmp_path / "table.db")) as table, table:
        table.execute("CREATE TABLE memories (id INTEGER PRIMARY KEY, text TEXT)")
        table.executemany("INSERT INTO memories (text) VALUES (?)", [UNRELATED[:1]] * 2)
    server = serve(tmp_path / "table.db")
    server.scan()
    page = browse(server)
    page.goto("/review")
    expect(page.locator(".finding")).to_have_count(1)
    assert page.locator("button[value=archive]").count() == 0
    (finding,) = server.client("owner").get("/api/findings").json()["items"]
    outcome = server.client("owner").post("/api/findings/archive", json={"ids": [finding["id"]]}).json()
    assert outcome["done"] == [] and "cannot archive" in outcome["skipped"][0]["reason"]


def test_a_double_click_makes_one_decision(server, browse):
    copies(server.store, *(f"The {thing} is blue" for thing in ("door", "van", "kettle", "folder")))
    server.scan()
    page = browse(server)
    page.goto("/review")
    for button, left in (("button.accept", 3), (".finding button[value=dismiss]", 2)):
        expect(page.locator(".decided")).to_have_count(0)
        box = page.locator(button).first.bounding_box()
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        expect(page.locator(".finding")).to_have_count(left)  # the next card is under the pointer now
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        expect(page.locator(":root.busy")).to_have_count(0)
        assert len(Reviews(server.maintenance).ids()) == left
    assert server.store.counts().active == 7
    page.goto("/history/dismissed")
    # The second tap of two does not count as such, so for a moment the list takes none.
    tap = """button => {
        button.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 1}));
        return getComputedStyle(button).pointerEvents;
    }"""
    assert page.get_by_role("button", name="Review it again").evaluate(tap) == "none"
    told(page, "taken back")


def test_a_changed_file_reopens_the_editor_on_the_fresh_card(serve, browse, tmp_path):
    (folder := tmp_path / "memory").mkdir()
    (notes := folder / "MEMORY.md").write_text("- The upload limit is 10 MB.\n- The upload limit is 25 MB.\n")
    server = serve(folder)
    server.scan()
    page = browse(server)
    page.goto("/review?q=10+MB")  # which the fresh card does not match
    press(page, "Edit the merge")
    editor = page.locator("dialog[open]")
    editor.locator("textarea").fill("The upload limit is 30 MB.")
    notes.write_text(f"- {UNRELATED[0]}\n{notes.read_text().replace('10', '12')}")
    press(editor, "Save this wording")
    expect(editor).to_contain_text(re.compile(r"not saved yet.*file changed[\s\S]*12 MB"))
    press(editor, "Save this wording")
    told(page, "Wrote your wording")
    assert notes.read_text() == f"- {UNRELATED[0]}\n- The upload limit is 30 MB.\n"


def test_a_phone_shows_every_tab_and_figure_and_a_scan_moves_no_card(serve, browse):
    server = serve(notes_file([UNRELATED[0]] * 2))
    server.scan()
    page = browse(server)
    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/", "/history", "/review"):
        page.goto(path)
        edges = page.locator("nav a, td").evaluate_all("all => all.map(e => e.getBoundingClientRect().right)")
        assert max(edges) <= 360, path
    notes_file(UNRELATED[:2] * 2)
    with scanning(server):
        press(page, "Scan now")
        expect(page.get_by_role("button", name="Scanning")).to_be_disabled()
    news = page.get_by_role("link", name="Show what the scan found")
    expect(news).to_be_visible()
    shown = page.locator(".finding").count()
    news.click()
    expect(page.locator(".finding")).to_have_count(2)
    assert shown == 1


def test_a_draft_outlives_the_sign_in(server, browse):
    page = browse(server, server.tokens["member"], expected=[401])
    page.goto("/memories")
    press(page, "Write a memory")
    page.get_by_label("Text").fill("Lunch is at noon.")
    page.context.clear_cookies()
    press(page, "Store it")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    opened.value.get_by_label("Token").fill(server.tokens["member"])
    opened.value.keyboard.press("Enter")
    opened.value.wait_for_url("/")
    press(page, "Store it")
    told(page, "Stored")
    assert [memory.text for memory in server.store.as_user("member").memories().items] == [
        "Lunch is at noon."
    ]


def test_review_waits_for_the_first_scan_and_a_schedule_takes_its_cards_source(serve, browse):
    server = serve(notes := notes_file([UNRELATED[0]] * 2))
    page, key = browse(server), str(notes.absolute())
    with scanning(server):
        page.goto("/review")
        expect(page.locator(".empty")).to_contain_text("Checking the memories")
    expect(page.locator(".finding")).to_have_count(1)
    page.goto("/tasks")
    card = page.get_by_role("region", name="Consolidation")
    card.get_by_label("Source", exact=True).select_option(key)
    press(card, "Schedule")
    card.get_by_label("Time zone").fill("asia/tokyo")
    press(card, "Turn on")
    expect(card).to_contain_text(re.compile(r"03:00, Asia/Tokyo time.*On: \S*notes.jsonl"))
    press(card, "Change")
    card.get_by_label("Time zone").fill("")
    press(card, "Save")
    told(page, f"in {local_zone()} time")
    (schedule,) = (each for each in Tasks(server.maintenance).schedules() if each.enabled)
    assert [address.key for address in schedule.request.sources] == [key]


def test_a_reembedding_is_followed_cancelled_and_fails_visibly(
    serve,
    browse,
    endpoint,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    with memtend.open(tmp_path / "store.db", embedder=WordEmbedder()) as store:
        # A request holds 64 texts. The endpoint counts one in the second request, and one in the third.
        lockers = [f"Locker {number} is free." for number in range(127)]
        texts = [*lockers[:64], UNRELATED[0], *lockers[64:], UNRELATED[1]]
        store.remember_many({"text": text, "namespace": "a"} for text in texts)
        fill(store, UNRELATED[8:], "b")
    monkeypatch.setenv("MEMTEND_EMBEDDER_MODEL", "far")
    monkeypatch.setenv("MEMTEND_EMBEDDER_URL", endpoint.url)
    server = serve(embedder=None)
    page = browse(server)
    page.goto("/database")
    shown = page.locator("#live-operations")

    def move():
        press(page, "Re-embed")
        page.get_by_label("Namespace, with").fill("a")
        page.get_by_role("combobox", name="Model").select_option(MODEL)
        press(page, "Start")

    endpoint.pause_at = 1
    move()
    expect(shown).to_contain_text("64 of 129")
    press(shown, "Cancel")
    expect(page.locator(":root.busy")).to_have_count(0)
    endpoint.resume.set()
    expect(shown).to_contain_text("cancelled")
    assert endpoint.texts == UNRELATED[:1]
    endpoint.pause_at, endpoint.refuse_at = None, 2
    move()
    expect(shown).to_contain_text(re.compile(r"failed[\s\S]*401"))
    assert server.store.embedding_status().namespaces == [("a", "words"), ("b", "words")]
    endpoint.refuse_at = None
    server.store.run_embedding_jobs(patient=False)  # as a worker would, with no operation to follow
    expect(page.locator("#live-embedding")).to_contain_text(f"{MODEL} serves 1 namespace")
