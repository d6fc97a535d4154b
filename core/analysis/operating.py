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
from ..study import FOLDS, FULL, Run
from ..tasks.base import Task
from ..tasks.calibration import CrossCalibration
from .classes import ClassScore, class_scores
from .intervals import buckets
from .switching import NEVER, Switch, mixed, switch

_CURVE_POINTS = 150
_NEGLECTED_SHARE, _ENOUGH_ROWS = 0.5, 20  # of the recall of all rows; of a class


@dataclass(frozen=True)
class Rule:
    """What turns a model's probabilities into its answer. Classes are positions among the labels."""

    positive: int | None = None  # given from `positive_from` on, and never under it
    positive_from: float = 0.0
    ignored: int | None = None  # never given; the others share its probability
    refused: int | None = None  # no answer, where this is the likeliest
    answers_from: float = 0.0  # a calibrated confidence

    def relabelled(self, found: Predictions, classes: int) -> Predictions:
        """Before it is calibrated."""
        special = self.ignored if self.positive is None else self.positive
        if special is None:
            return found
        shares = found.class_shares(classes).astype(np.float64).clip(min=1e-30)
        others = np.where(np.arange(classes) == special, 0, shares)
        values = others.argmax(1)
        if self.positive is None:
            shares = others / others.sum(1, keepdims=True)
        else:
            values[shares[:, special] >= self.positive_from] = special
        confidence = shares[np.arange(len(values)), values]
        return Predictions(np.where(found.values == NO_ANSWER, NO_ANSWER, values), confidence)

    def by_label(self, labels: Sequence[str]) -> dict[str, object]:
        """As predict.py reads it."""
        classes = {"positive": self.positive, "ignored": self.ignored, "refused": self.refused}
        return vars(self) | {name: labels[at] for name, at in classes.items() if at is not None}

    def abstains(self, calibrated: Predictions) -> Array:
        assert calibrated.confidence is not None
        refused = (calibrated.values == self.refused) | (calibrated.values == NO_ANSWER)
        return np.asarray(refused | (calibrated.confidence < self.answers_from))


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
    neglected: ClassScore | None = None  # a class that abstaining leaves with far less recall than the rest


@dataclass(frozen=True)
class PrecisionCurve:
    """How a model's precision falls with its threshold, in points."""

    embedding: str
    reach: list[float]  # the recall of the positive class, or else the share of inputs answered
    precision: list[float]
    average_precision: float | None  # with a positive class


@dataclass(frozen=True)
class ScoredRows:
    """The rows that a model answered without having seen them, and what is asked of it."""

    task: Task
    goal: Goal
    rows: Array
    gold: Gold
    folds: Array
    calibrates: bool = True

    @classmethod
    def of(cls, study: Study) -> "ScoredRows":
        """Rows that are all of one fold are dealt into as many parts as there are folds."""
        gold, has_folds = study.gold("test"), study.scope == "folds" and np.ptp(study.tested_folds)
        folds = study.tested_folds if has_folds else buckets(gold) % FOLDS
        return cls(study.task, study.goal, study.rows("test"), gold, folds)


