"""Cross-validating a linear model: a penalty for each fold from its own training rows, then a model for each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar, NamedTuple

import numpy as np

from ...scoring import Array, Gold, Predictions
from ...store.folds import Folds
from ...study import FULL, NO_FOLD
from ...tasks.base import Task

Weights = dict[str, Array]


@dataclass(frozen=True)
class Solved:
    outputs: Array  # [models, vectors, outputs]
    last: Weights = field(default_factory=dict)  # of the last model: `matrix` and `bias`
    constants: Weights = field(default_factory=dict)  # what else that model keeps


class Solver(ABC):
    """Fits one kind of linear model to one table of features, which has a vector for each example or word."""

    penalties: ClassVar[tuple[float, ...]]  # C, ascending: less is simpler

    @abstractmethod
    def solve(self, weights: Array, penalties: Array, warm: bool = False) -> Solved:
        """A model for each row of `weights` [models, vectors]. With `warm`, these are the rows of the last call."""


@dataclass(frozen=True)
class Validated:
    predictions: Predictions  # each from the model that did not train on its fold
    weights: Weights  # of the model of all folds, at full size
    penalty: float  # of that model


class Trial(NamedTuple):
    loss: float
    penalty: float
    scale: float


def lowest_point(tried: Sequence[Trial]) -> tuple[float, float]:
    """The best penalty and logit scale. The steps are wide, so they are read off a parabola through three."""
    losses, penalties, scales = np.array(tried).T
    best = int(losses.argmin())
    if best in (0, len(tried) - 1):
        return penalties[best], scales[best]
    before, after = losses[[best - 1, best + 1]] - losses[best]
    place = best + (before - after) / (before + after) / 2
    penalty, scale = (
        np.exp(np.interp(place, range(len(tried)), np.log(each))) for each in (penalties, scales)
    )
    return float(f"{penalty:.2g}"), scale


class _PenaltySearch:
    """Goes up a solver's penalties until the held-out loss rises."""

    def __init__(self, task: Task) -> None:
        self._task, self._tried, self.ended = task, list[Trial](), False

    def judge(self, penalty: float, outputs: Array, values: Array) -> None:
        loss, scale = self._task.calibrate(outputs, values)
        self.ended = bool(self._tried) and not loss < self._tried[-1].loss
        self._tried.append(Trial(loss, penalty, scale))
        if not self.ended:
            self._thresholds = self._task.thresholds(scale * outputs, values)

    @property
    def best(self) -> "_Settings":
        penalty, scale = lowest_point(self._tried)
        return _Settings(float(penalty), np.float32(scale), self._thresholds.astype(np.float32))


class _Settings(NamedTuple):
    penalty: float
    scale: np.float32
    thresholds: Array

    def weights(self, solved: Solved) -> Weights:
        scaled = {name: array * self.scale for name, array in solved.last.items()}
        return scaled | {"bias": scaled["bias"] - self.thresholds} | solved.constants

    def outputs(self, solved: Array) -> Array:
        return np.asarray(solved * self.scale - self.thresholds)


def tuned_on_dev(
    task: Task, gold: Gold, solver: Solver, train: Array, dev: Array
) -> tuple[Weights, float, Array]:
    """The model of the `train` rows, its penalty, and its outputs on every row. Each row must have one vector."""
    weights, search = _row_weights(task, gold, [train]), _PenaltySearch(task)
    for number, penalty in enumerate(solver.penalties):
        outputs = solver.solve(weights, np.array([penalty]), warm=number > 0).outputs[0]
        search.judge(penalty, outputs[dev], gold.take(dev).values)
        if search.ended:
            break
    solved = solver.solve(weights, np.array([search.best.penalty]))
    return search.best.weights(solved), search.best.penalty, search.best.outputs(solved.outputs[0])


