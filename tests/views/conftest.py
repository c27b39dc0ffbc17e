import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Opens a file offline at a phone's width. It may load nothing else, nor log any error."""
    unwanted = []

    def opened(file, **options):
        page = browser.new_page(offline=True, **{"viewport": PHONE, **options})
        page.on("request", lambda request: request.url == file.as_uri() or unwanted.append(request))
        page.on("console", lambda message: unwanted.append(message.text))
        page.goto(file.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    yield opened
    assert unwanted == []
