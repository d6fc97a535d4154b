"""The pages skip Altair's schema checks, so they are made here."""

from dataclasses import replace

import altair as alt
import numpy as np
import pytest

from core.analysis import browse
from core.analysis.curves import curve_points
from core.analysis.decision import Decision, Terms
from core.analysis.diagnostic import DiagnosticScore
from core.analysis.slices import slicings
from core.paper import reproduction
from core.paper.gaussian_process import Experiment
from core.paper.profiles import outline_of, references
from core.reporting import benchmark_charts, charts, ladder_charts, more_labels, palette, verdict, wording
from core.store.library import open_study
from core.study import FULL


def assert_valid(*drawn):
    for chart in drawn:
        assert alt.LayerChart.validate(chart.to_dict(validate=False)) is None


def test_the_charts_of_a_study():
    study = open_study("sample")
    points, found, view = curve_points(study, "accuracy"), slicings(study, FULL), browse.default_view(study)
    decision = Decision(study, Terms(2.0, "accuracy"))
    assert_valid(
        charts.learning_curves(study, points, "Accuracy", True),
        charts.gap_curves(study, points, False),
        charts.distribution(found[0]),
        charts.half_errors(study, found[0], found),
        charts.confusion_matrix(browse.confusion(view, view.everything, "bert"), view.units.classes),
        charts.diagnostic_bars(study, [DiagnosticScore("bert", "Logic", None, 9, 10.0, 0.0, 20.0, 50.0)]),
        verdict.gap_gauge(decision.verdict),
        ladder_charts.leaderboard(decision),
        ladder_charts.score_against_cost(decision, "memory"),
        more_labels.forecast_curves(decision),
    )


def test_a_cut_that_a_better_one_would_cover_is_drawn_only_by_its_depth():
    def depths(chart):
        rows = (row for table in chart.to_dict(validate=False)["datasets"].values() for row in table)
        return {row["depth"] for row in rows if row.get("key", "").startswith("bert-")}

    decision = Decision(open_study("banking77"), Terms())
    assert depths(ladder_charts.score_against_cost(decision, "latency")) == {4, 8, 11}
    assert depths(ladder_charts.score_against_depth(decision)) == {4, 8, 11, 12}


def test_a_recommended_model_without_a_cost_is_still_on_the_chart():
    decision = Decision(open_study("sample"), Terms())
    del decision.ladder.costs[decision.recommendation.embedding]
    chart = ladder_charts.score_against_cost(decision, "latency")
    assert "Use this: BERT-base" in str(chart.to_dict(validate=False))


def test_the_leaderboard_draws_the_levelled_score_as_the_table_does():
    decision = Decision(open_study("sample"), Terms())
    rung = decision.ladder.rungs["glove"]
    decision.ladder.rungs["glove"] = replace(rung, levelled_score=rung.score + 3)
    (rows,) = ladder_charts.leaderboard(decision).to_dict(validate=False)["datasets"].values()
    (drawn,) = (row for row in rows if row["Model"] == rung.name)
    assert (drawn["value"], drawn["low"]) == pytest.approx((rung.score + 3, rung.low + 3))


def test_each_cut_of_an_encoder_has_a_shade_of_its_own():
    ladder = Decision(open_study("cr"), Terms()).ladder
    colour = palette.ladder_colours(ladder)
    assert len({colour[key] for key in ladder.real}) == len(ladder.real)
    cuts = [colour[f"e5-small-{depth}"] for depth in (4, 8, 12)]
    assert cuts == [*palette.shades(ladder.contenders["e5-small-4"])]


def test_the_charts_of_the_benchmarks():
    found, own = references(), outline_of(open_study("sample"))
    experiment = Experiment(np.array(found.similarities.cosines), 2.0, 0)
    assert_valid(
        benchmark_charts.small_curves(found.profiles["trec"], 250),
        benchmark_charts.placing(own, reproduction.peers(own, found.profiles.values()), "unseen", "glove"),
        benchmark_charts.posteriors(experiment, found.similarities.words, 4),
        benchmark_charts.convergence(experiment, 4),
    )


def test_a_wrong_chart_is_caught():
    chart = benchmark_charts.small_curves(references().profiles["trec"], 250)
    chart.height = "tall"
    with pytest.raises(Exception, match="tall"):
        assert_valid(chart)


def test_a_message_keeps_its_lines_and_its_marks():
    assert wording.plain_lines("Get these:\n  a_b\n  *c") == "Get these\\:  \na\\_b  \n\\*c"
