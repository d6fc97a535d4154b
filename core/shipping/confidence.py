"""What a confidence is worth, from answers on held-out rows. In tagging, a row is right when all its tags are."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from ..scoring import Array, Gold, Predictions, rows_right
from ..standalone.program import calibrated

PRECISIONS = (0.95, 0.99)
Calibration = tuple[float, float]


@dataclass(frozen=True)
class Coverage:
    precision: float
    threshold: float | None  # None where no confidence reaches that precision
    share: float


def row_confidence(gold: Gold, found: Predictions, calibration: Calibration | None = None) -> Array:
    assert found.confidence is not None
    least = np.minimum.reduceat(found.confidence.astype(np.float64), gold.offsets[:-1])
    return np.array([calibrated(each, *calibration) for each in least]) if calibration else least


def fit_calibration(gold: Gold, found: Predictions) -> Calibration:
    """Platt's slope and shift. A prior on leaving it as it is keeps a few rows from deciding much."""
    logits = logit(row_confidence(gold, found).clip(1e-6, 1 - 1e-6))
    signs = np.where(rows_right(gold, found.values), 1, -1)

    def loss(line: Array) -> float:
        return float(
            np.logaddexp(0, -signs * (line[0] * logits + line[1])).sum() + np.square(line - [1, 0]).sum()
        )

    slope, shift = minimize(loss, [1, 0], bounds=[(0.05, 10), (-10, 10)]).x
    return float(slope), float(shift)


def coverage(confidence: Array, right: Array, precision: float) -> Coverage:
    """The lowest threshold at which the answers are that precise."""
    order = np.argsort(-confidence, kind="stable")
    ranked, answered = confidence[order], np.arange(1, len(order) + 1)
    ends_a_tie = np.append(ranked[1:] < ranked[:-1], True)
    # With fewer rows than this, a single error could not be afforded, and luck would decide.
    enough = answered >= round(1 / (1 - precision))
    reached = np.flatnonzero((right[order].cumsum() / answered >= precision) & ends_a_tie & enough)
    if not len(reached):
        return Coverage(precision, None, 0.0)
    return Coverage(precision, float(ranked[reached[-1]]), float(answered[reached[-1]] / len(order)))
