"""TF-IDF under a linear SVM, or under ridge regression."""

import warnings
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus import Example
from ..export.steps import Exported, Step
from ..fitting.folds import Solved, Solver
from ..fitting.work import Plan, Work
from ..scoring import SCORES, Array, Gold, Predictions
from ..standalone.ngrams import LinearTfidf
from ..store.models import SavedModel
from ..study import Contender
from ..tasks.base import Task
from . import ngrams
from .base import (
    Advance,
    Assignment,
    Choice,
    Fit,
    HeldOutKind,
    Loaded,
    Model,
    RungKind,
    plain_choice,
)
from .ngrams import Texts
from .workspace import Workspace

_NAME = "TF-IDF"
_DEV_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)  # C: less is simpler
_MOST_WEIGHTS = 16_000_000
_ABSENT = -1e4  # the logit of a class that training lacks
_SECONDS_PER_WORD = 4e-6  # of the training rows, for each class


class Tfidf(HeldOutKind, RungKind):
    family = "tfidf"
    role = "cheap"

    def parse(self, name: str, bert: str) -> Choice | None:
        return plain_choice(self.family, name)

    def applies(self, task: Task) -> bool:
        return task.is_linear and not task.per_word

    def work(self, contender: Contender, plan: Plan, fraction: Fraction) -> Work:
        return Work(
            plain_seconds=_SECONDS_PER_WORD * plan.n_train(fraction) * plan.words * (10 + plan.outputs)
        )

    def load(self, choice: Choice, workspace: Workspace, stored: Contender | None) -> Loaded:
        return Loaded(self.contender(choice, _NAME), workspace.inputs.columns)

    def fit(self, job: Assignment, features: Texts, device: str, advance: Advance) -> Iterator[Fit]:
        task, dev_gold, score = job.task, job.gold["dev"], SCORES[job.task.dataset.score]
        whole, subset, *held_out = (
            [column[rows.start : rows.stop] for column in features]
            for rows in (job.rows["train"], range(job.n_train), job.rows["dev"], job.rows["test"])
        )
        vocabulary, train = _counted(subset, whole, task).learn(np.arange(job.n_train))
        dev, test = (ngrams.features(texts, vocabulary) for texts in held_out)
        labels = job.gold["train"].values[: job.gold["train"].offsets[job.n_train]]
        fits = ((penalty, *_solve(train, labels, task, penalty, 1e-3)) for penalty in _DEV_PENALTIES)
        fits = (
            (c, matrix, bias - task.thresholds(dev @ matrix + bias, dev_gold.values))
            for c, matrix, bias in fits
        )
        penalty, matrix, bias = max(
            fits, key=lambda fit: score(dev_gold, task.decide(dev @ fit[1] + fit[2], dev_gold.offsets).values)
        )
        sharpness = np.float32(task.calibrate(dev @ matrix + bias, dev_gold.values)[1])
        matrix, bias = (
            (sharpness * matrix).astype(np.float16 if task.classifies else np.float32),
            sharpness * bias,
        )
        on_dev = task.decide(dev @ matrix.astype(np.float32) + bias, dev_gold.offsets)
        on_test = task.decide(test @ matrix.astype(np.float32) + bias, job.gold["test"].offsets)
        weights = {**vocabulary, "matrix": matrix, "bias": bias}
        return (Fit(on_dev, on_test, weights, {"penalty": penalty}) for _ in job.seeds)

    def rungs(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        return [self.contender(choice, _NAME)]

    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Solver]:
        texts = workspace.inputs.columns
        known = [[column[row] for row in basis] for column in texts]
        yield _SparseSolver(_counted(texts, known, workspace.task), gold.values, workspace.task)

    def model(self, saved: SavedModel, device: str) -> Model:
        return _Linear(saved)


class _SparseSolver(Solver):
    """Each model has its own vocabulary. With a shared one, a tested row's new n-grams would dilute its known ones."""

    penalties = (0.1, 0.3, 1.0, 3.0, 10.0)

    def __init__(self, counted: ngrams.Counted, values: Array, task: Task) -> None:
        self._counted, self._values, self._task = counted, values, task

    def solve(self, weights: Array, penalties: Array, warm: bool = False) -> Solved:
        outputs = []
        for own, penalty in zip(weights, penalties, strict=True):
            rows = np.flatnonzero(own)
            vocabulary, table = self._counted.learn(rows)
            values = self._values.reshape(len(own), -1)[rows].ravel()
            matrix, bias = _solve(table[rows], values, self._task, penalty, 0.1)
            outputs.append(table @ matrix + bias)
        return Solved(np.stack(outputs), {"matrix": matrix, "bias": bias}, vocabulary)


class _Linear(Model):
    def __init__(self, saved: SavedModel) -> None:
        super().__init__(saved)
        self._matrix = np.ascontiguousarray(self.weights["matrix"], np.float32)

    def predict(self, examples: Sequence[Example]) -> Predictions:
        table = ngrams.features(
            list(zip(*(example.texts for example in examples), strict=True)), self.weights
        )
        return self.decide(table @ self._matrix + self.weights["bias"], examples)

    def export(self, folder: Path, int8: bool) -> Exported:
        np.savez(folder / "tfidf.npz", allow_pickle=False, **{**self.weights, "matrix": self._matrix})
        return Exported([Step(LinearTfidf, kinds=ngrams.kinds_in(self.weights), buckets=ngrams.HASHES)])


def _counted(texts: Texts, whole: Texts, task: Task) -> ngrams.Counted:
    """The `whole` training set settles the kinds of n-gram, so that a curve has one kind of model."""
    most = _MOST_WEIGHTS // task.outputs // (1 if len(texts) == 1 else 4)
    return ngrams.Counted(texts, ngrams.kinds_for(whole), most)


def _solve(table: Any, labels: Array, task: Task, penalty: float, tolerance: float) -> tuple[Array, Array]:
    from sklearn.linear_model import Ridge

    if not task.classifies:
        ridge = Ridge(alpha=1 / penalty, solver="lsqr").fit(table, labels)
        return ridge.coef_.astype(np.float32)[:, None], np.array([ridge.intercept_], np.float32)
    if not task.labels_are_independent:
        return _separate(table, labels, task.item_weights(labels), task.outputs, penalty, tolerance)
    matrix, bias = np.zeros((table.shape[1], task.outputs), np.float32), task.prior(labels)
    for label, given in enumerate(labels.reshape(-1, task.outputs).T):
        if np.ptp(given):
            planes, shifts = _separate(table, given, None, 2, penalty, tolerance)
            matrix[:, label], bias[label] = planes[:, 1], shifts[1]
    return matrix, bias


def _separate(
    table: Any, labels: Array, weights: Array | None, classes: int, penalty: float, tolerance: float
) -> tuple[Array, Array]:
    from sklearn.svm import LinearSVC

    present = np.unique(labels)
    matrix, bias = np.zeros((table.shape[1], classes), np.float32), np.full(classes, _ABSENT, np.float32)
    bias[present] = 0
    if len(present) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of slow convergence or many classes; held-out rows judge it
            svm = LinearSVC(C=penalty, tol=tolerance, dual=True, random_state=0).fit(table, labels, weights)
        signs = [-1, 1] if len(present) == 2 else 1  # two classes share one separating plane
        matrix[:, present], bias[present] = svm.coef_.T * signs, svm.intercept_ * signs
    return matrix, bias
