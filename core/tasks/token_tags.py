"""One class per word, such as its part of speech. Neighbours with one tag are two tokens, and no span."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..corpus import Example, HeadName, Kind, ScoreName, Span
from ..errors import DataError
from ..scoring import Array, Gold, Predictions
from ..shipping.runtime.tags import Tags
from .base import (
    UNUSABLE,
    Answer,
    Outcomes,
    Shipped,
    Task,
    UnitName,
    Units,
    by_rarest,
    count_of,
    crf_of,
    entities_in,
    hit_or_miss,
    in_order,
    softmax,
)


class TokenTags(Task):
    target = "token_tags"
    title = "token tagging"
    metric_family = "tokens"
    per_word = True
    class_noun = "tag"
    counted_as = "tokens by tag"
    chance_score = "mcc"
    floor_name = "the commonest tag"

    @classmethod
    def heads_for(cls, kind: Kind) -> tuple[HeadName, ...]:
        return ("bilstm-crf",)

    @classmethod
    def labels_of(cls, examples: Sequence[Example]) -> tuple[str, ...]:
        return in_order({tag for example in examples for tag in example.tags})

    @classmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        return ("accuracy", "macro_f1", "mcc")

    @classmethod
    def strata(cls, examples: Sequence[Example]) -> Array:
        return by_rarest([set(example.tags) for example in examples])

    @classmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        if len(tags := cls.labels_of(train)) < 2:
            raise DataError(f"Every training token has the tag '{tags[0]}'.", "Add tokens with another.")

    @property
    def summary(self) -> str:
        return f"with one of {count_of(self.dataset.labels, 'tag')} on each token"

    @property
    def outputs(self) -> int:
        return len(self.dataset.labels)

    def encode(self, example: Example) -> list[float]:
        return [self._ids[tag] for tag in example.tags]

    def answered(self, example: Example, answer: Answer) -> Example:
        return replace(example, tags=answer.tags or ())

    def respelt(self, example: Example, spelling: Callable[[str], str]) -> Example:
        return replace(example, tags=tuple(map(spelling, example.tags)))

    def decide(self, outputs: Array, offsets: Array) -> Predictions:
        return Predictions(outputs.argmax(1), softmax(outputs).max(1))

    def answer(self, example: Example, values: Array, confidence: float | None) -> Answer:
        """Each token also stands as an entity of its own, which gives its word."""
        tags = tuple(self.dataset.labels[value] for value in values)
        words = entities_in(example, (Span(at, at + 1, tag) for at, tag in enumerate(tags)))
        return Answer(entities=words, confidence=confidence, tags=tags)

    def shipped_as(self, weights: Mapping[str, Array]) -> Shipped:
        return Tags, {"tags": self.dataset.labels, "iob2": False, "crf": crf_of(weights)}

    def units(self, name: UnitName, gold: Gold) -> Units:
        items = np.arange(len(gold.values))
        return Units(
            "token",
            "tokens",
            gold.example_of_item,
            items,
            items + 1,
            gold.values,
            (*self.label_names, UNUSABLE),
        )

    def outcomes(self, units: Units, gold: Gold, predicted: Array) -> Outcomes:
        return hit_or_miss(units, predicted)

    def word_classes(self, train: Gold, rows: int) -> tuple[Array, tuple[str, ...]]:
        return train.values[: train.offsets[rows]], self.label_names

    def lacks_classes(self, train: Gold, rows: int) -> bool:
        return len(np.unique(train.values[: train.offsets[rows]])) < len(np.unique(train.values))
