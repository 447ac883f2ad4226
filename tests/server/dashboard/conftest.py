import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]

expect.set_options(timeout=30_000)


# Playwright keeps an event loop running, which other modules' tests must not inherit.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def browse(browser):
    """Open a page on a server. Any error in the console, as from the content policy, fails the test.

    Name it after the server, so that the page closes first.
    """
    contexts, errors = [], []

    def open_page(server, token=None, *, expected=(), **options):
        contexts.append(browser.new_context(base_url=server.url, reduced_motion="reduce", **options))
        page = contexts[-1].new_page()

        def note(message):
            if message.type == "error" and not any(f"status of {code}" in message.text for code in expected):
                errors.append(message.text)

        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(str(error)))
        if token:
            page.goto("/")
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            page.wait_for_url("/")
        else:
            page.goto(server.link)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
