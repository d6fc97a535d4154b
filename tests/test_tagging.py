"""Entity F1 of real trained taggers, against seqeval."""

import os

import numpy as np
import pytest
from seqeval.metrics import classification_report, f1_score

import core
from core.store.library import open_study


def sentences(study, tags):
    return [
        part.tolist() for part in np.split(np.array(study.task.tags)[tags], study.gold("test").offsets[1:-1])
    ]


def test_every_run_of_the_bundled_study():
    study = open_study("sample-entities")
    gold = sentences(study, study.gold("test").values)
    for run in study.runs:
        expected = f1_score(gold, sentences(study, study.predicted(run)), zero_division=0)
        assert run.score == pytest.approx(100 * expected)


@pytest.mark.skipif(not os.environ.get("WORTHIT_DATA_DIR"), reason="CoNLL-2003 needs WORTHIT_DATA_DIR")
def test_conll_2003_overall_and_per_type(brief_training):
    with brief_training():
        report = core.run("conll2003", embeddings=["glove"], fractions=[1], max_train=1500, device="cpu")
    study = open_study(report.path)
    gold, predicted = (
        sentences(study, tags) for tags in (study.gold("test").values, study.predicted(study.runs[0]))
    )
    expected = classification_report(gold, predicted, output_dict=True, zero_division=0)
    assert report.dataset.capped_from == 14_041
    assert 30 < report.curves[0].score == pytest.approx(100 * expected["micro avg"]["f1-score"])
    for label, found in zip(study.dataset.labels, report.classes, strict=True):
        assert (found.support, found.f1) == pytest.approx(
            (expected[label]["support"], 100 * expected[label]["f1-score"])
        )
