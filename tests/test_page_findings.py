"""The pages agree with each other, and leave out what has nothing to say."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import vl_convert
from bs4 import BeautifulSoup

import core
from core.analysis.classes import LabelGap
from core.analysis.decision import Decision, Terms
from core.analysis.intervals import Estimate
from core.analysis.ladder import CASCADE
from core.corpus import Example
from core.reporting import ladder, ladder_charts, live_cards, slice_tables, verdict
from core.reporting.labels import free_sides
from core.reporting.markup import Cell, Table, html
from core.reporting.wording import signed
from core.shipping.serving.live import Explained
from core.store.library import open_study
from core.tasks.answers import Answer
from tests.pages import charts, headline, open_page, select, text

MARKUP = '<img src=x> & "a_b"'


@pytest.fixture(autouse=True)
def no_text_at_hand(monkeypatch):
    monkeypatch.delenv("WORTHIT_DATA_DIR", raising=False)


def decision(name):
    return Decision(open_study(name), Terms())


@pytest.mark.parametrize("name", ["cr", "trec", "stsb"])
def test_slices_opens_on_the_verdicts_two_or_says_why_not(name):
    found, page = decision(name), open_page(f"slices?study={name}")
    chosen = {box.value for box in page.main.selectbox}
    missing = [found.ladder.rungs[key].name for key in found.pair if key not in chosen]
    said = text(page, ".wi-lede")
    assert f"Verdict compares {missing[0]}, which" in said if missing else "Verdict" not in said


def test_the_cost_charts_axis_spans_the_scores_and_not_zero():
    spec = ladder_charts.score_against_cost(decision("cr"), "latency").to_dict()
    axes = BeautifulSoup(vl_convert.vegalite_to_svg(spec), "html.parser").select(".role-axis-label")
    assert min(float(tick.get_text()) for tick in axes[-1].select("text") if tick.get_text()) > 50


def test_a_name_keeps_off_the_margins_line():
    assert free_sides([("first", 0, 0)], [], level=2) == ["above"]


def test_a_cascade_that_hands_on_nothing_is_not_shown():
    found = decision("conll2003")
    assert "Cascade" in ladder.table(found).html()
    found.ladder.rungs[CASCADE] = replace(found.ladder.rungs[CASCADE], handed_on=0.0)
    assert "cascade" not in f"{ladder.table(found).html()}{ladder.note(found)}"


def test_a_slice_has_no_share_of_the_gain_unless_its_lead_is_clear():
    found = decision("sample")
    for lead, has_share in ((Estimate(2, -1, 5), False), (Estimate(2, 1, 5), True)):
        for share, shown in ((0.46, ">46%<"), (4.6, ">all<")):
            group = replace(found.groups[0], lead=lead, share_of_gap=share)
            assert (shown in slice_tables.groups_table(found.study, [group], *found.pair).html()) == has_share


@pytest.mark.parametrize(("needs", "named"), [("yes", "food"), ("no", "none of them")])
def test_only_labels_that_are_shown_to_need_context_are_named(monkeypatch, needs, named):
    monkeypatch.setattr(Decision, "label_gaps", [LabelGap("food", 9, 80, 70, Estimate(10, 3, 17), needs)])
    _, finding, table, _ = verdict.by_label(decision("sample"), "page")
    assert finding.endswith(f"the margin on {named}.") and table.rows[0][-1].text == needs


def test_labels_that_are_all_unclear_get_no_table(monkeypatch):
    monkeypatch.setattr(
        Decision, "label_gaps", [LabelGap("food", 9, 80, 70, Estimate(10, -9, 29), "unclear")]
    )
    *_, finding, why = verdict.by_label(decision("sample"), "page")
    assert finding.endswith("on none of them.") and "too few tested rows" in why


def test_teaching_that_lost_points_promises_nothing():
    (taught,) = (each for each in decision("mnli-subset").contrasts if each.kind == "teaching")
    assert taught.gain.value < 0 and " cost " in taught.message and "may buy" not in taught.message


def test_the_curves_say_what_more_data_gained_and_one_size_draws_none(home):
    scores = {p.fraction: p.score for p in core.report("sample").curves if p.embedding == "bert"}
    assert f"gains {scores[1] - scores[0.25]:.1f} points" in text(
        open_page("curves?study=sample"), ".wi-lede"
    )
    file = shutil.copytree(open_study("sample").path, home / "studies" / "once") / "study.json"
    file.write_text(json.dumps(json.loads(file.read_text(encoding="utf-8")) | {"fractions": ["1"]}))
    page = open_page("curves?study=once")
    assert headline(page) and not charts(page) and "still wins" not in text(page, "th")


def test_the_playground_neither_repeats_nor_explains_words_that_were_not_weighed():
    study, example = open_study("sample"), Example(text="a fine lamp", label=None)
    found = {key: Explained(example, Answer(label="positive"), np.ones(1), ()) for key in ("bert", "glove")}
    assert "lamp" not in live_cards.live_card(study, found, {}, "") and live_cards.live_note(found) == ""
    assert live_cards.live_finding(study, found) == "Both models say positive."


def test_the_diagnostic_does_not_lead_to_a_study_that_has_none():
    page = open_page("diagnostic?study=mnli-subset")
    assert [each.label for each in page.main.button] == ["Fetch the text"] and select(page, "table")


def test_zero_has_no_sign():
    assert [signed(np.float64(value)) for value in (-0.01, 0.04, 0.06, -1)] == ["0.0", "0.0", "+0.1", "−1.0"]


def test_an_empty_column_is_left_out():
    assert Table(["a", "b", "c"], [["1", "", Cell("", "aside")], ["", "", ""]]).headers == ["a", "c"]


@pytest.mark.parametrize(
    "drawn",
    [
        Table([MARKUP], [[Cell(MARKUP, MARKUP, link=MARKUP)]], tips={MARKUP: MARKUP}).html(),
        html.card(
            [MARKUP], [html.box(MARKUP, [html.word(MARKUP, notes=[MARKUP])])], [html.answer(MARKUP, MARKUP)]
        ),
        html.caveats([MARKUP]) + html.balance([(MARKUP, 1)]) + html.facts({MARKUP: [MARKUP]}),
    ],
    ids=["table", "card", "lists"],
)
def test_text_stays_text(drawn):
    page = BeautifulSoup(str(drawn), "html.parser")
    assert MARKUP in page.get_text() and not page.select("img, [src]")
