"""The page as Chromium shows and prints it."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from drotheory.cli import app

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")

RECORD = Path(__file__).parents[2] / "checks" / "verdicts.json"
#: `drotheory audit` of two epochs on the digits, rounded to four figures.
AUDIT = Path(__file__).with_name("audit.json")
MARKUP = "\"'></title></pre><img src=a.png><script>document.title='ran'</script><u>{{ 7 * 7 }}</u>"
USERS = f"""
from drotheory import verify as v
MARKUP = {MARKUP!r}

def false(label, x):
    return v.lt(x, 0)
false.__doc__ = "doc" + MARKUP + r" $\\text{{<u>math</u>}}$ " + "w" * 300 + " $" + "x" * 300 + "$"
false = v.claim(
    "id" + MARKUP + "i" * 200,
    label=v.choices("witness" + MARKUP),
    x=v.choices(10**200),
    repair="repair" + MARKUP,
)(false)

@v.claim(x=v.choices(1))
def raises(x):
    raise KeyError("error<u>" + "e" * 300)
"""


def report(out, *arguments):
    arguments = ["report", "--out", out, "--jobs", 1, *arguments]
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
    return out.as_uri()


@pytest.fixture(scope="module")
def urls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "mine.py").write_text(USERS)
    audit = json.loads(AUDIT.read_bytes())
    audit["run"] |= {"name": "run" + MARKUP, "data": "<u>data</u>"}
    (folder / "audit.json").write_text(json.dumps(audit))
    return {
        "papers": report(
            folder / "papers.html", "--verdicts", RECORD, "--audit", AUDIT, "--no-figures"
        ),
        "users": report(folder / "users.html", folder / "mine.py", "--audit", folder),
    }


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser):
    # The page's own policy is set aside, so that it cannot hide a fault in the escaping.
    with browser.new_context(offline=True, bypass_csp=True) as context:
        yield context.new_page()


@pytest.mark.parametrize("which", ["papers", "users"])
def test_it_asks_for_nothing_outside_and_every_link_lands(page, urls, which):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(urls[which])
    assert [url for url in asked if not url.startswith("data:")] == [urls[which]]
    ids = page.eval_on_selector_all("[id]", "all => all.map(e => '#' + e.id)")
    links = page.eval_on_selector_all("a", "all => all.map(e => e.getAttribute('href'))")
    assert len(ids) == len(set(ids))
    assert set(links) < set(ids)


def test_its_font_and_images_load_under_its_own_policy(browser, urls):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(urls["users"])
        fonts = page.evaluate("document.fonts.ready.then(all => [...all].map(f => f.status))")
        assert fonts == ["loaded"]
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 6


def test_users_markup_stays_text(page, urls):
    page.goto(urls["users"])
    assert page.title() == "Verdicts on mine.py"
    assert page.locator("script, u, img:not(figure > img)").count() == 0
    text = page.inner_text("body")
    for place in ("doc", "id", "repair", "witness", "run"):
        assert place + MARKUP in text
    assert "error<u>" in text
    assert "<u>data</u>" in text
    assert page.locator("article mtext").first.text_content() == "<u>math</u>"


@pytest.mark.parametrize("which", ["papers", "users"])
def test_nothing_overflows_sideways(page, urls, which):
    page.goto(urls[which])
    for width in (320, 390, 700, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 670)])
def test_the_papers_formulas_fit_a_phone_and_a_sheet_without_scrolling(page, urls, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(urls["papers"])
    wide = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
    assert page.eval_on_selector_all(".display, .statement, .witness, .table", wide) == []


def test_a_fraction_is_stacked_and_a_root_stretches_over_it(page, urls):
    page.goto(urls["papers"])
    roots = page.locator('[id="claim-weight-decay.norm"] msqrt:has(mfrac):visible').all()
    assert roots  # in the author's words, and in the formula
    for root in roots:
        above, below = (part.bounding_box() for part in root.locator("mfrac > *").all())
        assert above["y"] + above["height"] < below["y"]
        assert root.bounding_box()["height"] > above["height"] + below["height"]


def test_it_prints_every_statement_without_javascript(browser, urls):
    from pypdfium2 import PdfDocument

    with browser.new_context(offline=True, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(urls["papers"])
        sheets = [sheet.get_textpage().get_text_range() for sheet in PdfDocument(page.pdf())]
    assert "False statements" in sheets[0]
    ids = [entry["id"] for entry in json.loads(RECORD.read_bytes())["claims"]]
    assert len(sheets) < len(ids)
    assert [id for id in ids if id not in "".join(sheets)] == []
