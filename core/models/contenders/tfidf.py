"""TF-IDF under a linear SVM, or under ridge regression."""

import warnings
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from ...corpus import Example
from ...scoring import Array, Gold, Predictions
from ...shipping.export.steps import Exported, Step
from ...shipping.runtime.ngrams import LinearTfidf
from ...store.migrations import PRUNED
from ...store.models import SavedModel
from ...study import Contender
from ...tasks.base import Task
from ..fitting.folds import Solved, Solver, tuned_on_dev
from ..fitting.work import Plan, Work
from . import ngrams
from .base import Advance, Assignment, Choice, Fit, LinearKind, Model, TrainedKind, plain_choice
from .ngrams import Texts
from .workspace import Workspace

_TOLERANCE = 0.1
_MOST_WEIGHTS = 16_000_000
_ABSENT = -1e4  # the logit of a class that training lacks
_SECONDS_PER_WORD = 4e-6  # of the training rows, for each class


class Tfidf(LinearKind, TrainedKind):
    family = "tfidf"
    role = "cheap"
    title = "TF-IDF"
    levels = ("row",)

    def parse(self, name: str, bert: str) -> Choice | None:
        return plain_choice(self.family, name)

    def work(self, contender: Contender, plan: Plan, fraction: Fraction) -> Work:
        return Work(
            plain_seconds=_SECONDS_PER_WORD * plan.n_train(fraction) * plan.words * (10 + plan.outputs)
        )

    def fit(self, job: Assignment, features: Texts, device: str, advance: Advance) -> Iterator[Fit]:
        task, parts = job.task, (range(job.n_train), job.rows["dev"], job.rows["test"])
        golds = [job.gold["train"].take(np.arange(job.n_train)), job.gold["dev"], job.gold["test"]]
        values = np.concatenate([each.values for each in golds])
        gold = task.gold(values, np.arange(0, len(values) + 1, task.items_per_vector))
        train, dev, test = np.split(np.arange(len(gold)), np.cumsum([*map(len, parts[:2])]))
        texts = [[column[row] for rows in parts for row in rows] for column in features]
        solver = _SparseSolver(texts, [column[: len(job.rows["train"])] for column in features], values, task)
        weights, penalty, outputs = tuned_on_dev(task, gold, solver, train, dev)
        on_dev = task.decide(outputs[dev], golds[1].offsets)
        on_test = task.decide(outputs[test], golds[2].offsets)
        return (Fit(on_dev, on_test, weights, {"penalty": penalty}) for _ in job.seeds)

    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Solver]:
        texts = workspace.inputs.columns
        known = [[column[row] for row in basis] for column in texts]
        yield _SparseSolver(texts, known, gold.values, workspace.task)

    def model(self, saved: SavedModel, device: str) -> Model:
        return _Linear(saved)


class _SparseSolver(Solver):
    """Each model has its own vocabulary. With a shared one, a tested row's new n-grams would dilute its known ones."""

    penalties = (0.1, 0.3, 1.0, 3.0, 10.0)

    def __init__(self, texts: Texts, whole: Texts, values: Array, task: Task) -> None:
        """The `whole` training set settles the kinds of n-gram, so that a curve has one kind of model."""
        most = _MOST_WEIGHTS // task.outputs // (1 if len(texts) == 1 else 4)
        self._counted = ngrams.Counted(texts, ngrams.kinds_for(whole), most)
        self._values, self._task = values, task

    def solve(self, weights: Array, penalties: Array, warm: bool = False) -> Solved:
        outputs = []
        for own, penalty in zip(weights, penalties, strict=True):
            rows = np.flatnonzero(own)
            vocabulary, table = self._counted.learn(rows)
            values = self._values.reshape(len(own), -1)[rows].ravel()
            matrix, bias = _FITS[self._task.loss](table[rows], values, self._task, penalty)
            outputs.append(table @ matrix + bias)
        constants = vocabulary | {PRUNED: np.array(ngrams.FEWEST_ROWS)}
        return Solved(np.stack(outputs), {"matrix": matrix, "bias": bias}, constants)


class _Linear(Model):
    def predict(self, examples: Sequence[Example]) -> Predictions:
        scores = LinearTfidf(self.weights)
        return self.decide(
            np.concatenate([scores(each.texts) for each in examples], dtype=np.float32), examples
        )

    def export(self, folder: Path, int8: bool) -> Exported:
        np.savez(folder / "tfidf.npz", allow_pickle=False, **self.weights)
        return Exported([Step(LinearTfidf)])


def _fit_number(table: Any, labels: Array, task: Task, penalty: float) -> tuple[Array, Array]:
    from sklearn.linear_model import Ridge

    ridge = Ridge(alpha=1 / penalty, solver="lsqr").fit(table, labels)
    return ridge.coef_.astype(np.float32)[:, None], np.array([ridge.intercept_], np.float32)


def _fit_classes(table: Any, labels: Array, task: Task, penalty: float) -> tuple[Array, Array]:
    return _separate(table, labels, task.item_weights(labels), task.outputs, penalty)


def _fit_labels(table: Any, labels: Array, task: Task, penalty: float) -> tuple[Array, Array]:
    matrix, bias = np.zeros((table.shape[1], task.outputs), np.float32), task.prior(labels)
    for label, given in enumerate(labels.reshape(-1, task.outputs).T):
        if np.ptp(given):
            planes, shifts = _separate(table, given, None, 2, penalty)
            matrix[:, label], bias[label] = planes[:, 1], shifts[1]
    return matrix, bias


_FITS = {"softmax": _fit_classes, "sigmoid": _fit_labels, "squared": _fit_number}


def _separate(
    table: Any, labels: Array, weights: Array | None, classes: int, penalty: float
) -> tuple[Array, Array]:
    from sklearn.svm import LinearSVC

    present = np.unique(labels)
    matrix, bias = np.zeros((table.shape[1], classes), np.float32), np.full(classes, _ABSENT, np.float32)
    bias[present] = 0
    if len(present) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of slow convergence or many classes; held-out rows judge it
            svm = LinearSVC(C=penalty, tol=_TOLERANCE, dual=True, random_state=0).fit(table, labels, weights)
        signs = [-1, 1] if len(present) == 2 else 1  # two classes share one separating plane
        matrix[:, present], bias[present] = svm.coef_.T * signs, svm.intercept_ * signs
    return matrix, bias
