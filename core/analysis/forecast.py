"""Where a learning curve is heading: 100 − score = floor + scale × rows^−exponent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..corpus import ScoreName
from ..scoring import Array
from ..store.memo import remembered
from ..store.read import Study
from .curves import draws
from .intervals import Draws

REACH = 4  # times the largest training set
_FEWEST_POINTS = 4  # three parameters, and one point to hide
_TOLERANCE = 3.0  # points; or the reach of the test set's own interval, where that is more
_EXPONENTS = np.geomspace(0.02, 2, 100)
_STEPS = 25
_DRAWS = 400


@dataclass(frozen=True)
class Ahead:
    n_train: int
    score: float
    low: float
    high: float


@dataclass(frozen=True)
class Forecast:
    embedding: str
    backtest_error: float | None = None  # of the largest size, as forecast from a quarter of its rows
    refusal: str | None = None
    ahead: tuple[Ahead, ...] = ()


@remembered
def forecasts(study: Study, score: ScoreName) -> list[Forecast]:
    found = []
    for key in (each.key for each in study.manifest.trained if each.role != "floor"):
        ran = {study.n_train(f): f for f in study.manifest.fractions if study.runs_at(key, f)}
        found.append(forecast(key, list(ran), [draws(study, key, each, score) for each in ran.values()]))
    return found


def forecast(key: str, sizes: Sequence[int], curve: Sequence[Draws]) -> Forecast:
    # The backtest looks as far ahead as the forecast will, where enough sizes are left for that.
    kept = max(_FEWEST_POINTS - 1, sum(size * (REACH - 0.5) <= sizes[-1] for size in sizes))
    if len(sizes) < _FEWEST_POINTS:
        return Forecast(key, refusal=f"it takes {_FEWEST_POINTS} training sizes")
    rows, scores = np.array(sizes, float), np.array([each.value for each in curve])
    last = curve[-1].estimate()
    error = float(power_law(rows[:kept], scores[None, :kept], rows[-1:])[0, 0] - scores[-1])
    tolerance = max(_TOLERANCE, (last.high - last.low) / 2)
    if scores[-1] - scores[:-1].min() <= last.high - last.value or scores[-1] < scores[-2] - 1:
        return Forecast(key, error, "its curve is not rising")
    if abs(error) > tolerance:
        return Forecast(key, error, "it failed its backtest")
    if np.abs(power_law(rows, scores[None], rows[-3:])[0] - scores[-3:]).max() > tolerance:
        return Forecast(key, error, "a power law does not fit it")
    future = np.unique(np.geomspace(rows[-1], REACH * rows[-1], _STEPS).round())
    middle = power_law(rows, scores[None], future)[0]
    redrawn = power_law(rows, np.column_stack([each.resampled[:_DRAWS] for each in curve]), future)
    # Resampling knows nothing of a wrong shape, so the backtest's error joins it, growing with the distance.
    drift = abs(error) * np.log(future / rows[-1]) / np.log(rows[-1] / rows[kept - 1])
    down, up = np.hypot(np.quantile(redrawn, [0.025, 0.975], axis=0) - middle, drift)
    # It must not start over a score that was measured.
    middle = (middle + scores[-1] - middle[0]).clip(max=100)
    band = np.column_stack([future, middle, middle - down, (middle + up).clip(max=100)])
    return Forecast(key, error, None, tuple(Ahead(int(n), *values) for n, *values in band.tolist()))


def power_law(rows: Array, scores: Array, at: Array) -> Array:
    """Fits each curve in `scores` [curves, sizes], and reads it at `at` rows.

    For a given exponent the fit is linear, so all exponents and curves are solved at once. A point weighs as much
    as its rows, because a small subset's score is mostly noise. Neither floor nor scale may be negative.
    """
    weight, errors = rows / rows.sum(), 100 - scores
    x = (rows / rows[-1]) ** -_EXPONENTS[:, None]  # [exponents, sizes]
    mean_x, mean_error = x @ weight, (errors @ weight)[:, None]
    centred = x - mean_x[:, None]
    scale = (errors @ (centred * weight).T / (centred**2 @ weight)).clip(min=0)  # [curves, exponents]
    floor = mean_error - scale * mean_x
    scale = np.where(floor < 0, errors @ (x * weight).T / (x**2 @ weight), scale)
    floor = floor.clip(min=0)
    best = (((floor[..., None] + scale[..., None] * x - errors[:, None]) ** 2) @ weight).argmin(1)
    each = np.arange(len(scores))
    decay = (at / rows[-1]) ** -_EXPONENTS[best, None]
    return np.asarray(100 - floor[each, best, None] - scale[each, best, None] * decay)
