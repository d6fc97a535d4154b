import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from core.scoring import SCORES
from core.study import Dataset
from core.tasks import task_of


def task_with(labels, score="micro_f1", allows_none=True):
    facts = {"name": "x", "title": "x", "kind": "sentence", "rows": {}, "fingerprint": ""}
    return task_of(
        Dataset(target="labels", labels=tuple(labels), score=score, allows_none=allows_none, **facts)
    )


def gold_of(task, wanted):
    return task.gold(wanted.ravel(), wanted.shape[1] * np.arange(len(wanted) + 1))


def test_scores_agree_with_scikit_learn():
    wanted, given = np.random.default_rng(0).random((2, 300, 4)) < [0.05, 0.2, 0.5, 0.1]
    gold = gold_of(task_with("abcd"), wanted)
    found = [
        SCORES[name](gold, given.ravel().astype(int)) for name in ("micro_f1", "macro_f1", "exact_match")
    ]
    expected = [metrics.f1_score(wanted, given, average=each) for each in ("micro", "macro")]
    np.testing.assert_allclose(found, 100 * np.array([*expected, metrics.accuracy_score(wanted, given)]))
    assert SCORES["pearson"](gold, np.tile([0, 1, 1, 0], 300)) == 0  # how common the labels are is no skill


@pytest.mark.parametrize("allows_none", [True, False])
def test_no_shared_threshold_beats_the_chosen_one(allows_none):
    rng, task = np.random.default_rng(0), task_with("abcde", allows_none=allows_none)
    wanted = rng.random((200, 5)) < 0.25
    logits, gold = 1.5 * wanted + rng.standard_normal(wanted.shape) - 3, gold_of(task, wanted)

    def score(thresholds):
        return SCORES["micro_f1"](gold, task.decide(logits - thresholds, gold.offsets).values)

    assert score(task.thresholds(logits, gold.values)) >= max(map(score, np.linspace(-5, 1, 100))) > score(0)


def test_a_row_gets_its_likeliest_label_only_where_training_always_had_one():
    logits = np.array([[-3.0, -1.0], [2.0, 1.0]])
    assert task_with("ab").decide(logits, None).values.tolist() == [0, 0, 1, 1]
    assert task_with("ab", allows_none=False).decide(logits, None).values.tolist() == [0, 1, 1, 1]


def test_the_probe_is_a_logistic_regression_for_each_label():
    from core.models.fitting.solvers import DenseSolver

    rng = np.random.default_rng(0)
    features = rng.standard_normal((200, 6)).astype(np.float32)
    features = (features - features.mean(0)) / features.std(0, ddof=1)
    wanted = (features[:, :3] + rng.standard_normal((200, 3)) > 0.5).astype(np.int64)
    solver = DenseSolver(features, wanted.ravel(), np.arange(600), task_with("abc"), "cpu")
    found = solver.solve(np.ones((1, 200), np.float32), np.array([0.1])).outputs[0]
    expected = [
        LogisticRegression(C=0.1).fit(features, each).decision_function(features) for each in wanted.T
    ]
    np.testing.assert_allclose(found.T, expected, atol=0.06)
