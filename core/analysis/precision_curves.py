"""How a model's precision falls as it catches more of a class, or answers more of its inputs."""

from dataclasses import dataclass

import numpy as np

from .ladder import Ladder

_MOST_POINTS = 150


@dataclass(frozen=True)
class PrecisionCurve:
    """In points, from the highest threshold down."""

    embedding: str
    reach: list[float]  # the recall of the positive class, or else the share of inputs answered
    precision: list[float]
    average_precision: float | None  # with a positive class


def precision_curve(ladder: Ladder, key: str) -> PrecisionCurve:
    """Of the first seed's model."""
    abstains = ladder.view.goal.abstains
    curve = ladder.operations(key)[0].curve("answered" if abstains else "average_precision")
    steps = np.unique(np.linspace(0, len(curve.hits) - 1, _MOST_POINTS).round().astype(int))
    reach, precision = (
        (100 * each[steps]).round(2).tolist()
        for each in (curve.answered if abstains else curve.recall, curve.precision)
    )
    return PrecisionCurve(key, reach, precision, None if abstains else 100 * float(curve.average_precision))
