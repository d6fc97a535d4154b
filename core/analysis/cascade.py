"""The cascade: a cheap model answers, and hands what it is least sure of to one that reads context."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ..scoring import SCORES, Array, Predictions, cheapest_within
from ..store import parts
from ..store.costs import Footprint
from ..store.memo import remembered
from ..store.read import Study
from ..study import Limits
from ..tasks.calibration import row_confidence
from .intervals import Estimate
from .ladder import CASCADE, Ladder, Rung
from .operating import Operation, ScoredRows, operation
from .switching import Switch, switch
from .timing import NOISE

KEPT_GAIN = 0.9  # the threshold is the lowest that keeps this much of what the second model gains
_SLOW_SHARE = 0.05  # of the rows, which a p95 leaves out
# A first model should cost at most these shares of the second one's time and size.
_MOST_TIME, _MOST_SIZE = 0.25, 1.25
CLEARLY_QUICKER = 1.5  # times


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


def keeping_the_gain(scores: Array) -> int:
    return int(np.argmax(scores >= scores[0] + KEPT_GAIN * (scores[-1] - scores[0]) - 1e-9))


def handing_on(tested: ScoredRows, first: Predictions, second: Predictions, most_share: float = 1) -> Switch:
    score, confidence = SCORES[tested.task.dataset.score], row_confidence(first, tested.gold.offsets)
    answers = first.values, second.values
    return switch(score, tested.gold, tested.folds, confidence, answers, keeping_the_gain, most_share)


def mean_cost(alone: Footprint, both: Footprint, share: float) -> Footprint:
    """From the costs of a row that is not handed on, and of one that is. Its median would hide the slow rows."""
    mean_ms, slow = alone.median_ms + share * (both.median_ms - alone.median_ms), share > _SLOW_SHARE
    return both.replace(median_ms=mean_ms, p95_ms=(both if slow else alone).p95_ms)


def add_cascade(ladder: Ladder, margin: float, budget: Limits) -> None:
    """Of up to three, the one that would be recommended, or else the first. A better second model leaves more of the
    margin to spend, so its cascade may do where the first one's falls short."""
    singles = [key for key in ladder.within(ladder.real, budget) if ladder.rungs[key].meets_goal]
    tried = [
        own
        for second in _seconds(ladder, singles, margin)[::-1]
        if (own := _put_in_front(ladder, second, budget))
    ]
    worthy = [each for each in tried if is_worth_having(ladder, each, singles, margin, budget)]
    best = max(
        (each.levelled_score for each in (*worthy, *map(ladder.rungs.__getitem__, singles))), default=0
    )
    near = [each for each in worthy if round(best - each.levelled_score, 9) <= margin]
    if near and (quickest := min(near, key=lambda each: each.median_ms or 0)) is not tried[-1]:
        _put_in_front(ladder, quickest.parts[1], budget)


def is_worth_having(ladder: Ladder, own: Rung, singles: list[str], margin: float, budget: Limits) -> bool:
    """It is as large as both of its parts, so it must be clearly quicker or better than the single model to use."""
    # One that hands nothing on is only its first part.
    if not (own.median_ms and own.handed_on and own.fits(budget) and own.meets_goal):
        return False
    if not singles:
        return True
    single = ladder.rungs[_cheapest(ladder, singles, margin)]
    is_better = round(own.levelled_score - single.levelled_score, 9) > margin
    return is_better or CLEARLY_QUICKER * own.median_ms <= (single.median_ms or 0)


def _cheapest(ladder: Ladder, keys: list[str], margin: float) -> str:
    return cheapest_within(margin, {key: ladder.comparison.scores[key] for key in keys})


def _seconds(ladder: Ladder, singles: list[str], margin: float) -> list[str]:
    """Those that read context among: the single model to use, the same without a budget, and the best."""
    if not (strong := ladder.contextual):
        return []
    usual = [_cheapest(ladder, keys, margin) for keys in (singles, strong) if keys]
    # One with folds to come would be trained on all of them for the cascade's sake.
    fewest = ladder.rungs[usual[-1]].rows_tested
    done = [
        key for key in strong if not ladder.contenders[key].by_fold or ladder.rungs[key].rows_tested >= fewest
    ]
    return [key for key in dict.fromkeys([*usual, ladder.comparison.best(done)]) if key in strong]


def _put_in_front(ladder: Ladder, second: str, budget: Limits) -> Rung | None:
    """In front of `second` stands the best cheap model that is far quicker, and not much larger."""
    if not (cheap := ladder.keys("cheap")):
        return None
    if not ladder.is_tuning:  # no more folds will come, and it is tested only where both of its parts are
        fewest = ladder.rungs[second].rows_tested
        cheap = [key for key in cheap if ladder.rungs[key].rows_tested >= fewest] or cheap
    first = ladder.comparison.best([key for key in cheap if _suits(ladder, key, second)] or cheap)
    own = ladder.contenders[first], ladder.contenders[second]
    is_in_folds = all(each.cross_validated for each in own)
    view = parts.of_rungs(ladder.view, own) if is_in_folds else ladder.view.view(own, "test")
    alone, then, most = ladder.costs.get(first), ladder.costs.get(second), 1.0
    if alone and then and budget.max_ms:  # with room for the noise in timing its folder
        most = min(most, (budget.max_ms / NOISE - alone.median_ms) / then.median_ms)
    if not len(view.rows("test")) or (routed := _routed(view, first, second, ladder.fraction, most)) is None:
        return None
    (routing, seeds), cost, ladder.most_handed_on = routed, None, most
    if alone and then:
        both = {name: value and value + (dict(then)[name] or 0) for name, value in alone}
        cost = mean_cost(alone, Footprint(**both), routing.share)
    ladder.set_cascade((first, second), view, seeds, routing, cost)
    return ladder.rungs[CASCADE]


def cascade_of(ladder: Ladder) -> Cascade | None:
    """With every threshold that was tried."""
    if (rung := ladder.rungs.get(CASCADE)) is None:
        return None
    view, (first, second) = ladder.views[CASCADE], rung.parts
    tested, stages = ScoredRows.of(view), [_answers(view, key, ladder.fraction)[0] for key in rung.parts]
    found = handing_on(tested, stages[0], stages[1], ladder.most_handed_on)
    confidence = row_confidence(stages[0], tested.gold.offsets)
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
    view: Study, first: str, second: str, fraction: Fraction, most_share: float
) -> tuple[Switch, list[Operation]] | None:
    """With its answers for each seed of the second model. None where the first has no confidence."""
    cheap, seeds = _answers(view, first, fraction)[0], _answers(view, second, fraction)
    if cheap.confidence is None:
        return None
    tested = ScoredRows.of(view)
    found = handing_on(tested, cheap, seeds[0], most_share)
    return found, [operation(tested, [cheap, each], found.switched) for each in seeds]


def _answers(view: Study, key: str, fraction: Fraction) -> Sequence[Predictions]:
    return [view.predictions(run) for run in view.runs_at(key, fraction)]
