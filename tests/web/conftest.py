"""A real browser, watched for console errors and for requests to any other host."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

# Without these, Chromium calls its maker's servers by itself.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    executable = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if executable is None:
        pytest.skip("the page's tests need chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def visit(browser, server_url):
    """Opens the page at a link: `visit("#dice?expr=d6")`. The test fails on anything that the watch sees."""
    faults, pages = [], []

    def open_page(link="", base=f"{server_url}/", **options):
        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"], **options)
        pages.append(page)
        page.on("console", lambda said: said.type in ("error", "warning") and faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith((base, "blob:")) or faults.append(sent.url))
        page.goto(base + link)
        expect(page.locator(".results:visible")).to_have_attribute("aria-busy", "false")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
