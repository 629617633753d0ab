import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program

_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=_QUIET.split())


@pytest.fixture
def page(browser):
    """A tab that fails the test if it logs an error or asks another host for anything.

    `page.expected` holds texts of console messages that the test provokes on purpose.
    """
    page, complaints, addresses = browser.new_page(viewport={"width": 1400, "height": 900}), [], []
    page.expected = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("dialog", lambda dialog: complaints.append(dialog.message) or dialog.dismiss())
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    page.close()
    assert [text for text in complaints if not any(part in text for part in page.expected)] == []
    assert [url for url in addresses if not url.startswith(("http://127.0.0.1:", "file:"))] == []
