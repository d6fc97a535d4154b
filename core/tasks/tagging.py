"""Entities or slots: one IOB2 tag per word."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..corpus import Example, ScoreName, spans
from ..errors import DataError, ModelError
from ..scoring import NO_ANSWER, Array, Gold, Predictions, entities, same_span_type, tag_types, tally_entities
from ..shipping.runtime.tags import barred_moves, best_path
from .answers import Answer
from .base import Spelling, count_of, softmax
from .token_tags import TokenTags, edges, entities_in
from .units import Outcomes, UnitName, Units
from .words import as_typed

OUTSIDE = "no entity"
MISSED = "missed"
WRONG_BOUNDARY = "wrong boundary"
_LEAST_REACHABLE = 0.9  # of the entities


class Tagging(TokenTags):
    target = "tags"
    metric_family = "tagging"
    iob2 = True
    title = "tagging"
    chance_score = "entity_f1"
    floor_name = "tagging nothing"
    counted_as = "entities by type"
    nothing = OUTSIDE
    class_noun = "entity type"
    error_note = "Errors here are on gold entities, so entities that a model made up do not count."

    @classmethod
    def labels_in(cls, example: Example) -> set[str]:
        return {tag[2:] for tag in example.tags if tag != "O"}

    @classmethod
    def labels_of(cls, examples: Sequence[Example]) -> tuple[str, ...]:
        return tuple(sorted(super().labels_of(examples)))

    @classmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        return ("entity_f1",)

    @classmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        for split, examples in (("training", train), ("test", test)):
            if not cls.labels_of(examples):
                cause = f"The {split} sentences hold no entity: every tag is O."
                raise DataError(f"{cause} Add tagged sentences.")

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
            tags[each.start : each.end] = [f"I-{each.type}"] * (each.end - each.start)
            tags[each.start] = f"B-{each.type}"
        return replace(example, tags=tuple(tags))

    def respelt(self, example: Example, spelling: Callable[[str], str]) -> Example:
        return super().respelt(example, lambda tag: tag if tag == "O" else tag[:2] + spelling(tag[2:]))

    def from_given(self, answer: Example, spelling: Spelling, gold: Gold, row: int, usual: float) -> Array:
        """An entity of an unknown type is marked on its first token."""
        values = self._with_stand_in(answer, spelling, self.dataset.labels[0])
        for span in (each for each in spans(answer.tags) if spelling(each.type) is None):
            values[span.start : span.end] = 0
            values[span.start] = NO_ANSWER
        return values

    def as_raw_text(self, example: Example) -> Example:
        """A file of tokens may have spaces where its language has none."""
        return Example(as_typed([example.text]))

    def check_shipped(
        self, examples: Sequence[Example], gold: Gold, answers: Sequence[Mapping[str, Any]]
    ) -> None:
        """No model can find an entity that begins or ends inside one of the folder's words."""
        stored = edges(word for example in examples for word in example.tokens)
        found = set(edges(word for answer in answers for word in answer["words"]))
        starts, ends, _ = entities(gold.values, gold.offsets)
        reachable = sum(
            {stored[start], stored[end]} <= found for start, end in zip(starts, ends, strict=True)
        )
        if reachable < _LEAST_REACHABLE * len(starts):
            raise ModelError(
                f"Nothing was shipped: in raw text, the folder's words fit only {reachable:,} of {len(starts):,} "
                "entities, so it would score far below the study.",
                "Run a new study, on a file that gives the entities as character spans.",
            )

    def usual_answer(self, values: Array) -> float:
        return 0

    def decide(self, outputs: Array, offsets: Array) -> Predictions:
        """The likeliest valid IOB2 path."""
        move = barred_moves(self.tags, iob2=True)
        tags = best_paths(outputs, np.diff(offsets), move[0], move, np.zeros(self.outputs))
        return Predictions(tags, softmax(outputs)[np.arange(len(tags)), tags])

    def answer(self, example: Example, values: Array, confidence: float | None) -> Answer:
        found = spans(self.tags[tag] for tag in values)
        return Answer(entities=entities_in(example, found), confidence=confidence)

    def written(self, units: Units, gold: Gold, values: Array, passages: Iterable[str]) -> Array:
        others = units.classes[gold.classes :]
        return np.array((*self.dataset.labels, *others), object)[self.outcomes(units, gold, values).predicted]

    def describe(self, units: Units, unit: int, gold: Gold, values: Array, words: Sequence[str]) -> str:
        first, end = gold.offsets[units.example[unit] :][:2]
        start, stop = units.start[unit] - first, units.end[unit] - first
        found = spans(self.tags[tag] for tag in values[first:end].clip(0))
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
            return super().outcomes(units, gold, self._token_classes(predicted[units.start])[0])
        wanted, found = entities(gold.values, gold.offsets), entities(predicted, gold.offsets)
        exact = same_span_type(wanted, found, len(predicted))
        tagged_before = np.concatenate([[0], np.cumsum(predicted > 0)])
        touched = tagged_before[units.end] > tagged_before[units.start]
        inexact = np.where(touched, gold.classes, gold.classes + 1)
        return super().outcomes(units, gold, np.where(exact >= 0, exact, inexact))

    def word_classes(self, train: Gold) -> tuple[Array, tuple[str, ...]]:
        return self._token_classes(train.values)

    def class_tally(self, gold: Gold, values: Array, groups: Array) -> Array:
        return tally_entities(gold, values, groups)

    def _token_classes(self, tags: Array) -> tuple[Array, tuple[str, ...]]:
        return np.where(tags > 0, tag_types(tags), len(self.label_names)), (*self.label_names, OUTSIDE)


def best_paths(scores: Array, lengths: Array, start: Array, move: Array, end: Array) -> Array:
    """The tags of sentences that stand end to end. Those of one length are decoded at once."""
    tags, first = np.zeros(len(scores), np.int64), np.cumsum(lengths) - lengths
    for length in np.unique(lengths):
        words = first[lengths == length] + np.arange(length)[:, None]
        tags[words] = best_path(scores[words], start, move, end)
    return tags
