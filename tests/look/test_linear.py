"""Our solver and decoder against scikit-learn and brute force, and the folds against leaks."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from core.models.fitting.folds import CrossValidation, Trial, lowest_point
from core.models.fitting.solvers import DenseSolver
from core.store.folds import Folds
from core.study import FULL, NO_FOLD, Dataset
from core.tasks import task_of
from core.tasks.base import softmax


def task_for(target, score, labels=("a", "b", "c")):
    kind = "tagging" if target == "tags" else "sentence"
    return task_of(
        Dataset(
            name="", title="", kind=kind, target=target, labels=labels, score=score, rows={}, fingerprint=""
        )
    )


def problem(rows, width):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((rows, 8)) @ rng.standard_normal((8, width)) + rng.standard_normal(
        (rows, width)
    )
    signal = features[:, :3] + rng.standard_normal((rows, 3)) + [2, 0, -2]
    return (features * rng.uniform(0.1, 9, width) + 5).astype(np.float32), signal


@pytest.mark.parametrize(("rows", "width"), [(300, 40), (80, 200)])
@pytest.mark.parametrize("score", ["accuracy", "macro_f1"])
def test_logistic_regression_equals_scikit_learns(rows, width, score):
    (features, signal), task = problem(rows, width), task_for("class", score)
    labels, train = signal.argmax(1), np.arange(rows) % 5 > 0
    weights = np.zeros((1, rows), np.float32)
    weights[0, train] = task.item_weights(labels[train])
    solved = DenseSolver(features, labels, np.arange(rows), task, "cpu").solve(weights, np.array([0.03]))
    standard = StandardScaler().fit_transform(features)
    theirs = LogisticRegression(
        C=0.03, tol=1e-8, max_iter=999, class_weight="balanced" if score == "macro_f1" else None
    )
    expected = theirs.fit(standard[train], labels[train]).predict_proba(standard)
    np.testing.assert_allclose(softmax(solved.outputs[0]), expected, atol=0.04)
    np.testing.assert_allclose(
        features @ solved.last["matrix"] + solved.last["bias"], solved.outputs[0], atol=1e-3
    )


def test_ridge_equals_scikit_learns():
    (features, signal), task = problem(200, 30), task_for("number", "pearson", ())
    values, train = 5000 + 100 * signal[:, 0], np.arange(200) % 5 > 0
    solved = DenseSolver(features, values, np.arange(200), task, "cpu").solve(
        train[None].astype(np.float32), np.array([0.1])
    )
    standard = StandardScaler().fit_transform(features)
    np.testing.assert_allclose(
        solved.outputs[0, :, 0], Ridge(10).fit(standard[train], values[train]).predict(standard), atol=5
    )


@pytest.mark.parametrize("fold", [0, 1, 2, 3, 4, NO_FOLD])
@pytest.mark.parametrize("fraction", [FULL, Fraction(1, 4)])
def test_no_answer_depends_on_the_labels_of_its_own_fold(fold, fraction):
    (features, signal), task = problem(240, 30), task_for("class", "accuracy")
    folds = Folds.of([f"{row * 7 % 240:03}" for row in range(240)], np.arange(240) % 6, np.arange(5, 240, 6))
    gold, own = task.gold(signal.argmax(1), np.arange(241)), folds.of_row == fold

    def answers(gold):
        solver = DenseSolver(features, gold.values, folds.order, task, "cpu")
        return CrossValidation(task, gold, folds, solver).at(fraction).predictions.probabilities

    before, after = (
        answers(gold),
        answers(replace(gold, values=np.where(own, (gold.values + 1) % 3, gold.values))),
    )
    np.testing.assert_allclose(after[own], before[own], atol=1e-3)
    assert (np.abs(after - before).max() > 0.1) == (fold != NO_FOLD)


def test_a_sample_and_a_cap_bound_what_is_learned_from():
    folds = Folds.of(
        [f"{row:03}" for row in range(100)], np.arange(100) % 5, np.arange(0, 100, 5), sample=50, most_rows=30
    )
    assert folds.rows.tolist() == [*range(50), *range(50, 100, 5)]
    assert folds.rows[folds.training_rows([1], FULL)].tolist() == [row for row in range(38) if row % 5 != 1]
    assert folds.n_train(folds.present, Fraction(1, 2)) == 15


def test_tags_are_the_likeliest_valid_path():
    task, rng, lengths = task_for("tags", "entity_f1", ("X", "Y")), np.random.default_rng(0), [1, 4, 2, 3] * 6
    logits, offsets = rng.standard_normal((sum(lengths), 5)), np.cumsum([0, *lengths])

    def best(own):
        paths = product(range(5), repeat=len(own))
        valid = (
            p
            for p in paths
            if all(b not in (2, 4) or a in (b - 1, b) for a, b in zip((0, *p), p, strict=False))
        )
        return max(valid, key=lambda path: own[np.arange(len(own)), path].sum())

    expected = [tag for own in np.split(logits, offsets[1:-1]) for tag in best(own)]
    assert task.decide(logits, offsets).values.tolist() == expected


@pytest.mark.parametrize(("lowest", "expected"), [(-3.4, 4e-4), (-3.0, 1e-3), (-4.2, 1e-4), (-1.5, 1e-2)])
def test_the_penalty_lies_between_those_tried_and_never_past_them(lowest, expected):
    tried = [Trial((power - lowest) ** 2, 10.0**power, 10.0**-power) for power in (-4, -3, -2)]
    assert lowest_point(tried) == pytest.approx((expected, 1 / expected), rel=0.01)
