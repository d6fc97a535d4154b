"""How many labelled rows reach a target score, and whether they cost less than serving the larger model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..errors import WorthitError
from ..store.costs import Footprint
from .curves import CurvePoint
from .forecast import Forecast
from .timing import HOUR_PRICE

HIGHEST_PRICE = 1e15
_TITLES = {"label": "the label price", "machine_hour": "the hour price", "monthly_rows": "the monthly rows"}


@dataclass(frozen=True)
class Prices:
    """In any one currency. The defaults only show the arithmetic."""

    label: float = 0.10
    machine_hour: float = HOUR_PRICE
    monthly_rows: float = 10_000_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value <= HIGHEST_PRICE:
                raise WorthitError(
                    f"{value} is out of range for {_TITLES[name]}. Give 0 to {HIGHEST_PRICE:g}."
                )

    def monthly(self, cost: Footprint) -> float:
        return self.monthly_rows * cost.median_ms / 1000 / 3600 * self.machine_hour


@dataclass(frozen=True)
class Need:
    """`rows` is where the curve meets the target, the smallest size that ran, or the largest known to fall short."""

    embedding: str
    rows: int
    basis: Literal["about", "at_most", "more_than"]
    fewest: int | None = None  # where a forecast's band meets the target
    most: int | None = None
    forecast: bool = False  # `rows` rests on the forecast


def rows_needed(curve: Sequence[CurvePoint], forecast: Forecast, target: float) -> Need:
    """A measured score that is shown as the target, to one decimal, reaches it."""
    key, ahead = forecast.embedding, forecast.ahead
    if (rows := _crossing([(point.n_train, round(point.score, 1)) for point in curve], target)) is not None:
        is_always_met = all(round(point.score, 1) >= target for point in curve)
        return Need(key, rows, "at_most" if is_always_met else "about")
    fewest, likely, most = (
        _crossing([(step.n_train, getattr(step, line)) for step in ahead], target)
        for line in ("high", "score", "low")
    )
    if likely is None:
        return Need(key, (ahead or curve)[-1].n_train, "more_than", fewest, forecast=bool(ahead))
    return Need(key, likely, "about", fewest, most, forecast=True)


def _crossing(curve: Sequence[tuple[int, float]], target: float) -> int | None:
    """From where the curve stays at or over the target, read on a log axis."""
    if not curve or curve[-1][1] < target:
        return None
    under = [position for position, (_, score) in enumerate(curve) if score < target]
    if not under:
        return curve[0][0]
    (fewer, lower), (more, higher) = curve[under[-1] :][:2]
    return min(more, math.ceil(fewer * (more / fewer) ** ((target - lower) / (higher - lower))))


@dataclass(frozen=True)
class BreakEven:
    """The cheap model's further labels against the contextual one's further machine time."""

    extra_monthly: float
    extra_labels: int
    label_cost: float
    at_least: bool  # the cheap model's need is only bounded from below
    months: float | None  # until the labels have paid for themselves; None when they never do


def break_even(
    contextual: tuple[Need, Footprint], cheap: tuple[Need, Footprint], labelled: int, prices: Prices
) -> BreakEven | None:
    """None when the contextual model itself is not known to reach the target."""
    if contextual[0].basis == "more_than":
        return None
    labels = max(0, cheap[0].rows - max(labelled, contextual[0].rows))
    monthly = prices.monthly(contextual[1]) - prices.monthly(cheap[1])
    cost = labels * prices.label
    months = cost / monthly if monthly > 0 else None
    return BreakEven(monthly, labels, cost, cheap[0].basis == "more_than", months)
