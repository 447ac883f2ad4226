"""The Review page does what it showed, in a real browser."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from memtend.service.reviews import Reviews
from tests.server.dashboard.test_pages import press, told
from tests.tasks.rivals import Rivals, requeue
from tests.tasks.scene import UNRELATED, notes_file, texts_in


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
    told(page, "has changed since it was shown")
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
    page.get_by_role("link", name="Show only the 2 likely fixes").click()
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
