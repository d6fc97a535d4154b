"""Entity F1 of real trained taggers, against seqeval."""

import numpy as np
import pytest
from seqeval.metrics import classification_report, f1_score

from core.analysis.curves import class_f1s
from core.store.library import open_study
from core.study import FULL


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


def test_conll_2003_overall_and_per_type():
    study = open_study("conll2003")
    (run,) = study.runs_at("glove", FULL)
    gold, predicted = (sentences(study, tags) for tags in (study.gold("test").values, study.predicted(run)))
    expected = classification_report(gold, predicted, output_dict=True, zero_division=0)
    assert run.score == pytest.approx(100 * expected["micro avg"]["f1-score"])
    classes = [each for each in class_f1s(study, FULL) if each.embedding == "glove"]
    for label, found in zip(study.dataset.labels, classes, strict=True):
        assert (found.support, found.f1) == pytest.approx(
            (expected[label]["support"], 100 * expected[label]["f1-score"])
        )
