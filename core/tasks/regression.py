"""One number per sentence or pair."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from ..corpus import Example, ScoreName
from ..errors import DataError
from ..scoring import Array, Gold, Predictions
from ..shipping.runtime.number import Number
from .answers import Answer, in_full
from .base import Shipped, Spelling
from .one_label import OneLabel
from .units import Outcomes, UnitName, Units, example_units

BANDS = 5  # for stratifying, and for the confusion matrix
_HIT_IN_SD = 0.5  # cards need a right and a wrong; slices use the absolute error itself
_SAME_VALUE = 0.1  # in standard deviations of a model's answers


class Regression(OneLabel):
    target = "number"
    error_title = "Mean absolute error"
    error_unit = "label units"
    title = "regression"
    loss = "squared"
    usable_answers, unusable_counts_as = "numbers", "the mean"
    counted_as = "rows by value"
    chance_score = "pearson"
    floor_name = "a constant"

    @classmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        return ("pearson", "spearman")

    @classmethod
    def strata(cls, examples: Sequence[Example]) -> Array:
        values = np.array([float(example.label) for example in examples])
        return np.searchsorted(np.quantile(values, np.linspace(0, 1, BANDS + 1)[1:-1]), values)

    @classmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        for split, examples in (("training", train), ("test", test)):
            if len({float(example.label) for example in examples}) < 2:
                raise DataError(
                    f"Every {split} row has the value {examples[0].label}, so no correlation exists. "
                    "Add rows with other values."
                )

    @property
    def outputs(self) -> int:
        return 1

    @property
    def summary(self) -> str:
        return "with a number to predict"

    def encode(self, example: Example) -> list[float]:
        return [float(example.label)]

    def unusable(self, answer: Example, spelling: Spelling) -> list[str]:
        return [] if spelling(answer.label) else [answer.label]

    def from_given(self, answer: Example, spelling: Spelling, gold: Gold, row: int, usual: float) -> Array:
        """The mean earns no correlation."""
        return np.array([float(spelling(answer.label) or usual)])

    def centre(self, values: Array) -> float:
        return self.usual_answer(values)

    def holds(self, values: Array) -> bool:
        return bool(np.isfinite(values).all())

    def usual_answer(self, values: Array) -> float:
        return float(values.mean())

    def calibrate(self, outputs: Array, values: Array) -> tuple[float, float]:
        return float(np.square(outputs[:, 0] - values).mean()), 1.0

    def decide(self, outputs: Array, offsets: Array) -> Predictions:
        return Predictions(outputs[:, 0])

    def answer(self, example: Example, values: Array, confidence: float | None) -> Answer:
        return Answer(value=float(values[0]))

    def tolerance(self, values: Array) -> float:
        return float(_SAME_VALUE * values.std() + 1e-5 * np.abs(values).max())

    def as_labels(self, values: Array) -> Array:
        return values

    def misses(self, gold: Gold, predicted: Array) -> Array:
        return np.asarray(np.abs(predicted - gold.values) > _largest_hit(gold))

    def shipped_as(self, weights: Mapping[str, Array]) -> Shipped:
        return Number, {}

    def written(self, units: Units, gold: Gold, values: Array, passages: Iterable[str]) -> Array:
        return values.astype(str)

    def describe(self, units: Units, unit: int, gold: Gold, values: Array, words: Sequence[str]) -> str:
        return f"{values[unit]:,.{self.error_digits(gold)}f}"

    def gold(self, values: Array, offsets: Array, groups: Array | None = None) -> Gold:
        return Gold(values.astype(np.float64), offsets, classes=0, groups=groups)

    def units(self, name: UnitName, gold: Gold) -> Units:
        bands = tuple(f"{in_full(low)} to {in_full(high)}" for low, high in pairwise(_band_edges(gold)))
        return example_units(_band(gold, gold.values), bands)

    def outcomes(self, units: Units, gold: Gold, predicted: Array) -> Outcomes:
        error = np.abs(predicted - gold.values)
        return Outcomes(_band(gold, predicted), error > _largest_hit(gold), error)

    def word_classes(self, train: Gold) -> tuple[Array, tuple[str, ...]]:
        median = np.median(train.values)
        return (train.values > median).astype(np.int64), (
            f"at most {in_full(median, 3)}",
            f"above {in_full(median, 3)}",
        )

    def error_digits(self, gold: Gold) -> int:
        return max(0, 2 - math.floor(math.log10(gold.values.std())))

    def usual_error(self, gold: Gold, predicted: Array) -> str:
        errors = np.abs(predicted - gold.values)
        figures = errors.mean(), np.quantile(errors, 0.9), np.abs(gold.values - gold.values.mean()).mean()
        mean, most, of_constant = (f"{each:,.{self.error_digits(gold)}f}" for each in figures)
        return (
            f"An answer is off by {mean} on average, and nine in ten by at most {most}. The labels' mean would be "
            f"off by {of_constant}. An answer can lie outside the labels' range."
        )

    def wrong_means(self, gold: Gold) -> str:
        return f"off by more than {in_full(_largest_hit(gold), 2)}"


def _largest_hit(gold: Gold) -> float:
    return _HIT_IN_SD * float(gold.values.std())


def _band_edges(gold: Gold) -> Array:
    return np.linspace(gold.values.min(), gold.values.max(), BANDS + 1)


def _band(gold: Gold, values: Array) -> Array:
    return np.searchsorted(_band_edges(gold)[1:-1], values, side="right")
