"""Precision and recall at each threshold on a model's confidence, and the thresholds that are shown to meet a target.

A *step* is a threshold. Counts are [..., 3, steps + 1]: the right answers, all answers and the wanted ones that each
step adds, from the surest down, and then those under every step.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

LEVEL = 0.95  # of a one-sided bound
_RESAMPLED_STEPS = 100


def lower_bound(right: Array, answered: Array) -> Array:
    """Clopper and Pearson's, on the share of right answers."""
    from scipy.special import betaincinv

    return np.where(right > 0, betaincinv(np.maximum(right, 1), answered - right + 1, 1 - LEVEL), 0.0)


def is_shown(share: float, right: Array, answered: Array) -> Array:
    """Whether `lower_bound` reaches the share. It reads a table, since resampling asks this of many counts."""
    if not share:
        return np.ones(np.shape(right), bool)
    wrong = np.rint(answered - right).astype(np.int64)
    return np.asarray(answered >= _fewest_answers(share, int(wrong.max()).bit_length())[wrong])


@lru_cache(maxsize=32)
def _fewest_answers(share: float, bits: int) -> Array:
    """By the number of wrong ones."""
    from scipy.special import bdtrin

    return np.asarray(bdtrin(np.arange(2**bits), 1 - LEVEL, 1 - share))


def steps_of(confidence: Array, right: Array) -> Array:
    """Descending. Lowering a threshold gains nothing until it takes in a right answer."""
    return np.unique(confidence[right])[::-1] if right.any() else np.array([np.inf])


def tally_steps(confidence: Array, right: Array, groups: Array) -> Array:
    """Counts for each group. Several groups are for resampling, where fewer steps will do."""
    steps, size = steps_of(confidence, right), int(groups.max()) + 1
    if size > 1 and len(steps) > _RESAMPLED_STEPS:
        shares = np.linspace(1, 0, _RESAMPLED_STEPS, endpoint=True)
        steps = np.quantile(confidence[right], shares, method="lower")
    width = len(steps) + 1
    cell = groups * width + np.searchsorted(-steps, -confidence)
    hits, given = (np.bincount(cell, each, size * width).reshape(size, width) for each in (right, None))
    return np.stack([hits, given, hits], axis=1, dtype=np.float64)


class Curve(NamedTuple):
    """Counts from the surest answer down to each step."""

    hits: Array
    given: Array
    wanted: Array
    rows: Array

    @classmethod
    def of(cls, totals: Array) -> "Curve":
        hits, given, wanted = np.moveaxis(totals.cumsum(-1), -2, 0)
        return cls(hits[..., :-1], given[..., :-1], wanted[..., -1:], given[..., -1:])

    @property
    def precision(self) -> Array:
        return np.asarray(self.hits / self.given.clip(min=1))

    @property
    def recall(self) -> Array:
        return np.asarray(self.hits / self.wanted.clip(min=1))

    @property
    def answered(self) -> Array:
        return np.asarray(self.given / self.rows)

    @property
    def average_precision(self) -> Array:
        return np.asarray((np.diff(self.recall, prepend=0) * self.precision).sum(-1))

    def meets(self, min_precision: float, min_recall: float) -> Array:
        return is_shown(min_precision, self.hits, self.given) & is_shown(min_recall, self.hits, self.wanted)


@dataclass(frozen=True)
class Threshold:
    confidence: float  # answers count from this on
    precision: float  # the lower bound on theirs, from 0 to 1
    share: float  # of the answers
    reached: bool  # or else this is the best bound that any threshold has


def threshold_for(precision: float, confidence: Array, right: Array) -> Threshold:
    """The lowest whose bound reaches `precision`, from at least one held-out answer."""
    distinct, place = np.unique(-confidence, return_inverse=True)
    answered = np.bincount(place).cumsum()
    bounds = lower_bound(np.bincount(place, right).cumsum(), answered)
    enough = np.flatnonzero(bounds >= precision)
    at = enough[-1] if len(enough) else bounds.argmax()
    return Threshold(
        float(-distinct[at]), float(bounds[at]), float(answered[at] / len(right)), bool(len(enough))
    )
