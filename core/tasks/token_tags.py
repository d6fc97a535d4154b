"""One class per word, such as its part of speech. Neighbours with one tag are two tokens, and no span."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np

from ..corpus import Example, HeadName, Kind, ScoreName, Span, Target
from ..errors import DataError
from ..scoring import NO_ANSWER, Array, Gold, Predictions
from ..shipping.runtime.splitter import Words
from ..shipping.runtime.tags import Tags
from .answers import Answer, Entity
from .base import UNUSABLE, MetricFamily, Shipped, Task, count_of, softmax
from .units import UnitName, Units


class TokenTags(Task):
    target: ClassVar[Target] = "token_tags"
    title = "token tagging"
    metric_family: ClassVar[MetricFamily] = "tokens"
    level = "word"
    cased, bert = True, "bert-base-cased"
    idle_rungs = ("probe:e5-small",)  # like MiniLM, it cannot see capitals
    unusable_value: ClassVar[int | None] = NO_ANSWER
    class_noun = "tag"
    counted_as = "tokens by tag"
    chance_score: ClassVar[ScoreName] = "mcc"
    floor_name = "the commonest tag"

    @classmethod
    def heads_for(cls, kind: Kind) -> tuple[HeadName, ...]:
        return ("bilstm-crf",)

    @classmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        return ("accuracy", "macro_f1", "mcc")

    @classmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        if len(tags := cls.labels_of(train)) < 2:
            raise DataError(f"Every training token has the tag '{tags[0]}'.", "Add tokens with another.")

    @property
    def summary(self) -> str:
        return f"with one of {count_of(self.dataset.labels, 'tag')} on each token"

    @property
    def tags(self) -> tuple[str, ...]:
        """Its outputs, by id."""
        return self.dataset.labels

    def as_sent(self, text: str, text_b: str | None, words: Sequence[str]) -> Example:
        return Example(text, tokens=tuple(words))

    def vectors_in(self, words: float) -> float:
        return words

    def item_axes(self, words: int) -> tuple[int, ...]:
        return (words,)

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
        crf = {name[4:]: array.tolist() for name, array in weights.items() if name.startswith("crf.")}
        return Tags, {"tags": self.tags, "iob2": self.iob2, "crf": crf or None}

    def from_folder(
        self, example: Example, answer: Mapping[str, Any], spelling: Mapping[str, str]
    ) -> list[float]:
        """A folder may cut a token into letters. The token then has its first letter's tag."""
        places = np.searchsorted(edges(answer["words"])[:-1], edges(example.tokens)[:-1], side="right") - 1
        said = Example("", tags=tuple(answer["tags"][at] for at in places))
        return self.encode(self.respelt(said, spelling.__getitem__))

    def units(self, name: UnitName, gold: Gold) -> Units:
        items, classes = np.arange(len(gold.values)), (*self.label_names, UNUSABLE)
        return Units("token", "tokens", gold.example_of_item, items, items + 1, gold.values, classes)


def entities_in(example: Example, spans: Iterable[Span]) -> tuple[Entity, ...]:
    places, found = Words(example.tokens, example.text).places(), []
    for span in spans:
        first, last = places[span.start][0], places[span.end - 1][1]
        found.append(Entity(*span, example.text[first:last], first, last))
    return tuple(found)


def edges(words: Iterable[str]) -> list[int]:
    """Where each begins, and the last ends, in characters other than white space."""
    return [*accumulate((len("".join(word.split())) for word in words), initial=0)]
