import json
import shutil
from pathlib import Path

import pytest

HOSTILE = "</script><script>window.ran=1</script><img/src=x/onerror=window.ran=1>"


@pytest.fixture
def files():
    rows = [
        {
            "id": f"u{i}",
            "speaker": f"s{i % 7}",
            "reference": "one two three " * 9,
            "hypothesis": heard,
        }
        for i in range(3000)
        for heard in ["one too three " * (i % 9) + "one two three " * (9 - i % 9)]
    ]
    rows.append({"id": HOSTILE, "speaker": HOSTILE, "reference": HOSTILE, "hypothesis": "|*x*"})
    Path("r.json").write_text("\n".join(map(json.dumps, rows)))
    return "r.json", "r.json", "--verbatim"


def test_markdown_keeps_text_as_text(run, files):
    page = run("score", *files, "--format", "markdown").stdout
    assert page.startswith("### WER ") and "| two | too |" in page
    assert "<" not in page and "&#60;script" in page


def test_the_report_in_a_browser(run, files):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    run("score", *files, "--report", "r.html")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(offline=True)
        events = []
        page.on("pageerror", lambda error: events.append(str(error)))
        page.on("request", lambda request: events.append(request.url))
        page.goto(url := Path("r.html").resolve().as_uri())
        first_row = page.locator("#utterances tbody tr").first.locator("td")

        assert page.inner_text("#shown") == "50 of 3001 shown"
        assert first_row.nth(3).inner_text() == "8"
        page.click("th[data-key=errors] button")
        assert first_row.nth(3).inner_text() == "0"
        page.click("#more")
        assert page.locator("#utterances tbody tr").count() == 100
        assert page.locator("#heat td[title^='two heard as too']").inner_text() == "11991"
        page.fill("#search", "ONERROR")
        assert page.inner_text("#shown") == "1 of 1 shown"
        assert first_row.first.inner_text() == HOSTILE
        assert page.evaluate("window.ran") is None and events == [url]
