"""The Benchmarks page and the reference studies, in a real browser."""

import gzip
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import core
from core.paper.profiles import references
from tests.browser.steps import headline, settled, visit

PROFILES = references().profiles


@pytest.fixture(scope="module")
def own_home(new_home):
    return new_home()


@pytest.fixture(scope="module")
def address(serve, own_home):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("WORTHIT_DATA_DIR", raising=False)
        return serve(home=own_home)


def test_table_1_keeps_our_scores_apart_from_the_published_and_opens_a_study(page, address):
    visit(page, f"{address}/benchmarks", "table")
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name="CR", exact=True))
    ours = next(p for p in core.report("cr").curves if (p.embedding, p.fraction) == ("bert", 1))
    expect(row.locator("td:not(.shaded)").nth(1)).to_contain_text(f"{ours.score:.1f}")
    expect(row.locator("td.shaded").first).to_have_text("88.5")
    row.get_by_role("link").click()
    expect(page.locator(".wi-kicker")).to_contain_text("CR · Does this dataset need BERT?")
    settled(page)


def test_every_section_draws(page, address):
    visit(page, f"{address}/benchmarks?section=curves&study=sample", ".vega-embed")
    expect(page.locator(".vega-embed")).to_have_count(len(PROFILES))
    for section, says in {
        "Language": "The paper found 19 of 21",
        "Your study": "Sample reviews reads most like",
        "Costs": "times as long as GloVe",
        "Why random works": "With 4 observations",
    }.items():
        page.get_by_role("radio", name=section).click()
        expect(headline(page)).to_contain_text(says)
        settled(page)
    visit(page, f"{page.url}&observations=4096", ".vega-embed")
    expect(headline(page)).to_contain_text(re.compile(r"4,096 observations.* 0\.\d% larger"))


def test_a_reference_opens_without_its_text_or_models(page, address):
    for path in ("curves", "slices"):
        visit(page, f"{address}/{path}?study=cr", ".vega-embed")
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
    visit(page, f"{address}/playground?study=cr", ".wi h1")
    expect(headline(page)).to_contain_text("bundled without their models")


def test_one_click_brings_a_references_text(page, address, own_home):
    folder = Path(os.environ.get("WORTHIT_DATA_DIR", "no data"), "sentence")
    if not (files := list(folder.glob("TREC.*"))):
        pytest.skip("WORTHIT_DATA_DIR has no TREC")
    # As if downloaded before: the checksums hold, so the click needs no network.
    downloads = own_home / "cache" / "datasets" / "sentence"
    downloads.mkdir(parents=True)
    for file in files:
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        (downloads / file.name.removesuffix(".gz")).write_bytes(content)
    visit(page, f"{address}/examples?study=trec&q=Denver", ".wi h1")
    expect(page.locator(".wi-card")).to_have_count(0)
    page.get_by_role("button", name="Fetch the text").click()
    expect(page.locator(".wi-card").first).to_contain_text("Aspen")
    expect(page.get_by_role("link", name="Edit it in the Playground")).to_have_count(0)
