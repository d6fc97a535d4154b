"""Cross-validating a linear model: a penalty for each fold from its own training rows, then a model for each."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar, NamedTuple

import numpy as np

from ..scoring import Array, Gold, Predictions
from ..store.folds import Folds
from ..study import FULL, NO_FOLD
from ..tasks.base import Task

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
    sharpness: float


def lowest_point(tried: Sequence[Trial]) -> tuple[float, float]:
    """The best penalty and its sharpness. The steps are wide, so they are read off a parabola through three."""
    losses, penalties, sharpnesses = np.array(tried).T
    best = int(losses.argmin())
    if best in (0, len(tried) - 1):
        return penalties[best], sharpnesses[best]
    before, after = losses[[best - 1, best + 1]] - losses[best]
    place = best + (before - after) / (before + after) / 2
    penalty, sharpness = (
        np.exp(np.interp(place, range(len(tried)), np.log(each))) for each in (penalties, sharpnesses)
    )
    return float(f"{penalty:.2g}"), sharpness


class CrossValidation:
    def __init__(self, task: Task, gold: Gold, folds: Folds, solver: Solver) -> None:
        self._task, self._gold, self._folds, self._solver = task, gold, folds, solver
        self._fold_of_vector = folds.of_row[gold.example_of_item][:: task.items_per_vector]
        self._models = [*folds.present, NO_FOLD]
        self._penalties, self._sharpness, self._thresholds = self._choose()

    def at(self, fraction: Fraction) -> Validated:
        """Smaller subsets keep the penalty that their fold chose at full size."""
        count = len(self._models) - (fraction != FULL and not self._folds.has_own_test)
        solved = self.solved(fraction, count)
        model = np.searchsorted(self._models, self._fold_of_vector)
        outputs = (
            solved.outputs[model, np.arange(len(model))] * self._sharpness[model, None]
            - self._thresholds[model]
        )
        weights = self._calibrated(solved, -1)
        return Validated(self._task.decide(outputs, self._gold.offsets), weights, float(self._penalties[-1]))

    def without(self, fold: int) -> tuple[Weights, Array]:
        """The full-size model of the other folds, and its answers on every row."""
        at = self._models.index(fold)
        subset = self._folds.training_rows([fold], FULL)
        solved = self._solver.solve(self._weights([subset]), self._penalties[at : at + 1])
        outputs = solved.outputs[0] * self._sharpness[at] - self._thresholds[at]
        return self._calibrated(solved, at), self._task.decide(outputs, self._gold.offsets).values

    def _calibrated(self, solved: Solved, model: int) -> Weights:
        scaled = {name: array * self._sharpness[model] for name, array in solved.last.items()}
        return scaled | {"bias": scaled["bias"] - self._thresholds[model]} | solved.constants

    def solved(self, fraction: Fraction, count: int) -> Solved:
        """The first `count` models: one for each fold, then the one of all folds."""
        subsets = [self._folds.training_rows([fold], fraction) for fold in self._models[:count]]
        return self._solver.solve(self._weights(subsets), self._penalties[:count])

    def _choose(self) -> tuple[Array, Array, Array]:
        """A model that leaves out two folds chooses for both: each is judged on the other.

        A fold climbs the penalties until its loss rises, so its own rows never touch its choice.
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
        tried, climbing = [list[Trial]() for _ in judges], set(range(len(judges)))
        thresholds = np.zeros((len(judges), self._task.outputs), np.float32)
        by_vector = self._gold.values.reshape(len(self._fold_of_vector), -1)
        for number, penalty in enumerate(self._solver.penalties):
            outputs = self._solver.solve(weights, np.full(len(pairs), penalty), warm=number > 0).outputs
            for model in sorted(climbing):
                items = [
                    (inner, np.flatnonzero(self._fold_of_vector == fold)) for inner, fold in judges[model]
                ]
                values = np.concatenate([by_vector[own].ravel() for _, own in items])
                held_out = np.concatenate([outputs[inner, own] for inner, own in items])
                loss, sharpness = self._task.calibrate(held_out, values)
                tried[model].append(Trial(loss, penalty, sharpness))
                if number == 0 or loss < tried[model][-2].loss:
                    thresholds[model] = self._task.thresholds(sharpness * held_out, values)
                else:
                    climbing.remove(model)
            if not climbing:
                break
        penalties, sharpnesses = np.array([lowest_point(own) for own in tried]).T
        return penalties, sharpnesses.astype(np.float32), thresholds

    def _weights(self, subsets: Sequence[Array]) -> Array:
        weights = np.zeros((len(subsets), len(self._gold.values)), np.float32)
        for own, rows in zip(weights, subsets, strict=True):
            items = self._gold.items_of(rows)
            own[items] = self._task.item_weights(self._gold.values[items])
        return np.ascontiguousarray(weights[:, :: self._task.items_per_vector])
