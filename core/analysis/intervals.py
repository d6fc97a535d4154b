"""Paired 95% intervals, by resampling test examples.

Every statistic here is a function of summed counts. Equal sizes get equal draws, which is what pairs two models.
Imagined examples join each draw, one that each model gets wrong, so that few disagreements never look certain.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from ..scoring import Array, Gold, Score, ratio

T = TypeVar("T")

RESAMPLES = 2000
MAX_BUCKETS = 1000  # larger test sets are resampled in random buckets: the same variance at a fixed cost


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)

    def against(self, bound: float, above: T, under: T, either: T) -> T:
        """One of the three, by the side of `bound` that the interval lies on."""
        return above if self.low > bound else under if self.high < bound else either

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Draws:
    """A statistic on the test set, and on each resample of it."""

    value: float
    resampled: Array

    def __sub__(self, other: "Draws") -> "Draws":
        return Draws(self.value - other.value, self.resampled - other.resampled)

    def widened(self, factor: float) -> "Draws":
        """Of a score, which stays within its range."""
        least = 0 if self.resampled.min() >= 0 else -100
        return Draws(self.value, (self.value + factor * (self.resampled - self.value)).clip(least, 100))

    def estimate(self) -> Estimate:
        low, high = np.quantile(self.resampled, [0.025, 0.975])
        return Estimate(self.value, min(float(low), self.value), max(float(high), self.value))


def buckets(gold: Gold) -> Array:
    """Each example's bucket. The examples of a group share one."""
    if gold.groups is None:
        return _shuffled(len(gold))
    distinct, group = np.unique(gold.groups, return_inverse=True)
    return np.asarray(_shuffled(len(distinct))[group])


@lru_cache(maxsize=8)
def _shuffled(count: int) -> Array:
    return np.random.default_rng(0).permutation(count) % MAX_BUCKETS


def resample(counts: Array, imagined: Array) -> Array:
    """Totals per draw, from counts per bucket and the imagined examples' counts."""
    rows = np.concatenate([counts, imagined])
    return np.tensordot(_weights(len(rows)), rows, axes=1)


@lru_cache(maxsize=4)
def _weights(size: int) -> Array:
    picks = np.random.default_rng(0).integers(size, size=(RESAMPLES, size))
    picks += size * np.arange(RESAMPLES)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(np.float64)


def score_draws(
    score: Score, gold: Gold, seeds: list[Array], as_reference: bool, rows: Array | None = None
) -> Draws:
    """The score averaged over the seeds' predictions. A reference and any other disagree on the imagined examples.

    Where they answer only some `rows`, those are drawn as part of the whole, which keeps the scores paired.
    """
    values, resampled, bucket = [], [], buckets(gold)
    count = int(bucket.max()) + 1
    if rows is not None:
        gold, bucket = gold.take(rows), bucket[rows]
    for predicted in seeds:
        counts = score.tally(gold, predicted, bucket)
        if score.pools_classes:
            counts = counts.sum(-1, keepdims=True)
        counts = np.concatenate([counts, np.zeros((count - len(counts), *counts.shape[1:]))])
        totals = counts.sum(0)
        imagined = (_imagined_hits if score.counts_hits else _imagined_moments)(totals, as_reference)
        values.append(score(gold, predicted) if score.ranks else float(score.of_totals(totals, gold)))
        resampled.append(score.of_totals(resample(counts, imagined), gold))
    return Draws(float(np.mean(values)), np.mean(resampled, axis=0))


def _imagined_hits(totals: Array, as_reference: bool) -> Array:
    typical = ratio(totals[2], totals[2].sum())
    return np.array([[hit * typical, typical, typical] for hit in (as_reference, not as_reference)])


def _imagined_moments(totals: Array, as_reference: bool) -> Array:
    """Labels one deviation above and below the mean. A miss lies as far on the other side."""
    label, answer = np.sqrt(totals[3:5] / totals[0])
    y = answer if as_reference else -answer
    return np.array([[1, x, y, x * x, y * y, x * y] for x in (label, -label)])
