"""An operating point on a stored study: in the report, on the Verdict page, and for the planner."""

import json

import pytest
from bs4 import BeautifulSoup

import core
from core.analysis.decision import Decision, Terms
from core.analysis.doubt import outlook
from core.goal import Goal
from core.reporting import operating
from core.store.commands import reproducing
from core.store.library import open_study
from core.store.notes import keep_terms, kept_terms
from tests.pages import headline, open_page, rerun, text


def choose(page, label, value):
    return rerun(next(box for box in page.selectbox if box.label == label).set_value(value))


def test_every_outlet_follows_the_target(cli, tmp_path):
    flags = ("report", "sample", "--positive", "negative", "--min-precision", "85")
    report = json.loads(cli(*flags, "--json", "--html", tmp_path / "report.html").stdout)
    assert (report["verdict"]["score"], report["goal"]["positive"]) == ("recall", "negative")
    rungs = {rung["embedding"]: rung for rung in report["ladder"]}
    assert rungs["majority"]["score"] == 0 and not rungs["majority"]["point"]["met"]
    point = rungs[report["recommendation"]["embedding"]]["point"]
    assert point["precision"] > point["precision_low"] >= 85
    (caught,) = (each for each in report["recommended_classes"] if each["label"] == "negative")
    assert caught["recall"] == pytest.approx(point["recall"])
    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser").get_text()
    assert f"catches {point['recall']:.1f}% of 'negative'" in page and "Precision against recall" in page


def test_the_curve_has_the_point_and_the_target_on_it():
    decision = Decision(open_study("sample"), Terms(goal=Goal(positive="negative", min_recall=80)))
    chart, point = operating.chart(decision).to_dict(), decision.ladder.rungs[decision.pair[0]].point
    rows = [row for table in chart["datasets"].values() for row in table]
    assert {"x": {"datum": 80}} in [layer["encoding"] for layer in chart["layer"]]
    assert any(row.get("Reach") == round(point.recall, 2) for row in rows)


def test_what_is_chosen_on_the_page_belongs_to_the_study():
    page = choose(open_page("verdict?study=sample"), "What matters", "answered")
    page = rerun(next(box for box in page.number_input if box.label == "Least precision (%)").set_value(99.5))
    assert headline(page) == "No model is shown to reach 99.5% precision." and "At best" in text(page)
    assert kept_terms(open_study("sample")).goal == Goal(min_precision=99.5)
    assert "Use" in headline(choose(page, "What matters", "accuracy"))
    assert kept_terms(open_study("sample")).goal == Goal()


def test_a_class_can_be_put_out_of_scope_on_the_page():
    page = choose(open_page("verdict?study=trec&min_precision=90&point=true"), "Out of scope", "2")
    assert "Out of scope refused" in text(page)


def test_the_planner_follows_the_target():
    before = outlook(open_study("sample"))
    keep_terms(open_study("sample"), goal=Goal(positive="negative", min_precision=99.5))
    assert before.chosen is not None and outlook(open_study("sample")).chosen is None


def test_only_data_with_one_class_a_row_has_an_operating_point():
    with pytest.raises(core.WorthitError, match="--min-precision is for data with one class for each row"):
        core.report("sample-entities", min_precision=90)


def test_a_reports_commands_carry_its_terms(cli, tmp_path):
    flags = "--positive negative --min-precision 85.0 --max-ms 3.0 --margin 0.5"
    cli("report", "sample", *flags.split(), "--html", tmp_path / "report.html")
    page = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser")
    assert page.pre.text.splitlines()[-1] == f"worthit report sample {flags}" and "within 3 ms" in page.text
    manifest = open_study("sample").manifest.replace(commands=("worthit run x.csv --max-ms 10.0",))
    assert reproducing(manifest, "x", max_ms=None).endswith("\nworthit report x --max-ms inf")


def test_a_class_too_small_to_rank_the_models_by_is_named():
    advice = core.report("sample", positive="negative", min_precision=95).recommendation
    assert advice.certainty.startswith("A best guess: too few rows of 'negative' (160) were tested")