def _row_weights(task: Task, gold: Gold, subsets: Sequence[Array]) -> Array:
    weights = np.zeros((len(subsets), len(gold.values)), np.float32)
    for own, rows in zip(weights, subsets, strict=True):
        items = gold.items_of(rows)
        own[items] = task.item_weights(gold.values[items])
    return np.ascontiguousarray(weights[:, :: task.items_per_vector])


class CrossValidation:
    def __init__(
        self,
        task: Task,
        gold: Gold,
        folds: Folds,
        solver: Solver,
        advance: Callable[[float], None] = lambda share: None,
    ) -> None:
        self._task, self._gold, self._folds, self._solver = task, gold, folds, solver
        self._fold_of_vector = folds.of_row[gold.example_of_item][:: task.items_per_vector]
        self._models = [*folds.present, NO_FOLD]
        self._settings = self._choose(advance)
        self._penalties = np.array([each.penalty for each in self._settings])

    def at(self, fraction: Fraction) -> Validated:
        """Smaller subsets keep the penalty that their fold chose at full size."""
        count = len(self._models) - (fraction != FULL and not self._folds.has_own_test)
        solved, last = self.solved(fraction, count), self._settings[-1]
        outputs = np.zeros_like(solved.outputs[0])
        for fold, settings, found in zip(self._models, self._settings, solved.outputs, strict=False):
            own = self._fold_of_vector == fold
            outputs[own] = settings.outputs(found[own])
        return Validated(self._task.decide(outputs, self._gold.offsets), last.weights(solved), last.penalty)

    def without(self, fold: int, fraction: Fraction = FULL) -> tuple[Weights, Predictions]:
        """The model of the other folds, and its answers on every row."""
        settings = self._settings[self._models.index(fold)]
        subset = self._folds.training_rows([fold], fraction)
        solved = self._solver.solve(self._weights([subset]), np.array([settings.penalty]))
        outputs = settings.outputs(solved.outputs[0])
        return settings.weights(solved), self._task.decide(outputs, self._gold.offsets)

    def solved(self, fraction: Fraction, count: int) -> Solved:
        """The first `count` models: one for each fold, then the one of all folds."""
        subsets = [self._folds.training_rows([fold], fraction) for fold in self._models[:count]]
        return self._solver.solve(self._weights(subsets), self._penalties[:count])

    def _choose(self, advance: Callable[[float], None]) -> list[_Settings]:
        """A model that leaves out two folds chooses for both: each is judged on the other.

        A fold goes up the penalties until its loss rises, so its own rows never touch its choice.
        """
        present = self._folds.present
        pairs = [(fold, present[(at + 1) % len(present)]) for at, fold in enumerate(present)][::2]
        weights = self._weights([self._folds.training_rows(pair, FULL) for pair in pairs])
        # For each model: the inner models and the folds that judge it.
        judges = [
            [
                (inner, other)
                for inner, pair in enumerate(pairs)
                for own, other in (pair, pair[::-1])
                if fold in (own, NO_FOLD)
            ]
            for fold in self._models
        ]
        searches = [_PenaltySearch(self._task) for _ in judges]
        by_vector = self._gold.values.reshape(len(self._fold_of_vector), -1)
        for number, penalty in enumerate(self._solver.penalties):
            outputs = self._solver.solve(weights, np.full(len(pairs), penalty), warm=number > 0).outputs
            for search, own_judges in zip(searches, judges, strict=True):
                if not search.ended:
                    items = [(inner, self._fold_of_vector == fold) for inner, fold in own_judges]
                    values = np.concatenate([by_vector[own].ravel() for _, own in items])
                    search.judge(
                        penalty, np.concatenate([outputs[inner, own] for inner, own in items]), values
                    )
            advance((number + 1) / (len(self._solver.penalties) + 2))  # the folds' own models follow
            if all(search.ended for search in searches):
                break
        return [search.best for search in searches]

    def _weights(self, subsets: Sequence[Array]) -> Array:
        return _row_weights(self._task, self._gold, subsets)
