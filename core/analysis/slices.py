"""Median splits, and the Abs and Rel of the paper's Tables 2 and 4."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np

from ..scoring import Array, ratio
from ..slices import metric_values, metrics_of
from ..slices.base import Metric
from ..store.read import Study
from ..tasks.units import UnitName, Units
from .curves import reference_of
from .intervals import Draws, Estimate, buckets, resample

_HISTOGRAM_BINS = 24


@dataclass(frozen=True)
class MedianSplit:
    median: float
    median_is_high: bool
    is_high: Array

    @property
    def n_high(self) -> int:
        return int(self.is_high.sum())

    @property
    def n_low(self) -> int:
        return len(self.is_high) - self.n_high

    @property
    def possible(self) -> bool:
        return self.n_low > 0 and self.n_high > 0

    def condition(self, high: bool) -> str:
        signs = ("<", "≥") if self.median_is_high else ("≤", ">")
        return f"{signs[high]} {number(self.median)}".replace("≥ ∞", "= ∞")


def number(value: float) -> str:
    return "∞" if np.isinf(value) else f"{value:.4g}"


def median_split(values: Array) -> MedianSplit:
    """Equal values stay together: the median's own go to whichever side leaves the halves nearer in size."""
    median = float(np.median(values))
    above, from_median = values > median, values >= median
    median_is_high = abs(2 * int(from_median.sum()) - len(values)) < abs(2 * int(above.sum()) - len(values))
    return MedianSplit(median, median_is_high, from_median if median_is_high else above)


@dataclass(frozen=True)
class HalfGaps:
    """gap = error(other) − error(reference), on each half."""

    gap_low: Estimate
    gap_high: Estimate
    abs: Estimate
    rel: float | None  # None where gap_low is 0

    @property
    def rel_unstable(self) -> bool:
        return not self.gap_low.excludes_zero


@dataclass(frozen=True)
class Halves:
    """The tested units, cut at the median of one metric."""

    metric: Metric
    units: Units
    values: Array
    split: MedianSplit


@dataclass(frozen=True)
class Slicing(Halves):
    """With each contender's errors. A constant metric has none, and no contrasts."""

    leader: str
    errors: dict[str, tuple[Estimate, Estimate]]  # contender -> low half, high half
    contrasts: dict[str, HalfGaps]


def halves_of(study: Study, fraction: Fraction, metric: Metric, unit: UnitName | None = None) -> Halves:
    """`unit` applies where the metric offers it."""
    units = study.task.units(unit if unit in metric.units else metric.units[0], study.gold("test"))
    values = metric_values(study, fraction)[metric.key][units.start]
    return Halves(metric, units, values, median_split(values))


def usual_units(study: Study) -> Units:
    return study.task.units(next(iter(metrics_of(study).values())).units[0], study.gold("test"))


def mean_errors(study: Study, contender: str, fraction: Fraction, units: Units) -> Array:
    """Per unit, over the seeds."""
    gold, runs = study.gold("test"), study.runs_at(contender, fraction)
    return np.asarray(np.mean([study.task.outcomes(units, gold, study.predicted(r)).error for r in runs], 0))


def largest_miss(errors: Iterable[Array]) -> float:
    """The error of an imagined example."""
    return max((float(error.max()) for error in errors), default=0.0) or 100.0


def slicings(
    study: Study, fraction: Fraction, unit: UnitName | None = None, leader: str | None = None
) -> list[Slicing]:
    """One for each metric. The leader is by default the study's reference."""
    gold, reference, found = study.gold("test"), leader or reference_of(study).key, []
    for metric in metrics_of(study).values():
        cut = halves_of(study, fraction, metric, unit)
        contenders = study.manifest.contenders if cut.split.possible else ()
        errors = {each.key: mean_errors(study, each.key, fraction, cut.units) for each in contenders}
        compared = compare_halves(errors, reference, cut.split.is_high, buckets(gold)[cut.units.example])
        found.append(Slicing(metric, cut.units, cut.values, cut.split, reference, *compared))
    return found


def same_cuts(found: Sequence[Slicing]) -> list[tuple[Slicing, Slicing]]:
    """Metrics that give the same two halves. In tagging, an unseen token also has the least ambiguity."""
    return [
        (one, other)
        for one, other in combinations(found, 2)
        if one.split.possible
        and one.units.name == other.units.name
        and len(np.unique(one.split.is_high == other.split.is_high)) == 1
    ]


def compare_halves(
    errors: dict[str, Array], reference: str, is_high: Array, bucket: Array
) -> tuple[dict[str, tuple[Estimate, Estimate]], dict[str, HalfGaps]]:
    """`errors` has each contender's error per unit, and units of one example share a `bucket`."""
    miss = largest_miss(errors.values())
    cell, size = 2 * bucket + is_high, 2 * (int(bucket.max()) + 1)
    # Four imagined units: in each half, one that only the reference misses and one that only the others do.
    imagined_in_half = np.array([[1, 0], [1, 0], [0, 1], [0, 1]])
    sizes = np.bincount(cell, minlength=size).reshape(-1, 2)
    drawn_sizes = resample(sizes, imagined_in_half)
    halves: dict[str, list[Draws]] = {}
    for key, error in errors.items():
        sums = np.bincount(cell, error, minlength=size).reshape(-1, 2)
        missed = np.array([1, 0, 1, 0] if key == reference else [0, 1, 0, 1])[:, None]
        drawn = ratio(resample(sums, miss * missed * imagined_in_half), drawn_sizes)
        halves[key] = [Draws(float(sums[:, h].sum() / sizes[:, h].sum()), drawn[:, h]) for h in (0, 1)]
    contrasts = {}
    for key in (key for key in halves if key != reference):
        low, high = (other - own for other, own in zip(halves[key], halves[reference], strict=True))
        rel = high.value / low.value if abs(low.value) > 1e-9 else None
        contrasts[key] = HalfGaps(low.estimate(), high.estimate(), (high - low).estimate(), rel)
    return {key: (low.estimate(), high.estimate()) for key, (low, high) in halves.items()}, contrasts


@dataclass(frozen=True)
class Bar:
    start: float
    end: float
    count: int
    high: bool
    infinite: bool = False


def histogram(values: Array, split: MedianSplit) -> tuple[list[Bar], float]:
    """Bars that never straddle the cut, and where to draw the cut. Infinite values get a bar past the end."""
    finite = np.isfinite(values)
    known, high = values[finite], split.is_high[finite]
    least, most = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    whole = bool(np.all(known == np.round(known))) and most - least <= 2 * _HISTOGRAM_BINS and finite.all()
    width = 1.0 if whole else (most - least) / _HISTOGRAM_BINS or 1 / _HISTOGRAM_BINS
    beyond = most + 2 * width
    if whole:
        cut = (np.ceil(split.median) - 0.5) if split.median_is_high else (np.floor(split.median) + 0.5)
    else:
        cut = split.median if np.isfinite(split.median) else beyond - width / 2
    # Bins count away from the cut on each side, so the median's own values land on their side of it.
    steps = np.maximum(np.ceil(np.abs(known - cut) / width - 1e-9) - 1, 0)
    bins, counts = np.unique(np.where(high, steps, -steps - 1), return_counts=True)
    bars = [
        Bar(float(cut + step * width), float(cut + (step + 1) * width), int(count), bool(step >= 0))
        for step, count in zip(bins, counts, strict=True)
    ]
    if not finite.all():
        bars.append(Bar(beyond, beyond + width, int((~finite).sum()), bool(split.is_high[~finite][0]), True))
    return bars, float(cut)