class Operation:
    """A cascade has two `stages`, and the rows that the first `hands_on`. Parts are worked out when first asked for."""

    def __init__(
        self, tested: ScoredRows, stages: Sequence[Predictions], hands_on: Array | None, learns_class: bool
    ) -> None:
        self._task, self._goal, self._rows = tested.task, tested.goal, tested.rows
        self._gold, self._folds, self._learns_class = tested.gold, tested.folds, learns_class
        # An answer without a confidence is taken to be certain.
        self._stages = [
            replace(each, confidence=np.ones(len(each.values))) if each.confidence is None else each
            for each in stages
        ]
        self._calibrates = tested.calibrates and stages[0].confidence is not None
        self.hands_on = np.zeros(len(self._rows), bool) if hands_on is None else hands_on
        labels = self._task.dataset.labels
        self._outside = labels.index(self._goal.out_of_scope) if self._goal.refuses else None

    def scored(self, score: ScoreName) -> Array:
        """In the form that this score reads."""
        if score == "answered":
            found = self.calibrated
            assert found.confidence is not None
            refused = (found.values == self._outside) | (found.values == NO_ANSWER)
            return offers(np.where(refused, NO_ANSWER, found.values), np.where(refused, -1, found.confidence))
        if SCORES[score].ranks:
            chances = self._mixed(self._stages).class_shares(self._gold.classes)[:, self._gold.positive]
            return offers(np.full(len(self._rows), self._gold.positive), chances)
        only_refuses = self._goal.refuses and not self._goal.score
        return self.values if only_refuses else self._mixed(self._stages).values

    @cached_property
    def values(self) -> Array:
        """A refusal is the out-of-scope class, where there is one."""
        if not self._goal.abstains:
            return self._mixed(self._relabelled).values
        refusal = NO_ANSWER if self._outside is None else self._outside
        return np.where(self._abstains, refusal, self.calibrated.values.astype(np.int64))

    @property
    def answers(self) -> Array:
        """The same, with no class for a refusal."""
        return np.where(self.values == self._outside, NO_ANSWER, self.values)

    @cached_property
    def calibrations(self) -> list[CrossCalibration]:
        """Each stage's, on the rows that it answers."""
        fitted = []
        for number, found in enumerate(self._relabelled):
            own = np.flatnonzero(self.hands_on == number)
            answers = found.take(self._gold.items_of(own))
            fitted.append(CrossCalibration(self._task, self._rows[own], self._gold.take(own), answers))
        return fitted

    @cached_property
    def calibrated(self) -> Predictions:
        """Before it abstains."""
        if not self._calibrates:
            return self._mixed(self._relabelled)
        stages = zip(self.calibrations, self._relabelled, strict=True)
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
        point = replace(point, answered=100 * float(given.mean()), neglected=self._neglected(hits))
        if not (outside := gold.values == self._outside).any():
            return point
        refused = 100 * float(self._abstains[outside].mean())
        return replace(point, refused=refused, refuses_by="class" if self._learns_class else "threshold")

    def _neglected(self, hits: int) -> ClassScore | None:
        outside = None if self._outside is None else self._task.label_names[self._outside]
        found = class_scores(self._task, self._gold, [self.values])
        judged = [each for each in found if each.rows >= _ENOUGH_ROWS and each.label != outside]
        worst = min(judged, key=lambda each: each.recall or 0, default=None)
        overall = 100 * hits / len(self._rows)
        return worst if worst and (worst.recall or 0) < _NEGLECTED_SHARE * overall else None

    def curve(self, score: ScoreName) -> Curve:
        return Curve.of(SCORES[score].totals(self._gold, self.scored(score)))

    def precision_curve(self, key: str) -> PrecisionCurve:
        abstains = self._goal.abstains
        curve = self.curve("answered" if abstains else "average_precision")
        steps = np.unique(np.linspace(0, len(curve.hits) - 1, _CURVE_POINTS).round().astype(int))
        lines = 100 * np.stack([curve.answered if abstains else curve.recall, curve.precision])
        reach, precision = lines[:, steps].round(2).tolist()
        average = None if abstains else 100 * float(curve.average_precision)
        return PrecisionCurve(key, reach, precision, average)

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
    def _relabelled(self) -> list[Predictions]:
        found = (self._relabelling.relabelled(each, self._gold.classes) for each in self._stages)
        return [replace(each, probabilities=None) for each in found]

    @cached_property
    def _threshold(self) -> tuple[float, bool]:
        """With whether it meets the goal."""
        if (score := self._goal.score) is None:
            return self._refusals.threshold, True
        gold, curve = self._gold, self.curve(score)
        meets, precise = curve.meets(gold.min_precision, gold.min_recall), curve.meets(gold.min_precision, 0)
        if meets.any():
            step = np.where(meets, getattr(curve, score), -1).argmax()
        elif precise.any():
            step = np.flatnonzero(precise)[-1]
        else:
            step = lower_bound(curve.hits, curve.given).argmax()
        return min(NEVER, float(self.steps(score)[step])), bool(meets.any())

    @cached_property
    def _refusals(self) -> Switch:
        """With no precision to meet, the threshold is the one that scores best."""
        found, score = self.calibrated, SCORES[self._task.dataset.score]
        assert found.confidence is not None
        answers = found.values, np.full(len(self._rows), self._outside)
        return switch(score, self._gold, self._folds, found.confidence, answers, np.argmax)

    @cached_property
    def _abstains(self) -> Array:
        if self._goal.score:
            return self.rule.abstains(self.calibrated)
        return np.asarray(self._refusals.switched | (self.calibrated.values == self._outside))

    def _mixed(self, stages: Sequence[Predictions]) -> Predictions:
        if len(stages) == 1:
            return stages[0]
        return mixed(stages[0], stages[1], self.hands_on[self._gold.example_of_item])


def operation(tested: ScoredRows, stages: Sequence[Predictions], hands_on: Array | None = None) -> Operation:
    """Out-of-scope rows are few and unlike each other, so a threshold alone may do better than their own class."""
    own = Operation(tested, stages, hands_on, learns_class=True)
    if not tested.goal.refuses or stages[0].probabilities is None:
        return own
    plain, score = Operation(tested, stages, hands_on, learns_class=False), SCORES[tested.task.dataset.score]
    return max(
        own, plain, key=lambda each: (each.point is None or each.point.met, score(tested.gold, each.values))
    )


@remembered
def operation_of(study: Study, run: Run) -> Operation:
    return operation(ScoredRows.of(study), [study.predictions(run)])


def scored(study: Study, run: Run, score: ScoreName) -> Array:
    """The run's answers, in the form that this score reads."""
    if not (SCORES[score].ranks or study.goal.refuses):
        return study.predicted(run)
    if run.fraction == FULL:
        return operation_of(study, run).scored(score)
    # Calibrating every point of every learning curve would take many seconds, and none of them ships.
    return operation(replace(ScoredRows.of(study), calibrates=False), [study.predictions(run)]).scored(score)


def usual_answers(study: Study, score: ScoreName) -> Array:
    """The same, of a model that reads no text."""
    gold = study.gold("test")
    values = np.full(len(gold.values), study.task.usual_answer(study.gold("train").values))
    if SCORES[score].ranks:
        return operation(ScoredRows.of(study), [Predictions(values)]).scored(score)
    return values


def _share(part: Array, whole: Array) -> tuple[float, float]:
    return 100 * float(part / max(whole, 1)), 100 * float(lower_bound(part, whole))
