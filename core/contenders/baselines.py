"""The contenders without an embedding: TF-IDF under a linear model, and the majority class. Neither needs torch."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from ..scoring import SCORES, Array, Gold, Predictions
from ..study import Family
from ..tasks.base import Task
from . import ngrams
from .ngrams import Texts

_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)  # C: less is simpler
_MOST_WEIGHTS = 16_000_000
_ABSENT = -1e4  # the logit of a class that training lacks


def texts_of(table: pa.Table) -> Texts:
    return [table[name].to_pylist() for name in ("text", "text_b") if table[name].null_count == 0]


@dataclass(frozen=True)
class Lesson:
    """What a baseline learns from. `train` is the subset, and `characters` the size of the whole training set."""

    train: Texts
    labels: Array
    dev: Texts
    dev_gold: Gold
    characters: int


class Baseline(ABC):
    name: ClassVar[str]

    def __init__(self, task: Task, weights: Mapping[str, Array]) -> None:
        self.task, self.weights = task, weights

    @classmethod
    @abstractmethod
    def fit(cls, task: Task, lesson: Lesson) -> tuple[dict[str, Array], float | None]:
        """The weights to store, and the penalty that dev chose."""

    @abstractmethod
    def __call__(self, texts: Texts) -> Predictions: ...


class Majority(Baseline):
    name = "Majority class"

    @classmethod
    def fit(cls, task: Task, lesson: Lesson) -> tuple[dict[str, Array], float | None]:
        shares = np.bincount(lesson.labels, minlength=task.outputs) / len(lesson.labels)
        return {"shares": shares.astype(np.float32)}, None

    def __call__(self, texts: Texts) -> Predictions:
        return _classes(np.tile(self.weights["shares"], (len(texts[0]), 1)))


class Tfidf(Baseline):
    name = "TF-IDF"

    def __init__(self, task: Task, weights: Mapping[str, Array]) -> None:
        super().__init__(task, weights)
        self._matrix = np.ascontiguousarray(weights["matrix"], np.float32)

    @classmethod
    def fit(cls, task: Task, lesson: Lesson) -> tuple[dict[str, Array], float | None]:
        most = _MOST_WEIGHTS // task.outputs // (1 if len(lesson.train) == 1 else 4)
        vocabulary, train = ngrams.learn(lesson.train, lesson.characters, most)
        dev, score = ngrams.features(lesson.dev, vocabulary), SCORES[task.dataset.score]
        solve, best = _ridge if task.target == "number" else _svm, None
        for penalty in _PENALTIES:
            matrix, bias = solve(train, lesson.labels, penalty, task.outputs)
            outputs = dev @ matrix + bias
            merit = score(lesson.dev_gold, outputs[:, 0] if task.target == "number" else outputs.argmax(1))
            if best is None or merit > best[0]:
                best = merit, penalty, matrix, bias, outputs
        assert best is not None
        _, penalty, matrix, bias, outputs = best
        if task.target == "class":
            sharpness = _sharpness(outputs, lesson.dev_gold.values)
            matrix, bias = (sharpness * matrix).astype(np.float16), sharpness * bias
        return {**vocabulary, "matrix": np.ascontiguousarray(matrix), "bias": bias}, penalty

    def __call__(self, texts: Texts) -> Predictions:
        outputs = ngrams.features(texts, self.weights) @ self._matrix + self.weights["bias"]
        if self.task.target == "number":
            return Predictions(outputs[:, 0])
        odds = np.exp(outputs - outputs.max(1, keepdims=True))
        return _classes(odds / odds.sum(1, keepdims=True))


BASELINES: dict[Family, type[Baseline]] = {"tfidf": Tfidf, "majority": Majority}


def _classes(probabilities: Array) -> Predictions:
    return Predictions(probabilities.argmax(1), probabilities.max(1), probabilities)


def _svm(features: Any, labels: Array, penalty: float, classes: int) -> tuple[Array, Array]:
    from sklearn.svm import LinearSVC

    present = np.unique(labels)
    matrix, bias = np.zeros((features.shape[1], classes), np.float32), np.full(classes, _ABSENT, np.float32)
    bias[present] = 0
    if len(present) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of slow convergence or many classes; dev judges the result
            model = LinearSVC(C=penalty, tol=1e-3, random_state=0).fit(features, labels)
        signs = [-1, 1] if len(present) == 2 else 1  # two classes share one separating plane
        matrix[:, present], bias[present] = model.coef_.T * signs, model.intercept_ * signs
    return matrix, bias


def _ridge(features: Any, labels: Array, penalty: float, outputs: int) -> tuple[Array, Array]:
    from sklearn.linear_model import Ridge

    model = Ridge(alpha=1 / penalty, solver="lsqr").fit(features, labels)
    return model.coef_.astype(np.float32)[:, None], np.array([model.intercept_], np.float32)


def _sharpness(margins: Array, gold: Array) -> float:
    """The factor that turns an SVM's margins into the logits that suit dev best."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    rows = np.flatnonzero(margins[np.arange(len(gold)), gold] > _ABSENT / 2)

    def loss(factor: float) -> float:
        return float(-log_softmax(factor * margins[rows], axis=1)[np.arange(len(rows)), gold[rows]].sum())

    return float(minimize_scalar(loss, bounds=(0.1, 20), method="bounded").x) if len(rows) else 1.0
