"""Pairs, regression and the diagnostic set, from a file to the report."""

import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import matthews_corrcoef

import core
from core.store.library import open_study


def test_pairs_are_learned_from_their_second_text(task_studies):
    report = core.report(task_studies / "studies" / "nli")
    assert report.dataset.task == "pair"
    assert min(point.score for point in report.curves) > 90


def test_regression_predicts_on_the_labels_own_scale(task_studies, tmp_path):
    study = task_studies / "studies" / "similarity"
    core.export_examples(study, tmp_path / "examples.csv")
    frame = pd.read_csv(tmp_path / "examples.csv")
    assert set(frame["text_b"]) == {"tiny", "medium", "huge"}
    for point in core.report(study).curves:
        predicted = frame[point.embedding]
        assert point.score == pytest.approx(100 * pearsonr(frame["label"], predicted).statistic, abs=1e-3)
        assert (frame["label"] - predicted).abs().mean() < 30


def test_the_diagnostic_is_scored_by_category_and_phenomenon(task_studies):
    study = task_studies / "studies" / "nli"
    scores = {(s.category, s.phenomenon): s for s in core.report(study).diagnostic if s.embedding == "bert"}
    assert {key: score.rows for key, score in scores.items()} == {
        ("Lexical Semantics", None): 6,
        ("Lexical Semantics", "Synonyms"): 6,
        ("Logic", None): 9,
        ("Logic", "Conditionals"): 9,
        ("Logic", "Negation"): 9,
        ("Overall", None): 12,
    }
    logic = open_study(study).diagnostic.to_pandas()[3:]
    assert scores["Logic", None].mcc == pytest.approx(
        100 * matthews_corrcoef(logic["gold"], logic["predicted:bert:0"])
    )
    assert scores["Overall", None].accuracy > 90


def test_only_a_study_of_inference_can_be_diagnosed(task_studies):
    with pytest.raises(core.WorthitError, match="none of the paper's heads on pairs labelled"):
        core.diagnose(task_studies / "studies" / "similarity")
