"""One contender's lead over another in every group of every grouping, corrected for looking at so many.

The corrected tails are too thin to read from resamples, so these intervals are normal ones. As in `intervals`,
buckets of whole examples are the independent draws, and each group gains two imagined disagreements.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist
from typing import Literal

import numpy as np

from ..scoring import Array
from ..slices import groupings, metrics_of
from ..slices.base import Grouping
from ..store.memo import remembered
from ..store.read import Study
from ..tasks.units import UnitName, Units
from .intervals import Estimate, buckets
from .slices import halves_of, largest_miss, mean_errors, usual_units

HALVES = ("low", "high")
_ALPHA = 0.05
_FEW_GROUPS = 14


@dataclass(frozen=True)
class Group:
    by: str  # a metric's key, "length", "class", "column:NAME" or "slice:NAME"
    by_title: str
    name: str  # for a metric, "low" or "high"
    title: str
    size: int
    unit: str
    error: float  # of the leader
    rival_error: float
    lead: Estimate  # its interval holds for all groups at once (Bonferroni)
    share_of_gap: float | None  # None where the leader has no lead overall
    stands_out: Literal["larger", "smaller"] | None  # against the rest of the test set, also corrected
    surplus: Estimate  # its lead less that of the rest, which excludes zero where it stands out
    share_of_units: float


@remembered
def compare_groups(
    study: Study, leader: str, rival: str, fraction: Fraction, unit: UnitName | None = None
) -> list[Group]:
    """`unit` applies to the metrics that offer it."""
    every = list(_groupings(study, fraction, unit))
    looks = sum(int((np.unique(grouping.member) < len(grouping.names)).sum()) for grouping, _ in every)
    z, metrics, found = NormalDist().inv_cdf(1 - _ALPHA / 2 / max(looks, 1)), metrics_of(study), list[Group]()
    for grouping, units in every:
        own, other = (mean_errors(study, key, fraction, units) for key in (leader, rival))
        bucket = buckets(study.gold("test"))[units.example]
        leads, surplus = group_leads(other - own, grouping.member, bucket, largest_miss([own, other]), z)
        sizes, own_sums, other_sums = (np.bincount(grouping.member, each) for each in (None, own, other))
        total, is_metric = (other - own).sum(), grouping.key in metrics
        # Rows that are all related are a single draw, which has no interval.
        draws, rows = (
            np.bincount(np.unique(each * len(sizes) + grouping.member) % len(sizes))
            for each in (bucket, units.example)
        )
        counts = (sizes > 0) & ((draws > 1) | (rows == 1) | is_metric)
        found += (
            Group(
                by=grouping.key,
                by_title=grouping.title,
                name=(HALVES if is_metric else grouping.names)[at],
                title=grouping.names[at],
                size=int(sizes[at]),
                unit=units.noun,
                error=float(own_sums[at] / sizes[at]),
                rival_error=float(other_sums[at] / sizes[at]),
                lead=leads[at],
                share_of_gap=float((other_sums[at] - own_sums[at]) / total) if total > 1e-9 else None,
                stands_out=surplus[at].against(0, "larger", "smaller", None),
                surplus=surplus[at],
                share_of_units=float(sizes[at] / len(units)),
            )
            for at in np.flatnonzero(counts[: len(grouping.names)]).tolist()
        )
    return found


def _groupings(study: Study, fraction: Fraction, unit: UnitName | None) -> Iterator[tuple[Grouping, Units]]:
    for metric in metrics_of(study).values():
        if (cut := halves_of(study, fraction, metric, unit)).split.possible:
            half = cut.split.is_high.astype(np.int64)
            yield Grouping(metric.key, metric.title, (metric.low, metric.high), half), cut.units
    units = usual_units(study)
    yield from ((part, units) for each in groupings(study, units.name).values() for part in each.apart())


def group_leads(
    lead: Array, member: Array, bucket: Array, miss: float, z: float
) -> tuple[list[Estimate], list[Estimate]]:
    """Each group's mean lead, and by how much it exceeds that of the other units."""
    count = int(member.max()) + 1
    cell, cells = bucket * count + member, (int(bucket.max()) + 1) * count
    sums, sizes = (np.bincount(cell, weights, cells).reshape(-1, count) for weights in (lead, None))
    inside, spread = _adjusted_mean(sums, sizes, miss)
    other_sums, other_sizes = (each.sum(1, keepdims=True) - each for each in (sums, sizes))
    outside, spread_outside = _adjusted_mean(other_sums, other_sizes, miss)
    plain = sums.sum(0) / sizes.sum(0).clip(min=1)
    low, high = (np.clip(inside + side * z * spread, -miss, miss) for side in (-1, 1))
    # The imagined examples pull a small group toward 0, which must not pass for a difference from the rest.
    surplus = plain - other_sums.sum(0) / other_sizes.sum(0).clip(min=1)
    middle = np.where(abs(inside - outside) < abs(surplus), inside - outside, surplus)
    reach = z * np.hypot(spread, spread_outside)
    return _estimates(plain, low, high), _estimates(surplus, middle - reach, middle + reach)


def _estimates(values: Array, lows: Array, highs: Array) -> list[Estimate]:
    bounded = np.column_stack([values, np.minimum(lows, values), np.maximum(highs, values)])
    return [Estimate(*each) for each in bounded.tolist()]


def _adjusted_mean(sums: Array, sizes: Array, miss: float) -> tuple[Array, Array]:
    size = sizes.sum(0) + 2
    mean = sums.sum(0) / size
    squares = ((sums - mean * sizes) ** 2).sum(0) + 2 * (miss**2 + mean**2)
    return mean, np.sqrt(squares) / size


def groups_by(groups: list[Group], by: str) -> list[Group]:
    """In their own order, or where they are too many to scan, the largest lead first."""
    own = [group for group in groups if group.by == by]
    return sorted(own, key=lambda group: -group.lead.value) if len(own) > _FEW_GROUPS else own


def main_sources(groups: list[Group], most: int = 6) -> list[Group]:
    """The groups where the lead most exceeds what their size would give, those that stand out first."""
    surplus = {g: g.share_of_gap - g.share_of_units for g in groups if g.share_of_gap is not None}
    ranked = sorted(surplus, key=lambda group: (group.stands_out != "larger", -surplus[group]))
    return [group for group in ranked if surplus[group] > 0][:most]
