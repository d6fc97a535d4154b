"""A model's held-out answers at the study's operating point, from which it is scored and shipped.

A model may catch one class from a probability on, abstain under a confidence, or refuse what is out of scope.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..corpus import ScoreName
from ..goal import Goal
from ..ranking import Curve, lower_bound, steps_of
from ..scoring import NO_ANSWER, SCORES, Array, Gold, Predictions, offers
from ..store.memo import remembered
from ..store.read import Study
from ..study import FOLDS, Run
from ..tasks.base import Task
from ..tasks.calibration import CrossCalibration
from .intervals import buckets
from .switching import Switch, mixed, switch


@dataclass(frozen=True)
class Rule:
    """What turns a model's probabilities into its answer. Classes are positions among the labels."""

    positive: int | None = None  # given from `positive_from` on, and never under it
    positive_from: float = 0.0
    ignored: int | None = None  # never given; the others share its probability
    refused: int | None = None  # no answer, where this is the likeliest
    answers_from: float = 0.0  # a calibrated confidence

    def relabelled(self, found: Predictions) -> Predictions:
        """Before it is calibrated."""
        special = self.ignored if self.positive is None else self.positive
        if special is None:
            return found
        assert found.probabilities is not None
        shares = found.probabilities.astype(np.float64).clip(min=1e-30)
        others = np.where(np.arange(shares.shape[1]) == special, 0, shares)
        values = others.argmax(1)
        if self.positive is None:
            shares = others / others.sum(1, keepdims=True)
        else:
            values[shares[:, special] >= self.positive_from] = special
        return Predictions(values, shares[np.arange(len(values)), values], shares)

    def abstains(self, calibrated: Predictions) -> Array:
        assert calibrated.confidence is not None
        return np.asarray((calibrated.confidence < self.answers_from) | (calibrated.values == self.refused))


@dataclass(frozen=True)
class Point:
    """What a model does at its threshold, in points. `_low` is a one-sided 95% bound."""

    met: bool  # or else this is the nearest that it comes
    threshold: float  # on the positive class's probability, or else on the calibrated confidence
    precision: float
    precision_low: float
    recall: float | None = None  # with a positive class
    recall_low: float | None = None
    answered: float | None = None  # of all inputs, where it may abstain
    refused: float | None = None  # of the out-of-scope rows
    refuses_by: Literal["class", "threshold"] | None = None


@dataclass(frozen=True)
class Tested:
    """The rows that a model answered without having seen them, and what is asked of it."""

    task: Task
    goal: Goal
    rows: Array
    gold: Gold
    folds: Array

    @classmethod
    def of(cls, study: Study) -> "Tested":
        """Rows that are all of one fold are dealt into as many parts as there are folds."""
        gold, has_folds = study.gold("test"), study.scope == "folds" and np.ptp(study.tested_folds)
        folds = study.tested_folds if has_folds else buckets(gold) % FOLDS
        return cls(study.task, study.goal, study.rows("test"), gold, folds)


