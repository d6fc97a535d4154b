"""One class per sentence or pair."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..corpus import Example, ScoreName
from ..errors import DataError
from ..scoring import NO_ANSWER, Array, Gold, Predictions
from ..shipping.runtime.classes import Classes
from .answers import Answer
from .base import UNUSABLE, Shipped, count_of, softmax
from .giveaways import giveaways
from .one_label import OneLabel
from .units import UnitName, Units, example_units

_EVEN = 0.83  # the effective classes over the real ones; two classes at 80 to 20 are just under it


class Classification(OneLabel):
    target = "class"
    class_noun = "class"
    title = "classification"
    targets_by = ("recall", "precision", "answered")
    unusable_value = NO_ANSWER
    right_means = "the answer is right"
    assumes = (
        "This assumes that every input has one of the study's classes. Some that have none will pass any "
        "threshold, and lower precision. To learn to refuse them, give examples a label, and name it as out of scope."
    )
    counted_as = "rows by class"
    chance_score = "mcc"
    floor_name = "the majority class"

    @classmethod
    def labels_in(cls, example: Example) -> set[str]:
        return {example.label}

    @classmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        return ("accuracy", "macro_f1", "mcc", "f1") if len(labels) == 2 else ("accuracy", "macro_f1", "mcc")

    @classmethod
    def default_score(cls, examples: Sequence[Example]) -> ScoreName:
        """With skewed classes, accuracy would reward a model that ignores the rare ones."""
        shares = np.bincount(cls.strata(examples)) / len(examples)
        return "macro_f1" if np.exp(-shares @ np.log(shares)) < _EVEN * len(shares) else "accuracy"

    @classmethod
    def strata(cls, examples: Sequence[Example]) -> Array:
        position = {label: index for index, label in enumerate(cls.labels_of(examples))}
        return np.array([position[example.label] for example in examples])

    @classmethod
    def class_of(cls, example: Example) -> str:
        return example.label

    @classmethod
    def giveaways(cls, examples: Sequence[Example]) -> tuple[str, ...]:
        return giveaways(examples)

    @classmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        labels = cls.labels_of(train)
        if len(labels) < 2:
            raise DataError(
                f"The training rows have only one label, '{labels[0]}', so there is nothing to learn. "
                "Add rows of another class."
            )

    @property
    def summary(self) -> str:
        return f"in {count_of(self.dataset.labels, 'class', 'classes')}"

    def encode(self, example: Example) -> list[float]:
        return [self._ids[example.label]]

    def row_classes(self, values: Array) -> list[str]:
        return [self.dataset.labels[at] for at in values.tolist()]

    def named_classes(self, values: Array, rows: int) -> Any:
        from scipy.sparse import csr_array

        return csr_array((np.ones(rows), (np.arange(rows), values)), (rows, self.outputs))

    def as_labels(self, values: Array) -> Array:
        return np.asarray(np.array(self.dataset.labels)[values])

    def even_odds(self, means: Array) -> Array | float:
        """At 0, a rare class would never be the answer."""
        return 0 if self.dataset.score == "accuracy" else means

    def item_weights(self, values: Array) -> Array:
        if self.dataset.score not in ("macro_f1", "mcc"):
            return super().item_weights(values)
        counts = np.bincount(values)
        return np.asarray(len(values) / np.count_nonzero(counts) / counts[values], np.float32)

    def handicap(self, values: Array) -> Array:
        weights = np.ones(self.outputs, np.float32)
        weights[values] = self.item_weights(values)
        return np.log(weights)

    def targets(self, answers: Sequence[Predictions]) -> Array:
        certain = np.eye(self.outputs, dtype=np.float32)
        shares = [
            certain[each.values] if each.probabilities is None else each.probabilities for each in answers
        ]
        return np.asarray(np.mean(shares, axis=0))

    def hardened(self, targets: Array) -> Array:
        return np.asarray(targets.argmax(1))

    def decide(self, outputs: Array, offsets: Array) -> Predictions:
        probabilities = softmax(outputs)
        return Predictions(probabilities.argmax(1), probabilities.max(1), probabilities)

    def answer(self, example: Example, values: Array, confidence: float | None) -> Answer:
        return Answer(self.dataset.labels[values[0]], confidence=confidence)

    def shipped_as(self, weights: Mapping[str, Array]) -> Shipped:
        return Classes, {"labels": self.dataset.labels}

    def from_folder(
        self, example: Example, answer: Mapping[str, Any], spelling: Mapping[str, str]
    ) -> list[float]:
        return [NO_ANSWER if answer["label"] is None else self._ids[spelling[answer["label"]]]]

    def units(self, name: UnitName, gold: Gold) -> Units:
        return example_units(gold.values, (*self.label_names, UNUSABLE))
