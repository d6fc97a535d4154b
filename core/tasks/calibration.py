"""Turning a model's confidence into the chance that the answer it gives is right.

Class weights and thresholds make a model give rare classes more often, and so be wrong more often when it does.
This is Platt scaling of a row's confidence, with a shift for each class that the answer names. It changes no answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..corpus import Example
from ..scoring import Array, Gold, Predictions, rows_right
from ..shipping.runtime.program import logit, platt_scaled
from .base import Task

_PARTS = 5
_MOST_ROWS = 20_000
# Of the priors on the slope, the shift and each class's shift, so that a few rows decide little.
_SPREAD = (2.0, 2.0, 1.0)


@dataclass(frozen=True)
class Calibration:
    slope: float
    shift: float
    class_shifts: tuple[float, ...]  # empty where answers name no classes


class CrossCalibration:
    """Fitted on a model's held-out answers. Each of those rows is then calibrated by a fit that left it out."""

    def __init__(self, task: Task, rows: Array, gold: Gold, found: Predictions) -> None:
        self._task, self._rows = task, rows
        logits, named = (
            logit(row_confidence(found, gold.offsets)),
            task.named_classes(found.values, len(gold)),
        )
        right, part = rows_right(gold, found.values), self._part(rows, gold)
        kept = (np.flatnonzero(part != left_out) for left_out in range(_PARTS + 1))
        self._fits = [_fitted(logits[own], named[own], right[own]) for own in kept]
        self.for_new_rows = self._fits[-1]

    def apply(self, rows: Array, gold: Gold, found: Predictions) -> Predictions:
        return _applied(self._task, found, gold.offsets, self._fits, self._part(rows, gold))

    def _part(self, rows: Array, gold: Gold) -> Array:
        groups = rows if gold.groups is None else gold.groups
        return np.where(np.isin(rows, self._rows), groups % _PARTS, _PARTS)


def calibrated(
    task: Task, calibration: Calibration | None, examples: Sequence[Example], found: Predictions
) -> Predictions:
    """A model's answers on new rows."""
    if calibration is None:
        return found
    return _applied(task, found, task.offsets(examples), [calibration], np.zeros(len(examples), int))


def row_confidence(found: Predictions, offsets: Array) -> Array:
    """That of each row's least certain item."""
    assert found.confidence is not None
    return np.minimum.reduceat(found.confidence.astype(np.float64), offsets[:-1])


def _fitted(logits: Array, named: Any, right: Array) -> Calibration:
    from scipy import optimize, sparse, special

    columns = logits[:, None], np.ones((len(right), 1)), named
    step = len(right) // _MOST_ROWS + 1
    table = sparse.hstack([*map(sparse.csr_array, columns)], format="csr")[::step]
    signs, usual = np.where(right, 1, -1)[::step], np.eye(1, table.shape[1])[0]
    stiffness = np.repeat(_SPREAD, [1, 1, table.shape[1] - 2]) ** -2.0

    def loss(weights: Array) -> tuple[float, Array]:
        margins, pull = signs * (table @ weights), stiffness * (weights - usual)
        value = np.logaddexp(0, -margins).sum() + pull @ (weights - usual) / 2
        return float(value), pull - (signs * special.expit(-margins)) @ table

    bounds = [(0.05, None), *[(None, None)] * (len(usual) - 1)]
    slope, shift, *others = optimize.minimize(loss, usual, jac=True, bounds=bounds).x.tolist()
    return Calibration(slope, shift, tuple(others))


def _applied(
    task: Task, found: Predictions, offsets: Array, fits: list[Calibration], fit_of_row: Array
) -> Predictions:
    """All items of a row move alike, so its least certain one gives the row's chance."""
    assert found.confidence is not None
    rows, sizes = np.arange(len(fit_of_row)), np.diff(offsets)
    named = task.named_classes(found.values, len(rows))
    shifts = np.array([fit.shift + named @ np.array(fit.class_shifts) for fit in fits])[fit_of_row, rows]
    slopes = np.array([fit.slope for fit in fits])[fit_of_row]
    confidence = platt_scaled(found.confidence, slopes.repeat(sizes), shifts.repeat(sizes)).astype(np.float32)
    if found.probabilities is None:
        return Predictions(found.values, confidence)
    shares = found.probabilities.astype(np.float32).clip(min=1e-20)
    shares[rows, found.values] = 0
    shares *= ((1 - confidence) / shares.sum(1))[:, None]
    shares[rows, found.values] = confidence
    return Predictions(found.values, confidence, shares)
