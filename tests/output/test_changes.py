import json
import shutil
from pathlib import Path

import pytest
from helpers import objects

HOSTILE = "<img/src=x/onerror=window.ran=1>"
SCORE = ("score", "new.json", "new.json", "--verbatim", "--baseline", "old.json")


def write(*rows):
    """Each row is an id, a speaker, a reference, and the baseline's and this run's hypotheses."""
    for name, side in ("old.json", 3), ("new.json", 4):
        keys = "id", "speaker", "reference", "hypothesis"
        lines = (json.dumps(dict(zip(keys, [*row[:3], row[side]], strict=True))) for row in rows)
        Path(name).write_text("\n".join(lines))


@pytest.fixture
def runs():
    write(
        *((f"u{i}", "ann", "the cat sat", "the cat sat", "the hat sat") for i in range(10)),
        ("worst", "ann", "on the mat", "on the mat", f"{HOSTILE} on mat"),
        ("mended", "bob", "a dog's day", "a dogs day", "a dog's day"),
        ("same", "cy", "at last", "at least", "at least"),
    )


def test_text(run, runs):
    page = run(*SCORE, "--fail-if-worse", status=1).stdout
    assert page.startswith("Gate failed: WER 34.21%")
    assert "11 utterances worse and 1 better; 1 speaker worse and 1 better" in page
    lines = [" ".join(line.split()) for line in page.splitlines()]
    for title, expected in {
        "Speakers that got worse": ["speaker baseline this run errors", "ann 0.00% 36.36% +12"],
        "Speakers that got better": ["speaker baseline this run errors", "bob 33.33% 0.00% -1"],
        "Confusions that grew": ["reference hypothesis baseline this run", "cat hat 0 10"],
        "Utterances that got worse": ["worst: from 0 to 2 errors"],
        "Utterances that got better": [
            "mended: from 1 to 0 errors",
            "reference a [dog's] day",
            "baseline a [dogs] day",
            "this run a [dog's] day",
        ],
    }.items():
        assert lines[lines.index(title) + 1 :][: len(expected)] == expected
    assert run(*SCORE).stdout.startswith("WER")


def test_markdown(run, runs):
    page = run(*SCORE, "--max-error-rate", 30, "--format", "markdown", status=1).stdout
    assert page.startswith("### Gate failed: WER") and "above the limit of 30%" in page
    assert "| u0 | 0 to 1 | the <b>cat</b> sat | the <b>cat</b> sat | the <b>hat</b> sat |" in page
    assert "<img" not in page and "&#60;img" in page


def test_json(run, runs):
    [figures] = objects(run(*SCORE, "--fail-if-worse", "--format", "json", status=1))
    baseline, own = figures["baseline"], figures["by_utterance"]
    assert len(figures["failed_gates"]) == 1 and len(baseline["changed_utterances"]) == 12
    assert baseline["changed_utterances"][-1] == {
        "id": "mended",
        "baseline_errors": 1,
        "errors": 0,
        "reference_length": 3,
        "reference": "a dog's day",
        "baseline_hypothesis": "a dogs day",
        "hypothesis": "a dog's day",
    }
    assert [change["speaker"] for change in baseline["changed_speakers"]] == ["ann", "bob"]
    grown = {"reference": "cat", "hypothesis": "hat", "baseline_count": 0, "count": 10}
    assert baseline["grown_confusions"][0] == grown
    assert len(own) == 13 and (own[-1]["id"], own[-1]["error_rate"]) == ("same", 50)
    for key in ("substitutions", "deletions", "insertions", "reference_length"):
        assert sum(counts[key] for counts in own) == figures[key]


def test_a_long_utterance_is_shown_where_the_runs_differ(run):
    words = [f"w{i}" for i in range(1000)]
    said = " ".join(words)
    write(("u", "s", said, said, said.replace(" w500 ", " ")), ("v", "s", "", "", "noise"))
    page = run(*SCORE).stdout
    assert "w499 [w500] w501" in page and "w499 [*] w501" in page and "[noise]" in page
    assert "w400" not in page and "w600" not in page


def test_the_comparison_in_a_browser(run, runs):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    run(*SCORE, "--fail-if-worse", "--report", "r.html", status=1)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(offline=True)
        errors = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(Path("r.html").resolve().as_uri())
        cells = page.locator("#utterances tbody tr").first.locator("td")

        assert page.inner_text("h1").startswith("Gate failed: WER")
        assert {"Speakers that got worse", "Confusions that grew"} < {
            *page.locator("h2").all_inner_texts()
        }
        assert (cells.nth(0).inner_text(), cells.nth(5).inner_text()) == ("worst", "+2")
        page.click("th[data-key=change] button")
        assert (cells.nth(0).inner_text(), cells.nth(5).inner_text()) == ("mended", "-1")
        assert cells.locator(".side").all_inner_texts() == ["baseline", "this run"]
        assert cells.locator(".S").all_inner_texts() == ["dog's\ndogs"]
        assert page.evaluate("window.ran") is None and not errors
