"""Comparing many models at once. Picking the best of a dozen flatters it, so the intervals allow for the pick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..scoring import Array, Gold, Score
from .intervals import RESAMPLES, Draws, Estimate, buckets, score_draws

_PLAIN_REACH = 1.96
# The folds' models share most of their training rows, which resampling the tested rows cannot see.
FOLD_WIDENING = 1.2
_LUCK, _LUCK_ROWS = 1.4, 1000  # the deviation of a trained network's score, up to this many training rows
_ANCHORS = 3


@dataclass(frozen=True)
class Entry:
    """One model's answers."""

    seeds: list[Array]
    rows: Array | None = None  # the compared rows that it answered, where that is not all of them
    luck: float = 0  # the deviation, in points, of what training it again would give


def training_luck(n_train: int, seed_scores: Sequence[float]) -> float:
    """The usual luck counts as two more seeds, since a few seeds say little about their own spread."""
    usual, count = _LUCK**2 * min(1, _LUCK_ROWS / n_train), len(seed_scores)
    return float(np.sqrt((2 * usual + count * np.var(seed_scores)) / (count + 1) / count))


class Comparison:
    """Every model meets the same resamples of whole groups, so any two are paired.

    A model that answered only one fold is levelled: its score moves by as much as the best of the others differ
    between that fold and all rows. So one order holds for every model.
    """

    def __init__(self, score: Score, gold: Gold, entries: Mapping[str, Entry], widening: float = 1) -> None:
        bucket, rng = buckets(gold), np.random.default_rng(0)

        def drawn(seeds: list[Array], rows: Array | None) -> Draws:
            if rows is None:
                return score_draws(score, gold, seeds, True)
            return score_draws(score, gold.take(rows), seeds, True, bucket[rows], int(bucket.max()) + 1)

        draws = {key: drawn(entry.seeds, entry.rows) for key, entry in entries.items()}
        everywhere = [key for key, entry in entries.items() if entry.rows is None]
        anchors = sorted(everywhere, key=lambda key: -draws[key].value)[:_ANCHORS]
        self.scores, self._errors = dict[str, float](), dict[str, Array]()
        for key, entry in entries.items():
            value, resampled = draws[key].value, draws[key].resampled
            for anchor in anchors if entry.rows is not None else ():
                assert entry.rows is not None
                on_fold = drawn(
                    [each[gold.items_of(entry.rows)] for each in entries[anchor].seeds], entry.rows
                )
                value += (draws[anchor] - on_fold).value / len(anchors)
                resampled = resampled + (draws[anchor] - on_fold).resampled / len(anchors)
            # One more row could go either way, so that few disagreements never look certain.
            unseen = 100 / (len(gold) if entry.rows is None else len(entry.rows))
            own = np.hypot(entry.luck, unseen) * rng.standard_normal(RESAMPLES)
            self.scores[key], self._errors[key] = value, widening * (resampled - resampled.mean()) + own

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
        return Estimate(value, 0.0 if value == 0 else low, max(value, high))

    def lead(self, these: Sequence[str], those: Sequence[str]) -> Estimate:
        """Of the best of these over the best of those. The interval also holds for the truly best of each."""
        this, that = self.best(these), self.best(those)
        over_each, spreads_over, reach_up = self._gaps([(this, other) for other in those])
        of_each, spreads_of, reach_down = self._gaps([(other, that) for other in these])
        low, high = (over_each - reach_down * spreads_over).min(), (of_each + reach_up * spreads_of).max()
        return Estimate(self.scores[this] - self.scores[that], float(low), float(high))

    def _gaps(self, pairs: Sequence[tuple[str, str]]) -> tuple[Array, Array, float]:
        """Each pair's gap and its deviation, and how many deviations the luckiest of them may be off."""
        errors = np.array([self._errors[one] - self._errors[other] for one, other in pairs])
        spreads = errors.std(1)
        reach = float(np.quantile((errors / spreads[:, None]).max(0), 0.95))
        return (
            np.array([self.scores[a] - self.scores[b] for a, b in pairs]),
            spreads,
            max(_PLAIN_REACH, reach),
        )
