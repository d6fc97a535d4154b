"""Entities or slots: one IOB2 tag per word."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..corpus import Example, HeadName, Kind, ScoreName, spans
from ..errors import DataError
from ..scoring import Array, Gold, Predictions, entities, same_span_type, tag_types
from ..shipping.runtime.tags import Tags
from .base import (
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
    softmax,
)
from .words import as_typed

OUTSIDE = "no entity"
MISSED = "missed"
WRONG_BOUNDARY = "wrong boundary"


class Tagging(Task):
    target = "tags"
    metric_family = "tagging"
    per_word = has_spans = True
    title = "tagging"
    chance_score = "entity_f1"
    floor_name = "tagging nothing"
    counted_as = "entities by type"
    nothing = OUTSIDE
    class_noun = "entity type"
    error_note = "Errors here are on gold entities, so entities that a model made up do not count."

    @classmethod
    def heads_for(cls, kind: Kind) -> tuple[HeadName, ...]:
        return ("bilstm-crf",)

    @classmethod
    def labels_of(cls, examples: Sequence[Example]) -> tuple[str, ...]:
        return tuple(sorted({name for example in examples for name in _types(example)}))

    @classmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        return ("entity_f1",)

    @classmethod
    def strata(cls, examples: Sequence[Example]) -> Array:
        return by_rarest([_types(example) for example in examples])

    @classmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        for split, examples in (("training", train), ("test", test)):
            if not cls.labels_of(examples):
                raise DataError(
                    f"The {split} sentences hold no entity: every tag is O. Add tagged sentences."
                )

    @cached_property
    def tags(self) -> tuple[str, ...]:
        return ("O", *(f"{prefix}-{label}" for label in self.dataset.labels for prefix in "BI"))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {tag: index for index, tag in enumerate(self.tags)}

    @property
    def outputs(self) -> int:
        return len(self.tags)

    @property
    def summary(self) -> str:
        return f"with {count_of(self.dataset.labels, 'entity type')}"

    def answered(self, example: Example, answer: Answer) -> Example:
        tags = ["O"] * len(example.tokens)
        for each in answer.entities or ():
            tags[each.start : each.end] = [
                f"B-{each.type}",
                *[f"I-{each.type}"] * (each.end - each.start - 1),
            ]
        return replace(example, tags=tuple(tags))

    def encode(self, example: Example) -> list[float]:
        return [self._ids[tag] for tag in example.tags]

    def respelt(self, example: Example, spelling: Callable[[str], str]) -> Example:
        return replace(
            example, tags=tuple(tag if tag == "O" else tag[:2] + spelling(tag[2:]) for tag in example.tags)
        )

    def usual_answer(self, values: Array) -> float:
        return 0

    def decide(self, outputs: Array, offsets: Array) -> Predictions:
        """The likeliest valid IOB2 path. An I- tag follows its own type's tags, and any other the best of all."""
        best, lengths = outputs.copy(), np.diff(offsets)
        best[offsets[:-1], 2::2] = -np.inf
        steps = [offsets[:-1][lengths > time] + time for time in range(1, lengths.max())]
        for items in steps:
            before = best[items - 1]
            gained = np.repeat(before.max(1, keepdims=True), self.outputs, axis=1)
            gained[:, 2::2] = np.maximum(before[:, 1::2], before[:, 2::2])
            best[items] += gained
        tags = best.argmax(1)
        for items in reversed(steps):
            inside = items[(tags[items] > 0) & (tags[items] % 2 == 0)]
            tags[inside - 1] = tags[inside] - (
                best[inside - 1, tags[inside] - 1] > best[inside - 1, tags[inside]]
            )
        return Predictions(tags, softmax(outputs)[np.arange(len(tags)), tags])

    def answer(self, example: Example, values: Array, confidence: float | None) -> Answer:
        found = spans(self.tags[tag] for tag in values)
        return Answer(entities=entities_in(example, found), confidence=confidence)

    def shipped_as(self, weights: Mapping[str, Array]) -> Shipped:
        return Tags, {"tags": self.tags, "iob2": True, "crf": crf_of(weights)}

    def written(self, units: Units, gold: Gold, values: Array) -> Array:
        others = units.classes[gold.classes :]
        return np.array((*self.dataset.labels, *others), object)[self.outcomes(units, gold, values).predicted]

    def describe(self, units: Units, unit: int, gold: Gold, values: Array, words: Sequence[str]) -> str:
        first, end = gold.offsets[units.example[unit] :][:2]
        start, stop = units.start[unit] - first, units.end[unit] - first
        found = spans(self.tags[tag] for tag in values[first:end])
        touching = [span for span in found if span.start < stop and span.end > start]
        names = [self.dataset.label_names.get(span.type, span.type) for span in touching]
        if not touching:
            return MISSED if units.gold[unit] < gold.classes else OUTSIDE
        if units.name == "entity" and (touching[0].start, touching[0].end) != (start, stop):
            quoted = (
                f"“{as_typed(words[s.start : s.end])}” {name}"
                for s, name in zip(touching, names, strict=True)
            )
            return f"{WRONG_BOUNDARY}: {', '.join(quoted)}"
        right = units.gold[unit] in (gold.classes, self.dataset.labels.index(touching[0].type))
        return names[0] if right else f"wrong type: {names[0]}"

    def units(self, name: UnitName, gold: Gold) -> Units:
        if name == "entity":
            start, end, types = entities(gold.values, gold.offsets)
            classes = (*self.label_names, WRONG_BOUNDARY, MISSED)
            return Units(name, "entities", gold.example_of_item[start], start, end, types, classes)
        items = np.arange(len(gold.values)) if name == "token" else np.flatnonzero(gold.values)
        noun = "tokens" if name == "token" else "entity tokens"
        types, classes = self._token_classes(gold.values[items])
        return Units(name, noun, gold.example_of_item[items], items, items + 1, types, classes)

    def outcomes(self, units: Units, gold: Gold, predicted: Array) -> Outcomes:
        if units.name != "entity":
            return hit_or_miss(units, self._token_classes(predicted[units.start])[0])
        wanted, found = entities(gold.values, gold.offsets), entities(predicted, gold.offsets)
        exact = same_span_type(wanted, found, len(predicted))
        tagged_before = np.concatenate([[0], np.cumsum(predicted > 0)])
        touched = tagged_before[units.end] > tagged_before[units.start]
        inexact = np.where(touched, gold.classes, gold.classes + 1)
        return hit_or_miss(units, np.where(exact >= 0, exact, inexact))

    def word_classes(self, train: Gold, rows: int) -> tuple[Array, tuple[str, ...]]:
        return self._token_classes(train.values[: train.offsets[rows]])

    def lacks_classes(self, train: Gold, rows: int) -> bool:
        types = tag_types(train.values)
        return bool(set(np.unique(types)) - set(np.unique(types[: train.offsets[rows]])) - {-1})

    def _token_classes(self, tags: Array) -> tuple[Array, tuple[str, ...]]:
        return np.where(tags > 0, tag_types(tags), len(self.label_names)), (*self.label_names, OUTSIDE)


def _types(example: Example) -> set[str]:
    return {tag[2:] for tag in example.tags if tag != "O"}
