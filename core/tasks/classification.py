"""One class per sentence or pair."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..corpus import Example, ScoreName
from ..errors import DataError
from ..scoring import Array, Gold
from .base import Outcomes, Task, UnitName, Units, example_units, hit_or_miss


class Classification(Task):
    target = "class"
    class_noun = "class"
    baselines = ("tfidf", "majority")

    @classmethod
    def labels_of(cls, examples: Sequence[Example]) -> tuple[str, ...]:
        labels = {example.label for example in examples}
        if all(label.removeprefix("-").isdecimal() for label in labels):
            return tuple(sorted(labels, key=lambda label: (int(label), label)))
        return tuple(sorted(labels))

    @classmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        return ("accuracy", "macro_f1", "mcc", "f1") if len(labels) == 2 else ("accuracy", "macro_f1", "mcc")

    @classmethod
    def strata(cls, examples: Sequence[Example]) -> Array:
        position = {label: index for index, label in enumerate(cls.labels_of(examples))}
        return np.array([position[example.label] for example in examples])

    @classmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        labels = cls.labels_of(train)
        if len(labels) < 2:
            raise DataError(
                f"The training rows have only one label, '{labels[0]}', so there is nothing to learn. "
                "Add rows of another class."
            )

    @property
    def outputs(self) -> int:
        return len(self.dataset.labels)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.dataset.labels)}

    def encode(self, example: Example) -> list[float]:
        return [self._ids[example.label]]

    def written(self, units: Units, gold: Gold, values: Array) -> Array:
        return np.array(self.dataset.labels, object)[values]

    def units(self, name: UnitName, gold: Gold) -> Units:
        return example_units(gold.values, self.label_names)

    def outcomes(self, units: Units, gold: Gold, predicted: Array) -> Outcomes:
        return hit_or_miss(units, predicted)

    def word_classes(self, train: Gold, rows: int) -> tuple[Array, tuple[str, ...]]:
        return train.values[:rows], self.label_names

    def lacks_classes(self, train: Gold, rows: int) -> bool:
        return len(np.unique(train.values[:rows])) < len(np.unique(train.values))
