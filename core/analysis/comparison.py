"""Comparing many models at once. Picking the best of a dozen flatters it, so the intervals allow for the pick."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..scoring import Array, Gold, Score
from ..store.read import Study
from ..study import Run
from .intervals import RESAMPLES, Draws, Estimate, score_draws

_PLAIN_REACH = 1.96
# The folds' models share most of their training rows, which resampling the tested rows cannot see.
FOLD_WIDENING = 1.2
# A trained network's deviation between seeds, up to so many training rows and from so many points of error.
# docs/method.md has the measurement.
_SEED_DEVIATION, _USUAL_ROWS, _USUAL_ERROR = 1.0, 1000, 20
_ANCHORS = 3


@dataclass(frozen=True)
class Entry:
    """One model's answers."""

    seeds: list[Array]
    rows: Array | None = None  # the compared rows that it answered, where that is not all of them
    seed_deviation: float = 0  # in points, of what training it again would give
    levelled: bool = True


def widening_of(view: Study) -> float:
    return FOLD_WIDENING if view.scope == "folds" else 1


def draws_on(view: Study, score: Score, seeds: list[Array], as_reference: bool = False) -> Draws:
    """Of answers to its tested rows, with the interval that is promised for new ones."""
    return score_draws(score, view.gold("test"), seeds, as_reference).widened(widening_of(view))


def seed_deviation(n_train: int, seed_scores: Sequence[float], models: int = 1) -> float:
    """Of a mean over seeds, each of which is the mean of `models` trained apart, in points.

    A few seeds say little about their own spread, so the usual one counts as two more. It shrinks with the error.
    """
    count, error = len(seed_scores), 100 - float(np.mean(seed_scores))
    usual = _SEED_DEVIATION**2 * min(1, _USUAL_ROWS / n_train) * min(1, error / _USUAL_ERROR) / models
    return float(np.sqrt((2 * usual + count * np.var(seed_scores)) / (count + 1) / count))


def deviation_of(run: Run, seed_scores: Iterable[float]) -> float:
    """The same for the model of a run. A linear one draws nothing at random."""
    return 0.0 if run.rate is None else seed_deviation(run.n_train, [*seed_scores], len(run.folds) or 1)


class Comparison:
    """Every model meets the same resamples of whole groups, so any two are paired.

    A model that answered only some folds is levelled: its score moves by as much as the best of the others differ
    between those folds and all rows. So one order holds for every model.
    """

    def __init__(self, score: Score, gold: Gold, entries: Mapping[str, Entry], widening: float = 1) -> None:
        self._score, self._gold, self._widening = score, gold, widening
        self.scores, self._errors = dict[str, float](), dict[str, Array]()
        draws = {key: self._drawn(entry.seeds, entry.rows) for key, entry in entries.items()}
        everywhere = [key for key, entry in entries.items() if entry.rows is None]
        best = sorted(everywhere, key=lambda key: -draws[key].value)[:_ANCHORS]
        self._anchors = [(entries[key].seeds, draws[key]) for key in best]
        for key, entry in entries.items():
            self._enter(key, entry, draws[key])

    def joined_by(self, key: str, entry: Entry) -> "Comparison":
        """With one more model, which moves no other."""
        joined = copy.copy(self)
        joined.scores, joined._errors = dict(self.scores), dict(self._errors)
        joined._enter(key, entry, self._drawn(entry.seeds, entry.rows))
        return joined

    def _drawn(self, seeds: list[Array], rows: Array | None) -> Draws:
        return score_draws(self._score, self._gold, seeds, True, rows)

    def _enter(self, key: str, entry: Entry, draws: Draws) -> None:
        value, resampled, rows = draws.value, draws.resampled, entry.rows
        if rows is not None and entry.levelled:
            for seeds, everywhere in self._anchors:
                shift = everywhere - self._drawn([each[self._gold.items_of(rows)] for each in seeds], rows)
                value += shift.value / len(self._anchors)
                resampled = resampled + shift.resampled / len(self._anchors)
        # One more row could go either way, so that few disagreements never look certain.
        unseen = 100 / len(self._gold if rows is None else rows)
        # Drawn by its key, so that no other model's coming moves it.
        noise = np.random.default_rng(list(key.encode())).standard_normal(RESAMPLES)
        own = np.hypot(entry.seed_deviation, unseen) * noise
        self.scores[key], self._errors[key] = value, self._widening * (resampled - resampled.mean()) + own

    def best(self, keys: Sequence[str]) -> str:
        """Of equals, the first."""
        return max(keys, key=lambda key: round(self.scores[key], 9))

    def loss(self, key: str, among: Sequence[str]) -> Estimate:
        """How far it is behind whichever of them is truly best (Hsu's comparisons with the best)."""
        if not (others := [other for other in among if other != key]):
            return Estimate(0, 0, 0)
        gaps, spreads, reach = self._gaps([(other, key) for other in others])
        value = max(0.0, float(gaps.max()))
        low, high = (float((gaps + side * reach * spreads).max()) for side in (-1, 1))
        return _gap(value, 0.0 if value == 0 else low, max(value, high))

    def lead(self, these: Sequence[str], those: Sequence[str]) -> Estimate:
        """Of the best of these over the best of those. The interval allows for each having been picked."""
        this, that = self.best(these), self.best(those)
        over_each, spreads_over, reach_up = self._gaps([(this, other) for other in self._leading(those)])
        of_each, spreads_of, reach_down = self._gaps([(other, that) for other in self._leading(these)])
        low, high = (over_each - reach_down * spreads_over).min(), (of_each + reach_up * spreads_of).max()
        return _gap(self.scores[this] - self.scores[that], float(low), float(high))

    def deviation(self, one: str, other: str) -> float:
        """Of the gap between them."""
        return float((self._errors[one] - self._errors[other]).std())

    def _leading(self, keys: Sequence[str]) -> list[str]:
        """Without those far behind the best, which would only lend their noise. A lucky best must keep its equals."""
        best = self.best(keys)
        least = self.scores[best] - 2 * _PLAIN_REACH * self._errors[best].std()
        return [key for key in keys if self.scores[key] >= least]

    def _gaps(self, pairs: Sequence[tuple[str, str]]) -> tuple[Array, Array, float]:
        """Each pair's gap and its deviation, and how many deviations the luckiest of them may be off."""
        errors = np.array([self._errors[one] - self._errors[other] for one, other in pairs])
        spreads = errors.std(1)
        # A model that stands on both sides has no gap with itself.
        reach = float(np.quantile((errors / spreads[:, None].clip(min=1e-12)).max(0), 0.95))
        gaps = np.array([self.scores[one] - self.scores[other] for one, other in pairs])
        return gaps, spreads, max(_PLAIN_REACH, reach)


def _gap(value: float, low: float, high: float) -> Estimate:
    """A few rows at an operating point leave so much open that deviations would reach past the scale."""
    return Estimate(value, max(low, min(value, -100)), min(high, max(value, 100)))
