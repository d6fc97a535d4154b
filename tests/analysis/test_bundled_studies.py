"""The analysis of real stored studies, against sums made here from their raw files."""

import csv
import io
import shutil

import numpy as np
import pandas as pd
import pytest

import core
from core.analysis import browse
from core.analysis.cards import build_cards
from core.analysis.export import examples_csv
from core.analysis.slices import same_cuts, slicings
from core.store import write
from core.store.library import open_study
from core.store.plan import planned_runs
from core.study import FULL
from core.training.request import RunArguments, build_request
from core.training.resuming import with_stored_splits

NAMES = ["sample", "sample-entities"]


def exported(name, tmp_path):
    core.export_examples(name, tmp_path / "examples.csv")
    return pd.read_csv(tmp_path / "examples.csv", keep_default_na=False)


@pytest.mark.parametrize("name", NAMES)
def test_it_is_finished_with_real_bert_base_on_the_bundled_data(name):
    study = open_study(name)
    assert (
        len(study.runs)
        == len(planned_runs(study.manifest, study.manifest.trained))
        == 5 * len(study.manifest.trained)
    )
    assert study.contender("bert").source.startswith("google-bert/bert-base-")
    assert "model-written and model-labelled" in study.dataset.credit.lower()
    request = with_stored_splits(build_request(RunArguments(name)), study)
    assert request.splits.dataset.fingerprint == study.dataset.fingerprint


def test_scores_and_slices_follow_from_the_exported_examples(tmp_path):
    frame, report = exported("sample", tmp_path), core.report("sample")
    errors = {key: 100.0 * (frame[key] != frame["label"]) for key in report.contenders}
    for point in report.curves[-5:]:
        assert point.score == pytest.approx(100 - errors[point.embedding].mean())
    for row in report.slices:
        high = frame[row.metric].rank(method="min") > row.n_low
        lead = errors[row.embedding] - errors["bert"]
        assert high.sum() == row.n_high
        assert row.abs.value == pytest.approx(lead[high].mean() - lead[~high].mean())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sample", "snips", "sst2"])
def test_the_verdict_sets_the_best_of_each_side_against_each_other(name, tmp_path):
    heads_alone = shutil.copytree(
        open_study(name).path, tmp_path / name, ignore=shutil.ignore_patterns("look")
    )
    write.save_manifest(heads_alone, open_study(name).manifest.model_copy(update={"look": None}))
    report = core.report(heads_alone)
    cheap, gap = (
        max(
            (p for p in report.curves[-5:] if p.embedding in ("glove", "random", "tfidf")),
            key=lambda p: p.score,
        ),
        report.verdict.gap,
    )
    assert (report.verdict.cheap, gap.value) == (cheap.embedding, pytest.approx(cheap.gap.value))
    assert (
        gap.high - gap.low > cheap.gap.high - cheap.gap.low
    )  # it allows for the pick, and for the luck of training
    margin = max(gap.high + 0.1, 1)  # under a point, SNIPS' near copies would void the verdict
    assert core.report(heads_alone, margin=margin).verdict.outcome == "not_worth_it"


def test_metrics_that_give_the_same_halves_are_noticed():
    twins = same_cuts(slicings(open_study("sample-entities"), FULL))
    assert [(one.metric.key, other.metric.key) for one, other in twins] == [("ambiguity", "unseen")]
    assert same_cuts(slicings(open_study("sample"), FULL)) == []


def test_filters_agree_with_pandas(tmp_path):
    frame, view = exported("sample", tmp_path), browse.default_view(open_study("sample"))
    for right, wrong in (("bert", "random"), ("random", "bert")):
        expected = frame[(frame[right] == frame["label"]) & (frame[wrong] != frame["label"])]
        expected = expected[expected["text"].str.lower().str.contains("the")]
        found = browse.select(view, browse.Filter(text="THE", right=[right], wrong=[wrong]))
        assert found.tolist() == expected.index.tolist() != []
    matrix = browse.confusion(view, view.everything, "random")
    assert (
        matrix.counts[np.ix_(matrix.gold, matrix.predicted)].tolist()
        == pd.crosstab(frame["label"], frame["random"]).to_numpy().tolist()
    )
    assert len(browse.in_cell(view, view.everything, "random", 0, 1)) == matrix.counts[0, 1]
    ordered = browse.select(view, browse.Filter(), "highest")
    assert frame["complexity"][ordered].is_monotonic_decreasing


def test_a_card_draws_the_reason_for_its_value():
    study = open_study("sample")
    for metric, value in {
        "complexity": lambda card: np.mean([right - left for left, right in card.arcs] or [0]),
        "unseen": lambda card: np.mean([word.unseen for word in card.words]),
    }.items():
        view = browse.View(study, FULL, 0, metric, None)
        assert [value(card) for card in build_cards(view, view.everything)] == pytest.approx(view.values)


def test_a_download_holds_only_the_chosen_rows():
    view = browse.default_view(open_study("sample-entities"))
    chosen = browse.select(view, browse.Filter(half="high", wrong=["random"]))
    rows = list(csv.DictReader(io.StringIO(examples_csv(view, chosen).decode())))
    assert len(rows) == len(chosen) > 0
    assert all(len(row["span"].split()) == float(row["complexity"]) > 1 for row in rows)
    assert all(row["random"] != row["label"] for row in rows)
