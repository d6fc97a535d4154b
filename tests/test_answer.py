"""The one answer that the page, the terminal and the HTML file lead with, and the terms that a study keeps."""

import shutil

import pytest
from bs4 import BeautifulSoup

import core
from core.analysis.decision import Decision, Terms
from core.goal import Goal
from core.reporting.sections import sections
from core.store.library import open_study
from core.store.notes import keep_terms
from core.study import Limits
from tests.pages import go_to, headline, open_page, rerun, text


def decision(name, margin=None, **limits):
    return Decision(open_study(name), Terms(margin, budget=Limits(**limits)))


def frozen(name, tmp_path, without=()):
    """A bundled study, without its fine-tuned models and any others that are named."""
    folder = shutil.copytree(open_study(name).path, tmp_path / name)
    for runs in (*folder.glob("runs/*"), *folder.glob("look/runs/*")):
        if runs.name.startswith(("tuned", "taught", "finetuned", *without)):
            shutil.rmtree(runs)
    return folder


def test_every_outlet_leads_with_the_same_answer_and_gives_it_once(cli, tmp_path):
    advice = core.report("sample").recommendation
    printed = cli("report", "sample", "--html", tmp_path / "report.html").stdout
    document = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    said = f"{advice.answer} {advice.action}."
    assert said == headline(open_page("verdict?study=sample")) == document.h1.get_text()
    assert said == printed.splitlines()[0] and advice.reason.startswith(said)
    assert printed.count(advice.action) == 1 and "may settle" not in printed


@pytest.mark.parametrize(
    ("name", "terms", "needed", "answer"),
    [
        ("banking77", {}, False, "So far, you do not need BERT."),
        ("sample-entities", {}, True, "So far, you need BERT."),
        ("sample", {}, True, "You probably need BERT."),
        ("sample", {"margin": 8}, False, "You probably do not need BERT."),
        ("sample", {"max_mb": 10}, True, "BERT does better, but not within your budget."),
    ],
)
def test_it_says_whether_bert_is_needed(name, terms, needed, answer, tmp_path):
    advice = decision(frozen(name, tmp_path), **terms).recommendation
    assert (advice.needs_bert, advice.answer) == (needed, answer)


def test_it_compares_with_frozen_bert_and_the_best_cheap_model(tmp_path):
    found = decision(frozen("banking77", tmp_path), max_mb=30)  # too little for the cascade
    trade, gap = found.recommendation.trade, found.verdict.gap
    assert "ahead of frozen BERT-base under the CNN, in " in trade
    assert f"{gap.value:.1f} points ({gap.low:.1f} to {gap.high:.1f}) ahead of MiniLM's token table" in trade


def test_it_claims_no_comparison_with_a_bert_that_did_not_run(tmp_path):
    advice = decision(frozen("banking77", tmp_path, without=["bert"])).recommendation
    assert advice.needs_bert is None and "need" not in advice.answer and "BERT" not in advice.trade


def test_a_gap_has_one_interval_whichever_way_it_is_asked():
    found = decision("cr")
    assert found.ladder.gap(*found.pair) == found.verdict.gap == -found.ladder.gap(*found.pair[::-1])


def test_a_section_with_nothing_to_say_is_left_out(tmp_path):
    def keys(found):
        return [key for key, _, _ in sections(found, "page")]

    assert "gain" in keys(decision("sample")) and "labels" in keys(decision("sample"))
    unforecast = decision(frozen("banking77", tmp_path))
    assert all(each.refusal for each in unforecast.forecasts if each.embedding in unforecast.forecast_keys)
    assert "labels" not in keys(unforecast) and "gain" not in keys(decision(frozen("cr", tmp_path)))


def type_in(page, label, value):
    return rerun(next(box for box in page.number_input if box.label == label).set_value(value))


def test_a_typed_budget_and_margin_belong_to_the_study_though_it_is_bundled(cli):
    type_in(type_in(open_page("verdict?study=sample"), "Most MB", 1), "Margin (points)", 5)
    again = open_page("verdict?study=sample")
    assert [box.value for box in again.number_input] == [5, None, 1] and "Use TF-IDF" in headline(again)
    report = core.report("sample")
    assert (report.verdict.margin, report.recommendation.embedding) == (5, "tfidf")
    assert "Use TF-IDF" in cli("report", "sample").stdout
    assert core.report("sample", max_mb=float("inf"), margin=2).recommendation.embedding != "tfidf"


@pytest.mark.parametrize("read_only", ["0", "1"])
def test_a_link_or_a_visitor_changes_them_only_for_the_visit(read_only, monkeypatch):
    monkeypatch.setenv("WORTHIT_READ_ONLY", read_only)
    page = open_page("verdict?study=sample&max_mb=1")
    if read_only == "1":
        type_in(page, "Most MB", 1.5)
    page.query_params.clear()
    assert "Over your budget" in text(go_to(go_to(page, "curves"), "verdict"))
    assert core.report("sample").recommendation.budget == Limits()


def test_they_travel_with_an_export(tmp_path):
    keep_terms(open_study("sample"), margin=9)
    core.export_study("sample", tmp_path / "sample.zip", with_text=False)
    assert core.report(core.import_study(tmp_path / "sample.zip", name="theirs")).verdict.margin == 9


def test_it_names_a_better_model_that_it_has_not_been_compared_with():
    found = decision("cr")
    best = found.ladder.rungs[found.recommendation.best]
    assert f"{best.name} scores {found.recommendation.loss.value:.1f} more" in found.recommendation.certainty


def test_models_that_have_learned_are_not_taken_for_wrong_labels():
    """On MRPC, always answering paraphrase has an F1 within 5 points of BERT's."""
    assert decision("mrpc-untokenised").recommendation.embedding
    (finding,) = (each for each in decision("mrpc-untokenised", 10).verdict.findings if each.voids)
    assert "learned something" in finding.message and "Check the labels" not in finding.message


def test_copies_that_flatter_no_score_are_not_warned_of():
    assert "near_duplicates" not in {each.kind for each in decision("trec").verdict.findings}


@pytest.mark.slow
def test_an_operating_point_assumes_the_share_of_the_rows_that_it_was_set_on(reviews_file):
    study = open_study(core.run(reviews_file, preset="look", embeddings="tfidf").path)
    found = Decision(study, Terms(goal=Goal(positive="negative", min_precision=70)))
    ((_, _, blocks),) = sections(found, "page", "point")
    on_all, on_test = ((each.gold("test").values == 0).mean() for each in (found.ladder.view, found.study))
    note = [*blocks][-1]
    assert f"{on_all:.1%} of inputs" in note and f"{on_test:.1%}" not in note
