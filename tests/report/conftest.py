import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens report.html offline. No error may be logged, and nothing else requested."""
    page, faults = browser.new_page(offline=True), []
    url = (tmp_path / "report.html").as_uri()
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda request: request.url == url or faults.append(request))
    yield lambda: page.goto(url, timeout=120_000) and page
    page.close()
    assert faults == []
