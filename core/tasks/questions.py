"""Extractive question answering. The first text asks, and the answer is a run of the second's words, or none."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ..corpus import FEWEST_QUESTIONS, Example, HeadName, Kind, ScoreName, place_of
from ..errors import DataError
from ..scoring import Array, Gold, Predictions, answer_credit, items_of
from ..shipping.runtime.passage import PASSAGE_WORD, BestSpan, PassageWords, best_span, characters_of
from .answer_keys import AnswerKey, key_numbers, span_value, span_words
from .answers import Answer, Excerpt
from .base import Shipped, Spelling, Task
from .units import Outcomes, UnitName, Units

NONE = "no answer"
_KINDS = {
    "how many": "how (?:many|much)",
    "what": "what",
    "who": "who|whom|whose",
    "when": "when",
    "where": "where",
    "which": "which",
    "why": "why",
    "how": "how",
}
_QUESTION_WORD = re.compile("|".join(rf"\b({pattern})\b" for pattern in _KINDS.values()), re.IGNORECASE)
KINDS = (*_KINDS, "other")
_MISSES = ("partly right", "wrong", NONE)


class Questions(Task):
    """An example is one item. Its classes are the kinds of question, by their first English question word."""

    target = "span"
    title = "question answering"
    text_names = ("Question", "Passage")
    level = "span"
    word_steps = (PassageWords,)
    metric_family = "questions"
    error_title = "100 − F1"
    counted_as = "questions by kind"
    chance_score = "answer_f1"
    floor_name = "a guess that learns nothing"
    fewest_rows = FEWEST_QUESTIONS
    nothing = NONE
    class_noun = "question word"

    @classmethod
    def heads_for(cls, kind: Kind) -> tuple[HeadName, ...]:
        return ("span",)

    @classmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        return ("answer_f1", "exact_match")

    @classmethod
    def strata(cls, examples: Sequence[Example]) -> Array:
        return np.array([_kind(example.text) for example in examples])

    @classmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        for split, examples in (("training", train), ("test", test)):
            if all(map(cls.has_none, examples)):
                raise DataError(f"No {split} question has an answer.", "Add some that have.")

    @classmethod
    def has_none(cls, example: Example) -> bool:
        return not example.answers

    @property
    def input_form(self) -> tuple[str, str]:
        return "a question, a tab and its passage", '["A question?", "Its passage."]'

    @property
    def summary(self) -> str:
        return "of a question and the passage that holds its answer"

    @property
    def outputs(self) -> int:
        return 2  # for each word of the passage, as a start and as an end

    @property
    def joined_sequences(self) -> int:
        return 2

    def encode(self, example: Example) -> list[float]:
        """The words that its first answer touches."""
        if not example.answers:
            return [0]
        (start, end), words = example.answers[0], PASSAGE_WORD.finditer(example.texts[1])
        touched = [at for at, word in enumerate(words) if word.end() > start and word.start() < end]
        return [span_value(touched[0], touched[-1] + 1)]

    def stored(self, example: Example) -> list[float]:
        passage = example.texts[1]
        key = key_numbers(passage, [passage[start:end] for start, end in example.answers])
        return [*self.encode(example), _kind(example.text), *key]

    def gold(self, values: Array, offsets: Array, groups: Array | None = None) -> Gold:
        numbers, starts = values.astype(np.int64), offsets[:-1]
        keys = np.array([AnswerKey(row[2:]) for row in np.split(numbers, starts[1:])], object)
        items = np.arange(len(offsets))
        return Gold(numbers[starts], items, 1, groups=groups, keys=keys, kinds=numbers[starts + 1])

    def answered(self, example: Example, answer: Answer) -> Example:
        assert answer.span is not None
        places = ((answer.span.start, answer.span.end),) if answer.span.text else ()
        return replace(example, label=answer.span.text, answers=places)

    def respelt(self, example: Example, spelling: Callable[[str], str]) -> Example:
        return example

    def from_given(self, answer: Example, spelling: Spelling, gold: Gold, row: int, usual: float) -> Array:
        """The passage's own words where they earn the same, so that pages can show them."""
        assert gold.keys is not None
        key, passage = gold.keys[row], answer.texts[1]
        free = key.free_value(passage, answer.label)
        place = place_of(passage, answer.label, None) if answer.label else None
        value = int(self.encode(replace(answer, answers=(place,) if place else ()))[0])
        is_alike = (place or not answer.label) and np.allclose(key(value), key(free), atol=1e-5)
        return np.array([value if is_alike else free])

    def holds(self, values: Array) -> bool:
        return all(0 <= first <= stop for first, stop in map(span_words, values.tolist()))

    def usual_answer(self, values: Array) -> float:
        return 0

    def decide(self, outputs: Array, offsets: Array) -> Predictions:
        """Here `offsets` divide the words of the passages."""
        found = [best_span(own, self.dataset.allows_none) for own in np.split(outputs, offsets[1:-1])]
        return Predictions(
            np.array([span_value(first, stop) for first, stop, _ in found]),
            np.array([confidence for *_, confidence in found], np.float32),
        )

    def answer(self, example: Example, values: Array, confidence: float | None) -> Answer:
        start, end = characters_of(example.texts[1], *span_words(values[0]))
        return Answer(span=Excerpt(start, end, example.texts[1][start:end]), confidence=confidence)

    def shipped_as(self, weights: Mapping[str, Array]) -> Shipped:
        return BestSpan, {"allows_none": self.dataset.allows_none}

    def from_shipped(self, answer: Mapping[str, Any]) -> list[float]:
        return [span_value(*answer["words"])]

    def misses(self, gold: Gold, predicted: Array) -> Array:
        """An answer that ends within a word is not missed by that whole word, as no model can come nearer."""
        return np.asarray((answer_credit(gold, predicted)[1] == 0) & (predicted != gold.values))

    def answer_words(self, words: list[str], text_b: str) -> list[str]:
        """The passage's, as answers count them, each with the space after it."""
        starts = [word.start() for word in PASSAGE_WORD.finditer(text_b)]
        return [text_b[start:end] for start, end in pairwise([*starts, len(text_b)])]

    def answer_range(self, value: int) -> range:
        return range(*span_words(value))

    def written(self, units: Units, gold: Gold, values: Array, passages: Iterable[str]) -> Array:
        answers = zip(passages, map(span_words, values), strict=True)
        return np.array(
            [passage[slice(*characters_of(passage, *words))] for passage, words in answers], object
        )

    def describe(self, units: Units, unit: int, gold: Gold, values: Array, words: Sequence[str]) -> str:
        if values[unit] < 0:
            return "an answer in its own words"
        return "".join(words[slice(*span_words(values[unit]))]).strip() or NONE

    def units(self, name: UnitName, gold: Gold) -> Units:
        assert gold.kinds is not None
        rows = np.arange(len(gold))
        return Units("example", "questions", rows, rows, rows + 1, gold.kinds, (*KINDS, *_MISSES))

    def outcomes(self, units: Units, gold: Gold, predicted: Array) -> Outcomes:
        f1, wrong = answer_credit(gold, predicted)[0], self.misses(gold, predicted)
        how = np.select([predicted == 0, f1 == 0], [2, 1])
        return Outcomes(np.where(wrong, len(KINDS) + how, units.gold), wrong, 100 * (1 - f1))

    def confusions(self, units: Units, gold: Gold, predicted: Array) -> None:
        return None

    def word_classes(self, train: Gold) -> tuple[Array, tuple[str, ...]]:
        assert train.kinds is not None
        return train.kinds, KINDS

    def class_words(self, texts: pa.Table) -> pa.ChunkedArray:
        """A passage's words say nothing of the kinds of its questions."""
        return of_first_text(texts, "words")

    def wrong_means(self, gold: Gold) -> str:
        return "no exact match"


def of_first_text(texts: pa.Table, column: str) -> pa.ChunkedArray:
    """A column with an entry for each word, cut to those of a pair's first text."""
    lists = texts[column].combine_chunks()
    offsets = lists.offsets.to_numpy()
    sizes = np.minimum(texts["first_text_words"].to_numpy(), np.diff(offsets))
    kept = items_of(np.column_stack([offsets[:-1], offsets[:-1] + sizes]).ravel(), 2 * np.arange(len(sizes)))
    return pa.chunked_array([pa.ListArray.from_arrays(np.cumsum([0, *sizes]), lists.values.take(kept))])


def _kind(question: str) -> int:
    found = _QUESTION_WORD.search(question)
    return found.lastindex - 1 if found and found.lastindex else len(_KINDS)
