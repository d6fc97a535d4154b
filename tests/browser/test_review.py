"""From a suspect row to a corrected file, a second study and their diff; and filters as a browser meets them."""

import re

import pytest
from playwright.sync_api import expect

import core
from tests.browser.steps import headline, settled, visit
from tests.tickets import COPIES, FLIPPED, read_csv, tickets


@pytest.fixture(scope="module")
def address(serve, new_home):
    home = new_home()
    tickets().to_csv(home / "tickets.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        options = core.ReadOptions(text="message", label="queue")
        core.run(home / "tickets.csv", options=options, preset="look", embeddings=["tfidf"], fractions=[1])
    return serve(home=home)


def downloaded(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(folder / "download.csv")
    return read_csv(folder / "download.csv")


def test_from_a_suspect_row_to_the_diff_of_a_second_study(page, address, tmp_path):
    visit(page, f"{address}/review?study=tickets", ".wi-card")
    for button, tally in (
        ("Accept", "1 relabelled."),
        ("Accept", "2 relabelled."),
        ("Keep", "1 kept."),
        ("Undo", "2 relabelled."),
        ("Drop", "1 dropped."),
    ):
        # Its key works only once the button is drawn, which may be after the card.
        page.get_by_role("button", name=button).click(trial=True)
        page.keyboard.press(button[0].lower())
        expect(page.get_by_text(f"{tally} Your own file")).to_be_visible()
        settled(page)
    corrected, given = downloaded(page, "Corrected data", tmp_path), tickets()
    kept = given[given["id"].isin(corrected["id"])].reset_index(drop=True)
    assert len(corrected) == len(given) - 1 and corrected.drop(columns="queue").equals(
        kept.drop(columns="queue")
    )
    changed = corrected["id"][corrected["queue"] != kept["queue"]]
    assert len(changed) == 2 and set(changed) <= set(given["id"][[*FLIPPED, COPIES[1]]])

    page.get_by_role("button", name="Start a study of it").click()
    expect(page).to_have_url(re.compile("before=tickets&after=tickets-v2"))
    expect(page.get_by_text("238 shared rows: 2 relabelled and 1 removed.")).to_be_visible(timeout=300_000)
    expect(page.get_by_text("The new labels account for +0.8")).to_be_visible()


def test_a_download_straight_after_typing_is_what_the_page_then_shows(page, address, tmp_path):
    visit(page, f"{address}/examples?study=tickets", ".wi-card")
    for box, typed in (("Text contains", "refund"), ("Text matches", "pl.ase")):
        if box == "Text matches":
            page.get_by_role("button", name="Pattern or column").click()
        page.get_by_role("textbox", name=box).press_sequentially(typed)
        frame = downloaded(page, "Download", tmp_path)
        assert frame["text"].str.contains(typed).all()
        expect(headline(page)).to_contain_text(f"these {len(frame)} examples")
        settled(page)


def test_a_download_waits_for_the_filter_however_slow_the_server_is(page, address, tmp_path):
    visit(page, f"{address}/examples?study=tickets", ".wi-card")
    page.evaluate(
        """() => {
          const send = WebSocket.prototype.send
          WebSocket.prototype.send = function (message) {
            WebSocket.prototype.send = send
            setTimeout(() => send.call(this, message), 5000)
          }
        }"""
    )
    page.get_by_role("textbox", name="Text contains").press_sequentially("refund")
    assert downloaded(page, "Download", tmp_path)["text"].str.contains("refund").all()


def test_each_change_of_the_filters_is_one_step_back(page, address):
    visit(page, f"{address}/examples?study=tickets&q=the&where=stars+>+1&half=high", ".wi-card")
    shown = [headline(page).inner_text()]
    for button in ("stars > 1", "Clear filters"):
        page.get_by_role("button", name=button).click()
        expect(headline(page)).not_to_have_text(shown[-1])
        settled(page)
        shown.append(headline(page).inner_text())
    for earlier in shown[-2::-1]:
        page.go_back()
        expect(headline(page)).to_have_text(earlier)
