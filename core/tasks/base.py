"""What every task kind tells the rest of the code, so that nothing else switches on it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from ..corpus import Example, HeadName, Kind, ScoreName
from ..scoring import Array, Gold
from ..study import Dataset, Target

UnitName = Literal["example", "entity", "entity-token", "token"]
MetricFamily = Literal["sentence", "tagging"]
SURE = 0.7


@dataclass(frozen=True)
class Units:
    """The things that a slice counts and a card shows. Unit u covers the items start[u]:end[u]."""

    name: UnitName
    noun: str  # plural
    example: Array
    start: Array
    end: Array
    gold: Array  # positions in `classes`
    classes: tuple[str, ...]  # every gold or predicted class, as shown

    def __len__(self) -> int:
        return len(self.example)


@dataclass(frozen=True)
class Outcomes:
    """How one model did on each unit."""

    predicted: Array  # positions in the units' `classes`
    wrong: Array
    error: Array  # in the task's `error_title`; its mean is the slice's error


class Task(ABC):
    target: ClassVar[Target]
    metric_family: ClassVar[MetricFamily] = "sentence"
    per_word: ClassVar[bool] = False  # one prediction per word of the file, read with its case
    error_title: ClassVar[str] = "Error rate (%)"
    error_unit: ClassVar[str] = "points"
    error_note: ClassVar[str] = ""  # what a slice's errors leave out
    class_noun: ClassVar[str | None] = None  # set where scores per class apply
    baselines: ClassVar[tuple[str, ...]] = ()  # the contenders without an embedding that apply

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.label_names = tuple(dataset.label_names.get(label, label) for label in dataset.labels)

    @classmethod
    def heads_for(cls, kind: Kind) -> tuple[HeadName, ...]:
        """The heads that apply, the default first."""
        return ("bilstm",) if kind == "pair" else ("cnn", "bilstm")

    @classmethod
    @abstractmethod
    def labels_of(cls, examples: Sequence[Example]) -> tuple[str, ...]: ...

    @classmethod
    @abstractmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        """The scores that apply, the default first."""

    @classmethod
    @abstractmethod
    def strata(cls, examples: Sequence[Example]) -> Array:
        """A group id per example, which splits and subsets keep in proportion."""

    @classmethod
    @abstractmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        """Raises DataError where nothing could be learned or scored."""

    @property
    def scores(self) -> tuple[ScoreName, ...]:
        """The study's own score, then the others that apply."""
        return tuple(dict.fromkeys((self.dataset.score, *self.scores_for(self.dataset.labels))))

    @property
    @abstractmethod
    def outputs(self) -> int: ...

    @abstractmethod
    def encode(self, example: Example) -> list[float]:
        """The gold value of each of its items."""

    @abstractmethod
    def written(self, units: Units, gold: Gold, values: Array) -> Array:
        """Gold or predicted `values` as a string per unit, spelt as in the file."""

    def describe(self, units: Units, unit: int, gold: Gold, values: Array, words: Sequence[str]) -> str:
        """What gold or predicted `values` say of one unit, for a reader. `words` are its example's."""
        return self.label_names[int(values[unit])]

    def gold(self, values: Array, offsets: Array) -> Gold:
        labels, positive = self.dataset.labels, self.dataset.positive_label
        position = labels.index(positive) if positive in labels else 1
        return Gold(values.astype(np.int64), offsets, len(labels), position)

    @abstractmethod
    def units(self, name: UnitName, gold: Gold) -> Units: ...

    @abstractmethod
    def outcomes(self, units: Units, gold: Gold, predicted: Array) -> Outcomes: ...

    @abstractmethod
    def word_classes(self, train: Gold, rows: int) -> tuple[Array, tuple[str, ...]]:
        """For the ambiguity metric: a class per item of the first `rows` examples, and the class names."""

    @abstractmethod
    def lacks_classes(self, train: Gold, rows: int) -> bool:
        """Whether the first `rows` examples miss a class that the whole training set has."""

    def error_digits(self, gold: Gold) -> int:
        return 1

    def wrong_means(self, gold: Gold) -> str:
        return "wrong"

    def sure(self, units: Units, gold: Gold, outcomes: Outcomes, confidence: Array | None) -> Array:
        """Per unit, whether a wrong answer there would be a confident one."""
        assert confidence is not None
        doubts_before = np.concatenate([[0], np.cumsum(confidence < SURE)])
        return np.asarray(doubts_before[units.end] == doubts_before[units.start])

    def sure_means(self, gold: Gold) -> str:
        return f"wrong with at least {SURE:.0%} confidence"


def example_units(gold: Array, classes: tuple[str, ...]) -> Units:
    rows = np.arange(len(gold))
    return Units("example", "examples", rows, rows, rows + 1, gold, classes)


def hit_or_miss(units: Units, predicted: Array) -> Outcomes:
    wrong = predicted != units.gold
    return Outcomes(predicted, wrong, 100.0 * wrong)
