"""The middle way: the cheap model answers, except where it is least confident."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from ..corpus import ScoreName
from ..scoring import SCORES, Array, Gold, Predictions, Score
from ..store.confidence import calibrated_predictions
from ..store.memo import remembered
from ..store.read import Study
from ..tasks.calibration import row_confidence
from .intervals import Estimate, score_draws

KEPT_GAIN = 0.9  # the chosen threshold is the lowest that keeps this much of the gain on dev
_STEPS = 40


@dataclass(frozen=True)
class Step:
    threshold: float  # an example goes on when the cheap model's confidence is under this
    share: float  # of the test examples
    score: float
    dev_score: float


@dataclass(frozen=True)
class Cascade:
    cheap: str
    contextual: str
    seed: int
    steps: list[Step]  # from sending nothing to sending all
    chosen: Step
    loss: Estimate  # on test, against sending all


@dataclass(frozen=True)
class Answers:
    """Both models' answers on one split."""

    gold: Gold
    cheap: Predictions
    contextual: Array

    @cached_property
    def confidence(self) -> Array:
        return row_confidence(self.cheap, self.gold.offsets)

    def mixed(self, threshold: float) -> Array:
        return np.where(
            (self.confidence < threshold)[self.gold.example_of_item], self.contextual, self.cheap.values
        )


@remembered
def cascade(
    study: Study, cheap: str, contextual: str, fraction: Fraction, score: ScoreName
) -> Cascade | None:
    """With the first seed's models. None where the cheap one has no confidence that varies."""
    first, second = (study.runs_at(key, fraction)[0] for key in (cheap, contextual))
    dev, test = (
        Answers(
            study.gold(split),
            calibrated_predictions(study, first, split),
            study.predictions(second, split).values,
        )
        for split in ("dev", "test")
    )
    if dev.cheap.confidence is None or np.ptp(dev.confidence) == 0:
        return None
    steps, chosen = trade_off(dev, test, SCORES[score])
    everything, mixed = (
        score_draws(SCORES[score], test.gold, [answers], as_reference)
        for answers, as_reference in ((test.contextual, True), (test.mixed(chosen.threshold), False))
    )
    return Cascade(cheap, contextual, first.seed, steps, chosen, (everything - mixed).estimate())


def trade_off(dev: Answers, test: Answers, score: Score) -> tuple[list[Step], Step]:
    inner = np.quantile(dev.confidence, np.arange(1, _STEPS) / _STEPS)
    steps = [
        Step(
            threshold,
            float(np.mean(test.confidence < threshold)),
            score(test.gold, test.mixed(threshold)),
            score(dev.gold, dev.mixed(threshold)),
        )
        for threshold in np.unique([0, *inner, np.inf]).tolist()
    ]
    wanted = steps[0].dev_score + KEPT_GAIN * (steps[-1].dev_score - steps[0].dev_score)
    return steps, next(step for step in steps if step.dev_score >= wanted - 1e-9)
