import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

import core
from core.analysis.classes import ClassScore, class_scores
from core.study import Dataset
from core.tasks import task_of


def task_with(target, labels, score):
    dataset = Dataset(
        name="", title="", kind="sentence", target=target, labels=labels, score=score, rows={}, fingerprint=""
    )
    return task_of(dataset)


def test_precision_and_recall_match_scikit_learn():
    task = task_with("class", ("a", "b", "c"), "accuracy")
    wanted, given = np.random.default_rng(0).integers(3, size=(2, 200))
    found = class_scores(task, task.gold(wanted, np.arange(201)), [given])
    precision, recall, _, rows = precision_recall_fscore_support(wanted, given)
    assert [each.precision for each in found] == pytest.approx(100 * precision)
    assert [each.recall for each in found] == pytest.approx(100 * recall)
    assert [each.rows for each in found] == rows.tolist()


def test_a_class_that_is_never_given_or_never_tested_has_no_figure_for_that():
    task = task_with("class", ("a", "missed", "untested", "absent"), "macro_f1")
    gold = task.gold(np.array([0, 0, 1]), np.arange(4))
    assert class_scores(task, gold, [np.array([0, 2, 0])]) == [
        ClassScore("a", 50, 50, 2),
        ClassScore("missed", None, 0, 1),
        ClassScore("untested", 0, None, 0),
    ]


def test_entities_count_by_exact_span_and_seeds_are_pooled():
    task = task_with("tags", ("place",), "entity_f1")
    gold = task.gold(np.array([1, 2, 0]), np.array([0, 3]))
    seeds = [np.array([1, 2, 0]), np.array([1, 0, 1])]
    assert class_scores(task, gold, seeds) == [ClassScore("place", pytest.approx(100 / 3), 50, 1)]


def test_the_report_gives_them_for_the_recommended_model(cli, tmp_path):
    report = core.report("banking77")
    scores, rungs = report.recommended_classes, {each.embedding: each for each in report.ladder}
    rung = rungs[report.recommendation.embedding]
    assert sum(each.rows for each in scores) == rung.rows_tested
    assert sum(each.recall * each.rows for each in scores) / rung.rows_tested == pytest.approx(rung.score)
    weakest = min(scores, key=lambda each: min(each.precision, each.recall))
    printed = cli("report", "banking77", "--html", tmp_path / "a.html").stdout
    for shown in (printed, (tmp_path / "a.html").read_text(encoding="utf-8")):
        assert "the 8 weakest of 77" in shown and weakest.label in shown
