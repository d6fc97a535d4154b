"""What only a browser shows of the browsing pages: drawn charts, clicks on them, links and layout."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import core
from tests.browser.steps import headline, settled, visit


@pytest.fixture(scope="module")
def address(serve, task_studies):
    return serve(home=task_studies)


def test_a_deep_link_is_the_first_visit(page, address):
    visit(page, f"{address}/examples?study=sample&example=7", ".wi-card")
    expect(page.locator(".wi-card")).to_have_count(1)
    expect(page.locator(".wi-meta")).to_contain_text("#7 ")


@pytest.mark.parametrize("study", ["sample-entities", "similarity"])
def test_every_page_draws(page, address, study):
    has_curves = study != "similarity"  # which has one training size
    visit(page, f"{address}/curves?study={study}", ".vega-embed .mark-symbol path" if has_curves else "table")
    page.get_by_role("link", name="Slices").click()
    expect(page.get_by_role("columnheader", name="Change (Abs)")).to_be_visible()
    expect(page.locator(".vega-embed .mark-rect path").first).to_be_attached()
    settled(page)
    page.get_by_role("link", name=re.compile("Examples$")).click()
    expect(page.locator(".wi-card")).to_have_count(12)
    for metric in ("Ambiguity", "Unseen words"):
        before = page.locator(".wi-meta").first.inner_text()
        page.get_by_role("radio", name=metric).click()
        expect(page.locator(".wi-meta").first).not_to_have_text(before)
        settled(page)
    expect(page).to_have_url(re.compile(f"study={study}(&|$)"))
    assert page.locator(".wi-card").first.locator(".wi-text").count() == 1 + (study == "similarity")


def test_a_slice_opens_its_examples_from_its_link_and_its_bar(page, address):
    low, high = next(
        (row.n_low, row.n_high) for row in core.report("sample").slices if row.metric == "complexity"
    )
    visit(page, f"{address}/slices?study=sample", ".vega-embed")
    page.get_by_role("link", name=re.compile("more complex")).click()
    expect(headline(page)).to_contain_text(f"these {high} examples")
    visit(page, f"{address}/slices?study=sample", ".vega-embed")
    page.locator(".vega-embed").first.locator(".mark-rect path").nth(0).click(position={"x": 2, "y": 4})
    expect(headline(page)).to_contain_text(f"these {low} examples")


def test_filters_live_in_the_url_and_fill_the_download(page, address, tmp_path):
    visit(page, f"{address}/examples?study=sample&right=bert", ".wi-card")
    page.get_by_role("button", name="Right or wrong").click()
    page.locator(".st-key-url-wrong").get_by_text("Random").click()
    expect(page).to_have_url(re.compile("wrong=random"))
    visit(page, page.url, ".wi-card")
    for card in page.locator(".wi-card").all():
        states = [square.get_attribute("aria-label") for square in card.locator(".wi-square").all()]
        assert (states[0], states[2]) == ("right", "wrong")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(tmp_path / "examples.csv")
    frame = pd.read_csv(tmp_path / "examples.csv")
    assert ((frame["bert"] == frame["label"]) & (frame["random"] != frame["label"])).all()
    expect(headline(page)).to_contain_text(f"these {len(frame)} examples")

    page.get_by_test_id("stPagination").first.get_by_text("2", exact=True).click()
    expect(page.locator(".wi-meta").first).to_contain_text(f"#{frame['example'][12]} ")


def test_a_confusion_cell_filters_the_cards(page, address):
    visit(page, f"{address}/examples?study=sample&model=random&matrix=true", ".vega-embed .mark-rect path")
    figure = page.locator(".vega-embed .role-mark.mark-text text").nth(1)
    count = figure.text_content()
    figure.click()
    expect(page).to_have_url(re.compile("label=negative.*predicted=positive"))
    expect(headline(page)).to_contain_text(f"these {count} examples")
    page.get_by_role("button", name="Clear filters").click()
    expect(headline(page)).to_contain_text("Of 320 test examples")


def test_the_picker_changes_the_study_and_drops_the_filters(page, address):
    visit(page, f"{address}/examples?study=sample&q=the", ".wi-card")
    page.get_by_test_id("stSidebar").get_by_role("combobox").click()
    page.get_by_role("option", name="sample-entities").click()
    expect(page.locator(".wi-box").first).to_be_visible()
    expect(page).to_have_url(f"{address}/examples?study=sample-entities")


def test_markup_in_the_data_stays_text(page, address):
    visit(page, f"{address}/examples?study=markup&metric=ambiguity&predicted=%24a%24+**b**", ".wi-card")
    expect(page.get_by_role("button", name="said $a$ **b**")).to_be_visible()
    words = page.locator(".wi-card").first.locator(".wi-word > span").all_text_contents()
    assert "".join(words).startswith("<imgsrc=x>$5and$9")
    assert page.get_by_test_id("stMain").locator(".wi img, .katex").count() == 0


def test_table_1_keeps_our_scores_apart_from_the_published_and_opens_a_study(page, address):
    visit(page, f"{address}/benchmarks", "table")
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name="CR", exact=True))
    ours = next(p for p in core.report("cr").curves if (p.embedding, p.fraction) == ("bert", 1))
    expect(row.locator("td:not(.shaded)").nth(1)).to_contain_text(f"{ours.score:.1f}")
    expect(row.locator("td.shaded").first).to_have_text("88.5")
    row.get_by_role("link").click()
    expect(page.locator(".wi-kicker")).to_contain_text("CR · Accuracy on 754 test rows")
    settled(page)


def test_a_line_of_a_card_breaks_only_at_a_space(page, address):
    page.set_viewport_size({"width": 600, "height": 900})
    visit(page, f"{address}/examples?study=sample&metric=unseen&q=n't", ".wi-card")
    drops = page.locator(".wi-word").evaluate_all(
        """words => words.flatMap((word, n) => word.innerText == "n't"
            ? [word.getBoundingClientRect().top - words[n - 1].getBoundingClientRect().top] : [])"""
    )
    assert drops and max(map(abs, drops)) < 5


def entries(page):
    return page.evaluate("history.length")


def test_one_action_is_one_history_entry(page, address):
    visit(page, f"{address}/?study=cr&margin=8", ".wi-banner")
    start, verdict = entries(page), headline(page).inner_text()
    assert start == 2  # the blank tab, and this
    page.get_by_role("link", name="Curves").click()
    expect(page).to_have_url(f"{address}/curves?study=cr")
    settled(page)
    page.go_back()
    expect(page).to_have_url(f"{address}/verdict?study=cr&margin=8")
    expect(headline(page)).to_have_text(verdict)

    filtered = f"{address}/examples?study=sample&q=the&right=bert&half=high"
    visit(page, filtered, ".wi-card")
    page.get_by_role("button", name="Clear filters").click()
    expect(headline(page)).to_contain_text("Of 320 test examples")
    page.go_back()
    expect(page).to_have_url(filtered)


def test_the_menu_fits_and_offers_the_diagnostic_where_there_is_one(page, address):
    page.set_viewport_size({"width": 1280, "height": 720})
    for study, offered in (("sample", 0), ("nli", 1)):
        visit(page, f"{address}/curves?study={study}", ".wi h1")
        page.get_by_role("button", name="The paper").click()
        expect(page.get_by_role("menuitem", name="Benchmarks")).to_be_visible()
        expect(page.get_by_role("menuitem", name="Diagnostic")).to_have_count(offered)


def test_a_chart_keeps_its_toolbar_off_the_controls(page, address):
    visit(page, f"{address}/curves?study=sample", ".vega-embed .mark-symbol path")
    page.locator(".vega-embed").first.hover()
    toolbar, control = page.get_by_test_id("stElementToolbar").first, page.locator(".st-key-url-axis")
    toolbar.evaluate("async each => void await Promise.allSettled(each.getAnimations().map(a => a.finished))")
    assert toolbar.bounding_box()["y"] >= control.bounding_box()["y"] + control.bounding_box()["height"]


def test_cards_wrap_at_their_own_width_and_the_next_page_starts_at_its_top(page, address):
    page.set_viewport_size({"width": 1280, "height": 720})
    visit(page, f"{address}/examples?study=sample&sort=highest", ".wi-arc")
    assert page.locator(".wi-text").evaluate_all(
        "all => all.every(each => each.scrollWidth <= each.clientWidth + 12)"
    )
    page.get_by_test_id("stPagination").last.get_by_text("2", exact=True).click()
    expect(page).to_have_url(re.compile("page=2"))
    settled(page)
    expect(page.locator(".wi-card").first).to_be_in_viewport()


def test_a_phone_shows_the_page_that_was_chosen_with_its_whole_legend(page, address):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, f"{address}/verdict?study=sample", ".wi h1")
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name="Curves").click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    names = page.locator(".wi-legend > span")
    expect(names).to_have_count(5)
    assert names.evaluate_all("all => all.every(each => each.getBoundingClientRect().right < 390)")

    visit(page, f"{address}/playground?study=nli", ".wi h1")
    page.get_by_role("button", name="Ask the models").click()
    assert page.locator(".wi-live .wi-text").first.bounding_box()["width"] > 280
