"""The Verdict page and the HTML report in a real browser."""

import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import core
from tests.pages import open_page, text


@pytest.fixture(scope="module")
def own_home(new_home, task_studies):
    home = new_home()
    shutil.copytree(task_studies / "studies", home / "studies")
    return home


@pytest.fixture(scope="module")
def address(serve, own_home):
    return serve(home=own_home)


@pytest.fixture(autouse=True)
def usual_terms(own_home):
    """A bundled study keeps what an earlier test has typed."""
    for file in own_home.glob("**/review/terms.json"):
        file.unlink()


def visit(page, url):
    page.goto(url)
    expect(page.locator(".wi h1")).to_be_visible()
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    expect(page.get_by_test_id("stException")).to_have_count(0)


def enter(page, label, value):
    page.get_by_role("spinbutton", name=label).fill(value)
    page.get_by_role("spinbutton", name=label).press("Enter")


def test_the_home_page_is_the_verdict_and_loads_nothing_from_elsewhere(page, address):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    visit(page, f"{address}/?study=sample")
    expect(page.locator(".wi-banner")).to_contain_text(core.report("sample").recommendation.trade)
    expect(page.locator(".vega-embed svg.marks")).to_have_count(1)
    assert [url for url in requested if url.startswith("http") and not url.startswith(address)] == []


def test_the_users_terms_change_the_answer_and_live_in_the_url(page, address):
    visit(page, f"{address}/verdict?study=sample&margin=nan&target=-4&label_price=x")
    expect(page.locator(".wi h1")).to_contain_text("Use BERT-base")
    enter(page, "Most ms a row", "10")
    expect(page.locator(".wi-banner")).to_contain_text("Over your budget")
    enter(page, "Most ms a row", "")
    expect(page.locator(".wi h1")).to_contain_text("Use BERT-base")
    enter(page, "Margin", "15")
    expect(page.get_by_text("Not worth it")).to_be_visible()
    enter(page, "Price of a machine hour", "0")
    expect(page.get_by_text("costs no more to run")).to_be_visible()
    page.get_by_role("combobox", name="What matters").click()
    page.get_by_role("option", name="MCC").click()
    expect(page).to_have_url(re.compile("score=mcc"))
    visit(page, page.url)
    expect(page.locator(".wi-banner")).to_contain_text(
        core.report("sample", margin=15, score="mcc").recommendation.trade
    )


def test_a_slice_of_the_users_own_column_opens_its_examples(page, address):
    group = next(g for g in core.report("sample").groups if (g.by, g.name) == ("column:style", "negation"))
    for url, link in (
        ("verdict?study=sample&gain=true", "negation"),
        ("slices?study=sample&by=column:style", "negation"),
    ):
        visit(page, f"{address}/{url}")
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.locator(".wi h1")).to_contain_text(f"these {group.size} examples")


def test_the_downloaded_report_opens_offline(page, address, own_home, tmp_path, monkeypatch):
    study = "markup"
    monkeypatch.setenv("WORTHIT_HOME", str(own_home))
    report = core.report(study, margin=7)
    visit(page, f"{address}/verdict?study={study}&margin=7")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report", exact=True).click()
    download.value.save_as(tmp_path / "report.html")
    page.context.set_offline(True)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".wi-banner")).to_contain_text(report.recommendation.trade)
    for said in (report.dataset.fingerprint, "worthit run markup.csv", "Learning curves"):
        expect(page.locator("main")).to_contain_text(said)
    assert page.locator("svg").count() >= 4
    assert (len(requested), page.locator("script, img").count()) == (1, 0)


def test_own_predictions_join_every_page(page, address, own_home, tmp_path, monkeypatch):
    core.export_examples(own_home / "studies" / "markup", tmp_path / "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv")[["text", "bert"]].rename(columns={"bert": "prediction"})
    rows[1:].to_csv(tmp_path / "live.csv", index=False)
    visit(page, f"{address}/studies")
    page.locator(".st-key-study-Compare-markup button").click()
    dialog = page.get_by_role("dialog")
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    dialog.locator("input[type=file]").set_input_files(tmp_path / "live.csv")
    dialog.get_by_role("button", name="Compare").click()
    expect(dialog).to_contain_text("live.csv: It has no prediction for 1 of")
    dialog.get_by_text("Allow missing rows", exact=True).click()
    dialog.get_by_role("button", name="Compare").click()
    expect(dialog).to_have_count(0)
    monkeypatch.setenv("WORTHIT_HOME", str(own_home))
    for name in ("curves", "slices", "examples"):
        assert "Your model" in text(open_page(f"{name}?study=markup&seed=1&against=own-your-model"))


def test_a_download_straight_after_typing_is_what_the_page_then_shows(page, address):
    visit(page, f"{address}/verdict?study=sample")
    page.get_by_role("spinbutton", name="Margin").fill("15")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report", exact=True).click()
    assert "Not worth it" in download.value.path().read_text(encoding="utf-8")
    expect(page.get_by_text("Not worth it")).to_be_visible()


def luminance(colour):
    red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour)[:3])
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_dark_from_the_menu_reaches_the_charts_and_the_next_link(page, address):
    def colour(element, part):
        return luminance(element.evaluate(f"each => getComputedStyle(each).{part}"))

    visit(page, f"{address}/verdict?study=sample&gap=true")
    page.get_by_test_id("stMainMenuButton").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    expect(page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(18, 21, 28)")
    result = page.locator(".vega-embed text[font-size='22px']")
    expect(result).to_have_css(
        "fill", page.locator(".wi h1").evaluate("each => getComputedStyle(each).color")
    )
    visit(page, f"{address}/studies")
    expect(page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(18, 21, 28)")
    button = page.get_by_test_id("stBaseButton-primary").first
    assert (colour(button, "color") + 0.05) / (colour(button, "backgroundColor") + 0.05) >= 4.5