class Operation:
    """A cascade has two `stages`, and the rows that the first `hands_on`. Parts are worked out when first asked for."""

    def __init__(
        self, tested: Tested, stages: Sequence[Predictions], hands_on: Array | None, learns_class: bool
    ) -> None:
        self._task, self._goal, self._rows = tested.task, tested.goal, tested.rows
        self._gold, self._folds, self._learns_class = tested.gold, tested.folds, learns_class
        self._stages = [self._with_probabilities(each) for each in stages]
        self._hands_on = np.zeros(len(self._rows), bool) if hands_on is None else hands_on
        self._outside = (
            self._task.dataset.labels.index(self._goal.out_of_scope) if self._goal.refuses else None
        )

    def scored(self, score: ScoreName) -> Array:
        """In the form that this score reads."""
        if score == "answered":
            found = self.calibrated
            assert found.confidence is not None
            refused = found.values == self._outside
            return offers(np.where(refused, NO_ANSWER, found.values), np.where(refused, -1, found.confidence))
        found = self._mixed(self._stages)
        if SCORES[score].ranks:
            assert found.probabilities is not None
            return offers(
                np.full(len(self._rows), self._gold.positive), found.probabilities[:, self._gold.positive]
            )
        return self.values if self._goal.refuses and not self._goal.score else found.values

    @cached_property
    def values(self) -> Array:
        """A refusal is the out-of-scope class, where there is one."""
        if not self._goal.abstains:
            return self._mixed([self._relabelling.relabelled(each) for each in self._stages]).values
        refusal = NO_ANSWER if self._outside is None else self._outside
        return np.where(self._abstains, refusal, self.calibrated.values.astype(np.int64))

    @cached_property
    def calibrations(self) -> list[CrossCalibration]:
        """Each stage's, on the rows that it answers."""
        fitted = []
        for number, stage in enumerate(self._stages):
            own, found = np.flatnonzero(self._hands_on == number), self._relabelling.relabelled(stage)
            assert found.confidence is not None
            items = self._gold.items_of(own)
            answers = Predictions(found.values[items], found.confidence[items])
            fitted.append(CrossCalibration(self._task, self._rows[own], self._gold.take(own), answers))
        return fitted

    @cached_property
    def calibrated(self) -> Predictions:
        """Before it abstains."""
        stages = zip(self.calibrations, map(self._relabelling.relabelled, self._stages), strict=True)
        return self._mixed([fitted.apply(self._rows, self._gold, found) for fitted, found in stages])

    @property
    def rule(self) -> Rule:
        answers_from = self._threshold[0] if self._goal.abstains else 0.0
        return replace(self._relabelling, answers_from=answers_from)

    @cached_property
    def point(self) -> Point | None:
        if not (self._goal.score or self._goal.refuses):
            return None
        gold, (threshold, met) = self._gold, self._threshold
        given = self.values == gold.positive if self._goal.catches else ~self._abstains
        hits = np.sum(given & (self.values == gold.values))
        point = Point(met, threshold, *_share(hits, given.sum()))
        if self._goal.catches:
            recall, low = _share(hits, np.sum(gold.values == gold.positive))
            return replace(point, recall=recall, recall_low=low)
        point = replace(point, answered=100 * float(given.mean()))
        if not (outside := gold.values == self._outside).any():
            return point
        refused = 100 * float(self._abstains[outside].mean())
        return replace(point, refused=refused, refuses_by="class" if self._learns_class else "threshold")

    @property
    def meets_goal(self) -> bool:
        return self.point is None or self.point.met

    def curve(self, score: ScoreName) -> Curve:
        return Curve.of(SCORES[score].totals(self._gold, self.scored(score)))

    def steps(self, score: ScoreName) -> Array:
        """The thresholds of its `curve`."""
        offered = self.scored(score)
        return steps_of(offered["confidence"], offered["value"] == self._gold.values)

    @cached_property
    def _relabelling(self) -> Rule:
        if self._goal.catches:
            return Rule(positive=self._gold.positive, positive_from=self._threshold[0])
        return Rule(refused=self._outside) if self._learns_class else Rule(ignored=self._outside)

    @cached_property
    def _threshold(self) -> tuple[float, bool]:
        """With whether it meets the goal."""
        if (score := self._goal.score) is None:
            return min(
                2.0, float(self._refusals.thresholds[self._refusals.chosen])
            ), True  # JSON has no infinity
        gold, curve = self._gold, self.curve(score)
        meets, precise = curve.meets(gold.min_precision, gold.min_recall), curve.meets(gold.min_precision, 0)
        if meets.any():
            step = np.where(meets, getattr(curve, score), -1).argmax()
        elif precise.any():
            step = np.flatnonzero(precise)[-1]
        else:
            step = lower_bound(curve.hits, curve.given).argmax()
        return min(2.0, float(self.steps(score)[step])), bool(meets.any())

    @cached_property
    def _refusals(self) -> Switch:
        """With no precision to meet, the threshold is the one that scores best."""
        found, score = self.calibrated, SCORES[self._task.dataset.score]
        assert found.confidence is not None
        answers = found.values, np.full(len(self._rows), self._outside)
        return switch(
            score, self._gold, self._folds, found.confidence, answers, lambda each: int(each.argmax())
        )

    @cached_property
    def _abstains(self) -> Array:
        if self._goal.score:
            return self.rule.abstains(self.calibrated)
        return np.asarray(self._refusals.switched | (self.calibrated.values == self._outside))

    def _mixed(self, stages: Sequence[Predictions]) -> Predictions:
        return (
            mixed(stages[0], stages[1], self._hands_on[self._gold.example_of_item])
            if stages[1:]
            else stages[0]
        )

    def _with_probabilities(self, found: Predictions) -> Predictions:
        """Where only a confidence is stored, the other classes share the rest. An answer without one is certain."""
        if not self._task.one_class or found.probabilities is not None:
            return found
        confidence = np.ones(len(found.values)) if found.confidence is None else found.confidence
        is_given = found.values[:, None] == np.arange(self._task.outputs)
        rest = (1 - confidence) / (self._task.outputs - 1)
        return Predictions(found.values, confidence, np.where(is_given, confidence[:, None], rest[:, None]))


def operation(tested: Tested, stages: Sequence[Predictions], hands_on: Array | None = None) -> Operation:
    """Out-of-scope rows are few and unlike each other, so a threshold alone may do better than their own class."""
    own = Operation(tested, stages, hands_on, learns_class=True)
    if not tested.goal.refuses or stages[0].probabilities is None:
        return own
    plain, score = Operation(tested, stages, hands_on, learns_class=False), SCORES[tested.task.dataset.score]
    return max(own, plain, key=lambda each: (each.meets_goal, score(tested.gold, each.values)))


@remembered
def operation_of(study: Study, run: Run) -> Operation:
    return operation(Tested.of(study), [study.predictions(run)])


def scored(study: Study, run: Run, score: ScoreName) -> Array:
    """The run's answers, in the form that this score reads."""
    if SCORES[score].ranks or study.goal.refuses:
        return operation_of(study, run).scored(score)
    return study.predicted(run)


def usual_answers(study: Study, score: ScoreName) -> Array:
    """The same, of a model that reads no text."""
    gold = study.gold("test")
    values = np.full(len(gold.values), study.task.usual_answer(study.gold("train").values))
    return operation(Tested.of(study), [Predictions(values)]).scored(score) if SCORES[score].ranks else values


def _share(part: Array, whole: Array) -> tuple[float, float]:
    return 100 * float(part / max(whole, 1)), 100 * float(lower_bound(part, whole))
