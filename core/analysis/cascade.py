"""The cascade: a cheap model answers, and hands what it is least sure of to one that reads context."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ..scoring import SCORES, Array, Predictions
from ..store import parts
from ..store.costs import Footprint
from ..store.memo import remembered
from ..store.read import Study
from ..tasks.calibration import row_confidence
from .intervals import Estimate
from .ladder import CASCADE, Ladder
from .operating import Operation, ScoredRows, operation
from .switching import Switch, switch

KEPT_GAIN = 0.9  # the threshold is the lowest that keeps this much of what the second model gains
_SLOW_SHARE = 0.05  # of the rows, which a p95 leaves out
# A first model should cost at most these shares of the second one's time and size.
_MOST_TIME, _MOST_SIZE = 0.25, 1.25


@dataclass(frozen=True)
class CascadePoint:
    threshold: float  # a row is handed on when the cheap model's own confidence is under this
    share: float  # of the tested rows
    score: float  # as the ladder would give it
    dev_score: float  # what a threshold is chosen by: the study's own score, on the rows that both answered


@dataclass(frozen=True)
class Cascade:
    cheap: str
    contextual: str
    seed: int
    steps: list[CascadePoint]  # from handing on nothing to handing on all
    chosen: CascadePoint  # its share and score are by thresholds that other folds chose
    loss: Estimate  # against the second model alone


def handing_on(tested: ScoredRows, first: Predictions, second: Predictions) -> Switch:
    def pick(scores: Array) -> int:
        return int(np.argmax(scores >= scores[0] + KEPT_GAIN * (scores[-1] - scores[0]) - 1e-9))

    score, confidence = SCORES[tested.task.dataset.score], row_confidence(first, tested.gold.offsets)
    return switch(score, tested.gold, tested.folds, confidence, (first.values, second.values), pick)


def mean_cost(alone: Footprint, both: Footprint, share: float) -> Footprint:
    """From the costs of a row that is not handed on, and of one that is. Its median would hide the slow rows."""
    mean_ms, slow = alone.median_ms + share * (both.median_ms - alone.median_ms), share > _SLOW_SHARE
    return both.replace(median_ms=mean_ms, p95_ms=(both if slow else alone).p95_ms)


def add_cascade(ladder: Ladder, second: str) -> None:
    """In front of `second` stands the best cheap model that is far quicker, and not much larger."""
    if not (cheap := ladder.keys("cheap")):
        return
    if not ladder.is_tuning:  # no more folds will come, and it is tested only where both of its parts are
        fewest = ladder.rungs[second].rows_tested
        cheap = [key for key in cheap if ladder.rungs[key].rows_tested >= fewest] or cheap
    first = ladder.comparison.best([key for key in cheap if _suits(ladder, key, second)] or cheap)
    own = ladder.contenders[first], ladder.contenders[second]
    is_in_folds = all(each.cross_validated for each in own)
    view = parts.of_rungs(ladder.view, own) if is_in_folds else ladder.view.view(own, "test")
    if not len(view.rows("test")) or (routed := _routed(view, first, second, ladder.fraction)) is None:
        return
    (routing, seeds), cost = routed, None
    if (alone := ladder.costs.get(first)) and (then := ladder.costs.get(second)):
        both = {name: value and value + (dict(then)[name] or 0) for name, value in alone}
        cost = mean_cost(alone, Footprint(**both), routing.share)
    ladder.add_cascade((first, second), view, seeds, routing, cost)


def cascade_of(ladder: Ladder) -> Cascade | None:
    """With every threshold that was tried."""
    if (rung := ladder.rungs.get(CASCADE)) is None:
        return None
    view, (first, second) = ladder.views[CASCADE], rung.parts
    tested, stages = ScoredRows.of(view), [_answers(view, key, ladder.fraction)[0] for key in rung.parts]
    found, confidence = handing_on(tested, *stages), row_confidence(stages[0], tested.gold.offsets)
    handed_on = [confidence < threshold for threshold in found.thresholds]
    scorer, shares = SCORES[ladder.score], np.mean(handed_on, axis=1)
    answers = (operation(tested, stages, each).scored(ladder.score) for each in handed_on)
    scores = np.array([scorer(tested.gold, each) for each in answers])
    # Its parts may have been tested on more rows, or with more seeds.
    ends = [ladder.rungs[key].levelled_score for key in rung.parts]
    scores += np.interp(shares, [0, 1], ends - scores[[0, -1]])
    table = np.column_stack([found.thresholds, shares, scores, found.scores])
    steps = [CascadePoint(*each) for each in table.tolist()]
    chosen = replace(steps[found.chosen], share=rung.handed_on or 0, score=rung.levelled_score)
    return Cascade(first, second, view.manifest.seed, steps, chosen, ladder.gap(second, CASCADE))


def _suits(ladder: Ladder, first: str, second: str) -> bool:
    own, other = ladder.costs.get(first), ladder.costs.get(second)
    if own is None or other is None:
        return False
    return own.median_ms <= _MOST_TIME * other.median_ms and own.disk_bytes <= _MOST_SIZE * other.disk_bytes


@remembered
def _routed(
    view: Study, first: str, second: str, fraction: Fraction
) -> tuple[Switch, list[Operation]] | None:
    """With its answers for each seed of the second model. None where the first has no confidence."""
    cheap, seeds = _answers(view, first, fraction)[0], _answers(view, second, fraction)
    if cheap.confidence is None:
        return None
    tested = ScoredRows.of(view)
    found = handing_on(tested, cheap, seeds[0])
    return found, [operation(tested, [cheap, each], found.switched) for each in seeds]


def _answers(view: Study, key: str, fraction: Fraction) -> Sequence[Predictions]:
    return [view.predictions(run) for run in view.runs_at(key, fraction)]
