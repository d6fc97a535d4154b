"""Scores of a model whose threshold is already fixed, and how it stands against the targets that chose it."""

from dataclasses import dataclass
from functools import partial

from ..goal import Goal
from ..scoring import SCORES, Array, Gold, Score, ratio, tally_classes
from .intervals import Estimate, score_draws


def _positives_share(of: int, totals: Array, gold: Gold) -> Array:
    return ratio(totals[..., 0, gold.positive], totals[..., of, gold.positive])


def _share_of_all(part: int, of: int, totals: Array, gold: Gold) -> Array:
    return ratio(totals[..., part, :].sum(-1), totals[..., of, :].sum(-1))


# A study looks for the best threshold. A folder has its own, so these only count its answers.
FIXED_SCORES = SCORES | {
    "recall": Score("Recall", tally_classes, partial(_positives_share, 2)),
    "precision": Score("Precision", tally_classes, partial(_positives_share, 1)),
    "answered": Score("Share answered", tally_classes, partial(_share_of_all, 1, 2)),
}
_PRECISION_OF_ALL = Score("Precision", tally_classes, partial(_share_of_all, 0, 1))


@dataclass(frozen=True)
class Target:
    """What a threshold was chosen to reach, and what it reaches here."""

    name: str
    wanted: float
    found: Estimate

    @property
    def is_missed(self) -> bool:
        return self.found.high < self.wanted


def targets_of(goal: Goal, gold: Gold, values: Array) -> list[Target]:
    precision = FIXED_SCORES["precision"] if goal.catches else _PRECISION_OF_ALL
    return [
        Target(score.title, wanted, score_draws(score, gold, [values], as_reference=False).estimate())
        for score, wanted in ((precision, goal.min_precision), (FIXED_SCORES["recall"], goal.min_recall))
        if wanted
    ]
