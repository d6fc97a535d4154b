"""A study's saved models answering new text, and the words that drove an answer."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..corpus import Example, spans
from ..errors import StudyError
from ..paths import is_bundled
from ..scoring import Array, Predictions
from ..store.read import Study
from ..study import FULL
from ..tasks.tagging import Tagging
from .saved import SavedModel, load_saved, model_bytes

MOST_OCCLUDED_WORDS = 80
_CHUNK_ROWS = 1024


@dataclass(frozen=True)
class Entity:
    start: int  # tokens, from 0
    end: int  # exclusive
    type: str
    text: str


@dataclass(frozen=True)
class Answer:
    """A class, a number or entities, by the task."""

    label: str | None = None
    value: float | None = None
    entities: tuple[Entity, ...] | None = None
    confidence: float | None = None  # in tagging, that of the least certain token


@dataclass(frozen=True)
class Prediction:
    text: str
    text_b: str | None
    answers: dict[str, Answer]  # by contender


@dataclass(frozen=True)
class Explained:
    answer: Answer
    milliseconds: float
    items: Array  # the answer as the study stores it
    pulls: tuple[float, ...]  # per word, how far the answer's probability or value falls without it


def available(study: Study) -> list[str]:
    """The contenders whose full-size model is stored."""
    runs = (run for each in study.manifest.trained for run in study.runs_at(each.key, FULL)[:1])
    return [run.contender for run in runs if model_bytes(study, run)]


class LiveModel:
    """The first seed's full-size model of one contender. Threads may share it."""

    def __init__(self, study: Study, key: str, device: str) -> None:
        if is_bundled(study.path) and not available(study):
            raise StudyError(
                f"{study.path.name} is bundled without its models. Train them with: {study.manifest.commands[0]}"
            )
        study.require_text()
        if key not in available(study):
            raise StudyError(
                f"{study.path.name} has no full-size model of '{key}'. "
                f"It has: {', '.join(available(study)) or 'none, until it is finished with 1 among its --fractions'}."
            )
        self._study, self._run = study, study.runs_at(key, FULL)[0]
        self._model: SavedModel = load_saved(study, study.contender(key), device)
        self._lock = threading.Lock()

    def answers(self, examples: Sequence[Example]) -> list[Answer]:
        chunks = (examples[start : start + _CHUNK_ROWS] for start in range(0, len(examples), _CHUNK_ROWS))
        return [
            answer for chunk in chunks for answer in read_answers(self._study, chunk, self._predict(chunk))
        ]

    def explain(self, example: Example) -> Explained:
        """Tagging has no one answer to trace, so it gets no pulls. Nor does a very long text."""
        variants = [] if self._study.task.per_word else _each_word_left_out(example)
        found = self._predict([example, *variants])  # first, so that the timed call is a warm one
        with self._lock:
            started = time.perf_counter()
            alone = self._model.predict([example], self._run)
            milliseconds = 1000 * (time.perf_counter() - started)
        strength: Array = (
            found.values if found.probabilities is None else found.probabilities[:, alone.values[0]]
        )
        pulls = tuple((strength[0] - strength[1:]).tolist()) if variants else ()
        return Explained(read_answers(self._study, [example], alone)[0], milliseconds, alone.values, pulls)

    def _predict(self, examples: Sequence[Example]) -> Predictions:
        with self._lock:
            return self._model.predict(examples, self._run)


def read_answers(study: Study, examples: Sequence[Example], found: Predictions) -> list[Answer]:
    task, values = study.task, found.values.tolist()
    offsets = np.cumsum([0, *(len(example.tokens) or 1 for example in examples)]).tolist()
    answers = []
    for example, (first, end) in zip(examples, pairwise(offsets), strict=True):
        sure = None if found.confidence is None else float(found.confidence[first:end].min())
        if isinstance(task, Tagging):
            tagged = spans(task.tags[tag] for tag in values[first:end])
            entities = tuple(
                Entity(*span, " ".join(example.tokens[span.start : span.end])) for span in tagged
            )
            answers.append(Answer(entities=entities, confidence=sure))
        elif task.target == "number":
            answers.append(Answer(value=values[first]))
        else:
            answers.append(Answer(task.dataset.labels[values[first]], confidence=sure))
    return answers


def judge(
    study: Study, row: int, example: Example, found: Mapping[str, Explained]
) -> tuple[Answer, dict[str, bool]]:
    """For an unchanged test row: its right answer, and which models missed it."""
    gold = study.gold("test")
    items = slice(*gold.offsets[row : row + 2])
    units, wrong = study.task.units("token" if study.task.per_word else "example", gold), {}
    for key, explained in found.items():
        answers = gold.values.copy()
        answers[items] = explained.items
        missed = (
            answers != gold.values if study.task.per_word else study.task.outcomes(units, gold, answers).wrong
        )
        wrong[key] = bool(missed.any())
    return read_answers(study, [example], Predictions(gold.values[items]))[0], wrong


def _each_word_left_out(example: Example) -> list[Example]:
    """In the order of the words. A text's only word stays, as no model reads an empty text."""
    texts = dict(zip(("text", "text_b"), map(str.split, example.texts), strict=False))
    if sum(map(len, texts.values())) > MOST_OCCLUDED_WORDS:
        return []
    variants = []
    for field, words in texts.items():
        for at in range(len(words)):
            rest = " ".join(words[:at] + words[at + 1 :] or words)
            variants.append(replace(example, text=rest) if field == "text" else replace(example, text_b=rest))
    return variants


def predict_all(
    study: Study, examples: Sequence[Example], keys: Sequence[str], device: str
) -> list[Prediction]:
    answers = {key: LiveModel(study, key, device).answers(examples) for key in keys}
    return [
        Prediction(example.text, example.text_b, {key: found[row] for key, found in answers.items()})
        for row, example in enumerate(examples)
    ]
