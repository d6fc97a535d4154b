"""Giving another answer where a model is unsure: a second model's, or a refusal."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..scoring import Array, Gold, Predictions, Score, combined

NEVER = 2.0  # as a threshold on a confidence, since JSON has no infinity
_STEPS = 20


@dataclass(frozen=True)
class Switch:
    thresholds: Array  # from switching no row to switching all; a row is switched under its threshold
    scores: Array  # at each
    chosen: int  # on all rows, for new ones
    switched: Array  # per row, by the threshold that the other folds chose

    @property
    def threshold(self) -> float:
        return min(NEVER, float(self.thresholds[self.chosen]))

    @property
    def share(self) -> float:
        return float(self.switched.mean())


def switch(
    score: Score,
    gold: Gold,
    folds: Array,
    confidence: Array,
    answers: tuple[Array, Array],
    pick: Callable[[Array], int | np.intp],
    most_share: float = 1,
) -> Switch:
    """`confidence` is each row's, in the first `answers`. `pick` chooses by the score at each threshold, of
    which none may switch more than `most_share` of the rows."""
    thresholds = np.unique([0, *np.quantile(confidence, np.arange(1, _STEPS) / _STEPS), np.inf])
    mixtures = (np.where((confidence < each)[gold.example_of_item], *answers[::-1]) for each in thresholds)
    counts = np.stack([score.tally(gold, each, folds.astype(np.int64)) for each in mixtures], axis=1)
    totals = counts.sum(0)
    last = int(sum((confidence < each).mean() <= most_share for each in thresholds[1:]))
    by_others = thresholds[[min(last, int(pick(score.of_totals(totals - own, gold)))) for own in counts]]
    scores = score.of_totals(totals, gold)
    return Switch(thresholds, scores, min(last, int(pick(scores))), confidence < by_others[folds])


def mixed(first: Predictions, second: Predictions, items: Array) -> Predictions:
    """The second's answers on these items, and the first's on the others."""
    return combined(lambda one, other: np.where(items, other.T, one.T).T, first, second)
