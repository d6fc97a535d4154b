"""What further training could still change. The planner is handed this, so that training needs no analysis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from ..scoring import cheapest_within
from ..store.read import Study
from ..study import Outlook
from .comparison import Comparison
from .decision import Decision, Terms
from .ladder import Ladder

_SURPRISES = (0.25, 0.5, 1.0, 1.3)  # in deviations; a score moves further than the last once in ten times
_LEAST_LEAD, _SECOND_TEACHER = 1.0, 2.0  # in points


@dataclass(frozen=True)
class Question:
    """Which model to use, and whether context gains more than the margin."""

    cheapest_first: Sequence[str]
    contextual: Sequence[str]
    cheap: Sequence[str]
    margin: float

    def answer(self, scores: Mapping[str, float]) -> tuple[str | None, bool]:
        def best(keys: Sequence[str]) -> float:
            return max((scores[key] for key in keys), default=0)

        allowed = {key: scores[key] for key in self.cheapest_first}
        chosen = cheapest_within(self.margin, allowed) if allowed else None
        return chosen, best(self.contextual) - best(self.cheap) > self.margin

    def least_surprise(self, comparison: Comparison, key: str, others: Sequence[str]) -> float | None:
        """How far its score would have to move, for the answer to change."""
        scores, deviation = comparison.scores, comparison.deviation(key, comparison.best(others))
        now = self.answer(scores)
        for surprise, side in product(_SURPRISES, (-1, 1)):
            if self.answer(scores | {key: scores[key] + side * surprise * deviation}) != now:
                return surprise
        return None


def in_doubt(surprises: Mapping[str, float | None]) -> tuple[str, ...]:
    """Those most likely to change the answer come first."""
    doubted = {key: surprise for key, surprise in surprises.items() if surprise is not None}
    return tuple(sorted(doubted, key=doubted.__getitem__))


def outlook(study: Study) -> Outlook:
    decision = Decision(study, Terms(), looks_ahead=True)
    ladder, advice = decision.ladder, decision.recommendation
    by_fold = [key for key in ladder.real if ladder.contenders[key].by_fold]
    frozen = ladder.worth_tuning(advice.shippable, advice.budget)
    return Outlook(
        chosen=advice.shippable and ladder.parts(advice.shippable)[-1],
        in_doubt=in_doubt({key: _least_surprise(decision, key) for key in by_fold}),
        teachers=_teachers(ladder),
        under_probe=tuple(key for key in by_fold if ladder.is_under_its_probe(key)),
        worth_tuning=tuple(ladder.contenders[key].source for key in frozen),
        encoders_trail=_encoders_trail(decision),
    )


def _least_surprise(decision: Decision, key: str) -> float | None:
    ladder, others = decision.ladder, [each for each in decision.ladder.real if each != key]
    if not others:
        return None
    if key in decision.chosen[:-1]:
        return 0  # the cascade is tested only where both of its parts are
    if not ladder.rungs[key].meets_goal and _may_lead(ladder, key, others):
        return 0  # only more tested rows can show that it meets the target
    allowed = ladder.within(ladder.real, decision.recommendation.budget)
    question = Question(allowed, ladder.contextual, ladder.keys("cheap"), decision.margin)
    return question.least_surprise(ladder.comparison, key, others)


def _may_lead(ladder: Ladder, key: str, others: list[str]) -> bool:
    plain = ladder.compared(ladder.plain_score)
    best = plain.best(others)
    return plain.scores[key] + _SURPRISES[-1] * plain.deviation(key, best) > plain.scores[best]


def _teachers(ladder: Ladder) -> tuple[str, ...]:
    """The best model, and a close one of another kind: they err on different rows, and either may be truly better.

    A linear model teaches every fold for nothing, so a fine-tuned one is used only where it leads.
    """
    scores, kinds = ladder.compared(ladder.plain_score).scores, dict[tuple[str, str], str]()
    for key in sorted(ladder.real, key=lambda key: -scores[key]):
        own = ladder.contenders[key]
        if own.cross_validated and own.method in ("linear", "finetuned"):
            kinds.setdefault((own.method, own.source), key)
    linear = [key for (method, _), key in kinds.items() if method == "linear"]
    least = scores[linear[0]] + _LEAST_LEAD if linear else -math.inf
    best = [key for key in kinds.values() if key in linear or scores[key] >= least][:2]
    return tuple(key for key in best if scores[best[0]] - scores[key] <= _SECOND_TEACHER)


def _encoders_trail(decision: Decision) -> bool:
    """Whether the encoders so far are so far behind a cheap model that a larger one is unlikely to matter."""
    return decision.verdict.gap is not None and decision.verdict.gap.value <= -decision.margin
